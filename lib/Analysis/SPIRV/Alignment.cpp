// Writes an address as a linear form: multiples of unknown numbers, and a
// constant. The multiples are its base, and their trailing zeros its alignment.
//
//   words[12 * i + 1]   =>   48 * i + 4   =>   base 0 + 4, which is 4 modulo 16
//   words[12 * i + 2]   =>   48 * i + 8   =>   base 0 + 8, which is 8 modulo 16
#include "AirDialect/Analysis/SPIRV/Alignment.h"
#include "Analysis/SPIRV/LinearForms.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

struct AlignmentAnalysis::Integers {
  ValueNumbers numbers;
  LinearForms forms{numbers};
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

std::optional<BufferAddress> AlignmentAnalysis::getAddress(Operation *access) {
  std::optional<BufferPlace> place =
      isBufferAccess(access) ? BufferPlace::of(access->getOperand(0), symbols)
                             : std::nullopt;
  if (!place)
    return std::nullopt;
  auto &[numbers, forms] = *integers;
  numbers.forwardLoads(*access->getBlock());

  unsigned bits = place->getAddressBits();
  LinearForm bytes{{}, place->offset};
  for (auto [index, stride] : place->indices)
    bytes.add(forms.get(index, bits - llvm::countr_zero(stride)), stride, bits);

  SmallVector<uint64_t> key = {
      reinterpret_cast<uint64_t>(place->variable),
      place->descriptor ? numbers.get(place->descriptor) : 0};
  bytes.appendTerms(key);
  int64_t offset = llvm::SignExtend64(bytes.constant, bits);
  unsigned zeros = std::min(forms.getTermZeros(bytes),
                            llvm::Log2_32(KnownAlignment::maxModulus));
  KnownAlignment proved = KnownAlignment{1u << zeros} + offset;
  KnownAlignment declared{getDeclaredAlignment(access)};
  return BufferAddress{numbers.get(key), offset, proved,
                       declared.modulus > proved.modulus ? declared : proved};
}

} // namespace mlir::air
