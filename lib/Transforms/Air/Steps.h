// The work of passes that other passes depend on, and what all passes share.
#ifndef AIR_TRANSFORMS_STEPS_H
#define AIR_TRANSFORMS_STEPS_H

#include "AirDialect/Options.h"
#include "AirDialect/Passes.h"
#include "Dialect/Emitter.h"
#include "Dialect/Flow.h"

namespace mlir::air {

/// Runs a step on each entry of the module.
template <typename Base, LogicalResult (*Step)(EntryOp)>
struct EntryPass : Base {
  using Base::Base;
  void runOnOperation() override {
    for (EntryOp entry : this->getOperation().template getOps<EntryOp>())
      if (failed(Step(entry)))
        return this->signalPassFailure();
  }
};

LogicalResult setOptions(ModuleOp module, ArrayRef<std::string> settings);
LogicalResult structurize(EntryOp entry);
LogicalResult resolvePointers(EntryOp entry);
LogicalResult expandMatrices(EntryOp entry);
/// Makes the buffers that `--unbound-buffer` names null.
void nullUnboundBuffers(EntryOp entry);

/// Of a descriptor's offset, and so the most that one word can have.
constexpr unsigned widestWordBytes = 16;

inline bool emulatesSimdGroups(const Options &options) {
  return options.target == Target::WebGPU ||
         (options.target != Target::Metal && options.subgroupSize < 32);
}

/// On an entry whose accesses `--guard-bounds` has guarded.
constexpr StringLiteral guardedAttrName = "air.guarded";
/// And whose textures `--lower-textures` then has.
constexpr StringLiteral guardedTexturesAttrName = "air.guarded_textures";
/// On an entry whose loops `--limit-loops` has bounded: the bound.
constexpr StringLiteral limitedAttrName = "air.limited";
/// On an entry in which the whole group reaches every barrier.
constexpr StringLiteral convergedAttrName = "air.converged";
/// On an entry whose SIMD-groups are emulated.
constexpr StringLiteral emulatedAttrName = "air.emulated";

inline bool isLimitedTo(EntryOp entry, unsigned iterations) {
  auto bound = entry->getAttrOfType<IntegerAttr>(limitedAttrName);
  return bound && bound.getValue().ule(iterations);
}

/// A load, store or atomic.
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
    return std::nullopt;
  }
  Value getPointer() const { return op->getOperand(0); }
  bool reads() const { return !isa<StoreOp>(op); }
  bool writes() const {
    auto atomic = dyn_cast<AtomicOp>(op);
    return atomic ? atomic.getKind() != Combine::Load : isa<StoreOp>(op);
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
  return op ? isa<VariableOp, AddressZeroOp, SamplerOp>(op) : !isMerge(value);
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

/// The bytes of threadgroup memory whose size is fixed.
uint64_t getStaticThreadgroupBytes(EntryOp entry);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_STEPS_H
