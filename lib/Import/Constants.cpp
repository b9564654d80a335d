// Constants, globals and open function constants.
#include "AirDialect/Limits.h"
#include "Import/Importer.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::air {

/// `sum(float*)::partial` is `partial`.
static std::string getSourceName(llvm::GlobalVariable &global) {
  std::string name = llvm::demangle(global.getName());
  return name.substr(name.rfind(':') + 1);
}

Values Importer::importConstant(llvm::Constant *constant) {
  llvm::SaveAndRestore depth(constantDepth, constantDepth + 1);
  if (constantDepth > limits::nesting)
    refuse("a constant is nested deeper than the limit of {0}",
           limits::nesting);
  llvm::Type *type = constant->getType();
  if (auto *global = dyn_cast<llvm::GlobalVariable>(constant)) {
    Value root = e.inPrologue([&] { return importGlobal(*global); });
    if (auto variable = root.getDefiningOp<VariableOp>();
        variable && global->hasName() &&
        (options.debugInfo || options.keepsSourceForm()))
      variable->setLoc(NameLoc::get(e.getStringAttr(getSourceName(*global)),
                                    e.entry.getLoc()));
    return values[constant] = {root};
  }
  if (isa<llvm::GlobalValue>(constant))
    refuse("function pointers are not supported");
  if (isa<llvm::ConstantExpr>(constant)) {
    Value result = e.inPrologue([&] { return importOperator(*constant)[0]; });
    return values[constant] = {result};
  }
  if (type->isAggregateType()) {
    Values leaves;
    size_t count = getLeaves(type).size();
    for (unsigned index = 0; leaves.size() < count; ++index)
      llvm::append_range(leaves, getAll(constant->getAggregateElement(index)));
    return leaves;
  }
  Type converted = convert(type);
  // Each use has its own, as one may turn out to be a handle.
  if (type->isPointerTy() && isa<llvm::UndefValue>(constant))
    return {e.term<UndefOp>(converted)};
  if (type->isPointerTy())
    return {e.zero(converted)};

  Value result;
  if (auto *vector = dyn_cast<llvm::FixedVectorType>(type)) {
    auto compose = [&]() -> Value {
      return e.mapLanes(getLanes(converted), [&](unsigned lane) {
        return get(constant->getAggregateElement(lane));
      });
    };
    // Plain numbers fold to one constant, and need no place in the prologue.
    result =
        isa<llvm::ConstantData>(constant) ? compose() : e.inPrologue(compose);
    // Its next use may need other lanes.
    if (vector->getNumElements() == matrixLanes)
      return {result};
  } else if (auto *integer = dyn_cast<llvm::ConstantInt>(constant))
    result = e.constant(IntegerAttr::get(converted, integer->getValue()));
  else if (auto *real = dyn_cast<llvm::ConstantFP>(constant))
    result = e.constant(FloatAttr::get(converted, real->getValue()));
  else if (isa<llvm::UndefValue>(constant))
    result = e.zero(converted);
  else
    refuse("the constant '{0}' is not supported", llvm::to_string(*constant));
  return values[constant] = {result};
}

static void writeBytes(llvm::Constant *constant, const llvm::DataLayout &layout,
                       int8_t *bytes, unsigned depth) {
  llvm::Type *type = constant->getType();
  if (isa<llvm::UndefValue>(constant) || constant->isNullValue())
    return;
  if (auto *data = dyn_cast<llvm::ConstantDataSequential>(constant)) {
    llvm::copy(data->getRawDataValues(), bytes);
  } else if (isa<llvm::ConstantAggregate>(constant) &&
             depth < limits::nesting) {
    auto *record = dyn_cast<llvm::StructType>(type);
    for (auto [index, member] : llvm::enumerate(constant->operand_values())) {
      uint64_t offset =
          record ? layout.getStructLayout(record)->getElementOffset(index)
                 : layout.getTypeAllocSize(member->getType()) * index;
      if (offset >= layout.getTypeAllocSize(type) &&
          !member->getType()->isEmptyTy())
        refuse("a constant vector of bits is not supported");
      writeBytes(cast<llvm::Constant>(member), layout, bytes + offset,
                 depth + 1);
    }
  } else if (isa<llvm::ConstantInt, llvm::ConstantFP>(constant) &&
             !type->isVectorTy()) {
    auto *real = dyn_cast<llvm::ConstantFP>(constant);
    llvm::StoreIntToMemory(
        real ? real->getValue().bitcastToAPInt() : constant->getUniqueInteger(),
        reinterpret_cast<uint8_t *>(bytes), layout.getTypeStoreSize(type));
  } else {
    refuse("the initializer of a constant is not plain data");
  }
}

static bool isSamplerState(llvm::GlobalVariable &global) {
  llvm::NamedMDNode *list =
      global.getParent()->getNamedMetadata("air.sampler_states");
  return global.getName().starts_with("__air_sampler_state") ||
         (list && llvm::any_of(list->operands(), [&](llvm::MDNode *node) {
            return Node(node).global(1) == &global;
          }));
}

Value Importer::importGlobal(llvm::GlobalVariable &global) {
  Space space = cast<PointerType>(convert(global.getType())).getSpace();
  if (!global.getValueType()->isSized())
    refuse("the global '{0}' has no size", global.getName());
  uint64_t size = layout.getTypeAllocSize(global.getValueType());
  if (space == Space::Threadgroup) {
    if (size > limits::variableBytes)
      refuse("a threadgroup variable has {0} bytes, more than the limit of {1}",
             size, limits::variableBytes);
    return e.variable(space, size);
  }
  if (prepared.variables.contains(&global)) {
    if (size > limits::variableBytes)
      refuse("a thread variable has {0} bytes, more than the limit of {1}",
             size, limits::variableBytes);
    return e.variable(space, size);
  }
  if ((space != Space::Constant && !global.isConstant()) ||
      !global.hasInitializer() || global.isExternallyInitialized())
    refuse("program-scope variables that the host binds are not supported: "
           "'{0}'",
           global.getName());
  if (size > limits::constantBytes - constantBytes)
    refuse("constants take more than the limit of {0} bytes",
           limits::constantBytes);
  constantBytes += size;
  SmallVector<int8_t> bytes(std::max<uint64_t>(size, 16));
  writeBytes(global.getInitializer(), layout, bytes.data(), 0);
  if (isSamplerState(global)) {
    using llvm::support::endian::read64le;
    Value sampler =
        importSampler(read64le(bytes.data()), read64le(bytes.data() + 8));
    markHandle(sampler, sampler.getType());
    return sampler;
  }
  Term table = e.term<VariableOp>(
      PointerType::get(e.getContext(), Space::Constant), size,
      /*per_thread=*/false,
      e.getDenseI8ArrayAttr(ArrayRef(bytes).take_front(size)));
  return e.castSpace(table, convert(global.getType()));
}

Value Importer::importOpenConstant(const OpenConstant &constant, Type type) {
  // Specialization constants are 32 or 64 bits wide.
  Type element = getElementTypeOrSelf(type);
  bool isNarrow = getBits(type) < 32 && !constant.isDefinedTest;
  const FunctionConstant &declared = constant.declaration;
  Term value = e.term<FunctionConstantOp>(
      isNarrow ? withElement(type, e.getI32Type()) : type, declared.index,
      declared.name, declared.typeName, declared.required,
      constant.isDefinedTest);
  return isNarrow ? value.resize(getBits(type)).as(element) : value;
}

} // namespace mlir::air
