// The calls that linking has made of Metal's ray tracing; see Link/Rays/Rays.h.
#include "Import/Importer.h"

namespace mlir::air {

Imported importRayQuery(Call &call) {
  StringRef name = call.stem;
  std::optional<RayVerb> verb =
      name.consume_front("ray_query_") ? symbolizeRayVerb(name) : std::nullopt;
  if (!verb)
    return std::nullopt;
  std::optional<int64_t> query = matchInteger(call.next());
  if (!query)
    refuse("an intersection query that is chosen at run time is not supported");
  bool isCommitted = call.nextConstant();
  IntegerAttr column;
  if (*verb >= RayVerb::object_to_world)
    column = call.e.getI32IntegerAttr(int32_t(call.nextConstant()));
  Type type = call.call.getType()->isVoidTy() ? nullptr : call.resultType();
  return Values(call.e
                    .make<RayQueryOp>(type, uint32_t(*query), *verb,
                                      isCommitted, call.rest(), column)
                    ->getResults());
}

} // namespace mlir::air
