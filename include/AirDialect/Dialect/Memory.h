// Accesses of memory, and pointers as `--resolve-pointers` leaves them.
#ifndef AIRDIALECT_DIALECT_MEMORY_H
#define AIRDIALECT_DIALECT_MEMORY_H

#include "AirDialect/Dialect/Flow.h"

namespace mlir::air {

/// Of a descriptor's offset, and so the most that one word can have.
constexpr unsigned widestWordBytes = 16;

/// A load, store or atomic. One of a tile has its words' type once it has
/// words.
struct MemoryAccess {
  static std::optional<MemoryAccess> of(Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      return {{op, load.getType(), load.getAlign(), load.getWord()}};
    if (auto store = dyn_cast<StoreOp>(op))
      return {
          {op, store.getValue().getType(), store.getAlign(), store.getWord()}};
    if (auto atomic = dyn_cast<AtomicOp>(op))
      return {
          {op, atomic.getType(), getBytes(atomic.getType()), atomic.getWord()}};
    if (auto load = dyn_cast<TileLoadOp>(op))
      return {{op, load.getWordType().value_or(load.getType()), widestWordBytes,
               load.getWord()}};
    if (auto store = dyn_cast<TileStoreOp>(op))
      return {{op, store.getWordType().value_or(store.getValue().getType()),
               widestWordBytes, store.getWord()}};
    return std::nullopt;
  }
  Value getPointer() const { return op->getOperand(0); }
  bool reads() const { return !isa<StoreOp, TileStoreOp>(op); }
  bool isOfTile() const { return isa<TileLoadOp, TileStoreOp>(op); }
  bool writes() const {
    auto atomic = dyn_cast<AtomicOp>(op);
    return atomic ? atomic.getKind() != Combine::Load : !reads();
  }
  bool isVolatile() const {
    if (auto load = dyn_cast<LoadOp>(op))
      return load.getIsVolatile();
    auto store = dyn_cast<StoreOp>(op);
    return store && store.getIsVolatile();
  }

  Operation *op;
  Type type;
  unsigned align;
  Value word;
};

inline bool isRoot(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? isa<VariableOp, AddressZeroOp, SamplerOp, ElementOp>(op)
            : !isMerge(value);
}

/// The root and the offset, which may be null, of a resolved pointer or handle.
/// The root is null if it is not resolved.
inline std::pair<Value, Value> splitResolved(Value value) {
  auto offset = value.getDefiningOp<OffsetOp>();
  if (offset && offset.getStride() == 1 && isRoot(offset.getBase()))
    return {offset.getBase(), offset.getIndex()};
  return {isRoot(value) ? value : nullptr, nullptr};
}

inline bool isResolved(TextureOp op) {
  return splitResolved(op.getTexture()).first &&
         (!op.getSampler() || splitResolved(op.getSampler()).first);
}

/// What the size of all threadgroup memory is a multiple of. A tile must start
/// at a multiple of 16 bytes, and drivers pack variables as their words allow.
inline unsigned getThreadgroupGranule(EntryOp entry) {
  WalkResult walk = entry.walk([](Operation *op) {
    return isa<TileLoadOp, TileStoreOp>(op) ? WalkResult::interrupt()
                                            : WalkResult::advance();
  });
  return walk.wasInterrupted() ? widestWordBytes : 1;
}

/// The bytes of threadgroup memory whose size is fixed.
inline uint64_t getStaticThreadgroupBytes(EntryOp entry, unsigned granule) {
  uint64_t bytes = 0;
  for (VariableOp variable : entry.getBody().getOps<VariableOp>())
    if (getSpace(variable) == Space::Threadgroup && !variable.getPerThread() &&
        !variable.getPayload())
      bytes += llvm::alignTo(variable.getSize(), std::max(granule, 4u));
  return bytes;
}

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_MEMORY_H
