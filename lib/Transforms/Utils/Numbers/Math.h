// Metal's math functions on scalars, from instructions that Vulkan has.
#ifndef AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H
#define AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

/// The functions that one pattern expands.
enum class MathFamily {
  /// Always the device's instruction.
  Instruction,
  Exponential,
  Logarithm,
  Power,
  Circular,
  Hyperbolic,
  Exponent,
  FloatBits,
  /// The other functions of floats.
  Float,
  Conversion,
  Dot,
  Integer,
  Bits
};

/// How near the device's instruction comes to Metal's precise function.
enum class Accuracy {
  /// There is no instruction, or the function is one of integers.
  None,
  /// Good enough for the fast function only.
  Rough,
  /// Good enough for both, though Metal has a better one.
  Close,
  Exact
};

enum class Signedness { Unsigned, Signed };

/// The columns of Math.def that say how a function is expanded.
struct MathTraits {
  MathFamily family;
  Accuracy accuracy;
  Signedness signedness;
};

inline MathTraits getTraits(MathFunction function) {
  switch (function) {
#define AIR_FLOAT_MATH(name, operands, kind, instruction, family, accuracy)    \
  case MathFunction::name:                                                     \
    return {MathFamily::family, Accuracy::accuracy, Signedness::Signed};
#define AIR_INTEGER_MATH(name, operands, instruction, family, signedness)      \
  case MathFunction::name:                                                     \
    return {MathFamily::family, Accuracy::None, Signedness::signedness};
#include "AirDialect/Math.def"
  }
  llvm_unreachable("unknown math function");
}

/// Whether an instruction is as good as the op asks for. Those on integers take
/// 32 bits only; a narrow float can be extended.
inline bool hasInstruction(MathOp op) {
  MathSignature signature = getSignature(op.getFunction());
  if (signature.instruction.empty() ||
      (signature.kind == MathSignature::Integer && getBits(op.getType()) != 32))
    return false;
  return op.getFast() ||
         getTraits(op.getFunction()).accuracy >= Accuracy::Close;
}

/// The spelling of an `air.metal_call`, or nothing if MSL lacks the function.
std::string spellMath(MathFunction function, TypeRange inputs, Type result,
                      bool isFast);

/// On f32, for all families of floats but Instruction, FloatBits and Dot.
/// `declared` is the scalar type of the op's result; the caller rounds to it.
Term expandFloatFunction(MathFunction function, ArrayRef<Term> inputs,
                         bool isFast, Type declared);
/// `exp` or `exp2` by its instruction, for a result that is rounded to half.
Term roughExponential(MathFunction function, Term x);
/// As if rounded once.
Term dividePrecisely(Term x, Term y);
/// These two take floats of any width.
Term copySign(Term magnitude, Term sign);
Term nextAfter(Term x, Term y);

Term expandIntegerFunction(MathFunction function, ArrayRef<Term> inputs,
                           bool hasInt64);
/// The upper half of the unsigned product.
Term multiplyHigh(Term a, Term b, bool hasInt64);
Term countLeadingZeros(Term x);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H
