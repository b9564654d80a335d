#include "Transforms/Air/Steps.h"
#include "Transforms/Utils/Numbers/Legalization.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

#define GEN_PASS_DEF_LEGALIZETYPES
#include "AirDialect/Transforms/Air/Passes.h.inc"

using namespace arith;

namespace {
/// Keeps 16-bit floats as their bits, and computes in f32.
class SoftFloats : public Legalization {
public:
  SoftFloats(Emitter &e, bool hasHalf) : Legalization(e), hasHalf(hasHalf) {}

  Type convert(Type scalar) const override {
    return scalar.isBF16() || (scalar.isF16() && !hasHalf) ? e.getI16Type()
                                                           : scalar;
  }

  Term lowerConstant(const APInt &bits, Type) override {
    return e.constant(e.getI16Type(), bits.getZExtValue());
  }

  Term lower(Operation *op, ArrayRef<Term> in, Type from, Type to) override {
    if (isa<BitcastOp>(op))
      return in[0].as(convert(to));
    if (isa<NegFOp>(op))
      return in[0] ^ 0x8000;
    Values operands;
    for (Term operand : in)
      operands.push_back(convert(from) == from ? operand
                                               : decode(operand, from));
    bool encodes = convert(to) != to;
    Term result = isa<ExtFOp, TruncFOp>(op)
                      ? e(operands[0])
                      : repeat(op, operands, encodes ? e.getF32Type() : to);
    return encodes ? encode(result, to) : result;
  }

private:
  static Term decode(Term bits, Type type) {
    Term word = bits.resize(32);
    if (type.isBF16())
      return (word << 16).asF32();
    return (decodeSmallFloat(word & 0x7FFF, 10).asInteger() | (word & 0x8000)
                                                                  << 16)
        .asF32();
  }

  static Term encode(Term x, Type type) {
    Term bits = x.asInteger(), high = bits >> 16;
    if (type.isF16())
      return (encodeSmallFloat((bits & INT32_MAX).asF32(), 10) |
              (high & 0x8000))
          .resize(16);
    Term rounded = (bits + (high & 1) + 0x7FFF) >> 16;
    return (bits & INT32_MAX)
        .gt(0x7F800000)
        .select(high | 0x40, rounded)
        .resize(16);
  }

  bool hasHalf;
};

/// Keeps an integer in a wider one, whose other bits are zero.
class Widening : public Legalization {
public:
  Widening(Emitter &e, const Options &options)
      : Legalization(e), hasInt8(options.has(Feature::Int8)),
        hasInt16(options.has(Feature::Int16)) {}

  Type convert(Type scalar) const override {
    unsigned bits = getBits(scalar);
    if (!isa<IntegerType>(scalar) || bits == 1 || (bits == 8 && hasInt8) ||
        (bits == 16 && hasInt16) || (bits >= 32 && llvm::isPowerOf2_32(bits)))
      return scalar;
    return e.getIntegerType(std::max(32u, llvm::bit_ceil(bits)));
  }

  Term lowerConstant(const APInt &bits, Type scalar) override {
    Type type = convert(scalar);
    return e.constant(IntegerAttr::get(type, bits.zext(getBits(type))));
  }

  Term lower(Operation *op, ArrayRef<Term> in, Type from, Type to) override {
    auto test = dyn_cast<CmpIOp>(op);
    bool isSigned =
        isa<DivSIOp, RemSIOp, ShRSIOp, MinSIOp, MaxSIOp, ExtSIOp, SIToFPOp>(
            op) ||
        (test && test.getPredicate() >= CmpIPredicate::slt &&
         test.getPredicate() <= CmpIPredicate::sge);
    Values operands;
    for (Term operand : in) {
      unsigned spare = operand.bits() - getBits(from);
      operands.push_back(isSigned ? (operand << spare).shiftSigned(spare)
                                  : operand);
    }
    Type type = convert(to);
    Term result = isa<ExtUIOp, ExtSIOp, TruncIOp>(op)
                      ? e(operands[0]).resize(getBits(type), isSigned)
                      : repeat(op, operands, type);
    if (type == to || isa<ExtUIOp, AndIOp, OrIOp, XOrIOp, ShRUIOp>(op))
      return result;
    return result & lowerConstant(APInt::getAllOnes(getBits(to)), to);
  }

private:
  bool hasInt8, hasInt16;
};

/// Applies a legalization to an entry, lane by lane.
class Retyper {
public:
  Retyper(Emitter &e, Legalization &rules) : e(e), rules(rules) {}

  LogicalResult run() {
    for (Operation *op : listOps(e.entry)) {
      bool definesIllegal = llvm::any_of(op->getResultTypes(), [&](Type type) {
        return convert(type) != type;
      });
      if (!definesIllegal &&
          llvm::none_of(op->getOperands(), [&](Value operand) {
            return originalTypes.contains(operand);
          }))
        continue;
      e.before(op);
      if (isa<IfOp, LoopOp, YieldOp, RepeatOp>(op)) {
        retypeMerges(op);
        continue;
      }
      Value result = lower(op);
      if (auto open = dyn_cast<FunctionConstantOp>(op); open && !result)
        return emitError(op->getLoc(),
                         "this target lacks the type of function constant ")
               << open.getConstantName() << " (use --constant)";
      if (!result)
        return emitError(op->getLoc(), op->getName().getStringRef())
               << " needs a number type that this target lacks";
      if (definesIllegal) {
        originalTypes[op->getResult(0)] = op->getResult(0).getType();
        lowered[op->getResult(0)] = result;
      } else {
        // Its users must not take it for the merge that it was retyped from.
        if (originalTypes.contains(result))
          result = e.term<BitcastOp>(result.getType(), result);
        op->getResult(0).replaceAllUsesWith(result);
      }
    }
    removeDeadCode(e.entry);
    return success();
  }

private:
  Type convert(Type type) {
    Type &known = converted[type];
    if (!known) {
      Type scalar = getElementTypeOrSelf(type), lane = rules.convert(scalar);
      known = lane == scalar ? type
                             : withLanes(getElementTypeOrSelf(lane),
                                         getLanes(type) * getLanes(lane));
    }
    return known;
  }

  void retypeMerges(Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      use.set(lowered.lookup_or(use.get(), use.get()));
    Values merges(op->getResults());
    if (auto loop = dyn_cast<LoopOp>(op))
      llvm::append_range(merges, loop.getBody().getArguments());
    for (Value value : merges)
      if (Type type = convert(value.getType()); type != value.getType()) {
        originalTypes[value] = value.getType();
        value.setType(type);
      }
  }

  Type getOriginalType(Value value) const {
    return originalTypes.lookup_or(value, value.getType());
  }

  Term getLane(Value value, unsigned lane) {
    Term whole = e(lowered.lookup_or(value, value));
    unsigned lanes = getLanes(getOriginalType(value));
    if (lanes == 1)
      return whole;
    unsigned parts = getLanes(whole.getType()) / lanes;
    return e.mapLanes(
        parts, [&](unsigned part) { return whole[lane * parts + part]; });
  }

  Value lowerLane(Operation *op, unsigned lane, Type to) {
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      Attribute value = constant.getValue();
      if (auto all = dyn_cast<ElementsAttr>(value))
        value = all.getValues<Attribute>()[lane];
      auto real = dyn_cast<FloatAttr>(value);
      return rules.lowerConstant(real ? real.getValue().bitcastToAPInt()
                                      : cast<IntegerAttr>(value).getValue(),
                                 to);
    }
    if (auto extract = dyn_cast<ExtractOp>(op))
      return getLane(op->getOperand(0), extract.getLane());
    if (isa<ComposeOp>(op))
      return getLane(op->getOperand(lane), 0);
    SmallVector<Term> operands;
    for (Value operand : op->getOperands())
      operands.push_back(getLane(operand, lane));
    if (isa<SelectOp>(op))
      return operands[0].select(operands[1], operands[2]);
    return rules.lower(op, operands,
                       getElementTypeOrSelf(getOriginalType(op->getOperand(0))),
                       to);
  }

  Value lower(Operation *op) {
    if (isa<UndefOp>(op))
      return e.undef(convert(op->getResult(0).getType()));
    if (op->getNumResults() != 1 || (!isa<ArithDialect>(op->getDialect()) &&
                                     !isa<ExtractOp, ComposeOp>(op)))
      return nullptr;
    Type type = op->getResult(0).getType();
    Values parts;
    for (unsigned lane : llvm::seq(getLanes(type))) {
      Value result = lowerLane(op, lane, getElementTypeOrSelf(type));
      if (!result)
        return nullptr;
      llvm::append_range(parts, e(result).lanes());
    }
    return e.compose(parts);
  }

  Emitter &e;
  Legalization &rules;
  DenseMap<Type, Type> converted;
  DenseMap<Value, Type> originalTypes;
  DenseMap<Value, Value> lowered;
};
} // namespace

/// The narrowings whose halves reach one of the extensions unchanged.
static SmallVector<Operation *> findRoundTrips(llvm::SetVector<Value> halves) {
  SmallVector<Operation *> narrowings;
  for (size_t next = 0; next < halves.size(); ++next) {
    Value value = halves[next];
    Operation *op = value.getDefiningOp();
    forEachSource(value, [&](OpOperand &use) { halves.insert(use.get()); });
    if (isa_and_nonnull<ExtractOp, ComposeOp, NegFOp>(op))
      halves.insert_range(op->getOperands());
    else if (isa_and_nonnull<TruncFOp>(op))
      narrowings.push_back(op);
  }
  return narrowings;
}

/// Drivers drop a round trip through half, so this rounds in f32 first.
static void keepRoundTrips(EntryOp entry, ArrayRef<Operation *> narrowings) {
  Emitter e(entry);
  for (Operation *op : narrowings) {
    e.before(op);
    Term x = e(op->getOperand(0)), bits = x.asInteger() & INT32_MAX;
    // Adding this leaves the ten bits of a half's mantissa.
    Term magic =
        ((bits & 0x7F800000).max((127 - 14) << 23).min((127 + 16) << 23) +
         (13 << 23))
            .asF32();
    Term rounded = bits.asF32() + magic - magic;
    Term exact = copySign(rounded.gt(65504).select(HUGE_VAL, rounded), x);
    op->setOperand(0, exact);
    for (Operation *user : llvm::to_vector(op->getUsers()))
      if (isa<ExtFOp>(user))
        user->replaceAllUsesWith(ValueRange(exact));
  }
  removeDeadCode(entry);
}

static LogicalResult legalizeTypes(EntryOp entry) {
  Options options = Options::of(entry);
  llvm::SmallDenseSet<Type, 16> types;
  llvm::SetVector<Value> extended;
  entry.walk([&](Operation *op) {
    types.insert_range(op->getResultTypes());
    if (isa<ExtFOp>(op) && getElementTypeOrSelf(op->getOperand(0)).isF16())
      extended.insert(op->getOperand(0));
  });
  SmallVector<Operation *> roundTrips = findRoundTrips(std::move(extended));
  if (!roundTrips.empty() && options.has(Feature::Float16) &&
      options.target != Target::Metal)
    keepRoundTrips(entry, roundTrips);

  auto apply =
      [&](function_ref<std::unique_ptr<Legalization>(Emitter &)> create) {
        Emitter e(entry);
        std::unique_ptr<Legalization> rules = create(e);
        SmallVector<Type> added;
        for (Type type : types)
          if (Type scalar = getElementTypeOrSelf(type);
              rules->convert(scalar) != scalar)
            added.push_back(rules->convert(scalar));
        types.insert_range(added);
        return added.empty() || succeeded(Retyper(e, *rules).run());
      };
  return success(
      apply([&](Emitter &e) {
        return std::make_unique<SoftFloats>(e, options.has(Feature::Float16));
      }) &&
      apply(
          [&](Emitter &e) { return std::make_unique<Widening>(e, options); }) &&
      apply([](Emitter &e) { return createSplitting(e, 64); }) &&
      (options.has(Feature::Int64) ||
       apply([](Emitter &e) { return createSplitting(e, 32); })));
}

namespace {
struct LegalizeTypes : EntryPass<impl::LegalizeTypesBase<LegalizeTypes>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    return legalizeTypes(entry);
  }
};
} // namespace

} // namespace mlir::air
