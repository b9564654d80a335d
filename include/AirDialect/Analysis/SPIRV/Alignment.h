// How the accesses of buffers are aligned, and how far apart they are.
// --print-alignment shows it.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_ALIGNMENT_H
#define AIRDIALECT_ANALYSIS_SPIRV_ALIGNMENT_H

#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "AirDialect/Analysis/SPIRV/ProgramOrder.h"

namespace mlir::air {

/// A number of bytes is `remainder` modulo `modulus`, a power of two. It counts
/// from the start of a binding, or from zero for a device address.
struct KnownAlignment {
  /// The widest vector has this many bytes, so no more is worth knowing.
  static constexpr unsigned maxModulus = 16;
  enum class Answer { No, Maybe, Yes };

  /// `bytes` is a power of two.
  Answer isMultipleOf(unsigned bytes) const {
    if (remainder % std::min(modulus, bytes))
      return Answer::No;
    return modulus >= bytes ? Answer::Yes : Answer::Maybe;
  }
  KnownAlignment operator+(int64_t bytes) const {
    return {modulus, unsigned(remainder + uint64_t(bytes)) % modulus};
  }

  unsigned modulus = 1, remainder = 0;
};

/// Something that must hold for an access to be done, or to be where its
/// offset says. Those of one family differ only by their steps, and all hold if
/// the `test` of the highest step does, and `ordered` is there no less than at
/// the lowest.
struct Proviso {
  /// A condition, or null.
  OpOperand *test = nullptr;
  bool isNegated = false;
  /// An integer that is the step more than one that the family shares, or null
  /// if the family has only one step.
  OpOperand *ordered = nullptr;
  bool isSigned = false;
  unsigned family = 0;
  int64_t step = 0;
  /// An integer that must be 1, or null.
  OpOperand *stride = nullptr;
  /// If `ordered` wraps, the access is a multiple of 2 to this many bytes from
  /// where its offset says.
  int wrapBits = 64;
};

/// The address of an access, as an unknown part and a constant.
struct BufferAddress {
  /// Numbers the buffer and the unknown part. Two accesses of one trace with
  /// the same base are as far apart as their offsets say, under their provisos.
  unsigned base;
  int64_t offset;
  /// What the arithmetic of the address proves.
  KnownAlignment proved;
  /// The same, or what the access itself promises if that is more.
  KnownAlignment alignment;
  SmallVector<Proviso, 0> provisos;
  /// With the base and the offset, this tells the address even where a proviso
  /// fails. It is zero if there is none.
  unsigned pointer = 0;
};

/// An analysis of a spirv.module. It does its work as it is asked, so ask
/// before the module changes.
class AlignmentAnalysis {
public:
  explicit AlignmentAnalysis(Operation *module);
  ~AlignmentAnalysis();

  /// Nothing for an op other than a load or store that has a `BufferPlace`.
  std::optional<BufferAddress> getAddress(Operation *access);
  /// If the address is a multiple of a stride that the host gives, as in
  /// `a[i * stride]`: what it is with the proviso that this is 1.
  std::optional<BufferAddress> getDenseAddress(Operation *access);
  /// The alignment that the access has if the host's sizes and offsets are
  /// round numbers. It is nothing for an element of an array of `recordBytes`.
  KnownAlignment getLikelyAlignment(Operation *access, unsigned recordBytes);
  /// The parts of a guard's condition.
  SmallVector<Proviso, 0> getProvisos(const Guard &guard);
  const SymbolTable &getSymbols() const { return symbols; }

private:
  struct Integers;

  SymbolTable symbols;
  std::unique_ptr<Integers> integers;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_ALIGNMENT_H
