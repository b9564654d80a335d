// Atomics on memory, and barriers.
#include "Run/Reference/Operation.h"

using namespace llvm;

namespace mlir::air::reference {

/// A step that replaces a scalar in memory by `update(lane, old)` and gives the
/// old one.
static Step modify(const Operation &op, Register result, Register value,
                   std::function<uint64_t(unsigned, uint64_t)> update) {
  return [=, &machine = op.machine, pointer = op[0],
          size = unsigned(divideCeil(value.width, 8))](Lanes lanes) {
    for (size_t turn = 0; turn < lanes.size(); ++turn) {
      unsigned lane = lanes[machine.reorder(turn, lanes.size())];
      Span span = machine.locate(lane, pointer.get(lane), size, true, size);
      uint64_t old = span ? readBits(span.bytes, size) : 0,
               next = update(lane, old);
      result.set(lane, 0, old);
      if (!span)
        continue;
      writeBits(span.bytes, size, next);
      if (span.object->storedFloats && value.real)
        span.object->storedFloats[span.bytes - span.object->bytes] =
            *value.real;
    }
  };
}

static Step decodeUpdate(const Operation &op, StringRef name, bool isSigned) {
  Register value = op[1];
  Combiner combine = getCombiner(name, value, isSigned);
  if (name == "store" || name == "xchg")
    combine = [](uint64_t, uint64_t given) { return given; };
  if (!combine)
    return op.refuse();
  return modify(op, op.result, value, [=](unsigned lane, uint64_t old) {
    return combine(old, value.get(lane));
  });
}

static Step decodeIntrinsic(const Operation &op, StringRef name) {
  Machine &machine = op.machine;
  if (name == "load")
    return eachScalar(op.result, [&machine, pointer = op[0],
                                  size = divideCeil(op.result.width, 8)](
                                     unsigned lane, unsigned) {
      Span span = machine.locate(lane, pointer.get(lane), size, false, size);
      return span ? readBits(span.bytes, size) : 0;
    });
  if (name != "cmpxchg")
    return decodeUpdate(op, name, op.has("s"));
  return modify(op, op.result, op[2],
                [&machine, pointer = op[1], desired = op[2]](unsigned lane,
                                                             uint64_t old) {
                  uint64_t expected =
                      machine.load(lane, pointer.get(lane), desired);
                  machine.store(lane, pointer.get(lane), desired, old);
                  return old == expected ? desired.get(lane) : old;
                });
}

std::optional<Step> decodeAtomic(const Operation &op) {
  if (op.has("barrier") || op.stem == "wait_simdgroup_events")
    return [&machine = op.machine, isWholeGroup = op.stem == "wg"](
               Lanes lanes) { machine.passBarrier(lanes, isWholeGroup); };
  if (auto *update = dyn_cast<AtomicRMWInst>(&op.instruction)) {
    StringRef name = AtomicRMWInst::getOperationName(update->getOperation());
    name.consume_front("f");
    return decodeUpdate(op, name, name == "min" || name == "max");
  }
  if (isa<AtomicCmpXchgInst>(op.instruction))
    return modify(op, op.result, op[2],
                  [result = op.result, expected = op[1],
                   desired = op[2]](unsigned lane, uint64_t old) {
                    result.set(lane, 1, old == expected.get(lane));
                    return old == expected.get(lane) ? desired.get(lane) : old;
                  });
  if (op.stem != "atomic")
    return std::nullopt;
  if (op.has("fence"))
    return Step();
  return op.tokens.size() > 1 ? decodeIntrinsic(op, op.tokens[1]) : op.refuse();
}

} // namespace mlir::air::reference
