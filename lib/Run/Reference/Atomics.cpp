// Atomics on memory, and barriers.
#include "Run/Reference/Operation.h"

using namespace llvm;

namespace mlir::air::reference {

/// Gives a scalar's next value from its old one.
using Update = std::function<Bits(unsigned lane, unsigned index, Bits old)>;

/// A step that updates a value like `value` in memory; without an update it
/// only reads. The old value goes to `result`.
static Step modify(const Operation &op, Register result, Register value,
                   Update update) {
  return [=, &machine = op.machine, pointer = op[0],
          size = unsigned(divideCeil(value.width, 8))](Lanes lanes) {
    for (size_t turn = 0; turn < lanes.size(); ++turn) {
      unsigned lane = lanes[machine.reorder(turn, lanes.size())];
      Span span = machine.locate(lane, pointer.get(lane), size * value.count,
                                 bool(update), size);
      for (unsigned index = 0; index < value.count; ++index) {
        Bits old =
            span ? machine.read(lane, span, index * size, size, true) : 0;
        machine.notePoll(lane, pointer.get(lane), old);
        result.set(lane, index, old);
        Bits next = update ? update(lane, index, old) : old;
        if (span && update)
          machine.write(lane, span, index * size, size, next,
                        value.real.value_or(Element::U8), true);
      }
    }
  };
}

/// An operand as memory would hold it.
static auto getStored(const Operation &op, unsigned operand) {
  Register value = op[operand];
  bool isPointer = !op.machine.hasFailed() &&
                   op.instruction.getOperand(operand)->getType()->isPointerTy();
  return [=](unsigned lane, unsigned index) -> Bits {
    return isPointer ? Memory::toInteger(value.get(lane, index))
                     : value.getBits(lane, index);
  };
}

static Bits exchange(Bits, Bits given) { return given; }

static Step decodeUpdate(const Operation &op, Combiner combine) {
  if (!combine)
    return op.refuse();
  return modify(op, op.result, op[1],
                [combine, given = getStored(op, 1)](unsigned lane,
                                                    unsigned index, Bits old) {
                  return combine(old, given(lane, index));
                });
}

static Step decodeInstruction(const Operation &op, AtomicRMWInst &update) {
  StringRef name = AtomicRMWInst::getOperationName(update.getOperation());
  Register value = op[1];
  return decodeUpdate(op, name == "xchg" ? exchange
                          : value.real   ? getFloatCombiner(name, *value.real)
                          : name == "min" || name == "max"
                              ? getCombiner(name, value, true)
                              : getIntegerCombiner(name, value.width));
}

static Step decodeIntrinsic(const Operation &op, StringRef name) {
  if (name == "load")
    return modify(op, op.result, op.result, nullptr);
  if (name == "store" || name == "xchg")
    return decodeUpdate(op, exchange);
  if (name != "cmpxchg")
    return decodeUpdate(op, getCombiner(name, op[1], op.isSigned()));
  // Declared to return a bool, it tells whether it succeeded.
  return modify(op, op.result, op[2],
                [&machine = op.machine, pointer = op[1], desired = op[2],
                 result = op.result](unsigned lane, unsigned, Bits old) {
                  bool matches =
                      old == machine.load(lane, pointer.get(lane), desired);
                  machine.store(lane, pointer.get(lane), desired, old);
                  if (result.width == 1)
                    result.set(lane, 0, matches);
                  return matches ? desired.getBits(lane) : old;
                });
}

std::optional<Step> decodeAtomic(const Operation &op) {
  if (is_contained({"air.wg.barrier", "air.simdgroup.barrier"}, op.name) ||
      op.stem == "wait_simdgroup_events")
    return [&machine = op.machine, isWholeGroup = op.stem == "wg"](
               Lanes lanes) { machine.passBarrier(lanes, isWholeGroup); };
  if (auto *update = dyn_cast<AtomicRMWInst>(&op.instruction))
    return decodeInstruction(op, *update);
  if (isa<AtomicCmpXchgInst>(op.instruction))
    return modify(
        op, op.getResultPart(0), op[2],
        [succeeded = op.getResultPart(1), expected = getStored(op, 1),
         desired = getStored(op, 2)](unsigned lane, unsigned, Bits old) {
          succeeded.set(lane, 0, old == expected(lane, 0));
          return succeeded.get(lane) ? desired(lane, 0) : old;
        });
  if (op.stem != "atomic")
    return std::nullopt;
  if (op.name == "air.atomic.fence")
    return Step();
  return op.tokens.size() > 1 ? decodeIntrinsic(op, op.tokens[1]) : op.refuse();
}

} // namespace mlir::air::reference
