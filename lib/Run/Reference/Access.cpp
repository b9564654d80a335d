// The machine's variables and its checked accesses to memory.
#include "Run/Reference/Machine.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace mlir::air::reference {

enum AddressSpace { Thread = 0, Threadgroup = 3 };

uint64_t Machine::allocateThreadgroup(std::string name, uint64_t size) {
  uint64_t address = memory.allocate(std::move(name), reserve(size) ? size : 0);
  Object *object = threadgroupObjects.emplace_back(memory.find(address));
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
  } else if (type->isVectorTy() && type->getScalarSizeInBits() % 8) {
    refuse("vectors of bits in memory");
  } else {
    Register value = get(constant);
    for (auto [index, leaf] : enumerate(getLeaves(type)))
      writeBits(bytes + leaf.offset, leaf.getBytes(), value.get(0, index));
  }
}

void Machine::beginGroup() {
  ++group;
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

uint64_t Machine::read(unsigned lane, Span span, uint64_t offset,
                       unsigned size) {
  if (!span.object->history.empty())
    noteAccess(lane, span, offset, size, Touch::Read);
  return readBits(span.bytes + offset, size);
}

void Machine::write(unsigned lane, Span span, uint64_t offset, unsigned size,
                    uint64_t bits, Element real) {
  if (!span.object->history.empty())
    noteAccess(lane, span, offset, size,
               std::memcmp(span.bytes + offset, &bits, size) ? Touch::Change
                                                             : Touch::Rewrite);
  if (Element *floats = span.object->storedFloats)
    writeBits(reinterpret_cast<char *>(floats) +
                  (span.bytes - span.object->bytes) + offset,
              size, uint8_t(real));
  writeBits(span.bytes + offset, size, bits);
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

void Machine::noteAccess(unsigned lane, Span span, uint64_t offset,
                         unsigned size, Touch touch) {
  Moment now{group, lane, groupBarriers, simdBarriers[lane / simdWidth]};
  auto races = [&](const Moment &then) {
    if (then.group != now.group)
      return then.group != 0;
    return then.lane != lane && then.groupBarriers == now.groupBarriers &&
           (then.lane / simdWidth != lane / simdWidth ||
            then.simdBarriers == now.simdBarriers);
  };
  offset += span.bytes - span.object->bytes;
  for (ByteHistory &byte : span.object->history.slice(offset, size)) {
    if (memory.execution.race.empty() &&
        ((touch != Touch::Rewrite && races(byte.write)) ||
         (touch == Touch::Change && any_of(byte.reads, races))))
      memory.execution.race =
          describeEvent(lane, formatv("data race at byte {0} of {1}", offset,
                                      span.object->name));
    if (touch == Touch::Change)
      byte.write = now;
    else
      byte.reads[races(byte.reads[0])] = now;
  }
}

} // namespace mlir::air::reference
