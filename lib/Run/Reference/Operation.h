// An instruction or a call of an intrinsic, on its way to becoming a step.
#ifndef AIR_RUN_REFERENCE_OPERATION_H
#define AIR_RUN_REFERENCE_OPERATION_H

#include "Run/Reference/Machine.h"

namespace mlir::air::reference {

struct Operation {
  Operation(Machine &machine, llvm::Instruction &instruction);

  /// Refuses the operation if it has no such operand.
  Register operator[](size_t index) const;
  bool has(llvm::StringRef token) const {
    return llvm::is_contained(tokens, token);
  }
  /// What ".s." or ".u.", or a type such as "s64" or "v2u32", says.
  std::optional<bool> isSigned() const;
  /// A member of a result that is a struct.
  Register getResultPart(unsigned index) const;
  /// A call of one of AIR's functions, not an instruction or LLVM's intrinsic.
  bool isAir() const;
  Step refuse() const;

  Machine &machine;
  llvm::Instruction &instruction;
  /// The opcode or the callee.
  llvm::StringRef name;
  /// Of "air.fast_pow.v2f32", "pow" and {"v2f32"}.
  llvm::StringRef stem;
  llvm::SmallVector<llvm::StringRef> tokens;
  bool isFast = false;
  Register result;
  llvm::SmallVector<Register> operands;
};

/// A step that calls `body(lane)`.
template <typename Body>
Step eachLane(Body body) {
  return [body](Lanes lanes) {
    for (unsigned lane : lanes)
      body(lane);
  };
}

/// A step that sets each scalar of the result to `body(lane, index)`.
template <typename Body>
Step eachScalar(Register result, Body body) {
  return eachLane([result, body](unsigned lane) {
    for (unsigned index = 0; index < result.count; ++index)
      if constexpr (std::is_same_v<decltype(body(0, 0)), double>)
        result.setReal(lane, index, body(lane, index));
      else if constexpr (std::is_same_v<decltype(body(0, 0)), llvm::APInt>)
        result.set(lane, index, toBits(body(lane, index)));
      else
        result.set(lane, index, body(lane, index));
  });
}

/// How the reductions and the atomics combine two scalars, by the operation's
/// name; empty for another name, and if a sign is needed but not known.
using Combiner = std::function<Bits(Bits, Bits)>;
Combiner getCombiner(llvm::StringRef name, const Register &like,
                     std::optional<bool> isSigned);
/// By LLVM's names.
Combiner getIntegerCombiner(llvm::StringRef name, unsigned width);
Combiner getFloatCombiner(llvm::StringRef name, Element real);

/// The step that `decode` gives, but with other denormals and NaNs if the
/// variant says so.
std::optional<Step>
decodeWithLiberties(Operation op,
                    std::optional<Step> (*decode)(const Operation &));

/// The change of a scalar from one pixel of the lane's quad to the next.
double getDerivative(const Machine &machine, unsigned lane, unsigned axis,
                     llvm::function_ref<double(unsigned lane)> valueOf);

// Each of these gives nothing for an operation of another family.
std::optional<Step> decodeAccess(const Operation &op);
std::optional<Step> decodeFloatMath(const Operation &op);
std::optional<Step> decodeIntegerMath(const Operation &op);
std::optional<Step> decodeIntegerLibrary(const Operation &op);
std::optional<Step> decodeVectorReduction(const Operation &op);
std::optional<Step> decodeConversion(const Operation &op);
std::optional<Step> decodeAtomic(const Operation &op);
std::optional<Step> decodeSimd(const Operation &op);
std::optional<Step> decodeMatrix(const Operation &op);
std::optional<Step> decodeTexture(const Operation &op);
std::optional<Step> decodeStageCall(const Operation &op);
std::optional<Step> decodeRayQuery(const Operation &op);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_OPERATION_H
