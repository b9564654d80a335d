// An entry starts with its constants, undefined values and variables, newest
// first. Then comes the prologue, and then the shader's own code:
//
//   %c4 = arith.constant 4 : i32                    // the top
//   %tile = air.variable 256
//   %lane = air.builtin thread_index_in_simdgroup   // the prologue
//   ...
//
// The top serves as the cache of constants. Only its first few ops are
// searched, so a constant may be made twice; `removeDeadCode` merges those.
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"

namespace mlir::air {

constexpr unsigned searchedAtTop = 32;

static bool belongsAtTop(Operation &op) {
  return isa<arith::ConstantOp, UndefOp, VariableOp>(op);
}

void Emitter::before(Operation *op) {
  setInsertionPoint(op);
  loc = op->getLoc();
}

void Emitter::after(Value value) {
  if (isa<BlockArgument>(value) && value.getParentBlock() == &entry.front())
    afterPrologue();
  else
    setInsertionPointAfterValue(value);
  loc = value.getLoc();
}

void Emitter::afterPrologue() {
  if (prologueEnd)
    return setInsertionPointAfter(prologueEnd);
  Block &first = entry.front();
  Block::iterator next = first.begin();
  while (next != first.end() && next != getInsertionPoint() &&
         belongsAtTop(*next))
    ++next;
  setInsertionPoint(&first, next);
}

Term Emitter::inPrologue(function_ref<Value()> emit) {
  InsertionGuard restore(*this);
  afterPrologue();
  auto getPrevious = [&]() -> Operation * {
    Block::iterator next = getInsertionPoint();
    return next == entry.front().begin() ? nullptr : &*std::prev(next);
  };
  Operation *start = getPrevious();
  Value value = emit();
  if (Operation *last = getPrevious();
      last != start && !isa<arith::ConstantOp, UndefOp>(last))
    prologueEnd = last;
  return {*this, value};
}

void Emitter::atTop() { setInsertionPointToStart(&entry.front()); }

Value Emitter::findAtTop(function_ref<bool(Operation &)> matches) {
  unsigned searched = 0;
  for (Operation &op : entry.front()) {
    if (searched++ == searchedAtTop ||
        op.getIterator() == getInsertionPoint() || !belongsAtTop(op))
      break;
    if (matches(op))
      return op.getResult(0);
  }
  return nullptr;
}

Term Emitter::foldOrInsert(Operation *op) {
  // A fold without a result has changed the op in place.
  SmallVector<OpFoldResult, 1> folded;
  while (folded.empty())
    if (failed(op->fold(folded)))
      return {*this, insert(op)->getResult(0)};
  op->destroy();
  if (auto value = dyn_cast<Value>(folded[0]))
    return {*this, value};
  return constant(cast<TypedAttr>(cast<Attribute>(folded[0])));
}

Term Emitter::constant(TypedAttr value) {
  if (Value known = findAtTop([&](Operation &op) {
        auto constant = dyn_cast<arith::ConstantOp>(op);
        return constant && constant.getProperties().value == value;
      }))
    return {*this, known};
  InsertionGuard restore(*this);
  atTop();
  return {*this, arith::ConstantOp::create(*this, entry.getLoc(), value)};
}

Term Emitter::constant(Type type, Operand literal) {
  if (literal.value)
    return {*this, literal.value};
  if (auto integer = dyn_cast<IntegerType>(type))
    return constant(IntegerAttr::get(
        type,
        APInt(64, literal.integer, true).sextOrTrunc(integer.getWidth())));
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return constant(FloatAttr::get(type, literal.real));
  return compose(
      Values(getLanes(type), constant(vector.getElementType(), literal)));
}

Term Emitter::zero(Type type) {
  if (isa<TileType>(type))
    return term<TileZeroOp>(type);
  return isReference(type) ? term<NullOp>(type) : constant(type, 0);
}

Term Emitter::undef(Type type) {
  if (Value known = findAtTop([&](Operation &op) {
        return isa<UndefOp>(op) && op.getResult(0).getType() == type;
      }))
    return {*this, known};
  InsertionGuard restore(*this);
  atTop();
  return {*this, UndefOp::create(*this, entry.getLoc(), type)};
}

Term Emitter::compose(ValueRange lanes) {
  if (lanes.size() == 1)
    return {*this, lanes[0]};
  return fold<ComposeOp>(withLanes(lanes[0].getType(), lanes.size()), lanes);
}

Term Emitter::mapLanes(unsigned count, function_ref<Value(unsigned)> lane) {
  Values lanes;
  for (unsigned index : llvm::seq(count))
    lanes.push_back(lane(index));
  return compose(lanes);
}

Term Emitter::assemble(ValueRange parts, Type type, unsigned bitOffset) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = getBits(element);
  if (bitOffset == 0 && getLanes(parts[0].getType()) == getLanes(type) &&
      getBits(parts[0].getType()) == width)
    return (*this)(parts[0]).as(element);

  // The part and the lane in it that hold the next bit, and where that starts.
  unsigned part = 0, lane = 0, start = 0;
  return mapLanes(getLanes(type), [&](unsigned index) {
    unsigned low = bitOffset + index * width, high = low + width;
    Term result = constant(getIntegerType(width), 0);
    while (part < parts.size() && start < high) {
      Term source(*this, parts[part]);
      unsigned end = start + source.bits();
      if (end > low) {
        Term bits = source[lane].asInteger();
        result = result | (start < low ? (bits >> (low - start)).resize(width)
                                       : bits.resize(width) << (start - low));
      }
      if (end > high)
        break;
      start = end;
      if (++lane == getLanes(source.getType()))
        lane = 0, ++part;
    }
    return result.as(element);
  });
}

Term Emitter::math(MathFunction function, ValueRange inputs, Type result) {
  return term<MathOp>(result ? result : inputs[0].getType(), function, inputs,
                      /*fast=*/false);
}

Term Emitter::combine(Combine kind, Value lhs, Value rhs) {
  Term a(*this, lhs);
  switch (kind) {
  case Combine::Add:
    return a + rhs;
  case Combine::Sub:
    return a - rhs;
  case Combine::Mul:
    return a * rhs;
  case Combine::And:
    return a & rhs;
  case Combine::Or:
    return a | rhs;
  case Combine::Xor:
    return a ^ rhs;
  case Combine::Min:
  case Combine::UMin:
    return a.min(rhs, kind == Combine::Min);
  case Combine::Max:
  case Combine::UMax:
    return a.max(rhs, kind == Combine::Max);
  case Combine::Load:
    return a;
  case Combine::Store:
  case Combine::Exchange:
  case Combine::CompareExchange:
    return {*this, rhs};
  }
  llvm_unreachable("unknown Combine");
}

TypedAttr getIdentity(Combine kind, Type type) {
  bool isMin = kind == Combine::Min, isOrder = isMin || kind == Combine::Max;
  if (type.isF32())
    return FloatAttr::get(type, isOrder ? (isMin ? HUGE_VAL : -HUGE_VAL)
                                        : kind == Combine::Mul);
  if (isOrder)
    return IntegerAttr::get(type, isMin ? llvm::maxIntN(getBits(type))
                                        : llvm::minIntN(getBits(type)));
  bool isAllOnes = kind == Combine::And || kind == Combine::UMin;
  return IntegerAttr::get(type, isAllOnes ? -1 : kind == Combine::Mul);
}

Term Emitter::builtin(Builtin builtin, unsigned lanes) {
  return term<BuiltinOp>(withLanes(getI32Type(), lanes), builtin);
}

Term Emitter::offset(Value base, Operand index, int64_t stride,
                     IntegerAttr count) {
  Term position = constant(getI64Type(), index);
  return fold<OffsetOp>(base.getType(), base, Value(position), stride, count);
}

Term Emitter::castSpace(Value pointer, Type type) {
  return fold<SpaceCastOp>(type, pointer);
}

Term Emitter::load(Type type, Value pointer, unsigned align) {
  return term<LoadOp>(type, pointer, Value(), align);
}

void Emitter::store(Value value, Value pointer, unsigned align) {
  make<StoreOp>(pointer, Value(), value, align);
}

Term Emitter::variable(Space space, unsigned bytes) {
  InsertionGuard restore(*this);
  atTop();
  return term<VariableOp>(PointerType::get(context, space), bytes,
                          /*per_thread=*/false, DenseI8ArrayAttr());
}

Values Emitter::branch(Value condition, Arm then, Arm otherwise) {
  std::optional<int64_t> known = matchInteger(condition);
  if (known && (*known || otherwise))
    return *known ? then() : otherwise();
  // The result types are only known once an arm is built.
  Block *arms[] = {new Block, new Block};
  Values results;
  {
    InsertionGuard restore(*this);
    setInsertionPointToEnd(arms[0]);
    results = then();
    make<YieldOp>(results);
    setInsertionPointToEnd(arms[1]);
    if (otherwise)
      results = otherwise();
    else
      for (Value &result : results)
        result = zero(result.getType());
    make<YieldOp>(results);
  }
  auto op = make<IfOp>(TypeRange(ValueRange(results)), condition);
  for (auto [region, arm] : llvm::zip(op->getRegions(), arms)) {
    region.push_back(arm);
    if (listener)
      listener->notifyBlockInserted(arm, /*previous=*/nullptr, {});
  }
  return op.getResults();
}

void Emitter::when(Value condition, function_ref<void()> then) {
  branch(condition, [&] {
    then();
    return Values();
  });
}

Values Emitter::loop(ValueRange initial, function_ref<Value(Values &)> body) {
  auto op = make<LoopOp>(TypeRange(initial), initial, /*retries=*/false);
  InsertionGuard restore(*this);
  Block *block = createBlock(&op.getBody(), {}, TypeRange(initial),
                             SmallVector<Location>(initial.size(), loc));
  Values values(block->args_begin(), block->args_end());
  Value repeats = body(values);
  make<RepeatOp>(repeats, values);
  return op.getResults();
}

void Emitter::forRange(Value first, Value end, Operand step,
                       function_ref<void(Term)> body) {
  when((*this)(first).lt(end), [&] {
    loop(first, [&](Values &index) {
      body((*this)(index[0]));
      index[0] = (*this)(index[0]) + step;
      return (*this)(index[0]).lt(end);
    });
  });
}

void Emitter::guard(Operation *op, Value condition) {
  if (matchInteger(condition) == -1)
    return;
  before(op);
  Values results =
      branch(condition, [&] { return Values(clone(*op)->getResults()); });
  setInsertionPointAfter(op);
  if (rewriter)
    rewriter->replaceOp(op, results);
  else
    replaceOp(op, results);
}

constexpr int smallFloatBias = 127 - 15;

Term encodeSmallFloat(Term magnitude, unsigned mantissaBits) {
  unsigned dropped = 23 - mantissaBits, infinity = 31 << mantissaBits;
  Term bits = magnitude.asInteger();
  Term rounding = (bits >> dropped & 1) + ((1 << (dropped - 1)) - 1);
  Term normal = (bits - (smallFloatBias << 23) + rounding) >> dropped;
  Term subnormal = (magnitude * std::ldexp(1, 14 + mantissaBits))
                       .fast(MathFunction::rint)
                       .toInteger(32, /*isSigned=*/false);
  Term number = bits.lt((smallFloatBias + 1) << 23)
                    .select(subnormal, normal.min(infinity));
  return bits.gt(0x7F800000).select(infinity | 1 << (mantissaBits - 1), number);
}

Term decodeSmallFloat(Term code, unsigned mantissaBits) {
  Term exponent = code >> mantissaBits;
  Term bias = exponent.eq(31).select(code.like(2 * smallFloatBias << 23),
                                     smallFloatBias << 23);
  return exponent.eq(0).select(code.toF32() *
                                   std::ldexp(1, -14 - int(mantissaBits)),
                               ((code << (23 - mantissaBits)) + bias).asF32());
}

} // namespace mlir::air
