#include "AirDialect/Analysis/PointerTargets.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace mlir::air {

/// Offsets wrap, so they are computed without a sign.
static uint64_t magnitude(uint64_t value) {
  return int64_t(value) < 0 ? -value : value;
}

uint64_t Offsets::getCommonStep(Offsets other) const {
  return std::gcd(std::gcd(modulus, other.modulus),
                  magnitude(uint64_t(residue) - other.residue));
}

Offsets Offsets::join(Offsets other) const {
  Offsets both{getCommonStep(other), residue, std::max(span, other.span)};
  // Spans that touch cover everything, and must not go on growing.
  return both.modulus && both.span >= both.modulus ? anywhere() : both;
}

bool Offsets::overlaps(uint64_t bytes, Offsets other,
                       uint64_t otherBytes) const {
  int64_t length = span + bytes, otherLength = other.span + otherBytes;
  int64_t distance = uint64_t(other.residue) - residue;
  int64_t period = std::gcd(modulus, other.modulus);
  if (period <= 0)
    return distance > -otherLength && distance < length;
  distance = llvm::mod(distance, period);
  return distance < length || period - distance < otherLength;
}

bool Targets::join(const Targets &other) {
  auto getState = [&] {
    return std::tuple(offsets, window, isFromHost, isWhole, roots.size());
  };
  auto before = getState();
  // Null has no offset.
  if (!other.nonNull().empty()) {
    bool isFirst = nonNull().empty();
    offsets = isFirst ? other.offsets : offsets.join(other.offsets);
    window = isFirst ? other.window : window.join(other.window);
  }
  isFromHost |= other.isFromHost;
  isWhole |= other.isWhole;
  if (!llvm::includes(roots, other.roots)) {
    SmallVector<unsigned, 2> all;
    std::ranges::set_union(roots, other.roots, std::back_inserter(all));
    roots = std::move(all);
  }
  return getState() != before;
}

void Targets::advance(std::optional<int64_t> index, uint64_t stride,
                      std::optional<uint32_t> count) {
  if (index) {
    uint64_t bytes = *index * stride;
    offsets.residue = offsets.residue + bytes;
    window.residue = window.residue + bytes;
    // A step back may start one past the end of the array.
    if (window.span && int64_t(bytes) < 0)
      window = offsets;
  } else {
    offsets.modulus = std::gcd(offsets.modulus, magnitude(stride));
    // An array of one stands for one of any length.
    if (count > 1u)
      window.span += (*count - 1) * magnitude(stride);
    else
      window.modulus = std::gcd(window.modulus, magnitude(stride));
  }
  if (window.span > UINT32_MAX)
    window = Offsets::anywhere();
}

} // namespace mlir::air
