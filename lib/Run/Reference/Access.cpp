// The machine's variables and its checked accesses to memory.
#include "Run/Reference/Machine.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace mlir::air::reference {

enum AddressSpace { Thread = 0, Threadgroup = 3 };

uint64_t Machine::allocateThreadgroup(std::string name, uint64_t size) {
  uint64_t address = memory.allocate(std::move(name), reserve(size) ? size : 0);
  Object *object = threadgroupObjects.emplace_back(memory.find(address));
  object->isThreadgroup = true;
  memory.trackHistory(*object);
  fillWithGarbage(object->bytes, object->size);
  return address;
}

uint64_t Machine::allocatePerLane(std::string name, uint64_t size) {
  return memory.allocate(
      std::move(name),
      reserve(SaturatingMultiply<uint64_t>(size, laneCount)) ? size : 0,
      laneCount);
}

uint64_t Machine::getAddress(GlobalVariable &global) {
  if (uint64_t address = globals.lookup(&global))
    return address;
  std::string name = "variable @" + global.getName().str();
  uint64_t size =
      global.getValueType()->isSized()
          ? layout.getTypeAllocSize(global.getValueType()).getFixedValue()
          : 0;
  if (global.getAddressSpace() == Threadgroup)
    return globals[&global] = allocateThreadgroup(name, size);
  if (!global.hasInitializer() && !global.isExternallyInitialized())
    refuse("the " + name + ", which the module does not define");
  bool isPerLane = global.getAddressSpace() == Thread && !global.isConstant();
  uint64_t address = globals[&global] =
      isPerLane ? allocatePerLane(name, size)
                : memory.allocate(name, reserve(size) ? size : 0);
  if (!global.hasInitializer())
    return address;
  Object *object = memory.find(address);
  if (isPerLane)
    threadGlobals.emplace_back(object, global.getInitializer());
  for (unsigned lane = 0; lane < (isPerLane ? laneCount : 1); ++lane)
    initialize(object->bytes + lane * object->size, global.getInitializer());
  return address;
}

void Machine::initialize(char *bytes, Constant *constant) {
  Type *type = constant->getType();
  if (failure)
    return;
  if (isa<UndefValue>(constant) || constant->isNullValue()) {
    std::memset(bytes, 0, layout.getTypeStoreSize(type));
  } else if (auto *structure = dyn_cast<StructType>(type)) {
    for (auto [index, offset] :
         enumerate(layout.getStructLayout(structure)->getMemberOffsets()))
      initialize(bytes + offset.getFixedValue(),
                 constant->getAggregateElement(index));
  } else if (type->isArrayTy()) {
    for (uint64_t index : seq(type->getArrayNumElements()))
      initialize(
          bytes + index * layout.getTypeAllocSize(type->getArrayElementType()),
          constant->getAggregateElement(index));
  } else {
    Register value = get(constant);
    for (auto [index, leaf] : enumerate(getLeaves(type))) {
      Bits bits = leaf.isPointer ? Memory::toInteger(value.get(0, index))
                                 : value.getBits(0, index);
      bits =
          bits << leaf.shift | (bytes[leaf.offset] & ((1 << leaf.shift) - 1));
      std::memcpy(bytes + leaf.offset, &bits, leaf.getBytes());
    }
  }
}

void Machine::beginGroup() {
  if (ordersGroups && group)
    ++groupBarriers;
  else
    group = ++memory.groupCount;
  for (auto &sets : together)
    sets.clear();
  for (Object *object : threadgroupObjects) {
    fillWithGarbage(object->bytes, object->size);
    fill(object->history, ByteHistory());
  }
  for (auto [object, initializer] : threadGlobals)
    for (unsigned lane = 0; lane < laneCount; ++lane)
      initialize(object->bytes + lane * object->size, initializer);
}

Span Machine::locate(unsigned lane, uint64_t address, uint64_t size,
                     bool writes, uint64_t alignment) {
  Object *object = memory.find(address);
  uint64_t offset = Memory::getOffset(address);
  if (!object || offset < object->start || offset > object->size ||
      size > object->size - offset) {
    const char *verb = writes ? "write" : "read";
    if (!address || guardsBounds || (writes && isHelper[lane]))
      return {};
    if (!object)
      fault(lane,
            formatv("out-of-bounds {0} through a pointer to no object", verb));
    else
      fault(lane, formatv("out-of-bounds {0} of {1} bytes at offset {2} of "
                          "{3}, which has {4} bytes",
                          verb, size, int64_t(offset - object->start),
                          object->name, object->size - object->start));
    return {};
  }
  if (offset & (alignment - 1) && !guardsBounds)
    fault(lane, formatv("misaligned access at byte {0} of {1}", offset,
                        object->name));
  if (object->isPerLane)
    return {object, object->bytes + lane * object->size + offset};
  if (writes && object->storedFloats) {
    if (isHelper[lane])
      return {};
    memory.execution.wrote = true;
  }
  return {object, object->bytes + offset};
}

std::pair<uint64_t, uint64_t> Machine::clip(uint64_t address, uint64_t size) {
  Object *object = memory.find(address);
  if (!object)
    return {0, 0};
  auto findEdge = [&](int64_t edge) {
    return std::min<uint64_t>(
        size, std::max<int64_t>(edge - Memory::getOffset(address), 0));
  };
  return {findEdge(object->start), findEdge(object->size)};
}

Bits Machine::read(unsigned lane, Span span, uint64_t offset, unsigned size,
                   bool isAtomic) {
  if (!span.object->history.empty() && !isAtomic)
    noteAccess(lane, span, offset, size, Touch::Read);
  const char *bytes = span.bytes + offset;
  return size <= 8
             ? readBits(bytes, size)
             : Bits(readBits(bytes + 8, size - 8)) << 64 | readBits(bytes, 8);
}

void Machine::write(unsigned lane, Span span, uint64_t offset, unsigned size,
                    Bits bits, Element real, bool isAtomic) {
  if (size > 8) {
    write(lane, span, offset, 8, bits, real, isAtomic);
    return write(lane, span, offset + 8, size - 8, bits >> 64, real, isAtomic);
  }
  Object &object = *span.object;
  char *bytes = span.bytes + offset;
  uint64_t word = bits;
  if (!object.history.empty() && !isAtomic)
    noteAccess(lane, span, offset, size,
               std::memcmp(bytes, &word, size) ? Touch::Change
                                               : Touch::Rewrite);
  if (object.storedFloats)
    writeBits(reinterpret_cast<char *>(object.storedFloats) +
                  (bytes - object.bytes),
              size, uint8_t(real));
  if (object.writers)
    std::fill_n(object.writers + (bytes - object.bytes), size,
                writerNumbers.try_emplace(current, writerNumbers.size() + 1)
                    .first->second);
  writeBits(bytes, size, word);
}

uint64_t Machine::load(unsigned lane, uint64_t address, const Register &like) {
  unsigned size = divideCeil(like.width, 8);
  Span span = locate(lane, address, size, false);
  return span ? read(lane, span, 0, size) : 0;
}

void Machine::store(unsigned lane, uint64_t address, const Register &like,
                    uint64_t bits) {
  unsigned size = divideCeil(like.width, 8);
  if (Span span = locate(lane, address, size, true))
    write(lane, span, 0, size, bits, like.real.value_or(Element::U8));
}

void Machine::passBarrier(Lanes lanes, bool isWholeGroup) {
  groupBarriers += isWholeGroup;
  for (unsigned lane : lanes)
    ++simdBarriers[lane / simdWidth];
}

void Machine::noteTogether(Lanes lanes) {
  std::array<uint32_t, maxSimdGroups> masks = {};
  for (unsigned lane : lanes)
    masks[lane / simdWidth] |= 1u << lane % simdWidth;
  for (auto [mask, sets] : zip(masks, together))
    if (mask)
      sets[mask] = steps;
}

bool Machine::isInLockstep(const Moment &then, const Moment &now) const {
  uint32_t both = 1u << then.lane % simdWidth | 1u << now.lane % simdWidth;
  return then.step != now.step &&
         any_of(together[now.lane / simdWidth], [&](const auto &set) {
           return (set.first & both) == both && set.second >= then.step;
         });
}

void Machine::noteAccess(unsigned lane, Span span, uint64_t offset,
                         unsigned size, Touch touch) {
  Moment now{group, lane, groupBarriers, simdBarriers[lane / simdWidth],
             uint32_t(steps)};
  auto races = [&](const Moment &then) {
    if (then.group != now.group)
      return then.group != 0;
    if (then.lane == lane || then.groupBarriers != now.groupBarriers)
      return false;
    return then.lane / simdWidth != lane / simdWidth ||
           (then.simdBarriers == now.simdBarriers &&
            !(span.object->isThreadgroup && isInLockstep(then, now)));
  };
  offset += span.bytes - span.object->bytes;
  Execution &execution = memory.execution;
  std::vector<bool> *contested = span.object->contested;
  for (uint64_t at : seq(offset, offset + size)) {
    ByteHistory &byte = span.object->history[at];
    bool followsWrite = touch != Touch::Rewrite && races(byte.write),
         followsRead = touch == Touch::Change && any_of(byte.reads, races);
    if (execution.race.empty() && (followsWrite || followsRead))
      execution.race =
          describeEvent(lane, formatv("data race at byte {0} of {1}", offset,
                                      span.object->name));
    if (contested && followsWrite)
      (*contested)[at] = true;
    execution.raceSpreads |=
        followsRead ||
        (contested ? touch == Touch::Read && (*contested)[at] : followsWrite);
    if (touch == Touch::Change)
      byte.write = now;
    else
      byte.reads[races(byte.reads[0])] = now;
  }
}

} // namespace mlir::air::reference
