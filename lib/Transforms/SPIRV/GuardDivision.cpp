// --guard-division. SPIR-V leaves `x / 0` and `INT_MIN / -1` undefined, and a
// driver may trap on them or drop the code around them. In those lanes, these
// patterns divide by one instead:
//
//   %q = spirv.UDiv %x, %y     =>     %bad  = spirv.IEqual %y, %zero
//                                     %safe = spirv.Select %bad, %one, %y
//                                     %q    = spirv.UDiv %x, %safe
//
// Selecting on the result would be too late: the division has already run.
#include "AirDialect/Transforms/SPIRV/GuardDivision.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_GUARDDIVISION
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

constexpr spv::Op unsignedDivisions[] = {spv::OpUDiv, spv::OpUMod};
constexpr spv::Op signedDivisions[] = {spv::OpSDiv, spv::OpSRem, spv::OpSMod};

/// On a specialization constant: it is a divisor that this pass has made.
constexpr StringLiteral safeDivisorAttrName = "air.safe_divisor";

bool hasIntegerOperands(Operation *op) {
  return op->getNumOperands() == 2 &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           return getElementTypeOrSelf(type).isInteger();
         });
}

Value createEquals(OpBuilder &builder, Location loc, Value value,
                   uint64_t number) {
  Value constant = createConstantInt(builder, loc, value.getType(), number);
  return spirv::IEqualOp::create(builder, loc, value, constant);
}

void divideByOneWhere(RewriterBase &rewriter, Operation *division,
                      Value condition) {
  Location loc = division->getLoc();
  Value divisor = division->getOperand(1);
  Value one = createConstantInt(rewriter, loc, divisor.getType(), 1);
  Value safe = spirv::SelectOp::create(rewriter, loc, condition, one, divisor);
  rewriter.modifyOpInPlace(division, [&] { division->setOperand(1, safe); });
}

/// A division that was lowered from AIR has no id, but its divisor tells it
/// from others: a number, or the nearest load or symbol that it is made from.
static void explainDivisor(raw_ostream &stream, Value divisor) {
  if (Attribute constant; matchPattern(divisor, m_Constant(&constant))) {
    constant.print(stream << "; the divisor is ", /*elideType=*/true);
    return;
  }
  constexpr size_t maxValues = 32;
  llvm::SetVector<Value> sources;
  sources.insert(divisor);
  for (size_t next = 0; next < std::min(sources.size(), maxValues); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op)
      continue;
    if (getOpcode(op) == spv::OpLoad) {
      stream << "; the divisor comes from " << describeOp(op);
      return;
    }
    if (FlatSymbolRefAttr symbol = getReferencedSymbol(op)) {
      stream << "; the divisor comes from '" << symbol.getValue() << '\'';
      return;
    }
    sources.insert_range(op->getOperands());
  }
}

static void remarkGuarded(Operation *op, StringRef label, StringRef where) {
  remarkPassed(op, label, [&](raw_ostream &stream) {
    explainDivisor(stream << "divides by 1 where " << where, op->getOperand(1));
  });
}

static LogicalResult leaveSafe(PatternRewriter &rewriter, Operation *op,
                               StringRef why) {
  remarkMissed(op, "safe-divisor", [&](raw_ostream &stream) {
    stream << "left, since " << why;
    if (op->getNumOperands() == 2)
      explainDivisor(stream, op->getOperand(1));
  });
  return rewriter.notifyMatchFailure(op, "divisor is known to be safe");
}

namespace {

/// x / y  =>  x / (y == 0 ? 1 : y)
struct GuardUnsignedDivision : InstructionPattern {
  explicit GuardUnsignedDivision(MLIRContext *context)
      : InstructionPattern(context, unsignedDivisions) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!hasIntegerOperands(op))
      return rewriter.notifyMatchFailure(op, "validation will refuse it");
    Value divisor = op->getOperand(1);
    if (!mayBeZero(divisor))
      return leaveSafe(rewriter, op, "it cannot divide by 0");

    remarkGuarded(op, "unsigned-division", "it would divide by 0");
    divideByOneWhere(rewriter, op,
                     createEquals(rewriter, op->getLoc(), divisor, 0));
    return success();
  }
};

/// x / y  =>  x / (y == 0 || (x == INT_MIN && y == -1) ? 1 : y)
/// Either half of the test is left out if it cannot hold.
struct GuardSignedDivision : InstructionPattern {
  explicit GuardSignedDivision(MLIRContext *context)
      : InstructionPattern(context, signedDivisions) {}

  static Value createOverflows(OpBuilder &builder, Location loc, Value dividend,
                               Value divisor) {
    unsigned width = getElementTypeOrSelf(divisor).getIntOrFloatBitWidth();
    Value isLowest = createEquals(builder, loc, dividend, llvm::minIntN(width));
    Value isMinusOne = createEquals(builder, loc, divisor, -1);
    return spirv::LogicalAndOp::create(builder, loc, isLowest, isMinusOne);
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!hasIntegerOperands(op))
      return rewriter.notifyMatchFailure(op, "validation will refuse it");
    Value dividend = op->getOperand(0), divisor = op->getOperand(1);
    bool testsZero = mayBeZero(divisor);
    bool testsOverflow = mayOverflow(dividend, divisor);
    if (!testsZero && !testsOverflow)
      return leaveSafe(rewriter, op, "it can neither divide by 0 nor overflow");

    remarkGuarded(op, "signed-division",
                  !testsOverflow ? "it would divide by 0"
                  : !testsZero   ? "it would overflow"
                                 : "it would divide by 0 or overflow");
    Location loc = op->getLoc();
    SmallVector<Value, 2> tests;
    if (testsZero)
      tests.push_back(createEquals(rewriter, loc, divisor, 0));
    if (testsOverflow)
      tests.push_back(createOverflows(rewriter, loc, dividend, divisor));
    Value isUndefined = tests.front();
    if (tests.size() == 2)
      isUndefined =
          spirv::LogicalOrOp::create(rewriter, loc, tests[0], tests[1]);
    divideByOneWhere(rewriter, op, isUndefined);
    return success();
  }
};

/// The same guards for a division of specialization constants, which the driver
/// computes as it makes the pipeline. They are further such constants.
struct GuardSpecConstantDivision : OpRewritePattern<GlobalInstOp> {
  GuardSpecConstantDivision(MLIRContext *context,
                            SymbolTableCollection &symbols)
      : OpRewritePattern(context), symbols(symbols) {}

  LogicalResult matchAndRewrite(GlobalInstOp op,
                                PatternRewriter &rewriter) const override {
    SmallVector<Attribute> arguments(op.getArguments().getValue());
    auto words = getOpcode(op) == spv::OpSpecConstantOp && arguments.size() == 3
                     ? dyn_cast<DenseI32ArrayAttr>(arguments[0])
                     : nullptr;
    auto opcode = words && !words.empty() ? spv::Op(words[0]) : spv::OpNop;
    bool isSigned = llvm::is_contained(signedDivisions, opcode);
    if (!isSigned && !llvm::is_contained(unsignedDivisions, opcode))
      return rewriter.notifyMatchFailure(op, "not a division");
    Attribute dividend = arguments[1], divisor = arguments[2];
    Operation *source = findConstant(op, divisor);
    if (source ? source->hasAttr(safeDivisorAttrName)
               : isSafeDivisor(divisor, isSigned))
      return leaveSafe(rewriter, op, "its divisor is known to be safe");
    Type type = getArgumentType(op, divisor);
    if (!getElementTypeOrSelf(type).isInteger())
      return rewriter.notifyMatchFailure(op, "validation will refuse it");

    remarkPassed(op, "spec-constant-division",
                 "divides by 1 where it would divide by 0" +
                     Twine(isSigned ? " or overflow" : ""));
    arguments[2] =
        createSafeDivisor(rewriter, op, dividend, divisor, type, isSigned);
    rewriter.modifyOpInPlace(
        op, [&] { op.setArgumentsAttr(rewriter.getArrayAttr(arguments)); });
    return success();
  }

private:
  /// The constant that an argument of `op` names; null for a number.
  Operation *findConstant(GlobalInstOp op, Attribute argument) const {
    auto symbol = dyn_cast<FlatSymbolRefAttr>(argument);
    return symbol ? symbols.lookupSymbolIn(op->getParentOp(), symbol) : nullptr;
  }

  /// It may differ from the result's type, in its signedness.
  Type getArgumentType(GlobalInstOp op, Attribute argument) const {
    Operation *source = findConstant(op, argument);
    if (auto constant = dyn_cast_or_null<spirv::SpecConstantOp>(source))
      return constant.getDefaultValue().getType();
    if (auto type = source ? source->getAttrOfType<TypeAttr>("type") : nullptr)
      return type.getValue();
    auto number = dyn_cast<TypedAttr>(argument);
    return number ? number.getType() : *op.getType();
  }

  Attribute createSafeDivisor(OpBuilder &builder, GlobalInstOp op,
                              Attribute dividend, Attribute divisor, Type type,
                              bool isSigned) const {
    SymbolTable &table = symbols.getSymbolTable(op->getParentOp());
    auto create = [&](StringRef opcode, Type result,
                      ArrayRef<Attribute> operands) {
      Operation *part =
          createSpecOp(builder, op.getLoc(), (op.getSymName() + "_guard").str(),
                       opcode, result, operands);
      part->setAttr(nameAttrName, builder.getStringAttr(""));
      return FlatSymbolRefAttr::get(table.insert(part));
    };
    auto vector = dyn_cast<VectorType>(type);
    auto constant = [&](const APInt &value) -> Attribute {
      Attribute scalar = IntegerAttr::get(getElementTypeOrSelf(type), value);
      return vector ? DenseElementsAttr::get(vector, scalar) : scalar;
    };
    Type flags = builder.getI1Type();
    if (vector)
      flags = vector.clone(flags);
    auto equals = [&](Attribute value, const APInt &number) {
      return create("OpIEqual", flags, {value, constant(number)});
    };

    unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
    Attribute isUndefined = equals(divisor, APInt::getZero(width));
    if (isSigned) {
      Attribute overflows =
          create("OpLogicalAnd", flags,
                 {equals(dividend, APInt::getSignedMinValue(width)),
                  equals(divisor, APInt::getAllOnes(width))});
      isUndefined = create("OpLogicalOr", flags, {isUndefined, overflows});
    }
    FlatSymbolRefAttr safe = create(
        "OpSelect", type, {isUndefined, constant(APInt(width, 1)), divisor});
    findConstant(op, safe)->setAttr(safeDivisorAttrName, builder.getUnitAttr());
    return safe;
  }

  SymbolTableCollection &symbols;
};

struct GuardDivision : impl::GuardDivisionBase<GuardDivision> {
  void runOnOperation() override {
    ModuleOp outer = getOperation();
    auto modules = outer.getOps<spirv::ModuleOp>();
    if (modules.empty()) {
      outer->setAttr(guardsDivisionAttrName, UnitAttr::get(&getContext()));
      return;
    }
    outer->removeAttr(guardsDivisionAttrName);
    for (spirv::ModuleOp module : modules) {
      SymbolTableCollection symbols;
      RewritePatternSet patterns(&getContext());
      populateGuardDivisionPatterns(patterns, symbols);
      applyPatterns(*this, module, std::move(patterns));
    }
  }
};

} // namespace

void populateGuardDivisionPatterns(RewritePatternSet &patterns,
                                   SymbolTableCollection &symbols) {
  MLIRContext *context = patterns.getContext();
  addPattern<GuardUnsignedDivision>(patterns, "unsigned-division", context);
  addPattern<GuardSignedDivision>(patterns, "signed-division", context);
  addPattern<GuardSpecConstantDivision>(patterns, "spec-constant-division",
                                        context, symbols);
}

} // namespace mlir::air
