#include "AirDialect/Constants.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_FOLDSPECCONSTANTS
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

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

static std::optional<APInt> evaluate(spv::Op opcode, const APInt &a,
                                     const APInt &b, unsigned width) {
  auto flag = [](bool value) { return APInt(1, value); };
  switch (opcode) {
  case spv::OpUConvert:
    return a.zextOrTrunc(width);
  case spv::OpSConvert:
    return a.sextOrTrunc(width);
  case spv::OpShiftLeftLogical:
    return a.shl(b);
  case spv::OpShiftRightLogical:
    return a.lshr(b);
  case spv::OpShiftRightArithmetic:
    return a.ashr(b);
  default:
    if (a.getBitWidth() != b.getBitWidth())
      return std::nullopt;
  }
  // Division by zero is undefined; --guard-division divides by one too.
  APInt divisor = b.isZero() ? APInt(b.getBitWidth(), 1) : b;
  // clang-format off
  switch (opcode) {
  case spv::OpSNegate: return -a;
  case spv::OpNot: case spv::OpLogicalNot: return ~a;
  case spv::OpIAdd: return a + b;
  case spv::OpISub: return a - b;
  case spv::OpIMul: return a * b;
  case spv::OpUDiv: return a.udiv(divisor);
  case spv::OpSDiv: return a.sdiv(divisor);
  case spv::OpUMod: return a.urem(divisor);
  case spv::OpSRem: return a.srem(divisor);
  case spv::OpSMod:
    return a - divisor * llvm::APIntOps::RoundingSDiv(a, divisor, APInt::Rounding::DOWN);
  case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return a & b;
  case spv::OpBitwiseOr: case spv::OpLogicalOr: return a | b;
  case spv::OpBitwiseXor: return a ^ b;
  case spv::OpIEqual: case spv::OpLogicalEqual: return flag(a == b);
  case spv::OpINotEqual: case spv::OpLogicalNotEqual: return flag(a != b);
  case spv::OpULessThan: return flag(a.ult(b));
  case spv::OpSLessThan: return flag(a.slt(b));
  case spv::OpULessThanEqual: return flag(a.ule(b));
  case spv::OpSLessThanEqual: return flag(a.sle(b));
  case spv::OpUGreaterThan: return flag(a.ugt(b));
  case spv::OpSGreaterThan: return flag(a.sgt(b));
  case spv::OpUGreaterThanEqual: return flag(a.uge(b));
  case spv::OpSGreaterThanEqual: return flag(a.sge(b));
  default: return std::nullopt;
  }
  // clang-format on
}

static TypedAttr evaluate(ArrayRef<Attribute> arguments, Type type);

static TypedAttr evaluateVector(spv::Op opcode, ArrayRef<Attribute> arguments,
                                VectorType type) {
  SmallVector<Attribute> inputs, lanes;
  SmallVector<uint32_t> literals;
  for (Attribute argument : arguments.drop_front())
    if (auto words = dyn_cast<DenseI32ArrayAttr>(argument))
      llvm::append_range(literals, words.asArrayRef());
    else if (auto vector = dyn_cast<DenseElementsAttr>(argument))
      llvm::append_range(inputs, vector.getValues<Attribute>());
    else if (isa<IntegerAttr, FloatAttr>(argument))
      inputs.push_back(argument);
    else
      return {};
  for (unsigned lane : llvm::seq<unsigned>(type.getNumElements())) {
    if (opcode == spv::OpVectorShuffle || opcode == spv::OpCompositeInsert) {
      // The inserted scalar comes before the vector's lanes.
      bool inserts = opcode == spv::OpCompositeInsert;
      if (inputs.empty() || literals.size() <= (inserts ? 0 : lane))
        return {};
      unsigned index = !inserts              ? literals[lane]
                       : literals[0] == lane ? 0
                                             : lane + 1;
      lanes.push_back(inputs[index < inputs.size() ? index : 0]);
    } else {
      SmallVector<Attribute> scalars(arguments);
      for (Attribute &argument : scalars)
        if (auto vector = dyn_cast<DenseElementsAttr>(argument);
            vector && lane < vector.size())
          argument = vector.getValues<Attribute>()[lane];
      lanes.push_back(evaluate(scalars, type.getElementType()));
    }
    auto value = dyn_cast_or_null<TypedAttr>(lanes.back());
    if (!value || value.getType() != type.getElementType())
      return {};
  }
  return DenseElementsAttr::get(type, lanes);
}

/// The value of an OpSpecConstantOp of plain constants, or null.
static TypedAttr evaluate(ArrayRef<Attribute> arguments, Type type) {
  auto getLiteral = [&](unsigned index) -> std::optional<uint32_t> {
    auto words = dyn_cast<DenseI32ArrayAttr>(arguments[index]);
    return words && !words.empty() ? std::optional(words[0]) : std::nullopt;
  };
  if (arguments.size() < 2 || !getLiteral(0))
    return {};
  auto opcode = spv::Op(*getLiteral(0));
  if (auto lanes = dyn_cast<VectorType>(type))
    return evaluateVector(opcode, arguments, lanes);
  auto vector = dyn_cast<DenseElementsAttr>(arguments[1]);
  if (opcode == spv::OpCompositeExtract && vector && arguments.size() == 3 &&
      getLiteral(2).value_or(-1) < vector.size())
    return cast<TypedAttr>(vector.getValues<Attribute>()[*getLiteral(2)]);
  auto first = dyn_cast<IntegerAttr>(arguments[1]);
  if (first && opcode == spv::OpSelect && arguments.size() == 4)
    return dyn_cast<TypedAttr>(arguments[first.getValue().isZero() ? 3 : 2]);
  auto last = dyn_cast<IntegerAttr>(arguments.back());
  if (!first || !last || !type.isInteger())
    return {};
  unsigned width = type.getIntOrFloatBitWidth();
  std::optional<APInt> result =
      evaluate(opcode, first.getValue(), last.getValue(), width);
  return result && result->getBitWidth() == width
             ? IntegerAttr::get(type, *result)
             : nullptr;
}

namespace {

class Folder {
public:
  explicit Folder(spirv::ModuleOp module) : module(module), builder(module) {}
  /// Makes the constant an ordinary one.
  void fix(Operation *constant, TypedAttr value);
  /// Carries the fixed values to all that uses them.
  void propagate();

private:
  void propagate(GlobalInstOp global);

  spirv::ModuleOp module;
  OpBuilder builder;
  DenseMap<Attribute, TypedAttr> values;
  /// The symbols of constants that no specialization can change.
  DenseSet<Attribute> closed;
};

} // namespace

static FlatSymbolRefAttr getSymbol(Operation *op) {
  return FlatSymbolRefAttr::get(SymbolTable::getSymbolName(op));
}

void Folder::fix(Operation *constant, TypedAttr value) {
  values[getSymbol(constant)] = value;
  // The symbol stays, for its name and for the array types that refer to it.
  StringRef opcode = "OpConstant";
  SmallVector<Attribute> arguments;
  if (auto lanes = dyn_cast<DenseElementsAttr>(value)) {
    opcode = "OpConstantComposite";
    llvm::append_range(arguments, lanes.getValues<Attribute>());
  } else if (auto flag = dyn_cast<BoolAttr>(value)) {
    opcode = flag.getValue() ? "OpConstantTrue" : "OpConstantFalse";
  } else {
    arguments.push_back(builder.getDenseI32ArrayAttr(SmallVector<int32_t>(
        ArrayRef<uint32_t>(getNumberWords(getBits(value), value.getType())))));
  }
  builder.setInsertionPoint(constant);
  auto fixed = GlobalInstOp::create(
      builder, constant->getLoc(), getSymbol(constant).getValue(), opcode,
      builder.getArrayAttr(arguments), TypeAttr::get(value.getType()));
  constant->removeAttr("spec_id");
  fixed->setDiscardableAttrs(constant->getDiscardableAttrDictionary());
  constant->erase();
}

void Folder::propagate(GlobalInstOp global) {
  SmallVector<Attribute> arguments(global.getArguments().getValue());
  for (Attribute &argument : arguments)
    if (TypedAttr value = values.lookup(argument))
      argument = value;
  global.setArgumentsAttr(builder.getArrayAttr(arguments));
  spv::Op opcode = getOpcode(global);
  if (opcode == spv::OpSpecConstantOp) {
    if (TypedAttr value = evaluate(arguments, *global.getType()))
      fix(global, value);
    return;
  }
  if (opcode == spv::OpSpecConstantComposite) {
    auto vector = dyn_cast<VectorType>(*global.getType());
    if (vector && vector.getNumElements() == int64_t(arguments.size()) &&
        llvm::all_of(arguments, llvm::IsaPred<IntegerAttr, FloatAttr>))
      return fix(global, DenseElementsAttr::get(vector, arguments));
    if (llvm::all_of(arguments, [&](Attribute argument) {
          return !isa<SymbolRefAttr>(argument) || closed.contains(argument);
        }))
      global.setOpcode("OpConstantComposite");
  }
  if (global.getOpcode().starts_with("OpConstant"))
    closed.insert(getSymbol(global));
}

void Folder::propagate() {
  if (values.empty())
    return;
  for (auto global : llvm::make_early_inc_range(module.getOps<GlobalInstOp>()))
    propagate(global);
  // An execution mode comes before the constants that it names.
  for (auto global : module.getOps<GlobalInstOp>())
    if (!global.getType())
      propagate(global);
  module.walk([&](Operation *op) {
    TypedAttr value = values.lookup(getReferencedSymbol(op));
    if (!value)
      return;
    builder.setInsertionPoint(op);
    op->replaceAllUsesWith(spirv::ConstantOp::create(builder, op->getLoc(),
                                                     value.getType(), value));
    op->erase();
  });
}

static LogicalResult fixNamed(spirv::ModuleOp module, Folder &folder) {
  NamedValues given = Options::of(module).constants;
  std::set<std::string> found;
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    auto constant = dyn_cast<spirv::SpecConstantOp>(op);
    if (!constant)
      continue;
    auto id = getDecorationNumber(constant, spirv::Decoration::SpecId);
    auto setting = given.find(getDebugName(constant).str());
    if (setting == given.end() && id)
      setting = given.find(std::to_string(*id));
    if (setting == given.end())
      continue;
    found.insert(setting->first);
    if (auto byId = id ? given.find(std::to_string(*id)) : given.end();
        byId != given.end()) {
      if (byId->second != setting->second)
        return emitError(module.getLoc(), "the constant ")
               << setting->first << " is given both " << byId->second << " and "
               << setting->second;
      found.insert(byId->first);
    }
    TypedAttr value = parseValue(setting->second, constant.getDefaultValue());
    if (!value)
      return emitError(module.getLoc(), "--constant: '")
             << setting->second << "' is not a value of the constant "
             << setting->first;
    folder.fix(constant, value);
  }
  // Printed IR keeps its options, so a later run finds these already folded,
  // or warned of.
  SmallVector<StringRef> earlier = getStrings(module->getAttr("air.folded"));
  for (const auto &[name, value] : given)
    if (!llvm::is_contained(earlier, name) && found.insert(name).second)
      emitWarning(module.getLoc(),
                  "--constant: there is no specialization constant ")
          << name;
  llvm::append_range(earlier, found);
  if (!earlier.empty())
    module->setAttr("air.folded", Builder(module).getStrArrayAttr(earlier));
  return success();
}

/// Fixes, at its default, each constant that a type or another constant uses.
static void fixStructural(spirv::ModuleOp module, Folder &folder) {
  DenseSet<Attribute> used;
  for (auto global : module.getOps<GlobalInstOp>())
    used.insert_range(global.getArguments());
  if (auto lengths = module->getAttrOfType<ArrayAttr>(arrayLengthsAttrName))
    used.insert_range(lengths);
  for (auto constant :
       llvm::make_early_inc_range(module.getOps<spirv::SpecConstantOp>())) {
    if (!used.contains(getSymbol(constant)))
      continue;
    emitWarning(module.getLoc(), "the specialization constant ")
        << constant.getSymName()
        << " is fixed at its default; --constant gives it another value";
    folder.fix(constant, constant.getDefaultValue());
  }
}

namespace {

struct FoldSpecConstants : impl::FoldSpecConstantsBase<FoldSpecConstants> {
  using Base::Base;
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      // The constants given for AIR were folded when it was imported.
      Folder folder(module);
      if (module->hasAttr(versionAttrName) && failed(fixNamed(module, folder)))
        return signalPassFailure();
      if (structural)
        fixStructural(module, folder);
      folder.propagate();
    }
  }
};

} // namespace
} // namespace mlir::air
