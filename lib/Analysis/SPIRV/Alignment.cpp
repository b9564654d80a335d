// Writes an address as a linear form: multiples of unknown numbers, and a
// constant. The multiples are its base, and their trailing zeros its alignment.
//
//   words[12 * i + 1]   =>   48 * i + 4   =>   base 0 + 4, which is 4 modulo 16
//   words[12 * i + 2]   =>   48 * i + 8   =>   base 0 + 8, which is 8 modulo 16
#include "AirDialect/Analysis/SPIRV/Alignment.h"
#include "Analysis/SPIRV/BoundsTests.h"
#include "Analysis/SPIRV/LinearForms.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

struct AlignmentAnalysis::Integers {
  ValueNumbers numbers;
  TrailingZeros zeros, hopedZeros{/*hopes=*/true};
  /// An offset into a descriptor wraps with its index, and an address does not.
  LinearForms exact{numbers, zeros, /*hasProvisos=*/false},
      ofAddresses{numbers, zeros, /*hasProvisos=*/true},
      hoped{numbers, hopedZeros, /*hasProvisos=*/true};
  DenseSet<Block *> visited;
};

AlignmentAnalysis::AlignmentAnalysis(Operation *module)
    : symbols(module), integers(std::make_unique<Integers>()) {}

AlignmentAnalysis::~AlignmentAnalysis() = default;

/// The alignment that the access, or its pointer, promises.
static unsigned getDeclaredAlignment(Operation *access) {
  SmallVector<uint32_t, 4> flags = getLiterals(access);
  uint64_t alignment = flags.size() > 1 ? flags[1] : 1;
  for (Operation *marked : {access, access->getOperand(0).getDefiningOp()})
    if (auto declared = marked
                            ? marked->getAttrOfType<IntegerAttr>(alignAttrName)
                            : nullptr)
      alignment = std::max(alignment, declared.getValue().getLimitedValue());
  return llvm::MinAlign(alignment, KnownAlignment::maxModulus);
}

static LinearForm getBytes(const BufferPlace &place, LinearForms &forms) {
  unsigned bits = place.getAddressBits();
  LinearForm bytes{{}, place.offset};
  for (auto [index, stride] : place.indices) {
    unsigned width = index.getType().getIntOrFloatBitWidth();
    LinearForm term =
        forms.get(index, std::min(width, bits - llvm::countr_zero(stride)));
    // An index is signed, and one that wraps to below zero is outside its
    // array.
    if (width < bits)
      term.constant = llvm::SignExtend64(term.constant, width);
    bytes.add(term, stride, bits);
  }
  return bytes;
}

static KnownAlignment getAlignment(const BufferPlace &place,
                                   const LinearForm &bytes,
                                   const LinearForms &forms,
                                   bool hopes = false) {
  unsigned zeros = std::min(forms.getTermZeros(bytes),
                            llvm::Log2_32(KnownAlignment::maxModulus));
  return KnownAlignment{place.pointer && !hopes ? 1 : 1u << zeros} +
         int64_t(bytes.constant);
}

static BufferAddress describe(Operation *access, const BufferPlace &place,
                              LinearForms &forms, ValueNumbers &numbers,
                              uint64_t stride = 0) {
  LinearForm bytes = getBytes(place, forms);
  Value selector = place.pointer ? place.pointer : place.descriptor;
  SmallVector<uint64_t> key = {reinterpret_cast<uint64_t>(place.variable),
                               selector ? numbers.get(selector) + 1 : 0,
                               stride};
  bytes.appendTerms(key);
  KnownAlignment proved = getAlignment(place, bytes, forms);
  KnownAlignment declared{getDeclaredAlignment(access)};
  unsigned pointer = stride || !bytes.provisos.empty()
                         ? numbers.get(access->getOperand(0)) + 1
                         : 0;
  return {numbers.get(key),
          llvm::SignExtend64(bytes.constant, place.getAddressBits()),
          proved,
          declared.modulus > proved.modulus ? declared : proved,
          std::move(bytes.provisos),
          pointer};
}

std::optional<BufferAddress> AlignmentAnalysis::getAddress(Operation *access) {
  std::optional<BufferPlace> place =
      isBufferAccess(access) ? BufferPlace::of(access->getOperand(0), symbols)
                             : std::nullopt;
  if (!place)
    return std::nullopt;
  if (integers->visited.insert(access->getBlock()).second)
    noteConfinedValues(access->getBlock(), integers->numbers);
  return describe(access, *place,
                  place->variable ? integers->exact : integers->ofAddresses,
                  integers->numbers);
}

/// The pointer from which the host's integer is loaded, under a guard or not.
static Value findHostPointer(Value value) {
  if (auto guard = value.getDefiningOp<spirv::SelectionOp>();
      guard && guard->getNumResults() == 1 &&
      llvm::hasNItems(guard.getBody(), 3))
    if (Operation &exit = guard.getHeaderBlock()->getNextNode()->back();
        exit.getNumOperands() == 1)
      value = exit.getOperand(0);
  auto load = value.getDefiningOp<spirv::LoadOp>();
  return load && value.getType().isInteger() && isFromHost(value)
             ? load.getPtr()
             : Value();
}

/// The uses of a number from the host, one in each term of a sum. None if a
/// term has no such factor.
static SmallVector<OpOperand *, 2> findStrides(Value sum, ValueNumbers &numbers,
                                               unsigned depth = 0) {
  constexpr unsigned maxDepth = 8;
  sum = numbers.simplify(sum);
  Operation *op = sum ? sum.getDefiningOp() : nullptr;
  auto find = [&](unsigned index) -> SmallVector<OpOperand *, 2> {
    OpOperand &operand = op->getOpOperand(index);
    if (findHostPointer(operand.get()))
      return {&operand};
    return findStrides(operand.get(), numbers, depth + 1);
  };
  switch (depth < maxDepth ? getOpcode(op) : spv::OpNop) {
  case spv::OpIAdd: {
    SmallVector<OpOperand *, 2> left = find(0),
                                right = left.empty() ? left : find(1);
    if (!right.empty())
      right.append(left);
    return right;
  }
  case spv::OpIMul:
    if (SmallVector<OpOperand *, 2> right = find(1); !right.empty())
      return right;
    [[fallthrough]];
  case spv::OpShiftLeftLogical:
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
  case spv::OpUConvert:
  case spv::OpSConvert:
  case spv::OpBitcast:
    return find(0);
  default:
    return {};
  }
}

std::optional<BufferAddress>
AlignmentAnalysis::getDenseAddress(Operation *access) {
  std::optional<BufferPlace> place =
      BufferPlace::of(access->getOperand(0), symbols);
  if (!place || place->indices.size() != 1)
    return std::nullopt;
  ValueNumbers &numbers = integers->numbers;
  Value offset = place->indices.front().first;
  if (!place->variable && getOpcode(offset) == spv::OpIAdd)
    offset = offset.getDefiningOp()->getOperand(1);
  SmallVector<OpOperand *, 2> strides = findStrides(offset, numbers);
  auto numberPlace = [&](OpOperand *stride) {
    return numbers.get(findHostPointer(stride->get()));
  };
  if (strides.empty() ||
      !llvm::all_equal(llvm::map_range(strides, numberPlace)))
    return std::nullopt;

  LinearForms forms(numbers, integers->zeros, /*hasProvisos=*/!place->variable);
  for (OpOperand *stride : strides)
    forms.assumeOne(stride->get());
  BufferAddress address = describe(access, *place, forms, numbers,
                                   numberPlace(strides.front()) + 1);
  for (OpOperand *stride : strides)
    address.provisos.push_back(
        {.family = numbers.get(stride->get()), .stride = stride});
  return address;
}

KnownAlignment AlignmentAnalysis::getLikelyAlignment(Operation *access,
                                                     unsigned recordBytes) {
  std::optional<BufferPlace> place =
      BufferPlace::of(access->getOperand(0), symbols);
  if (!place)
    return {};
  LinearForm bytes = getBytes(*place, integers->hoped);
  if (!llvm::isPowerOf2_32(recordBytes) &&
      recordBytes % KnownAlignment::maxModulus &&
      llvm::is_contained(llvm::make_second_range(bytes.terms), recordBytes))
    return {};
  return getAlignment(*place, bytes, integers->hoped, /*hopes=*/true);
}

SmallVector<Proviso, 0> AlignmentAnalysis::getProvisos(const Guard &guard) {
  return splitCondition(guard, integers->numbers, integers->exact);
}

} // namespace mlir::air
