#include "Transforms/Air/Steps.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDMATH
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Whether the device's instruction is as good as the precise function.
static bool isExactOnDevice(StringRef name) {
  return llvm::is_contained({"fabs", "floor", "ceil", "trunc", "rint", "fmin",
                             "fmax", "fma", "sqrt", "rsqrt"},
                            name);
}

/// Saturates, and turns a NaN into zero.
static Term convertToInteger(Term x, unsigned bits, bool isSigned) {
  double end = std::ldexp(1, bits - isSigned);
  double last = bits < 24 ? end - 1 : std::nextafter(float(end), 0.f);
  Term bounded = x.max(isSigned ? -end : 0).min(last);
  Term result = bounded.toInteger(std::max(bits, 32u), isSigned).resize(bits);
  if (bits >= 24)
    result = x.ge(end).select(result.like(-1) >> int(isSigned), result);
  return x.eq(x).select(result, 0);
}

static Term nextAfter(Term x, Term y) {
  Term bits = x.asInteger(), a = x.toF32(), b = y.toF32();
  Term next = (a.lt(b) ^ bits.isNegative()).select(bits + 1, bits - 1);
  Term tiny = copySign(bits.like(1), y);
  Term result = (bits << 1).eq(0).select(tiny, next).as(x.getType());
  return a.ne(a).select(x, (a.lt(b) | a.gt(b)).select(result, y));
}

namespace {
struct Row : MathSignature {
  StringRef name;
};

class Expander {
public:
  explicit Expander(EntryOp entry) : e(entry), options(Options::of(entry)) {}

  void expand(MathOp op) {
    Row row{getSignature(op.getFunction()), stringifyEnum(op.getFunction())};
    Type element = getElementTypeOrSelf(op.getType());
    // Metal's own functions are what they are.
    bool isNative = !row.instruction.empty() &&
                    (op.getFast() || isExactOnDevice(row.name) ||
                     options.target == Target::Metal);
    if (isNative && (getBits(element) == 32 ||
                     (element.isF16() && isExactOnDevice(row.name) &&
                      options.has(Feature::Float16))))
      return op.setFast(op.getFast() || !keepsPrecise(row, element));

    e.before(op);
    if (row.name == "dot")
      return replaceOp(op, dot(op).toFloat(element));
    replaceOp(op, e.mapLanes(getLanes(op.getType()), [&](unsigned lane) {
      SmallVector<Term> inputs;
      for (Value input : op.getInputs())
        inputs.push_back(e(input)[lane]);
      return expandLane(row, inputs, element, isNative, op.getFast());
    }));
  }

  void expand(arith::DivFOp op) {
    APFloat divisor(0.0);
    if (bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::arcp) ||
        options.target == Target::Metal || getBits(op.getType()) != 32 ||
        (matchPattern(op.getRhs(), m_ConstantFloat(&divisor)) &&
         divisor.getExactInverse(nullptr)))
      return;
    e.before(op);
    replaceOp(op, dividePrecisely(e(op.getLhs()), e(op.getRhs())));
  }

private:
  /// Whether MSL has a precise function beside the fast one.
  bool keepsPrecise(const Row &row, Type element) const {
    return options.target == Target::Metal && element.isF32() &&
           (!isExactOnDevice(row.name) || row.name.ends_with("sqrt"));
  }

  Term dot(MathOp op) {
    Term a = e(op.getInputs()[0]).toF32(), b = e(op.getInputs()[1]).toF32();
    Term sum = a[0] * b[0];
    for (unsigned lane : llvm::seq(1u, getLanes(a.getType())))
      sum = a[lane].fast(MathFunction::fma, {b[lane], sum});
    return sum;
  }

  Term expandLane(const Row &row, MutableArrayRef<Term> inputs, Type element,
                  bool isNative, bool isFast) {
    if (row.kind == MathSignature::Integer)
      return expandIntegerFunction(row.name, inputs,
                                   options.has(Feature::Int64));
    if (row.name == "copysign")
      return copySign(inputs[0], inputs[1]);
    if (row.name == "nextafter")
      return nextAfter(inputs[0], inputs[1]);
    for (Term &input : inputs)
      if (input.isFloat())
        input = input.toF32();
    if (row.name.starts_with("to_"))
      return convertToInteger(inputs[0], getBits(element),
                              row.name == "to_signed");
    Term result =
        isNative
            ? e.term<MathOp>(e.getF32Type(), *symbolizeMathFunction(row.name),
                             Values(inputs.begin(), inputs.end()),
                             isFast || !keepsPrecise(row, e.getF32Type()))
            : expandFloatFunction(row.name, inputs, isFast, element);
    return result.isFloat() ? result.toFloat(element) : result;
  }

  Emitter e;
  Options options;
};
} // namespace

static LogicalResult expandMath(EntryOp entry) {
  Expander expander(entry);
  for (Operation *op : listOpsOf<MathOp, arith::DivFOp>(entry))
    if (auto math = dyn_cast<MathOp>(op))
      expander.expand(math);
    else
      expander.expand(cast<arith::DivFOp>(op));
  return success();
}

namespace {
struct ExpandMath : EntryPass<impl::ExpandMathBase<ExpandMath>> {
  LogicalResult runOnEntry(EntryOp entry) override { return expandMath(entry); }
};
} // namespace

} // namespace mlir::air
