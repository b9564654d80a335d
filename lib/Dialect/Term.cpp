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

static uint64_t toUnsigned(int64_t value, unsigned bits) {
  return value & llvm::maskTrailingOnes<uint64_t>(bits);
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

template <typename IntegerOp, typename FloatOp>
Term Term::binary(Value other) const {
  if constexpr (!std::is_same_v<IntegerOp, FloatOp>)
    if (isFloat())
      return emitter->term<FloatOp>(Value(*this), other, emitter->fastMath);
  return emitter->term<IntegerOp>(getType(), Value(*this), other);
}

std::pair<Value, uint64_t> splitAddend(Value value) {
  if (std::optional<int64_t> constant = matchInteger(value))
    return {nullptr, *constant};
  if (auto add = value.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> constant = matchInteger(add.getRhs()))
      return {add.getLhs(), *constant};
  return {value, 0};
}

Term Term::operator+(Operand other) const {
  Term rhs = like(other);
  if (matchInteger(*this) && !matchInteger(rhs))
    return rhs + *this;
  std::optional<int64_t> constant = matchInteger(rhs);
  if (!constant)
    return binary<arith::AddIOp, arith::AddFOp>(rhs);
  if (*constant == 0)
    return *this;
  auto [base, addend] = splitAddend(*this);
  Term sum = like(addend + *constant);
  if (!base)
    return sum;
  Term rest(*emitter, base);
  return matchInteger(sum) == 0 ? rest : rest.binary<arith::AddIOp>(sum);
}

Term Term::operator-(Operand other) const {
  Term rhs = like(other);
  if (std::optional<int64_t> constant = matchInteger(rhs))
    return *this + -uint64_t(*constant);
  return binary<arith::SubIOp, arith::SubFOp>(rhs);
}

Term Term::operator*(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(uint64_t(*a) * *b);
  if (a)
    return rhs * *this;
  if (b == 0 || b == 1)
    return b == 0 ? rhs : *this;
  return binary<arith::MulIOp, arith::MulFOp>(rhs);
}

Term Term::operator/(Operand other) const {
  if (!isFloat())
    return binary<arith::DivUIOp>(like(other));
  return emitter->term<arith::DivFOp>(Value(*this), Value(like(other)),
                                      emitter->fastMath |
                                          arith::FastMathFlags::arcp);
}

Term Term::operator&(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(*a & *b);
  if (a == 0 || b == -1)
    return *this;
  return b == 0 || a == -1 ? rhs : binary<arith::AndIOp>(rhs);
}

Term Term::operator|(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(*a | *b);
  if (a == -1 || b == 0)
    return *this;
  return b == -1 || a == 0 ? rhs : binary<arith::OrIOp>(rhs);
}

Term Term::operator^(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(*a ^ *b);
  if (auto inner = getDefiningOp<arith::XOrIOp>())
    if (b && matchInteger(inner.getRhs()) == b)
      return {*emitter, inner.getLhs()};
  return b == 0 ? *this : binary<arith::XOrIOp>(rhs);
}

Term Term::operator<<(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(uint64_t(*a) << (*b & 63));
  return a == 0 || b == 0 ? *this : binary<arith::ShLIOp>(rhs);
}

Term Term::operator>>(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(toUnsigned(*a, bits()) >> (*b & 63));
  return a == 0 || b == 0 ? *this : binary<arith::ShRUIOp>(rhs);
}

Term Term::shiftSigned(Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return like(*a >> (*b & 63));
  return b == 0 ? *this : binary<arith::ShRSIOp>(rhs);
}

Term Term::operator-() const {
  if (isFloat())
    return emitter->term<arith::NegFOp>(Value(*this), emitter->fastMath);
  return like(0) - *this;
}

Term Term::compare(CmpIPredicate predicate, Operand other) const {
  Term rhs = like(other);
  std::optional<int64_t> a = matchInteger(*this), b = matchInteger(rhs);
  if (a && b)
    return emitter->boolean(arith::applyCmpPredicate(
        predicate, APInt(bits(), *a, true), APInt(bits(), *b, true)));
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
  if (std::optional<int64_t> known = matchInteger(*this))
    return *known ? a : b;
  if (a == b)
    return a;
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
  return isSigned ? binary<arith::MinSIOp>(like(other))
                  : binary<arith::MinUIOp>(like(other));
}

Term Term::max(Operand other, bool isSigned) const {
  if (isFloat())
    return fast(MathFunction::fmax, other);
  return isSigned ? binary<arith::MaxSIOp>(like(other))
                  : binary<arith::MaxUIOp>(like(other));
}

Term Term::resize(unsigned width, bool isSigned) const {
  if (width == bits())
    return *this;
  Type type = withElement(getType(), emitter->getIntegerType(width));
  if (std::optional<int64_t> known = matchInteger(*this); known && width <= 64)
    return emitter->constant(type,
                             isSigned ? *known : toUnsigned(*known, bits()));
  Operation *source = getDefiningOp();
  if (isa_and_nonnull<arith::ExtUIOp, arith::ExtSIOp>(source)) {
    bool sourceIsSigned = isa<arith::ExtSIOp>(source);
    if (width < bits() || isSigned || !sourceIsSigned)
      return Term(*emitter, source->getOperand(0))
          .resize(width, sourceIsSigned);
  }
  if (width < bits())
    return emitter->term<arith::TruncIOp>(type, Value(*this));
  return isSigned ? emitter->term<arith::ExtSIOp>(type, Value(*this))
                  : emitter->term<arith::ExtUIOp>(type, Value(*this));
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
  if (auto constant = getDefiningOp<arith::ConstantOp>())
    if (auto real = dyn_cast<FloatAttr>(constant.getValue());
        real && element.isInteger())
      return emitter->constant(
          IntegerAttr::get(element, real.getValue().bitcastToAPInt()));
  return emitter->term<arith::BitcastOp>(type, Value(*this));
}

Term Term::asInteger() const { return as(emitter->getIntegerType(bits())); }
Term Term::asF32() const { return as(emitter->getF32Type()); }

Term Term::operator[](unsigned lane) const {
  if (!isa<VectorType>(getType()))
    return *this;
  if (auto source = getDefiningOp<ComposeOp>())
    return {*emitter, source.getLanes()[lane]};
  if (auto constant = getDefiningOp<arith::ConstantOp>())
    return emitter->constant(cast<TypedAttr>(
        cast<ElementsAttr>(constant.getValue()).getValues<Attribute>()[lane]));
  return emitter->term<ExtractOp>(getElementTypeOrSelf(getType()), Value(*this),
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
