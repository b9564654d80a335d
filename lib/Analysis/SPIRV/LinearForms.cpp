// Multiplies out integer arithmetic, to part what is constant from what is not.
// Integers wrap, so a form only describes the low bits that its user asks for.
// What is not linear becomes an unknown, named by its value number:
//
//   (4 * i + 8) << 1    =>   8 * i + 16
//   (4 * i + 9) >> 1    =>   u + 4, where u is (4 * i) >> 1, if the top bit
//                            does not matter
//   i * j + 1           =>   u + 1, where u is i * j
#include "Analysis/SPIRV/LinearForms.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// A longer sum counts as unknown, which keeps the work linear.
constexpr unsigned maxTerms = 8, maxProvisos = 4;

static uint64_t lowBits(unsigned count) {
  return llvm::maskTrailingOnes<uint64_t>(count);
}

static unsigned getWidth(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

void LinearForm::add(const LinearForm &other, uint64_t factor, unsigned bits) {
  constant = (constant + other.constant * factor) & lowBits(bits);
  for (const Proviso &proviso : other.provisos)
    provisos.emplace_back(proviso).wrapBits += llvm::countr_zero(factor);
  for (auto [unknown, multiple] : other.terms) {
    auto *term = llvm::lower_bound(terms, std::pair(unknown, uint64_t(0)));
    if (term == terms.end() || term->first != unknown)
      term = terms.insert(term, {unknown, 0});
    term->second = (term->second + multiple * factor) & lowBits(bits);
    if (!term->second)
      terms.erase(term);
  }
}

void LinearForm::appendTerms(SmallVectorImpl<uint64_t> &key) const {
  for (auto [unknown, factor] : terms)
    key.append({unknown, factor});
}

unsigned LinearForms::getTermZeros(const LinearForm &form) const {
  unsigned zeros = 64;
  for (auto [unknown, factor] : form.terms)
    zeros = std::min(zeros,
                     unknownZeros.lookup(unknown) + llvm::countr_zero(factor));
  return zeros;
}

/// The low `bits` of `value`, extended as needed and shifted right. As much of
/// its constant as possible is taken out of the shift.
LinearForm LinearForms::shiftRight(OpOperand &operand, unsigned amount,
                                   bool isSigned, unsigned bits,
                                   unsigned depth) {
  unsigned width = getWidth(operand.get());
  bool seesExtension = bits + amount > width;
  LinearForm inner = get(operand.get(), std::min(bits + amount, width), depth);
  if (amount == 0 && !seesExtension)
    return inner;
  for (Proviso &proviso : inner.provisos)
    proviso.wrapBits -= int(amount);
  if (!seesExtension && inner.terms.empty())
    return {{}, inner.constant >> amount, inner.provisos};
  unsigned zeros = std::min(getTermZeros(inner), width - 1);
  // Bits that the terms leave zero cannot carry, whatever is done above them.
  uint64_t outside = inner.constant & lowBits(zeros);
  bool mayNotWrap = seesExtension && hasProvisos && !inner.terms.empty();
  if (!seesExtension || mayNotWrap)
    outside |= inner.constant & ~lowBits(amount);

  SmallVector<uint64_t> key = {width,      amount,
                               bits,       isSigned && seesExtension,
                               mayNotWrap, inner.constant - outside};
  inner.appendTerms(key);
  unsigned unknown = numbers.get(key);
  unknownZeros[unknown] = std::max(zeros, amount) - amount;
  if (!mayNotWrap)
    return {{{unknown, 1}}, outside >> amount, inner.provisos};
  inner.provisos.push_back(
      {.ordered = &operand,
       .isSigned = isSigned,
       .family = unknown,
       .step = llvm::SignExtend64(inner.constant & ~lowBits(zeros), width),
       .wrapBits = int(width - amount)});
  return {{{unknown, 1}},
          uint64_t(llvm::SignExtend64(outside, width) >> amount) &
              lowBits(bits),
          inner.provisos};
}

LinearForm LinearForms::scale(Value value, uint64_t factor, unsigned bits,
                              unsigned depth) {
  // The factor's zeros push as many bits out at the top.
  unsigned zeros = llvm::countr_zero(factor);
  LinearForm product;
  if (zeros < bits)
    product.add(get(value, bits - zeros, depth), factor, bits);
  return product;
}

/// The form of `value <opcode> constant`.
std::optional<LinearForm> LinearForms::expandWithConstant(spv::Op opcode,
                                                          OpOperand &operand,
                                                          uint64_t constant,
                                                          unsigned bits,
                                                          unsigned depth) {
  Value value = operand.get();
  unsigned zeros = llvm::countr_zero(constant);
  switch (opcode) {
  case spv::OpIMul:
    return scale(value, constant, bits, depth);
  case spv::OpUDiv:
    if (!llvm::isPowerOf2_64(constant))
      return std::nullopt;
    return shiftRight(operand, zeros, /*isSigned=*/false, bits, depth);
  case spv::OpBitwiseOr: {
    // It is an addition if it only sets bits that are zero.
    LinearForm sum = scale(value, 1, bits, depth);
    if ((sum.constant & constant) || constant > lowBits(getTermZeros(sum)))
      return std::nullopt;
    sum.add({{}, constant}, 1, bits);
    return sum;
  }
  case spv::OpBitwiseAnd: {
    // A mask that only clears low bits is a shift down and back up.
    if (zeros >= bits || (~constant & lowBits(bits)) != lowBits(zeros))
      return std::nullopt;
    LinearForm rounded;
    rounded.add(
        shiftRight(operand, zeros, /*isSigned=*/false, bits - zeros, depth),
        uint64_t(1) << zeros, bits);
    return rounded;
  }
  case spv::OpShiftLeftLogical:
    if (constant >= getWidth(value))
      return std::nullopt;
    return scale(value, uint64_t(1) << constant, bits, depth);
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
    if (constant >= getWidth(value))
      return std::nullopt;
    return shiftRight(operand, constant, opcode == spv::OpShiftRightArithmetic,
                      bits, depth);
  default:
    llvm_unreachable("not linear in a constant");
  }
}

/// The form of the result of `op`, from those of its operands.
std::optional<LinearForm> LinearForms::expand(Operation *op, unsigned bits,
                                              unsigned depth) {
  if (op->getNumOperands() == 0 || op->getNumOperands() > 2 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return std::nullopt;
  spv::Op opcode = getOpcode(op);
  OpOperand *first = &op->getOpOperand(0);
  Value left = first->get(), right = op->getOperands().back();
  switch (opcode) {
  case spv::OpIAdd:
  case spv::OpISub: {
    LinearForm sum = scale(left, 1, bits, depth);
    sum.add(get(right, bits, depth), opcode == spv::OpIAdd ? 1 : -1, bits);
    return sum;
  }
  case spv::OpSNegate:
    return scale(left, -1, bits, depth);
  case spv::OpBitcast:
  case spv::OpCopyObject:
    return get(left, bits, depth);
  case spv::OpUConvert:
  case spv::OpSConvert:
    return shiftRight(*first, 0, opcode == spv::OpSConvert, bits, depth);
  case spv::OpIMul:
  case spv::OpBitwiseAnd:
  case spv::OpBitwiseOr:
    if (getConstantInt(left) ||
        (!ones.empty() && get(left, getWidth(left), depth).terms.empty())) {
      first = &op->getOpOperands().back();
      right = left;
    }
    [[fallthrough]];
  case spv::OpUDiv:
  case spv::OpShiftLeftLogical:
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic: {
    LinearForm operand = get(right, getWidth(right), depth);
    if (!operand.terms.empty() || !operand.provisos.empty())
      return std::nullopt;
    return expandWithConstant(opcode, *first, operand.constant, bits, depth);
  }
  default:
    return std::nullopt;
  }
}

LinearForm LinearForms::get(Value value, unsigned bits, unsigned depth) {
  value = numbers.simplify(value);
  if (!value || ones.contains(value))
    return {{}, bool(value)};
  if (std::optional<uint64_t> constant = getConstantInt(value))
    return {{}, *constant & lowBits(bits)};
  if (auto found = forms.find({value, bits}); found != forms.end())
    return found->second;
  std::optional<LinearForm> form;
  if (Operation *op = value.getDefiningOp();
      op && depth < ValueNumbers::maxDepth)
    form = expand(op, bits, depth + 1);
  if (!form || form->terms.size() > maxTerms ||
      form->provisos.size() > maxProvisos) {
    unsigned unknown = numbers.get(value);
    unknownZeros[unknown] = trailingZeros.get(value);
    form = {{{unknown, 1}}, 0};
  }
  return forms[{value, bits}] = *form;
}

} // namespace mlir::air
