#include "AirDialect/Conversion/Module/Variables.h"
#include "SPIRV/ExtraOps.h"

namespace mlir::air {

using spirv::ArrayType;
using spirv::StorageClass;

/// More than these do not fit in one instruction.
constexpr unsigned maxConstituents = 65'000;

static unsigned countWords(uint64_t bytes, Type word) {
  return std::max<unsigned>(llvm::divideCeil(bytes, getBytes(word)), 1);
}

static ArrayType makeArray(Type word, unsigned count) {
  return ArrayType::get(standInForBFloats(word), count);
}

/// The source's, if the import has kept it.
static StringRef getName(VariableOp variable, StringRef otherwise) {
  auto named = dyn_cast<NameLoc>(variable.getLoc());
  return named ? named.getName() : otherwise;
}

/// Whether the function is converted yet or not.
static bool isUsedInFunction(Value root) {
  Operation *entry = root.getParentBlock()->getParentOp();
  return llvm::any_of(root.getUsers(), [&](Operation *user) {
    return user->getParentOfType<FunctionOp>() ||
           user->getParentOfType<FunctionOpInterface>() != entry;
  });
}

Value Variables::getArray(Value root, Type word) {
  Value &array = arrays[root];
  if (array)
    return array;
  auto variable = root.getDefiningOp<VariableOp>();
  if (!variable) {
    array = module.getPointer(addThreadgroupBuffer(root, word));
  } else if (variable.getPayload()) {
    array = getPayload();
  } else if (std::optional<ArrayRef<int8_t>> data = variable.getData()) {
    array =
        module.getPointer(addTable(getName(variable, "table"), *data, word));
  } else if (getSpace(root) == Space::Threadgroup) {
    array = module.getPointer(addThreadgroupVariable(variable, word));
  } else {
    // One more word takes the stores that miss the variable.
    Type type = makeArray(word, countWords(variable.getSize(), word) + 1);
    array = isUsedInFunction(root)
                ? module.getPointer(module.addGlobal(
                      getName(variable, "local"), type, StorageClass::Private))
                : module.addLocal(variable.getLoc(), type);
  }
  return array;
}

Value Variables::getPayload() {
  Type word = IntegerType::get(module.getContext(), 32);
  if (!payload)
    payload = module.addGlobal(
        "payload",
        makeArray(word, countWords(*module.entry.getPayloadSize(), word)),
        StorageClass::TaskPayloadWorkgroupEXT);
  return module.getPointer(payload);
}

Value Variables::getRayQuery(unsigned number) {
  Operation *&query = rayQueries[number];
  if (!query)
    query = module.addGlobal(
        "query",
        getOpaqueType(module.getContext(),
                      *grammar::findInstruction(spv::OpTypeRayQueryKHR)),
        StorageClass::Private);
  return module.getPointer(query);
}

Operation *Variables::padLength(Operation *length, Type word) {
  int32_t words = int32_t(countWords(module.threadgroupGranule, word));
  if (words == 1)
    return length;
  OpBuilder builder = module.atModuleLevel();
  for (auto [name, operand] :
       {std::pair("OpIAdd", words - 1), {"OpBitwiseAnd", -words}})
    length = createSpecOp(
        builder, length->getLoc(), module.makeSymbol("padded_length"), name,
        builder.getI32Type(),
        {SymbolRefAttr::get(length), builder.getI32IntegerAttr(operand)});
  return length;
}

Operation *Variables::addThreadgroupBuffer(Value argument, Type word) {
  Resource &buffer = resources.describe(argument);
  const SlotNumbers &fixed = module.options.threadgroupMemory;
  // In MSL the array is a pointer, and its length means nothing.
  Type array = makeArray(word, 1);
  if (auto bytes = fixed.find(*buffer.slot); bytes != fixed.end()) {
    buffer.layout = buffer.layout.withSize(bytes->second);
    array = makeArray(word, countWords(llvm::alignTo(bytes->second,
                                                     module.threadgroupGranule),
                                       word));
  } else if (module.options.has(Capability::SpecializedSizes)) {
    auto [length, id] =
        specConstants.addLength((buffer.getName() + "_length").str());
    lengths[argument] = length;
    buffer.layout = buffer.layout.withSize(std::nullopt);
    buffer.specId = id;
    buffer.elementSize = getBytes(word);
    array = getSpecArrayType(module.getOperation(), word,
                             SymbolRefAttr::get(padLength(length, word)));
  }
  return resources.addVariable(argument, array, StorageClass::Workgroup);
}

Operation *Variables::addThreadgroupVariable(VariableOp op, Type word) {
  unsigned count = countWords(op.getSize(), word);
  ArrayRef<Operation *> axes = specConstants.getGroupSize();
  Type array;
  if (!op.getPerThread()) {
    array = makeArray(
        word, countWords(llvm::alignTo(op.getSize(), module.threadgroupGranule),
                         word));
  } else if (const Size3 &fixed = module.options.groupSize) {
    array = makeArray(word, count * (*fixed)[0] * (*fixed)[1] * (*fixed)[2]);
  } else if (axes.empty()) {
    array = makeArray(word, count * maxGroupThreads);
  } else {
    OpBuilder builder = module.atModuleLevel();
    Attribute length = builder.getI32IntegerAttr(count);
    for (Operation *axis : axes)
      length = SymbolRefAttr::get(createSpecOp(
          builder, op.getLoc(), module.makeSymbol("scratch_length"), "OpIMul",
          builder.getI32Type(), {length, SymbolRefAttr::get(axis)}));
    array = getSpecArrayType(module.getOperation(), word,
                             cast<FlatSymbolRefAttr>(length));
  }
  return module.addGlobal(getName(op, "shared"), array,
                          StorageClass::Workgroup);
}

Operation *Variables::addTable(StringRef name, ArrayRef<int8_t> bytes,
                               Type word) {
  unsigned count = countWords(bytes.size(), word);
  Type array = makeArray(word, count);
  if (count > maxConstituents) {
    count = llvm::alignTo(count, 1 << rowBits);
    array = ArrayType::get(makeArray(word, 1 << rowBits), count >> rowBits);
  }
  std::vector<char> padded(bytes.begin(), bytes.end());
  padded.resize(count * getBytes(word));
  Operation *table = module.addGlobal(name, array, StorageClass::Private);
  setInitializer(table, standInForBFloats(DenseElementsAttr::getFromRawBuffer(
                            RankedTensorType::get(count, word), padded)));
  return table;
}

} // namespace mlir::air
