// The machine's registers and constants, and the choices that variants make.
#include "Run/Reference/Machine.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace mlir::air::reference {

constexpr unsigned maxLeaves = 1 << 16;
constexpr uint64_t maxMachineBytes = uint64_t(2) << 30;

Texel Register::getTexel(unsigned lane, bool isSigned) const {
  Texel texel = {};
  for (unsigned index = 0; index < std::min(count, 4u); ++index)
    texel[index] = real       ? getReal(lane, index)
                   : isSigned ? double(getSigned(lane, index))
                              : get(lane, index);
  return texel;
}

void Register::setTexel(unsigned lane, const Texel &texel) const {
  for (unsigned index = 0; index < std::min(count, 4u); ++index)
    if (real)
      setReal(lane, index, texel[index]);
    else
      set(lane, index, saturateToInteger(texel[index], 64, true));
}

static std::optional<Element> getRealType(Type *type) {
  if (type->isHalfTy())
    return Element::F16;
  if (type->isBFloatTy())
    return Element::BF16;
  return type->isFloatTy() ? std::optional(Element::F32) : std::nullopt;
}

bool Machine::addLeaves(Type *type, uint64_t offset,
                        std::vector<Leaf> &leaves) {
  if (auto *structure = dyn_cast<StructType>(type))
    return type->isSized() &&
           all_of(seq(structure->getNumElements()), [&](unsigned index) {
             return addLeaves(
                 structure->getElementType(index),
                 offset +
                     layout.getStructLayout(structure)->getElementOffset(index),
                 leaves);
           });
  if (isa<ArrayType, FixedVectorType>(type)) {
    Type *element = type->getContainedType(0);
    uint64_t bits = type->isArrayTy() ? layout.getTypeAllocSizeInBits(element)
                                      : layout.getTypeSizeInBits(element);
    uint64_t count = type->isArrayTy()
                         ? type->getArrayNumElements()
                         : cast<FixedVectorType>(type)->getNumElements();
    return count <= maxLeaves && all_of(seq(count), [&](uint64_t index) {
             if (!addLeaves(element, offset + index * bits / 8, leaves))
               return false;
             if (type->isArrayTy())
               return true;
             leaves.back().shift = index * bits % 8;
             return leaves.back().getBytes() <= sizeof(Bits);
           });
  }
  if (!type->isIntOrPtrTy() && !getRealType(type))
    return type->isVoidTy() || type->isMetadataTy();
  leaves.push_back({offset, unsigned(layout.getTypeSizeInBits(type)),
                    getRealType(type).value_or(Element::U8),
                    type->isPointerTy()});
  return (type->isPointerTy() ? leaves.back().width == 64
                              : leaves.back().width <= 128) &&
         leaves.size() <= maxLeaves;
}

ArrayRef<Leaf> Machine::getLeaves(Type *type) {
  auto [found, isNew] = leavesOf.try_emplace(type);
  if (isNew && !addLeaves(type, 0, found->second)) {
    std::string name;
    raw_string_ostream(name) << *type;
    refuse("values of type " + name);
    found->second.clear();
  }
  return found->second;
}

bool Machine::reserve(uint64_t bytes) {
  reservedBytes = SaturatingAdd(reservedBytes, bytes);
  if (reservedBytes > maxMachineBytes)
    refuse("more than 2 GiB of values and variables");
  return !failure;
}

static Register shape(ArrayRef<Leaf> leaves, Type *type) {
  Register result{.count = std::max<unsigned>(leaves.size(), 1)};
  if (!leaves.empty() && !type->isAggregateType()) {
    result.width = leaves[0].width;
    result.real = getRealType(type->getScalarType());
  } else if (any_of(leaves, [](const Leaf &leaf) { return leaf.width > 64; })) {
    result.width = 128;
  }
  return result;
}

Register Machine::allocate(Type *type, bool isConstant) {
  Register result = shape(getLeaves(type), type);
  unsigned halves = divideCeil(result.width, 64);
  if (!isConstant &&
      reserve(sizeof(uint64_t) * halves * result.count * laneCount))
    result.stride = result.count;
  size_t words = result.count * size_t(result.stride ? laneCount : 1);
  result.data = allocator.Allocate<uint64_t>(halves * words);
  std::fill_n(result.data, halves * words, 0);
  if (halves > 1)
    result.high = result.data + words;
  return result;
}

Register Machine::getPart(Register whole, Type *type, ArrayRef<unsigned> path) {
  size_t first = 0;
  for (unsigned index : path) {
    if (type->isArrayTy())
      first += index * getLeaves(type->getArrayElementType()).size();
    else
      for (Type *member : type->subtypes().take_front(index))
        first += getLeaves(member).size();
    type = type->getContainedType(type->isArrayTy() ? 0 : index);
  }
  if (getLeaves(type).empty() || failure)
    return allocate(type);
  Register part = shape(getLeaves(type), type);
  part.data = whole.data + first;
  part.high = whole.high ? whole.high + first : nullptr;
  part.stride = whole.stride;
  return part;
}

Register Machine::get(Value *value) {
  if (auto found = registers.find(value); found != registers.end())
    return found->second;
  auto *constant = dyn_cast<Constant>(value);
  Register result = allocate(value->getType(), constant);
  if (constant && !failure)
    evaluate(constant, result);
  return registers[value] = result;
}

void Machine::evaluate(Constant *constant, Register result) {
  Type *type = constant->getType();
  if (auto *expression = dyn_cast<ConstantExpr>(constant)) {
    Instruction *instruction = expression->getAsInstruction();
    registers[instruction] = result;
    Step step = decodeInstruction(*this, *instruction);
    if (step && !failure)
      step(uint16_t(0));
    registers.erase(instruction);
    instruction->deleteValue();
  } else if (type->isAggregateType() || type->isVectorTy()) {
    for (unsigned index = 0, next = 0;
         next < getLeaves(type).size() && !failure; ++index) {
      Constant *element = constant->getAggregateElement(index);
      Register part = get(element);
      for (unsigned leaf : seq(getLeaves(element->getType()).size()))
        result.set(0, next++, part.getBits(0, leaf));
    }
  } else if (auto *integer = dyn_cast<ConstantInt>(constant)) {
    result.set(0, 0, toBits(integer->getValue()));
  } else if (auto *real = dyn_cast<ConstantFP>(constant)) {
    result.set(0, 0, real->getValue().bitcastToAPInt().getZExtValue());
  } else if (auto *global = dyn_cast<GlobalVariable>(constant)) {
    result.set(0, 0, getAddress(*global));
  } else if (auto *alias = dyn_cast<GlobalAlias>(constant)) {
    evaluate(alias->getAliasee(), result);
  } else if (isa<UndefValue>(constant)) {
    result.set(0, 0, Bits(getGarbage()) << 64 | getGarbage());
  } else if (!isa<ConstantPointerNull>(constant)) {
    refuse("function pointers");
  }
}

uint64_t Machine::getGarbage() {
  // Zero, NaN, a positive and a negative number, `true`, what wins a minimum
  // and a maximum; then anything.
  constexpr uint8_t patterns[] = {0, 0xFF, 0x42, 0xC2, 0x01, 0x80, 0x7F};
  unsigned number = variant[Liberty::Uninitialized];
  if (number < std::size(patterns))
    return patterns[number] * uint64_t(0x0101010101010101);
  return scramble(++garbageCount << 8 | number);
}

void Machine::fillWithGarbage(char *bytes, uint64_t size) {
  if (!variant[Liberty::Uninitialized])
    std::memset(bytes, 0, size);
  else
    std::generate_n(bytes, size, [&] { return char(getGarbage()); });
}

double Machine::getNoise(double value) const {
  unsigned number = variant[Liberty::Rounding];
  if (number < 3)
    return number == 2 ? -1.0 : number;
  return scramble(std::bit_cast<uint64_t>(value) + number) * 0x1p-63 - 1;
}

double Machine::perturb(double value, std::optional<Element> real) const {
  if (!variant[Liberty::Rounding])
    return value;
  return value * (1 + getNoise(value) * (real == Element::F16    ? 0x1p-11
                                         : real == Element::BF16 ? 0x1p-9
                                                                 : 0x1p-21));
}

uint64_t Machine::reorder(uint64_t index, uint64_t count) const {
  unsigned number = variant[Liberty::Order];
  if (number > 1)
    index = (index + 1 + scramble(number) % count) % count;
  return number % 2 ? count - 1 - index : index;
}

} // namespace mlir::air::reference
