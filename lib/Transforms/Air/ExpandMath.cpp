// Leaves only those math functions that are an instruction of the device. One
// whose instruction is good enough stays, and is marked `fast`. Any other is
// built lane by lane, in f32, by the pattern of its family in Math.def:
//
//   %y = air.math saturate(%x)  ->  %t = air.math fast fmax(%x, %zero)
//                                   %y = air.math fast fmin(%t, %one)
//
// FloatMath.cpp and IntegerMath.cpp hold the formulas.
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Dialect/DeclaredType.h"
#include "Transforms/Utils/Numbers/Expansion.h"
#include "Transforms/Utils/Numbers/Math.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDMATH
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Replaces `op` by what `expand` makes of each lane of its inputs.
static void replaceLanes(PatternRewriter &rewriter, MathOp op,
                         function_ref<Term(ArrayRef<Term>)> expand) {
  Emitter e(rewriter, op);
  rewriter.replaceOp(op, e.mapLanes(getLanes(op.getType()), [&](unsigned lane) {
    SmallVector<Term> inputs;
    for (Value input : op.getInputs())
      inputs.push_back(e(input)[lane]);
    return expand(inputs);
  }));
}

/// The same, but `expand` takes and gives f32 in place of any narrower float.
static void replaceLanesInF32(PatternRewriter &rewriter, MathOp op,
                              function_ref<Term(ArrayRef<Term>)> expand) {
  Type element = getElementTypeOrSelf(op.getType());
  replaceLanes(rewriter, op, [&](ArrayRef<Term> inputs) {
    Term result = expand(llvm::map_to_vector(inputs, [](Term input) {
      return input.isFloat() ? input.toF32() : input;
    }));
    return result.isFloat() ? result.toFloat(element) : result;
  });
}

namespace {
/// What the device's instructions can do for a function.
class Device {
public:
  explicit Device(const Options &options)
      : hasHalf(options.has(Feature::Float16)),
        hasInt64(options.has(Feature::Int64)) {}

  /// Whether the op's instruction takes the op's own type.
  bool takesType(MathOp op) const {
    return getBits(op.getType()) == 32 ||
           (getElementTypeOrSelf(op.getType()).isF16() && hasHalf &&
            getAccuracy(op) >= Accuracy::Close);
  }

  bool hasHalf, hasInt64;

private:
  static Accuracy getAccuracy(MathOp op) {
    return getTraits(op.getFunction()).accuracy;
  }
};

struct MathPattern : OpRewritePattern<MathOp> {
  MathPattern(MLIRContext *context, Device device, PatternBenefit benefit = 1)
      : OpRewritePattern(context, benefit), device(device) {}
  Device device;
};

//===-- Functions that are an instruction ---------------------------------===//

struct UseInstruction : MathPattern {
  using MathPattern::MathPattern;

  LogicalResult matchAndRewrite(MathOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasInstruction(op) || !device.takesType(op))
      return rewriter.notifyMatchFailure(op, "no instruction is good enough");
    if (op.getFast())
      return rewriter.notifyMatchFailure(op, "it is an instruction already");
    rewriter.modifyOpInPlace(op, [&] { op.setFast(true); });
    return success();
  }
};

struct UseInstructionInF32 : MathPattern {
  using MathPattern::MathPattern;

  LogicalResult matchAndRewrite(MathOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasInstruction(op))
      return rewriter.notifyMatchFailure(op, "no instruction is good enough");
    if (device.takesType(op))
      return rewriter.notifyMatchFailure(op, "the instruction takes this type");
    replaceLanesInF32(rewriter, op, [&](ArrayRef<Term> inputs) {
      Emitter &e = inputs[0].getEmitter();
      return e.term<MathOp>(e.getF32Type(), op.getFunction(),
                            Values(inputs.begin(), inputs.end()),
                            /*fast=*/true);
    });
    return success();
  }
};

/// A function that MSL has stays a call: on the op's own types, or on lanes.
struct CallMetal : OpRewritePattern<MathOp> {
  CallMetal(MLIRContext *context, Options options)
      : OpRewritePattern(context, /*benefit=*/3), options(std::move(options)) {}

  LogicalResult matchAndRewrite(MathOp op,
                                PatternRewriter &rewriter) const override {
    auto spell = [&](TypeRange inputs, Type result) {
      auto isTaken = [&](Type type) {
        return isMetalType(type, options) && getBits(type) > 1 &&
               !getElementTypeOrSelf(type).isBF16();
      };
      return isTaken(result) && llvm::all_of(inputs, isTaken)
                 ? spellMath(op.getFunction(), inputs, result, op.getFast())
                 : "";
    };
    if (std::string call = spell(op->getOperandTypes(), op.getType());
        !call.empty()) {
      rewriter.replaceOpWithNewOp<MetalCallOp>(op, op.getType(), call,
                                               op.getInputs());
      return success();
    }
    auto widen = [&](Type type) {
      Type lane = getElementTypeOrSelf(type);
      return lane.isInteger() ? lane : rewriter.getF32Type();
    };
    std::string call = spell(llvm::map_to_vector(op->getOperandTypes(), widen),
                             widen(op.getType()));
    if (call.empty() || op.getFunction() == MathFunction::dot ||
        op.getFunction() == MathFunction::nextafter)
      return rewriter.notifyMatchFailure(op, "MSL lacks it for this type");
    replaceLanesInF32(rewriter, op, [&](ArrayRef<Term> inputs) {
      return inputs[0].getEmitter().term<MetalCallOp>(
          widen(op.getType()), call, Values(inputs.begin(), inputs.end()));
    });
    return success();
  }

  Options options;
};

//===-- Functions that are built ------------------------------------------===//

/// Builds the functions of one family, where no instruction will do.
struct FamilyPattern : MathPattern {
  FamilyPattern(MLIRContext *context, Device device, MathFamily family)
      : MathPattern(context, device), family(family) {}

  virtual void expand(MathOp op, PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(MathOp op,
                                PatternRewriter &rewriter) const final {
    if (getTraits(op.getFunction()).family != family)
      return rewriter.notifyMatchFailure(op, "it is of another family");
    if (hasInstruction(op))
      return rewriter.notifyMatchFailure(op, "an instruction is good enough");
    expand(op, rewriter);
    return success();
  }

  MathFamily family;
};

struct ExpandFloats : FamilyPattern {
  using FamilyPattern::FamilyPattern;

  void expand(MathOp op, PatternRewriter &rewriter) const override {
    replaceLanesInF32(rewriter, op, [&](ArrayRef<Term> inputs) {
      return expandFloatFunction(op.getFunction(), inputs, op.getFast(),
                                 getElementTypeOrSelf(op.getType()));
    });
  }
};

/// These work on the bits of a narrow float, which extending it would change.
struct ExpandFloatBits : FamilyPattern {
  using FamilyPattern::FamilyPattern;

  void expand(MathOp op, PatternRewriter &rewriter) const override {
    replaceLanes(rewriter, op, [&](ArrayRef<Term> inputs) {
      return op.getFunction() == MathFunction::copysign
                 ? copySign(inputs[0], inputs[1])
                 : nextAfter(inputs[0], inputs[1]);
    });
  }
};

/// The instruction errs by 3 + 2|x| ULP of a float, which within the range of a
/// half is a hundredth of its ULP.
struct ExponentialForHalf : MathPattern {
  ExponentialForHalf(MLIRContext *context, Device device)
      : MathPattern(context, device, /*benefit=*/2) {}

  LogicalResult matchAndRewrite(MathOp op,
                                PatternRewriter &rewriter) const override {
    if (!llvm::is_contained({MathFunction::exp, MathFunction::exp2},
                            op.getFunction()) ||
        hasInstruction(op))
      return rewriter.notifyMatchFailure(op, "it is no precise exponential");
    auto isHalf = [](Type type) { return getElementTypeOrSelf(type).isF16(); };
    if (!isHalf(op.getType()) &&
        !llvm::all_of(op->getUsers(), [&](Operation *user) {
          return isa<arith::TruncFOp>(user) &&
                 isHalf(user->getResult(0).getType());
        }))
      return rewriter.notifyMatchFailure(op, "more than a half of it is used");
    replaceLanesInF32(rewriter, op, [&](ArrayRef<Term> inputs) {
      return roughExponential(op.getFunction(), inputs[0]);
    });
    return success();
  }
};

struct ExpandDot : FamilyPattern {
  using FamilyPattern::FamilyPattern;

  void expand(MathOp op, PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    Term a = e(op.getInputs()[0]).toF32(), b = e(op.getInputs()[1]).toF32();
    Term sum = a[0] * b[0];
    for (unsigned lane : llvm::seq(1u, getLanes(a.getType())))
      sum = a[lane].fast(MathFunction::fma, {b[lane], sum});
    rewriter.replaceOp(op, sum.toFloat(op.getType()));
  }
};

struct ExpandIntegers : FamilyPattern {
  using FamilyPattern::FamilyPattern;

  void expand(MathOp op, PatternRewriter &rewriter) const override {
    replaceLanes(rewriter, op, [&](ArrayRef<Term> inputs) {
      return expandIntegerFunction(op.getFunction(), inputs, device.hasInt64);
    });
  }
};

/// Vulkan allows a quotient an error of 2.5 ULP, and Metal half of one.
struct CorrectDivision : OpRewritePattern<arith::DivFOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::DivFOp op,
                                PatternRewriter &rewriter) const override {
    if (bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::arcp))
      return rewriter.notifyMatchFailure(op, "it need not be precise");
    if (getBits(op.getType()) != 32)
      return rewriter.notifyMatchFailure(op, "it is not on f32");
    if (APFloat divisor(0.0);
        matchPattern(op.getRhs(), m_ConstantFloat(&divisor)) &&
        divisor.getExactInverse(nullptr))
      return rewriter.notifyMatchFailure(op, "a power of two divides exactly");
    Emitter e(rewriter, op);
    rewriter.replaceOp(op, dividePrecisely(e(op.getLhs()), e(op.getRhs())));
    return success();
  }
};

struct ExpandMath : EntryPass<impl::ExpandMathBase<ExpandMath>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(checkExpansion(entry)))
      return failure();
    RewritePatternSet patterns(&getContext());
    populateExpandMathPatterns(patterns, Options::of(entry));
    applyPatterns(*this, entry, std::move(patterns));
    return success();
  }
};
} // namespace

void populateExpandMathPatterns(RewritePatternSet &patterns,
                                const Options &options) {
  using enum MathFamily;
  MLIRContext *context = patterns.getContext();
  Device device(options);
  addPattern<UseInstruction>(patterns, "math-instructions", context, device);
  addPattern<UseInstructionInF32>(patterns, "narrow-math-instructions", context,
                                  device);
  for (auto [label, family] : {std::pair{"exponentials", Exponential},
                               {"logarithms", Logarithm},
                               {"powers", Power},
                               {"circular-functions", Circular},
                               {"hyperbolic-functions", Hyperbolic},
                               {"exponent-functions", Exponent},
                               {"float-functions", Float},
                               {"saturating-conversions", Conversion}})
    addPattern<ExpandFloats>(patterns, label, context, device, family);
  addPattern<ExponentialForHalf>(patterns, "half-exponentials", context,
                                 device);
  addPattern<ExpandFloatBits>(patterns, "float-bit-functions", context, device,
                              FloatBits);
  addPattern<ExpandDot>(patterns, "dot-products", context, device, Dot);
  addPattern<ExpandIntegers>(patterns, "integer-functions", context, device,
                             Integer);
  addPattern<ExpandIntegers>(patterns, "bit-functions", context, device, Bits);
  if (options.has(Capability::MetalMath))
    addPattern<CallMetal>(patterns, "metal-functions", context, options);
  else
    addPattern<CorrectDivision>(patterns, "precise-division", context);
}

} // namespace mlir::air
