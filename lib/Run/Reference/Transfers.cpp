// Addresses, loads, stores, fills and copies.
#include "Run/Reference/Operation.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace mlir::air::reference {

static Step decodeAddress(const Operation &op) {
  const DataLayout &layout = op.machine.layout;
  uint64_t fixed = 0;
  SmallVector<std::pair<Register, uint64_t>, 2> scaled;
  for (auto it = gep_type_begin(op.instruction),
            end = gep_type_end(op.instruction);
       it != end; ++it) {
    Register index = op.machine.get(it.getOperand());
    if (StructType *structure = it.getStructTypeOrNull())
      fixed +=
          layout.getStructLayout(structure)->getElementOffset(index.get(0));
    else if (!index.stride && index.count == 1)
      fixed += index.getSigned(0) *
               it.getSequentialElementStride(layout).getFixedValue();
    else
      scaled.emplace_back(index, it.getSequentialElementStride(layout));
  }
  return eachScalar(op.result,
                    [base = op[0], fixed, scaled](unsigned lane, unsigned at) {
                      uint64_t bytes = fixed;
                      for (const auto &[index, stride] : scaled)
                        bytes += index.getSigned(lane, at) * stride;
                      return Memory::advance(base.get(lane, at), bytes);
                    });
}

static Step decodeAlloca(const Operation &op, AllocaInst &alloca) {
  std::optional<TypeSize> size = alloca.getAllocationSize(op.machine.layout);
  if (!size)
    return op.refuse();
  uint64_t address = op.machine.allocatePerLane("a thread variable", *size);
  return eachScalar(op.result, [&machine = op.machine, address,
                                object = op.machine.memory.find(address)](
                                   unsigned lane, unsigned) {
    machine.fillWithGarbage(object->bytes + lane * object->size, object->size);
    return address;
  });
}

/// The bytes from the first scalar to the end of the last.
static uint64_t getExtent(ArrayRef<Leaf> leaves) {
  return leaves.empty() ? 0 : leaves.back().offset + leaves.back().getBytes();
}

static Step decodeLoad(const Operation &op, uint64_t alignment) {
  ArrayRef<Leaf> leaves = op.machine.getLeaves(op.instruction.getType());
  bool isAtomic = op.instruction.isAtomic(),
       polls = isAtomic || op.instruction.isVolatile() || op.isAir();
  return eachLane([=, &machine = op.machine, result = op.result,
                   pointer = op[0], size = getExtent(leaves)](unsigned lane) {
    Span span = machine.locate(lane, pointer.get(lane), size, false, alignment);
    unsigned index = 0;
    for (const Leaf &leaf : leaves) {
      Bits bits = span ? machine.read(lane, span, leaf.offset, leaf.getBytes(),
                                      isAtomic)
                       : 0;
      if (leaf.width % 8)
        bits = bits >> leaf.shift & getMask(leaf.width);
      if (leaf.isPointer && span && span.object->storedFloats)
        bits = Memory::fromInteger(bits);
      result.set(lane, index++, bits);
      if (polls && span && !span.object->isPerLane)
        machine.notePoll(lane, pointer.get(lane), bits);
    }
  });
}

static Step decodeStore(const Operation &op, uint64_t alignment) {
  Register value = op[0], pointer = op[1];
  if (op.machine.hasFailed())
    return {};
  ArrayRef<Leaf> leaves =
      op.machine.getLeaves(op.instruction.getOperand(0)->getType());
  return eachLane([=, &machine = op.machine, size = getExtent(leaves),
                   isAtomic = op.instruction.isAtomic()](unsigned lane) {
    Span span = machine.locate(lane, pointer.get(lane), size, true, alignment);
    if (!span)
      return;
    unsigned index = 0;
    for (const Leaf &leaf : leaves) {
      Bits bits = value.getBits(lane, index++);
      if (leaf.isPointer)
        bits = Memory::toInteger(bits);
      if (leaf.shift)
        bits = bits << leaf.shift |
               (span.bytes[leaf.offset] & getMask(leaf.shift));
      machine.write(lane, span, leaf.offset, leaf.getBytes(), bits,
                    leaf.real == Element::U8 ? Element::I8 : leaf.real,
                    isAtomic);
    }
  });
}

static void fill(Machine &machine, unsigned lane, uint64_t to, uint64_t size,
                 uint8_t byte, uint64_t alignment) {
  Span target = size ? machine.locate(lane, to, size, true, alignment) : Span();
  for (uint64_t done = 0; target && done < size; done += 8)
    machine.write(lane, target, done, std::min<uint64_t>(8, size - done),
                  byte * uint64_t(0x0101010101010101));
}

static void move(Machine &machine, unsigned lane, uint64_t to, uint64_t from,
                 uint64_t size, uint64_t toAlignment, uint64_t fromAlignment) {
  if (!size)
    return;
  Span source = machine.locate(lane, from, size, false, fromAlignment),
       target = machine.locate(lane, to, size, true, toAlignment);
  bool backward = source && source.bytes < target.bytes;
  for (uint64_t done = 0; target && done < size; done += 8) {
    unsigned part = std::min<uint64_t>(8, size - done);
    uint64_t offset = backward ? size - done - part : done;
    machine.write(lane, target, offset, part,
                  source ? machine.read(lane, source, offset, part) : 0);
  }
}

/// Under --guard-bounds, only the part inside is written, and what is read from
/// outside is zero.
static Step decodeFillOrCopy(const Operation &op, MemIntrinsic &call) {
  auto *copy = dyn_cast<MemTransferInst>(&call);
  uint64_t toAlignment = call.getDestAlign().valueOrOne().value();
  uint64_t fromAlignment =
      copy ? copy->getSourceAlign().valueOrOne().value() : 1;
  return eachLane([=, &machine = op.machine, target = op[0], source = op[1],
                   length = op[2]](unsigned lane) {
    uint64_t to = target.get(lane), from = source.get(lane),
             size = length.get(lane);
    machine.countIterations(lane, length.stride ? size : 0, size);
    auto clip = [&](uint64_t address) {
      return machine.guardsBounds ? machine.clip(address, size)
                                  : std::pair(uint64_t(0), size);
    };
    auto [begin, end] = clip(to);
    if (!copy)
      return fill(machine, lane, to + begin, end - begin, from, toAlignment);
    uint64_t first = std::clamp(clip(from).first, begin, end),
             last = std::clamp(clip(from).second, first, end);
    move(machine, lane, to + first, from + first, last - first, toAlignment,
         fromAlignment);
    fill(machine, lane, to + begin, first - begin, 0, 1);
    fill(machine, lane, to + last, end - last, 0, 1);
  });
}

std::optional<Step> decodeAccess(const Operation &op) {
  Instruction &instruction = op.instruction;
  if (isa<GetElementPtrInst>(instruction))
    return decodeAddress(op);
  if (auto *alloca = dyn_cast<AllocaInst>(&instruction))
    return decodeAlloca(op, *alloca);
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return decodeLoad(op, load->getAlign().value());
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return decodeStore(op, store->getAlign().value());
  if (auto *call = dyn_cast<MemIntrinsic>(&instruction))
    return decodeFillOrCopy(op, *call);
  if ((op.stem == "load" || op.stem == "store") && op.isAir() &&
      op.name.contains("_coherent."))
    return op.stem == "load" ? decodeLoad(op, 1) : decodeStore(op, 1);
  return std::nullopt;
}

} // namespace mlir::air::reference
