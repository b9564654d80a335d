// Kernels compute a lane's place with shifts and masks in 16 bits, which no
// linear form survives. But there are at most 1,024 threads, so whatever
// depends on the thread alone is simply computed for each:
//
//   (lane >> 1 & 3) * 48 + 16 * %k    is    [0, 0, 48, 48, 96, ...] + 16 * %k
#include "Analysis/LaneOffsets.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Lanes.h"

namespace mlir::air {

using Form = LaneOffsets::Form;

/// These keep the time and the memory of a huge entry in bounds.
constexpr unsigned maxDepth = 200, maxTables = 4096;

LaneOffsets::LaneOffsets(EntryOp entry)
    : threads(llvm::alignTo(
          std::clamp(entry.getMaxThreads().value_or(1024), 1u, 1024u),
          simdLanes)),
      uniformity(entry, Scope::Simdgroup), lowBits(entry) {}

std::optional<Form> LaneOffsets::tabulate(unsigned bits,
                                          function_ref<uint64_t(unsigned)> at) {
  uint64_t mask = llvm::maxUIntN(bits);
  Form form{at(0) & mask};
  Table table(threads);
  for (auto [thread, number] : llvm::enumerate(table))
    number = (at(thread) - form.constant) & mask;
  if (llvm::all_equal(table))
    return form;
  if (tables.size() >= maxTables)
    return std::nullopt;
  form.table = &*tables.insert(std::move(table)).first;
  return form;
}

LaneOffsets::Addend LaneOffsets::makeAddend(unsigned alignment,
                                            uint64_t factor) {
  alignments.push_back(alignment);
  return {unsigned(alignments.size() - 1), factor};
}

unsigned LaneOffsets::getAlignment(ArrayRef<Addend> addends) const {
  uint64_t alignment = 1 << LowBits::most;
  for (Addend addend : addends)
    alignment =
        llvm::MinAlign(alignment, alignments[addend.symbol] * addend.factor);
  return alignment;
}

unsigned LaneOffsets::identify(const Form &form) {
  return identities.try_emplace({form.table, form.addends}, identities.size())
      .first->second;
}

/// `a + b * factor`.
std::optional<Form> LaneOffsets::add(const Form &a, const Form &b,
                                     uint64_t factor, unsigned bits) {
  uint64_t mask = llvm::maxUIntN(bits);
  std::optional<Form> sum = Form{(a.constant + b.constant * factor) & mask,
                                 a.table ? a.table : b.table};
  if (b.table && (a.table || factor != 1))
    sum = tabulate(bits, [&](unsigned thread) {
      return a.at(thread) + b.at(thread) * factor;
    });
  if (!sum)
    return std::nullopt;
  std::map<unsigned, uint64_t> factors;
  for (Addend addend : a.addends)
    factors[addend.symbol] += addend.factor;
  for (Addend addend : b.addends)
    factors[addend.symbol] += addend.factor * factor;
  for (auto [symbol, total] : factors)
    if (total & mask)
      sum->addends.push_back({symbol, total & mask});
  constexpr unsigned mostAddends = 16;
  return sum->addends.size() <= mostAddends ? sum : std::nullopt;
}

using Operator = std::optional<uint64_t> (*)(const APInt &, const APInt &);

/// What is not linear. An operator gives nothing where it is undefined.
static Operator findOperator(Operation *op) {
  using namespace arith;
#define OPERATOR(isDefined, result)                                            \
  [](auto) -> Operator {                                                       \
    return [](const APInt &a, const APInt &b) -> std::optional<uint64_t> {     \
      return isDefined ? std::optional((result).getZExtValue())                \
                       : std::nullopt;                                         \
    };                                                                         \
  }
  return TypeSwitch<Operation *, Operator>(op)
      .Case<MulIOp>(OPERATOR(true, a * b))
      .Case<AndIOp>(OPERATOR(true, a & b))
      .Case<OrIOp>(OPERATOR(true, a | b))
      .Case<XOrIOp>(OPERATOR(true, a ^ b))
      .Case<ShLIOp>(OPERATOR(b.ult(a.getBitWidth()), a.shl(b)))
      .Case<ShRUIOp>(OPERATOR(b.ult(a.getBitWidth()), a.lshr(b)))
      .Case<ShRSIOp>(OPERATOR(b.ult(a.getBitWidth()), a.ashr(b)))
      .Case<DivUIOp>(OPERATOR(!b.isZero(), a.udiv(b)))
      .Case<RemUIOp>(OPERATOR(!b.isZero(), a.urem(b)))
      .Case<DivSIOp>(OPERATOR(b.isStrictlyPositive(), a.sdiv(b)))
      .Case<RemSIOp>(OPERATOR(b.isStrictlyPositive(), a.srem(b)))
      .Default(Operator());
#undef OPERATOR
}

std::optional<Form> LaneOffsets::combine(Operation *op, const Form &a,
                                         const Form &b) {
  using namespace arith;
  unsigned bits = getBits(op->getResult(0).getType());
  bool isConstant = !b.table && b.addends.empty();
  if (isa<AddIOp, SubIOp>(op))
    return add(a, b, isa<AddIOp>(op) ? 1 : -1, bits);
  if (isConstant && isa<MulIOp>(op))
    return add({}, a, b.constant, bits);
  if (isConstant && isa<ShLIOp>(op) && b.constant < bits)
    return add({}, a, uint64_t(1) << b.constant, bits);

  // LLVM turns a sum whose sides share no bit into an or.
  uint64_t mask = llvm::maxUIntN(bits);
  auto getPossibleBits = [&](const Form &form) {
    uint64_t possible =
        form.addends.empty() ? 0 : -uint64_t(getAlignment(form.addends));
    for (unsigned thread : llvm::seq(form.table ? threads : 1))
      possible |= form.at(thread);
    return possible & mask;
  };
  if (isa<OrIOp>(op) && !(getPossibleBits(a) & getPossibleBits(b)))
    return add(a, b, 1, bits);

  Operator apply = findOperator(op);
  if (!apply || !a.addends.empty() || !b.addends.empty())
    return std::nullopt;
  bool isDefined = true;
  std::optional<Form> form = tabulate(bits, [&](unsigned thread) {
    std::optional<uint64_t> result = apply(APInt(bits, a.at(thread) & mask),
                                           APInt(bits, b.at(thread) & mask));
    isDefined &= result.has_value();
    return result.value_or(0);
  });
  return isDefined ? form : std::nullopt;
}

/// Lanes that meet in a loop are in the same iteration.
std::optional<Form> LaneOffsets::computeCarried(BlockArgument carried,
                                                unsigned depth) {
  auto loop = dyn_cast<LoopOp>(carried.getOwner()->getParentOp());
  if (!loop)
    return std::nullopt;
  unsigned index = carried.getArgNumber();
  auto [previous, step] = splitAddend(loop.getRepeat().getValues()[index]);
  std::optional<Form> first = previous == carried
                                  ? get(loop.getInitial()[index], depth + 1)
                                  : std::nullopt;
  if (!first)
    return std::nullopt;
  return add(*first, {.addends = {makeAddend(1, step)}}, 1,
             getBits(carried.getType()));
}

std::optional<Form> LaneOffsets::compute(Value value, unsigned depth) {
  using namespace arith;
  unsigned bits = getBits(value.getType());
  if (std::optional<int64_t> constant = matchInteger(value))
    return Form{*constant & llvm::maxUIntN(bits)};
  Operation *op = value.getDefiningOp();
  auto reader = dyn_cast_if_present<BuiltinOp>(op);
  std::optional<Builtin> builtin = reader ? reader.getBuiltin()
                                   : op   ? std::nullopt
                                          : getBuiltin(value);
  if (builtin == Builtin::thread_index_in_simdgroup)
    return tabulate(bits, [](unsigned thread) { return thread % simdLanes; });
  if (builtin == Builtin::simdgroup_index_in_threadgroup)
    return tabulate(bits, [](unsigned thread) { return thread / simdLanes; });
  if (builtin == Builtin::thread_index_in_threadgroup)
    return tabulate(bits, [](unsigned thread) { return thread; });
  if (!op)
    return computeCarried(cast<BlockArgument>(value), depth);
  if (!isa<ArithDialect>(op->getDialect()) || op->getNumOperands() > 2)
    return std::nullopt;

  std::optional<Form> a = get(op->getOperand(0), depth + 1);
  if (!a)
    return std::nullopt;
  if (op->getNumOperands() == 2) {
    std::optional<Form> b = get(op->getOperand(1), depth + 1);
    return b ? combine(op, *a, *b) : std::nullopt;
  }
  // A sum may have wrapped before it is extended, but not after it is cut.
  if (!isa<TruncIOp>(op) && (!isa<ExtSIOp, ExtUIOp>(op) || !a->addends.empty()))
    return std::nullopt;
  unsigned from = getBits(op->getOperand(0).getType());
  std::optional<Form> resized =
      tabulate(bits, [&](unsigned thread) -> uint64_t {
        return isa<ExtSIOp>(op) ? llvm::SignExtend64(a->at(thread), from)
                                : a->at(thread) & llvm::maxUIntN(from);
      });
  return resized ? add(*resized, {.addends = a->addends}, 1, bits) : resized;
}

std::optional<Form> LaneOffsets::get(Value value, unsigned depth) {
  if (auto known = forms.find(value); known != forms.end())
    return known->second;
  if (!value.getType().isInteger() || getBits(value.getType()) > 64)
    return std::nullopt;
  std::optional<Form> form =
      depth < maxDepth ? compute(value, depth) : std::nullopt;
  if (!form && uniformity.isUniform(value))
    form = Form{.addends = {makeAddend(lowBits.get(value).getAlignment(), 1)}};
  return forms[value] = form;
}

} // namespace mlir::air
