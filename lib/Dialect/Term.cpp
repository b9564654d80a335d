// Each operator chooses an op, and leaves the arithmetic to that op's folder.
// Asking a folder costs as much as making the op. So it is asked only where it
// is likely to answer, and not where the answer is plainly the operand.
#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

std::optional<int64_t> matchInteger(Value value) {
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
      if (getBits(integer.getType()) <= 64)
        return integer.getValue().getSExtValue();
  return std::nullopt;
}

bool isSameValue(Value lhs, Value rhs) {
  if (lhs == rhs || !lhs || !rhs)
    return lhs == rhs;
  auto a = lhs.getDefiningOp<arith::ConstantOp>();
  auto b = rhs.getDefiningOp<arith::ConstantOp>();
  return a && b && a.getValue() == b.getValue();
}

bool Term::isFloat() const {
  Type type = getType();
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  return !isa<IntegerType>(type);
}

Term Term::like(Operand literal) const {
  return emitter->constant(getType(), literal);
}

template <typename Op>
static Term emit(Term lhs, Value rhs) {
  return lhs.getEmitter().term<Op>(lhs.getType(), Value(lhs), rhs);
}

template <typename Op>
static Term emitFloat(Term lhs, Value rhs) {
  Emitter &e = lhs.getEmitter();
  return e.term<Op>(Value(lhs), rhs, e.fastMath);
}

/// Whether `operand` is this scalar integer, without making a constant of it.
static bool equals(Operand operand, Type type, int64_t number) {
  return operand.value ? matchInteger(operand.value) == number
                       : type.isInteger() && operand.integer == number;
}

/// An integer op that does nothing with its `identity`. It is folded if both
/// operands are constants, or if one is 0 or -1.
template <typename Op>
static Term fold(Term lhs, Operand other, int64_t identity) {
  if (equals(other, lhs.getType(), identity))
    return lhs;
  Term rhs = lhs.like(other);
  std::optional<int64_t> a = matchInteger(lhs), b = matchInteger(rhs);
  if (a == identity && Op::template hasTrait<OpTrait::IsCommutative>())
    return rhs;
  if ((a && b) || a == 0 || a == -1 || b == 0 || b == -1)
    return lhs.getEmitter().fold<Op>(lhs.getType(), Value(lhs), Value(rhs));
  return emit<Op>(lhs, rhs);
}

std::pair<Value, uint64_t> splitAddend(Value value) {
  if (std::optional<int64_t> constant = matchInteger(value))
    return {nullptr, *constant};
  if (auto add = value.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> constant = matchInteger(add.getRhs()))
      return {add.getLhs(), *constant};
  return {value, 0};
}

/// A sum keeps one constant, on the right, where `splitAddend` finds it.
Term Term::operator+(Operand other) const {
  if (equals(other, getType(), 0))
    return *this;
  Term rhs = like(other);
  if (isFloat())
    return emitFloat<arith::AddFOp>(*this, rhs);
  std::optional<int64_t> constant = matchInteger(rhs);
  if (!constant)
    return matchInteger(*this) ? rhs + *this : emit<arith::AddIOp>(*this, rhs);
  if (auto [base, addend] = splitAddend(*this); base && addend)
    return fold<arith::AddIOp>({*emitter, base}, like(addend + *constant), 0);
  return fold<arith::AddIOp>(*this, rhs, 0);
}

Term Term::operator-(Operand other) const {
  Term rhs = like(other);
  if (isFloat())
    return emitFloat<arith::SubFOp>(*this, rhs);
  if (std::optional<int64_t> constant = matchInteger(rhs))
    return *this + -uint64_t(*constant);
  return emit<arith::SubIOp>(*this, rhs);
}

Term Term::operator*(Operand other) const {
  Term rhs = like(other);
  if (isFloat())
    return emitFloat<arith::MulFOp>(*this, rhs);
  if (matchInteger(*this) && !matchInteger(rhs))
    return rhs * *this;
  return fold<arith::MulIOp>(*this, rhs, 1);
}

Term Term::operator/(Operand other) const {
  if (!isFloat())
    return emit<arith::DivUIOp>(*this, like(other));
  return emitter->term<arith::DivFOp>(Value(*this), Value(like(other)),
                                      emitter->fastMath |
                                          arith::FastMathFlags::arcp);
}

Term Term::operator&(Operand other) const {
  return fold<arith::AndIOp>(*this, other, -1);
}

Term Term::operator|(Operand other) const {
  return fold<arith::OrIOp>(*this, other, 0);
}

Term Term::operator^(Operand other) const {
  return fold<arith::XOrIOp>(*this, other, 0);
}

// arith folds no shift by the width or more, and no shift of zero.
Term Term::operator<<(Operand other) const {
  return matchInteger(*this) == 0 ? *this
                                  : fold<arith::ShLIOp>(*this, other, 0);
}

Term Term::operator>>(Operand other) const {
  return matchInteger(*this) == 0 ? *this
                                  : fold<arith::ShRUIOp>(*this, other, 0);
}

Term Term::shiftSigned(Operand other) const {
  return fold<arith::ShRSIOp>(*this, other, 0);
}

Term Term::operator-() const {
  if (isFloat())
    return emitter->term<arith::NegFOp>(Value(*this), emitter->fastMath);
  return like(0) - *this;
}

Term Term::compare(CmpIPredicate predicate, Operand other) const {
  Term rhs = like(other);
  if (matchInteger(*this) && matchInteger(rhs))
    return emitter->fold<arith::CmpIOp>(predicate, Value(*this), Value(rhs));
  return emitter->term<arith::CmpIOp>(predicate, Value(*this), Value(rhs));
}

Term Term::order(Operand other, CmpIPredicate ifUnsigned, bool isSigned,
                 CmpFPredicate ifFloat) const {
  if (isFloat())
    return emitter->term<arith::CmpFOp>(ifFloat, Value(*this),
                                        Value(like(other)));
  constexpr int toSigned = int(CmpIPredicate::slt) - int(CmpIPredicate::ult);
  return compare(CmpIPredicate(int(ifUnsigned) + isSigned * toSigned), other);
}

Term Term::eq(Operand other) const {
  return order(other, CmpIPredicate::eq, false, CmpFPredicate::OEQ);
}
Term Term::ne(Operand other) const {
  return order(other, CmpIPredicate::ne, false, CmpFPredicate::UNE);
}
Term Term::lt(Operand other, bool isSigned) const {
  return order(other, CmpIPredicate::ult, isSigned, CmpFPredicate::OLT);
}
Term Term::gt(Operand other, bool isSigned) const {
  return order(other, CmpIPredicate::ugt, isSigned, CmpFPredicate::OGT);
}
Term Term::le(Operand other, bool isSigned) const {
  return order(other, CmpIPredicate::ule, isSigned, CmpFPredicate::OLE);
}
Term Term::ge(Operand other, bool isSigned) const {
  return order(other, CmpIPredicate::uge, isSigned, CmpFPredicate::OGE);
}

Term Term::select(Operand ifTrue, Operand ifFalse) const {
  Type type = (ifTrue.value ? ifTrue.value : ifFalse.value).getType();
  Term a = emitter->constant(type, ifTrue);
  Term b = emitter->constant(type, ifFalse);
  if (isSameValue(a, b))
    return a;
  // SPIR-V selects no tile.
  if (isa<TileType>(type))
    return (*emitter)(emitter->branch(
        *this, [&] { return Values{a}; }, [&] { return Values{b}; })[0]);
  if (matchInteger(*this))
    return emitter->fold<arith::SelectOp>(type, Value(*this), Value(a),
                                          Value(b));
  if (type.isInteger(1)) {
    if (std::optional<int64_t> known = matchInteger(b))
      return *known ? ~*this | a : *this & a;
    if (std::optional<int64_t> known = matchInteger(a))
      return *known ? *this | b : ~*this & b;
  }
  return emitter->term<arith::SelectOp>(type, Value(*this), Value(a), Value(b));
}

Term Term::min(Operand other, bool isSigned) const {
  if (isFloat())
    return fast(MathFunction::fmin, other);
  return isSigned ? emit<arith::MinSIOp>(*this, like(other))
                  : emit<arith::MinUIOp>(*this, like(other));
}

Term Term::max(Operand other, bool isSigned) const {
  if (isFloat())
    return fast(MathFunction::fmax, other);
  return isSigned ? emit<arith::MaxSIOp>(*this, like(other))
                  : emit<arith::MaxUIOp>(*this, like(other));
}

/// Folds the cast of an integer constant.
template <typename Op>
static Term castTo(Type type, Term input) {
  Emitter &e = input.getEmitter();
  return matchInteger(input) ? e.fold<Op>(type, Value(input))
                             : e.term<Op>(type, Value(input));
}

Term Term::resize(unsigned width, bool isSigned) const {
  if (width == bits())
    return *this;
  Type type = withElement(getType(), emitter->getIntegerType(width));
  Operation *source = getDefiningOp();
  if (isa_and_nonnull<arith::ExtUIOp, arith::ExtSIOp>(source)) {
    bool sourceIsSigned = isa<arith::ExtSIOp>(source);
    if (width < bits() || isSigned || !sourceIsSigned)
      return Term(*emitter, source->getOperand(0))
          .resize(width, sourceIsSigned);
  }
  if (width < bits())
    return castTo<arith::TruncIOp>(type, *this);
  return isSigned ? castTo<arith::ExtSIOp>(type, *this)
                  : castTo<arith::ExtUIOp>(type, *this);
}

Term Term::toFloat(Type element, bool isSigned) const {
  Type type = withElement(getType(), element);
  if (type == getType())
    return *this;
  if (!isFloat())
    return isSigned ? emitter->term<arith::SIToFPOp>(type, Value(*this))
                    : emitter->term<arith::UIToFPOp>(type, Value(*this));
  if (element.isF32())
    return emitter->term<arith::ExtFOp>(type, Value(*this));
  return emitter->term<arith::TruncFOp>(type, Value(toF32()));
}

Term Term::toF32(bool isSigned) const {
  return toFloat(emitter->getF32Type(), isSigned);
}

Term Term::toInteger(unsigned width, bool isSigned) const {
  Type type = withElement(getType(), emitter->getIntegerType(width));
  return isSigned ? emitter->term<arith::FPToSIOp>(type, Value(*this))
                  : emitter->term<arith::FPToUIOp>(type, Value(*this));
}

Term Term::as(Type element) const {
  Type type = withElement(getType(), element);
  if (type == getType())
    return *this;
  if (auto source = getDefiningOp<arith::BitcastOp>())
    return Term(*emitter, source.getIn()).as(element);
  if (getDefiningOp<arith::ConstantOp>() && type.isInteger())
    return emitter->fold<arith::BitcastOp>(type, Value(*this));
  return emitter->term<arith::BitcastOp>(type, Value(*this));
}

Term Term::asInteger() const { return as(emitter->getIntegerType(bits())); }
Term Term::asF32() const { return as(emitter->getF32Type()); }

Term Term::operator[](unsigned lane) const {
  if (!isa<VectorType>(getType()))
    return *this;
  if (auto source = getDefiningOp<ComposeOp>())
    return {*emitter, source.getLanes()[lane]};
  return emitter->fold<ExtractOp>(getElementTypeOrSelf(getType()), Value(*this),
                                  lane);
}

Values Term::lanes() const {
  Values all;
  for (unsigned lane : llvm::seq(getLanes(getType())))
    all.push_back((*this)[lane]);
  return all;
}

Term Term::fast(MathFunction function, ArrayRef<Operand> others) const {
  Values inputs{*this};
  for (const Operand &other : others)
    inputs.push_back(like(other));
  return emitter->term<MathOp>(getType(), function, inputs, /*fast=*/true);
}

} // namespace mlir::air
