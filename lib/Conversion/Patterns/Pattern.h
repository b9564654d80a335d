// What the families of conversion patterns share.
#ifndef AIR_CONVERSION_PATTERNS_PATTERN_H
#define AIR_CONVERSION_PATTERNS_PATTERN_H

#include "AirDialect/Conversion/AirToSPIRV.h"
#include "AirDialect/Transforms/Patterns.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::air {

/// Builds SPIR-V ops before an op, through a pattern's rewriter.
class SPIRVEmitter : public OpBuilder {
public:
  SPIRVEmitter(RewriterBase &rewriter, Operation *op, ModuleBuilder &module)
      : OpBuilder(op, rewriter.getListener()), loc(op->getLoc()),
        module(module) {}

  /// An op with one result and no region.
  Value emit(OperationName name, Type type, ValueRange operands,
             ArrayRef<NamedAttribute> attributes = {});
  template <typename Op>
  Value emit(Type type, ValueRange operands) {
    return emit(getName<Op>(), type, operands);
  }
  /// Its result has the type of the first operand.
  template <typename Op>
  Value emit(Value lhs, Value rhs) {
    return emit<Op>(lhs.getType(), {lhs, rhs});
  }
  template <typename Op>
  Value compare(Value lhs, Value rhs) {
    return emit<Op>(withElement(lhs.getType(), getI1Type()), {lhs, rhs});
  }
  template <typename Op>
  OperationName getName() {
    return *RegisteredOperationName::lookup(TypeID::get<Op>(), context);
  }
  /// An instruction that upstream has no op for; see `createInst`.
  Value inst(StringRef opcode, Type type, ValueRange operands,
             ArrayRef<uint32_t> literals = {}) {
    return createInst(*this, loc, opcode, type, operands, literals);
  }

  Value constant(Type type, int64_t number) {
    return module.getConstant(type, number);
  }
  Value i32(int64_t number) { return constant(getI32Type(), number); }
  /// The values of specialization constants, as the lanes of one value.
  Value reference(ArrayRef<Operation *> symbols);

  Value select(Value condition, Value ifTrue, Value ifFalse);
  /// Changes the type of the lanes, if they have another one.
  Value bitcast(Value value, Type element);
  /// To lanes that are no wider, undoing an extension if the value is one.
  Value narrow(Value value, Type element);
  /// To lanes that are no narrower.
  Value widen(Value value, Type element, bool isSigned);
  /// A `spirv.mlir.metal`. Without a `type` it has no result.
  Value callMetal(StringRef spelling, Type type, ValueRange inputs,
                  bool isPure = true, unsigned since = 0);
  /// A scalar is each of its own lanes.
  Value extract(Value composite, unsigned lane);
  /// One lane gives a scalar, and more than a vector holds an array.
  Value compose(ValueRange lanes);
  /// The first lanes of a vector, padded with zeros.
  Value resize(Value vector, unsigned lanes);

  Value chain(Value base, ValueRange indices) {
    return spirv::AccessChainOp::create(*this, loc, base, indices);
  }
  Value load(Value pointer) {
    return spirv::LoadOp::create(*this, loc, pointer);
  }
  void store(Value pointer, Value value) {
    spirv::StoreOp::create(*this, loc, pointer, value);
  }
  /// A relaxed atomic with the inputs and the result of `air.atomic`.
  Value atomic(Combine kind, Value pointer, ValueRange inputs,
               spirv::Scope scope);

  Location loc;

private:
  ModuleBuilder &module;
};

/// The value of a converted scalar that is an integer constant.
std::optional<int64_t> matchConvertedInteger(Value value);

inline Type getPointeeType(Value pointer) {
  return cast<spirv::PointerType>(pointer.getType()).getPointeeType();
}

/// Adds the state of the conversion to a kind of conversion pattern.
template <typename Pattern>
class WithState : public Pattern {
public:
  template <typename... Args>
  explicit WithState(ConversionState &state, Args &&...args)
      : Pattern(state.types, std::forward<Args>(args)...), state(state) {}

protected:
  SPIRVEmitter before(Operation *op, RewriterBase &rewriter) const {
    return {rewriter, op, state.module};
  }
  /// A failure to match that is the user's error if no other pattern matches.
  LogicalResult refuse(Operation *op, RewriterBase &rewriter,
                       const Twine &reason) const {
    state.refusals[op] = reason.str();
    return rewriter.notifyMatchFailure(op, reason);
  }

  ConversionState &state;
};

template <typename Op>
struct ToSPIRV : WithState<OpConversionPattern<Op>> {
  explicit ToSPIRV(ConversionState &state, PatternBenefit benefit = 1)
      : WithState<OpConversionPattern<Op>>(state, state.module.getContext(),
                                           benefit) {}
};

/// The signless type of the lanes of a value that may have a sign.
inline Type dropSign(Type type) {
  Type lane = getElementTypeOrSelf(type);
  return lane.isInteger() ? IntegerType::get(type.getContext(), getBits(lane))
                          : lane;
}

/// The values with their converted types, though their ops may not be yet.
SmallVector<Value> remap(ConversionPatternRewriter &rewriter,
                         ValueRange values);

} // namespace mlir::air

#endif // AIR_CONVERSION_PATTERNS_PATTERN_H
