// Builds air and arith ops from C++ expressions. In a pattern:
//
//   Emitter e(rewriter, op);
//   Term index = e(op.getIndex());
//   rewriter.replaceOp(op, index.lt(count).select(index * 4, 0));
#ifndef AIRDIALECT_DIALECT_EMITTER_H
#define AIRDIALECT_DIALECT_EMITTER_H

#include "AirDialect/Dialect.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

class Emitter;
class Term;
using Values = SmallVector<Value, 4>;

/// A value, or a literal that takes the type of the other operand.
struct Operand {
  Operand(Value value) : value(value) {}
  Operand(std::integral auto literal) : integer(literal), real(literal) {}
  Operand(double literal) : real(literal) {}
  Value value;
  int64_t integer = 0;
  double real = 0;
};

/// A scalar or vector whose operators emit ops. Integer operators are unsigned.
/// Integer constants are folded, but divisions and floats never: what those
/// give is for the guards and the device to say.
class Term : public Value {
public:
  Term(Emitter &emitter, Value value) : Value(value), emitter(&emitter) {}

  Term operator+(Operand other) const;
  Term operator-(Operand other) const;
  Term operator*(Operand other) const;
  /// Of floats, only as precise as the device's division.
  Term operator/(Operand other) const;
  Term operator&(Operand other) const;
  Term operator|(Operand other) const;
  Term operator^(Operand other) const;
  Term operator<<(Operand other) const;
  Term operator>>(Operand other) const;
  Term operator-() const;
  Term operator~() const { return *this ^ -1; }
  Term shiftSigned(Operand other) const;

  /// Comparisons of floats are false for a NaN, except `ne`.
  Term eq(Operand other) const;
  Term ne(Operand other) const;
  Term lt(Operand other, bool isSigned = false) const;
  Term gt(Operand other, bool isSigned = false) const;
  Term le(Operand other, bool isSigned = false) const;
  Term ge(Operand other, bool isSigned = false) const;
  Term compare(arith::CmpIPredicate predicate, Operand other) const;
  Term isNegative() const { return lt(0, /*isSigned=*/true); }
  /// On a condition. At least one operand is a value.
  Term select(Operand ifTrue, Operand ifFalse) const;
  Term min(Operand other, bool isSigned = false) const;
  Term max(Operand other, bool isSigned = false) const;

  /// Extends or truncates an integer.
  Term resize(unsigned bits, bool isSigned = false) const;
  /// Converts an integer or float to a float with this element type.
  Term toFloat(Type element, bool isSigned = false) const;
  Term toF32(bool isSigned = false) const;
  /// Rounds toward zero; the value must fit.
  Term toInteger(unsigned bits, bool isSigned) const;
  /// Reinterprets lane by lane.
  Term as(Type element) const;
  Term asInteger() const;
  Term asF32() const;
  Term operator[](unsigned lane) const;
  Values lanes() const;

  /// The device's own form of a function of Math.def.
  Term fast(MathFunction function, ArrayRef<Operand> others = {}) const;
  Term abs() const { return fast(MathFunction::fabs); }
  /// A literal of this type.
  Term like(Operand literal) const;

  unsigned bits() const { return getBits(getType()); }
  bool isFloat() const;
  Emitter &getEmitter() const { return *emitter; }

private:
  Term order(Operand other, arith::CmpIPredicate ifUnsigned, bool isSigned,
             arith::CmpFPredicate ifFloat) const;
  Emitter *emitter;
};

/// The value of a scalar integer constant.
std::optional<int64_t> matchInteger(Value value);

/// Whether two values are one, or are equal constants.
bool isSameValue(Value lhs, Value rhs);

/// Splits an integer into a value, which may be null, and a constant addend.
std::pair<Value, uint64_t> splitAddend(Value value);

/// The 32-bit value with which `kind` leaves the other operand unchanged.
TypedAttr getIdentity(Combine kind, Type type);

/// A builder with a location. Making one allocates nothing, and it holds no
/// constant: it looks for them in the IR, so any may be erased at any time.
class Emitter : public OpBuilder {
public:
  /// For a pattern: builds before `op`, and reports every change to the
  /// rewriter, which may be that of a dialect conversion.
  Emitter(RewriterBase &rewriter, Operation *op)
      : OpBuilder(op, rewriter.getListener()), loc(op->getLoc()),
        entry(op->getParentOfType<EntryOp>()), rewriter(&rewriter) {}

  /// For an algorithm on a whole entry. It has no insertion point yet.
  explicit Emitter(EntryOp entry)
      : OpBuilder(entry.getContext()), loc(entry.getLoc()), entry(entry) {}

  Term operator()(Value value) { return {*this, value}; }
  void before(Operation *op);
  void after(Value value);
  /// Emits a value that depends on arguments alone where all code can use it.
  /// It follows, and so may use, what this emitter has put there before.
  Term inPrologue(function_ref<Value()> emit);

  template <typename Op, typename... Args>
  Op make(Args &&...args) {
    return Op::create(*this, loc, std::forward<Args>(args)...);
  }
  template <typename Op, typename... Args>
  Term term(Args &&...args) {
    return {*this, make<Op>(std::forward<Args>(args)...)->getResult(0)};
  }
  /// As `createOrFold`, except that a constant result is shared.
  template <typename Op, typename... Args>
  Term fold(Args &&...args) {
    OpBuilder detached(context);
    return foldOrInsert(Op::create(detached, loc, std::forward<Args>(args)...));
  }

  /// Constants, undefined values and variables go to the top of the entry.
  Term constant(TypedAttr value);
  Term constant(Type type, Operand literal);
  Term i32(int64_t value) { return constant(getI32Type(), value); }
  Term boolean(bool value) { return constant(getI1Type(), int(value)); }
  /// Zero, or a null pointer or handle.
  Term zero(Type type);
  Term undef(Type type);
  /// One lane gives a scalar.
  Term compose(ValueRange lanes);
  Term mapLanes(unsigned count, function_ref<Value(unsigned)> lane);
  /// The value of `type` whose bits lie at `bitOffset` in the joined `parts`.
  /// Bits past their end are zero.
  Term assemble(ValueRange parts, Type type, unsigned bitOffset = 0);
  Term math(MathFunction function, ValueRange inputs, Type result = {});
  Term combine(Combine kind, Value lhs, Value rhs);
  Term identity(Combine kind, Type type) {
    return constant(getIdentity(kind, type));
  }
  Term builtin(Builtin builtin, unsigned lanes = 1);

  Term offset(Value base, Operand index, int64_t stride = 1,
              IntegerAttr count = nullptr);
  Term castSpace(Value pointer, Type type);
  Term load(Type type, Value pointer, unsigned align);
  void store(Value value, Value pointer, unsigned align);
  Term variable(Space space, unsigned bytes);

  using Arm = function_ref<Values()>;
  /// Without `otherwise` the results are zero there.
  Values branch(Value condition, Arm then, Arm otherwise = nullptr);
  void when(Value condition, function_ref<void()> then);
  /// `body` updates the values and returns whether to repeat.
  Values loop(ValueRange initial, function_ref<Value(Values &)> body);
  /// Runs `body` for `first`, `first + step`, ... while below `end`.
  void forRange(Value first, Value end, Operand step,
                function_ref<void(Term)> body);
  /// Replaces `op` by a copy under the condition, or else by zeros.
  void guard(Operation *op, Value condition);

  Location loc;
  /// For the float arithmetic that is emitted.
  arith::FastMathFlags fastMath = arith::FastMathFlags::none;
  EntryOp entry;

private:
  Term foldOrInsert(Operation *op);
  Value findAtTop(function_ref<bool(Operation &)> matches);
  void atTop();
  void afterPrologue();

  RewriterBase *rewriter = nullptr;
  /// The last op that `inPrologue` made, which the next ones follow.
  Operation *prologueEnd = nullptr;
};

/// A float with five exponent bits and no sign, as in half, in an i32. Encoding
/// rounds to nearest even.
Term encodeSmallFloat(Term magnitude, unsigned mantissaBits);
Term decodeSmallFloat(Term code, unsigned mantissaBits);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_EMITTER_H
