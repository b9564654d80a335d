// The verifiers and effects of the ops for patches, meshes and rays.
#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

LogicalResult InputOp::verify() {
  return isArrayedInput(getInput())
             ? success()
             : emitOpError("takes an argument that is per point or per vertex");
}

LogicalResult OutputOp::verify() {
  auto entry = (*this)->getParentOfType<EntryOp>();
  if (!entry || !sharesResults(entry.getStage()) ||
      getNumber() >= entry.getNumResults())
    return emitOpError("needs a result of an object, mesh or control stage");
  Type result = entry.getResultTypes()[getNumber()],
       given = getValue().getType();
  if (getByLane() ? getElementTypeOrSelf(result) != getElementTypeOrSelf(given)
                  : result != given)
    return emitOpError("needs a value of the result's type");
  if (isSingleResult(getResultRole(entry, getNumber())) == bool(getIndex()))
    return emitOpError("has an index unless the result is a single one");
  return success();
}

/// Null if the verb gives nothing.
static Type getResultType(RayVerb verb, Builder builder) {
  using enum RayVerb;
  if (llvm::is_contained({start, terminate, confirm, generate}, verb))
    return nullptr;
  if (llvm::is_contained({proceed, front, opaque_box}, verb))
    return builder.getI1Type();
  if (llvm::is_contained({kind, instance, geometry, primitive}, verb))
    return builder.getI32Type();
  return withLanes(builder.getF32Type(), verb == distance       ? 1
                                         : verb == barycentrics ? 2
                                                                : 3);
}

LogicalResult RayQueryOp::verify() {
  Builder builder(getContext());
  Type word = builder.getI32Type(), real = builder.getF32Type(),
       point = withLanes(real, 3);
  SmallVector<Type> inputs;
  if (getVerb() == RayVerb::start)
    inputs = {withLanes(word, 2), word, word, point, real, point, real};
  if (getVerb() == RayVerb::generate)
    inputs = {real};
  if (!llvm::equal(inputs, getInputs().getTypes()) ||
      getResultType(getVerb(), builder) !=
          (getResult() ? getResult().getType() : nullptr))
    return emitOpError("needs the types of its verb");
  if ((getVerb() >= RayVerb::object_to_world) != getColumn().has_value() ||
      getColumn() > 3u)
    return emitOpError("has a column from 0 to 3 if it gives a transform");
  return success();
}

void RayQueryOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (getVerb() < RayVerb::kind)
    effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace mlir::air
