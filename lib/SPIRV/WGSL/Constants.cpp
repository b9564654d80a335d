#include "SPIRV/WGSL/Constants.h"

namespace mlir::air {

bool ConstantScalar::isFinite() const {
  uint32_t exponent = type.isF16() ? 0x7c00 : 0x7f800000;
  return overridable || !(type.isF16() || type.isF32()) ||
         (bits & exponent) != exponent;
}

Attribute getConstant(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto constant = dyn_cast_if_present<spirv::ConstantOp>(op))
    return constant.getValue();
  if (isa_and_present<spirv::ReferenceOfOp, ValueOfOp>(op))
    return getReferencedSymbol(op);
  return isa_and_present<spirv::UndefOp>(op) ? UnitAttr::get(op->getContext())
                                             : nullptr;
}

Attribute getInitializer(spirv::GlobalVariableOp variable) {
  return variable.getInitializer() ? variable.getInitializerAttr()
                                   : variable->getAttr(initializerAttrName);
}

namespace {
struct Flattener {
  /// Appends the scalars of `type`, whose bits `next` gives.
  bool fill(Type type, function_ref<uint32_t()> next) {
    auto composite = dyn_cast<spirv::CompositeType>(type);
    if (!composite) {
      scalars.push_back({type, next()});
      return scalars.size() <= maxConstantScalars;
    }
    return llvm::all_of(llvm::seq(countParts(module, composite)),
                        [&](unsigned index) {
                          return fill(composite.getElementType(index), next);
                        });
  }

  bool addParts(ArrayRef<Attribute> parts, Type type) {
    auto composite = dyn_cast<spirv::CompositeType>(type);
    return composite && parts.size() == countParts(module, composite) &&
           llvm::all_of(llvm::enumerate(parts), [&](auto part) {
             return add(part.value(), composite.getElementType(part.index()));
           });
  }

  bool addSymbol(Operation *op, Type type) {
    if (auto constant = dyn_cast_if_present<spirv::SpecConstantOp>(op)) {
      scalars.push_back({type, 0, constant});
      return true;
    }
    if (auto list = dyn_cast_if_present<spirv::SpecConstantCompositeOp>(op))
      return addParts(list.getConstituents().getValue(), type);
    auto global = dyn_cast_if_present<GlobalInstOp>(op);
    switch (getOpcode(global)) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      return addParts(global.getArguments().getValue(), type);
    case spv::OpConstant:
      return fill(type, [&] { return getDefaultWord(global); });
    case spv::OpConstantTrue:
      return fill(type, [] { return 1; });
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef:
      return fill(type, [] { return 0; });
    default:
      return false;
    }
  }

  static uint32_t getDefaultWord(GlobalInstOp constant) {
    for (Attribute argument : constant.getArguments())
      if (auto words = dyn_cast<DenseI32ArrayAttr>(argument);
          words && !words.empty())
        return words[0];
    return 0;
  }

  bool add(Attribute value, Type type) {
    if (auto symbol = dyn_cast<FlatSymbolRefAttr>(value))
      return addSymbol(symbols.lookup(symbol.getAttr()), type);
    if (auto list = dyn_cast<ArrayAttr>(value))
      return addParts(list.getValue(), type);
    if (isa<IntegerAttr, FloatAttr>(value))
      return fill(
          type, [&] { return getBits(value).zextOrTrunc(32).getZExtValue(); });
    auto elements = dyn_cast<DenseIntOrFPElementsAttr>(value);
    int64_t next = 0;
    return fill(type, [&]() -> uint32_t {
      if (!elements || next >= elements.size())
        return 0;
      return (isa<DenseIntElementsAttr>(elements)
                  ? elements.getValues<APInt>()[next++]
                  : elements.getValues<APFloat>()[next++].bitcastToAPInt())
          .zextOrTrunc(32)
          .getZExtValue();
    });
  }

  const SymbolTable &symbols;
  spirv::ModuleOp module = cast<spirv::ModuleOp>(symbols.getOp());
  SmallVector<ConstantScalar> scalars;
};
} // namespace

FailureOr<SmallVector<ConstantScalar>> getScalars(Attribute value, Type type,
                                                  const SymbolTable &symbols) {
  Flattener flattener{symbols};
  auto symbol = dyn_cast<FlatSymbolRefAttr>(value);
  bool isNull =
      symbol ? llvm::is_contained({spv::OpConstantNull, spv::OpUndef},
                                  getOpcode(symbols.lookup(symbol.getAttr())))
             : isa<UnitAttr>(value);
  if (!isNull && !flattener.add(value, type))
    return failure();
  return std::move(flattener.scalars);
}

} // namespace mlir::air
