// --fold-spec-constants. The pass fixes the constants that it is told to, and
// its patterns carry their values through the constants that are made of them.
// With --constant=n=4:
//
//   @n    = SpecConstant 1                  @n    = OpConstant 4
//   @size = OpSpecConstantOp IMul @n, 3  => @size = OpConstant 12
//   %x    = valueof @size                   %x    = spirv.Constant 12
#include "AirDialect/Transforms/SPIRV/FoldSpecConstants.h"
#include "AirDialect/Constants.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Dialect/ConstantText.h"
#include "SPIRV/Opcodes.h"
#include "SPIRV/Queries.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/SpecOperations.h"

namespace mlir::air {

#define GEN_PASS_DEF_FOLDSPECCONSTANTS
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

/// On a spirv.module: the names from `--constant` that have been folded, or
/// warned of. Printed IR keeps its options, so a later run meets them again.
constexpr StringLiteral foldedAttrName = "air.folded";

static FlatSymbolRefAttr getSymbol(Operation *op) {
  return FlatSymbolRefAttr::get(SymbolTable::getSymbolName(op));
}

FixedConstants::FixedConstants(Operation *module) {
  for (auto global : cast<spirv::ModuleOp>(module).getOps<GlobalInstOp>())
    if (llvm::is_contained({spv::OpConstant, spv::OpConstantTrue,
                            spv::OpConstantFalse, spv::OpConstantNull,
                            spv::OpConstantComposite},
                           getOpcode(global)))
      addOrdinary(global);
}

void FixedConstants::addOrdinary(Operation *constant) {
  ordinary.insert(getSymbol(constant));
}

void FixedConstants::fix(RewriterBase &rewriter, Operation *constant,
                         TypedAttr value) {
  values[getSymbol(constant)] = value;
  addOrdinary(constant);
  StringRef opcode = "OpConstant";
  SmallVector<Attribute> arguments;
  if (auto lanes = dyn_cast<DenseElementsAttr>(value)) {
    opcode = "OpConstantComposite";
    llvm::append_range(arguments, lanes.getValues<Attribute>());
  } else if (auto flag = dyn_cast<BoolAttr>(value)) {
    opcode = flag.getValue() ? "OpConstantTrue" : "OpConstantFalse";
  } else {
    arguments.push_back(rewriter.getDenseI32ArrayAttr(SmallVector<int32_t>(
        ArrayRef<uint32_t>(getNumberWords(getBits(value), value.getType())))));
  }
  rewriter.setInsertionPoint(constant);
  auto fixed = GlobalInstOp::create(
      rewriter, constant->getLoc(), getSymbol(constant).getValue(), opcode,
      rewriter.getArrayAttr(arguments), TypeAttr::get(value.getType()));
  fixed->setDiscardableAttrs(constant->getDiscardableAttrDictionary());
  fixed->removeAttr("spec_id");
  rewriter.eraseOp(constant);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

namespace {

struct ConstantPattern : OpRewritePattern<GlobalInstOp> {
  ConstantPattern(MLIRContext *context, FixedConstants &fixed)
      : OpRewritePattern(context), fixed(fixed) {}

protected:
  /// The arguments of `op`, with a value for each symbol that is fixed.
  ArrayAttr substitute(GlobalInstOp op) const {
    SmallVector<Attribute> arguments(op.getArguments().getValue());
    for (Attribute &argument : arguments)
      if (TypedAttr value = fixed.lookup(argument))
        argument = value;
    return ArrayAttr::get(op.getContext(), arguments);
  }

  FixedConstants &fixed;
};

/// An operation on known values becomes its result.
struct FoldOperation : ConstantPattern {
  using ConstantPattern::ConstantPattern;

  LogicalResult matchAndRewrite(GlobalInstOp op,
                                PatternRewriter &rewriter) const override {
    if (getOpcode(op) != spv::OpSpecConstantOp)
      return rewriter.notifyMatchFailure(op, "not an operation");
    TypedAttr value =
        evaluateSpecOperation(substitute(op).getValue(), *op.getType());
    if (!value)
      return rewriter.notifyMatchFailure(op, "its value is not known");
    fixed.fix(rewriter, op, value);
    return success();
  }
};

/// A composite of ordinary constants is an ordinary constant.
struct FoldComposite : ConstantPattern {
  using ConstantPattern::ConstantPattern;

  LogicalResult matchAndRewrite(GlobalInstOp op,
                                PatternRewriter &rewriter) const override {
    if (getOpcode(op) != spv::OpSpecConstantComposite)
      return rewriter.notifyMatchFailure(op, "not a composite");
    ArrayAttr parts = substitute(op);
    if (llvm::any_of(parts, [&](Attribute part) {
          return isa<SymbolRefAttr>(part) && !fixed.isOrdinary(part);
        }))
      return rewriter.notifyMatchFailure(op, "a part can still be specialized");

    auto vector = dyn_cast<VectorType>(*op.getType());
    if (vector && vector.getNumElements() == int64_t(parts.size()) &&
        llvm::all_of(parts, llvm::IsaPred<IntegerAttr, FloatAttr>)) {
      fixed.fix(rewriter, op, DenseElementsAttr::get(vector, parts.getValue()));
      return success();
    }
    rewriter.modifyOpInPlace(op, [&] {
      op.setOpcode("OpConstantComposite");
      op.setArgumentsAttr(parts);
    });
    fixed.addOrdinary(op);
    return success();
  }
};

/// What cannot be folded, such as an execution mode, takes the values it can.
struct SubstituteArguments : ConstantPattern {
  using ConstantPattern::ConstantPattern;

  LogicalResult matchAndRewrite(GlobalInstOp op,
                                PatternRewriter &rewriter) const override {
    ArrayAttr arguments = substitute(op);
    if (arguments == op.getArguments())
      return rewriter.notifyMatchFailure(op, "it uses no fixed constant");
    rewriter.modifyOpInPlace(op, [&] { op.setArgumentsAttr(arguments); });
    return success();
  }
};

} // namespace

void populateFoldSpecConstantsPatterns(RewritePatternSet &patterns,
                                       FixedConstants &fixed) {
  MLIRContext *context = patterns.getContext();
  addPattern<FoldOperation>(patterns, "spec-operation", context, fixed);
  addPattern<FoldComposite>(patterns, "spec-composite", context, fixed);
  // Last: it matches whatever the others do.
  addPattern<SubstituteArguments>(patterns, "fixed-arguments", context, fixed);
}

//===----------------------------------------------------------------------===//
// Pass
//===----------------------------------------------------------------------===//

static TypedAttr parseValue(StringRef text, TypedAttr unset) {
  if (text == "undefined")
    return unset;
  Type type = unset.getType();
  if (auto real = dyn_cast<FloatType>(type)) {
    auto value = parseRealConstant(text, real.getFloatSemantics());
    return value ? FloatAttr::get(real, *value) : nullptr;
  }
  auto value = parseIntegerConstant(text, type.getIntOrFloatBitWidth());
  return value ? IntegerAttr::get(type, *value) : nullptr;
}

/// Fixes each constant that `--constant` gives a value, by its name or its id.
static LogicalResult fixNamed(spirv::ModuleOp module, FixedConstants &fixed) {
  IRRewriter rewriter(module);
  NamedValues given = Options::of(module).constants;
  std::set<std::string> found;
  for (auto constant :
       llvm::make_early_inc_range(module.getOps<spirv::SpecConstantOp>())) {
    auto id = getDecorationNumber(constant, spirv::Decoration::SpecId);
    auto byId = id ? given.find(std::to_string(*id)) : given.end();
    auto setting = given.find(getDebugName(constant).str());
    if (setting == given.end())
      setting = byId;
    if (setting == given.end())
      continue;
    const auto &[name, text] = *setting;
    found.insert(name);
    if (byId != given.end()) {
      if (!isSameConstant(byId->second, text))
        return emitError(module.getLoc(), "the constant ")
               << name << " is given both " << byId->second << " and " << text;
      found.insert(byId->first);
    }
    TypedAttr value = parseValue(text, constant.getDefaultValue());
    if (!value)
      return emitError(module.getLoc(), "--constant: '")
             << text << "' is not a value of the constant " << name;
    countStatistic("given-constants");
    fixed.fix(rewriter, constant, value);
  }

  SmallVector<StringRef> earlier = getStrings(module->getAttr(foldedAttrName));
  for (const std::string &name : llvm::make_first_range(given))
    if (!llvm::is_contained(earlier, name) && found.insert(name).second)
      emitWarning(module.getLoc(),
                  "--constant: there is no specialization constant ")
          << name;
  llvm::append_range(earlier, found);
  if (!earlier.empty())
    module->setAttr(foldedAttrName, rewriter.getStrArrayAttr(earlier));
  return success();
}

static bool needsConstant(OpOperand &use) {
  Operation *op = use.getOwner();
  spv::Op opcode = getOpcode(op);
  if (llvm::is_contained({spv::OpImageGather, spv::OpGroupNonUniformQuadSwap,
                          spv::OpGroupNonUniformQuadBroadcast},
                         opcode) &&
      use.getOperandNumber() == 2)
    return true;
  if (!grammar::isImageInstruction(opcode))
    return opcode == spv::OpControlBarrier || opcode == spv::OpMemoryBarrier;
  ImageArguments arguments(op);
  return &use == arguments.constOffset || &use == arguments.offsets;
}

static bool isOperation(Operation *op) {
  return isa_and_present<GlobalInstOp>(op) &&
         getOpcode(op) == spv::OpSpecConstantOp;
}

/// Fixes, at its default, each constant that is needed before the shader runs.
static void fixStructural(spirv::ModuleOp module, FixedConstants &fixed) {
  IRRewriter rewriter(module);
  SymbolTable symbols(module);
  DenseSet<Attribute> used;
  auto useOperation = [&](FlatSymbolRefAttr symbol) {
    if (symbol && isOperation(symbols.lookup(symbol.getAttr())))
      used.insert(symbol);
  };
  module.walk([&](Operation *op) {
    FlatSymbolRefAttr symbol = getReferencedSymbol(op);
    if (isa<spirv::GlobalVariableOp>(op))
      op->getAttrDictionary().walk(useOperation);
    else if (symbol && llvm::any_of(op->getUses(), needsConstant))
      used.insert(symbol);
    else if (llvm::any_of(op->getUsers(), [](Operation *user) {
               return getOpcode(user) == spv::OpVariable;
             }))
      useOperation(symbol);
  });
  if (auto lengths = module->getAttrOfType<ArrayAttr>(arrayLengthsAttrName))
    used.insert_range(lengths);
  for (auto global : module.getOps<GlobalInstOp>())
    if (!isOperation(global))
      used.insert_range(global.getArguments());
  // An operation comes after its operands.
  for (Operation &op : llvm::reverse(*module.getBody()))
    if (isOperation(&op) && used.contains(getSymbol(&op)))
      used.insert_range(cast<GlobalInstOp>(op).getArguments());
  for (auto constant :
       llvm::make_early_inc_range(module.getOps<spirv::SpecConstantOp>())) {
    if (!used.contains(getSymbol(constant)))
      continue;
    std::optional<uint32_t> id =
        getDecorationNumber(constant, spirv::Decoration::SpecId);
    emitWarning(module.getLoc(), "the specialization constant ")
        << (id && getDebugName(constant).empty() ? std::to_string(*id)
                                                 : constant.getSymName().str())
        << " is fixed at its default; --constant gives it another value";
    countStatistic("defaulted-constants");
    fixed.fix(rewriter, constant, constant.getDefaultValue());
  }
}

/// This is no pattern, since it cannot be left out: upstream's op may only
/// refer to a constant that can be specialized.
static void replaceReferences(spirv::ModuleOp module,
                              const FixedConstants &fixed) {
  IRRewriter rewriter(module);
  module.walk([&](Operation *op) {
    if (TypedAttr value = fixed.lookup(getReferencedSymbol(op))) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<spirv::ConstantOp>(op, value.getType(),
                                                     value);
    }
  });
}

namespace {

struct FoldSpecConstants : impl::FoldSpecConstantsBase<FoldSpecConstants> {
  using Base::Base;

  void propagate(spirv::ModuleOp module, FixedConstants &fixed) {
    RewritePatternSet patterns(&getContext());
    populateFoldSpecConstantsPatterns(patterns, fixed);
    PatternDriver driver(*this, module, std::move(patterns));
    for (auto global :
         llvm::make_early_inc_range(module.getOps<GlobalInstOp>()))
      if (global.getType())
        driver.apply(global);
    // An execution mode comes before the constants that it names.
    for (auto global :
         llvm::make_early_inc_range(module.getOps<GlobalInstOp>()))
      if (!global.getType())
        driver.apply(global);
    replaceReferences(module, fixed);
  }

  void runOnOperation() override {
    countStatistic("given-constants", 0);
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      FixedConstants fixed(module);
      // The constants given for AIR were folded when it was imported.
      if (module->hasAttr(versionAttrName) && failed(fixNamed(module, fixed)))
        return signalPassFailure();
      if (structural)
        fixStructural(module, fixed);
      if (!fixed.empty())
        propagate(module, fixed);
      if (structural)
        computeSpecOperations(module);
    }
  }
};

} // namespace
} // namespace mlir::air
