// Value numbering that leaves the IR as it is. Pure ops of equal operands get
// one number. Unoptimized SPIR-V keeps every local in a variable, so within a
// block a load of a thread's own memory stands for the value that is there:
//
//   store %v, %x
//   %a = load %v      =>   %x
//   %b = IAdd %a, 1   =>   the number of any other IAdd %x, 1
#include "Analysis/SPIRV/ValueNumbers.h"
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

static bool readsConstantMemory(Operation *op) {
  auto load = dyn_cast<spirv::LoadOp>(op);
  if (!load || load.getMemoryAccess())
    return false;
  Type root = getRootPointer(load.getPtr()).getType();
  using enum spirv::StorageClass;
  return llvm::is_contained({Input, PushConstant, Uniform},
                            getStorageClass(root)) &&
         !isStorageBuffer(root);
}

/// Another thread may change a buffer or the workgroup's memory.
static bool isOwnMemory(Value pointer) {
  using enum spirv::StorageClass;
  return llvm::is_contained({Function, Private},
                            getStorageClass(pointer.getType()));
}

/// Whether `op` may write through a pointer, other than as a plain store.
static bool mayWriteUnseen(Operation *op) {
  if (op->getNumRegions() || isa<spirv::FunctionCallOp>(op))
    return true;
  return llvm::any_of(op->getOperandTypes(),
                      llvm::IsaPred<spirv::PointerType>) &&
         getOpcode(op) != spv::OpLoad && !isMemoryEffectFree(op) &&
         !isNonSemantic(op);
}

void ValueNumbers::forgetMemory() {
  versions.clear();
  contents.clear();
}

uint64_t &ValueNumbers::getVersion(Value pointer) {
  Value root = getRootPointer(pointer);
  uint64_t &version =
      versions[root.getDefiningOp<spirv::VariableOp>() ? root : Value()];
  if (!version)
    version = ++lastVersion;
  return version;
}

void ValueNumbers::visit(Operation *op) {
  if (auto load = dyn_cast<spirv::LoadOp>(op)) {
    Value pointer = load.getPtr();
    if (load.getMemoryAccess() || !isOwnMemory(pointer))
      return;
    unsigned number = get(pointer);
    auto [held, isNew] =
        contents.try_emplace({number, getVersion(pointer)}, load);
    if (!isNew)
      forwarded[load] = held->second;
  } else if (auto store = dyn_cast<spirv::StoreOp>(op)) {
    Value pointer = store.getPtr();
    if (!isOwnMemory(pointer))
      return;
    // A pointer that was chosen at run time may point into any variable.
    Operation *root = getRootPointer(pointer).getDefiningOp();
    if (root && !isa<spirv::VariableOp, spirv::AddressOfOp>(root))
      forgetMemory();
    unsigned number = get(pointer);
    contents[{number, getVersion(pointer) = ++lastVersion}] =
        forward(store.getValue());
  } else if (mayWriteUnseen(op)) {
    forgetMemory();
  }
}

void ValueNumbers::forwardLoads(Block &block) {
  if (!visited.insert(&block).second)
    return;
  forgetMemory();
  for (Operation &op : block)
    visit(&op);
}

Value ValueNumbers::forward(Value value) const {
  return forwarded.lookup_or(value, value);
}

unsigned ValueNumbers::get(ArrayRef<uint64_t> key) {
  if (auto found = keys.find(key); found != keys.end())
    return found->second;
  unsigned number = keys.size();
  return keys[key.copy(keyStorage)] = number;
}

unsigned ValueNumbers::get(Value value, unsigned depth) {
  value = forward(value);
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  auto identity = [](auto handle) {
    return reinterpret_cast<uint64_t>(handle.getAsOpaquePointer());
  };
  SmallVector<uint64_t, 8> key = {identity(value)};
  Operation *op = value.getDefiningOp();
  if (op && depth < maxDepth && op->getNumResults() == 1 &&
      !op->getNumRegions() &&
      (isMemoryEffectFree(op) || readsConstantMemory(op))) {
    key = {identity(op->getName()), identity(value.getType()),
           identity(op->getAttrDictionary())};
    for (Value operand : op->getOperands())
      key.push_back(get(operand, depth + 1));
  }
  unsigned number = get(key);
  return numbers[value] = number;
}

} // namespace mlir::air
