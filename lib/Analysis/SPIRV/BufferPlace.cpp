// Follows a pointer's access chains back to its variable, and then the
// variable's layout forwards. With `struct { uint n; uvec2 pairs[][3]; } b`:
//
//   b.pairs[i][j]   =>   b, at 8 + i * 24 + j * 8
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

Value getRootPointer(Value pointer) {
  while (isAccessChain(pointer.getDefiningOp()))
    pointer = pointer.getDefiningOp()->getOperand(0);
  return pointer;
}

Operation *findRootVariable(Value pointer, const SymbolTable &symbols) {
  auto address = getRootPointer(pointer).getDefiningOp<spirv::AddressOfOp>();
  if (!address)
    return nullptr;
  return symbols.lookup<spirv::GlobalVariableOp>(
      address.getVariableAttr().getAttr());
}

bool isBufferAccess(Operation *op) {
  if (op->getNumOperands() == 0 ||
      !isa<spirv::PointerType>(op->getOperand(0).getType()) ||
      !llvm::is_contained({spv::OpLoad, spv::OpStore}, getOpcode(op)))
    return false;
  using enum spirv::StorageClass;
  Value pointer = op->getOperand(0);
  spirv::StorageClass storage = getStorageClass(pointer.getType());
  return storage == StorageBuffer || storage == PhysicalStorageBuffer ||
         (storage == Uniform &&
          isStorageBuffer(getRootPointer(pointer).getType()));
}

Type getAccessedType(Operation *access) {
  return getPointee(access->getOperand(0).getType());
}

std::optional<BufferPlace> BufferPlace::of(Value pointer,
                                           const SymbolTable &symbols) {
  BufferPlace place;
  // The last index first.
  SmallVector<Value> indices;
  for (; isAccessChain(pointer.getDefiningOp());
       pointer = pointer.getDefiningOp()->getOperand(0))
    llvm::append_range(
        indices,
        llvm::reverse(pointer.getDefiningOp()->getOperands().drop_front()));
  Type type = getPointee(pointer.getType());
  if (getStorageClass(pointer.getType()) ==
      spirv::StorageClass::PhysicalStorageBuffer) {
    auto conversion = pointer.getDefiningOp<spirv::ConvertUToPtrOp>();
    if (conversion && conversion.getOperand().getType().isInteger(64))
      place.indices.emplace_back(conversion.getOperand(), 1);
    else
      place.pointer = pointer;
  } else {
    place.variable = findRootVariable(pointer, symbols);
    if (!place.variable || !isStorageBuffer(pointer.getType()) ||
        indices.empty())
      return std::nullopt;
    if (Type block = getArrayElement(type)) {
      place.descriptor = indices.pop_back_val();
      type = block;
    }
  }
  for (Value index : llvm::reverse(indices)) {
    auto members = dyn_cast<spirv::StructType>(type);
    std::optional<uint64_t> member = getConstantInt(index);
    // All terms of an offset have one width, so a wide index must be alone.
    bool isSummable = index.getType().isInteger(32) ||
                      (index.getType().isInteger(64) &&
                       (indices.size() == 2 || !place.variable));
    if (members && members.hasOffset() && member &&
        *member < members.getNumElements()) {
      place.offset += members.getMemberOffset(*member);
      type = members.getElementType(*member);
    } else if (getArrayStride(type) && isSummable) {
      place.indices.emplace_back(index, getArrayStride(type));
      type = getArrayElement(type);
    } else {
      return std::nullopt;
    }
  }
  return place;
}

unsigned BufferPlace::getAddressBits() const {
  if (!variable)
    return 64;
  return indices.empty() ? 32
                         : indices[0].first.getType().getIntOrFloatBitWidth();
}

} // namespace mlir::air
