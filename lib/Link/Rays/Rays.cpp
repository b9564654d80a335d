// An intersector is a query with this loop:
//
//   start(ray)
//   while (proceed())
//     switch (table[instance's offset + geometry's offset])
//       n: if (function n accepts the candidate) commit it
//       default: commit a triangle
#include "Link/Rays/Rays.h"
#include "AirDialect/Error.h"
#include "Link/Calls.h"
#include "Link/Fields.h"
#include "Link/Link.h"
#include "Link/Rays/Functions.h"
#include "air-c/AirRays.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace mlir::air::link {

/// What follows "air." up to the next dot.
static StringRef getStem(StringRef name) {
  return name.consume_front("air.") ? name.split('.').first : "";
}

static StringRef getName(CallInst &call) {
  return call.getCalledOperand()->getName();
}

static bool hasTag(CallInst &call, StringRef tag) {
  return is_contained(split(getName(call), '.'), tag);
}

static bool isIntersect(StringRef name) {
  return is_contained({"intersect", "intersect_direct_access"}, getStem(name));
}

static bool isOnHandle(StringRef name) {
  return getStem(name).ends_with("_intersection_function_table") ||
         getStem(name).ends_with("_acceleration_structure");
}

static bool isOnQuery(StringRef name) {
  return getStem(name).ends_with("_intersection_query") ||
         getStem(name).ends_with("_intersection_result");
}

/// A query is the first operand of `reset`, which has no table.
static Expected<Ray> readRay(CallInst &call, bool isReset) {
  Builder builder(call);
  Type *word = builder.getInt32Ty(), *handle = builder.getPtrTy(Device);
  unsigned at = isReset;
  bool fits = true;
  auto next = [&](Type *type) {
    Value *value = at < call.arg_size() ? call.getArgOperand(at++) : nullptr;
    fits &= value && value->getType() == type;
    return value;
  };
  Ray ray{next(builder.getFloats(3)), next(builder.getFloats(3)),
          next(builder.getFloatTy()), next(builder.getFloatTy()), next(handle)};
  bool hasInstances = hasTag(call, "instancing");
  if (hasInstances)
    ray.mask = next(word);
  if (!isReset) {
    ray.table = next(handle);
    ray.payload = next(builder.getPtrTy());
    next(builder.getInt64Ty());
  }
  for (Value **setting : {&ray.winding, &ray.triangleCull, &ray.geometryCull,
                          &ray.opacityCull, &ray.opacity})
    *setting = next(word);
  // Promises: of the kinds of geometry, from AIR 2.6 of curves, and of the
  // transforms.
  next(word);
  for (unsigned left = call.arg_size() - at > 2 ? 3 : 0; left; --left)
    next(word);
  if (hasInstances)
    next(builder.getInt1Ty());
  ray.acceptsAny = next(builder.getInt1Ty());
  if (!fits || at != call.arg_size())
    return complainOfTypes(call);
  return ray;
}

/// Replaces the call by these values, which may be those of a struct.
static Error replace(CallInst &call, ArrayRef<Value *> leaves) {
  if (!call.getType()->isVoidTy() || !leaves.empty()) {
    Value *result = isSmall(call.getType())
                        ? Builder(call).assemble(call.getType(), leaves)
                        : nullptr;
    if (!result)
      return complainOfTypes(call);
    // A variable whose address passes through a struct never becomes values.
    for (User *user : make_early_inc_range(call.users()))
      if (auto *part = dyn_cast<ExtractValueInst>(user))
        if (Value *leaf = FindInsertedValue(result, part->getIndices())) {
          part->replaceAllUsesWith(leaf);
          part->eraseFromParent();
        }
    call.replaceAllUsesWith(result);
    while (auto *insert = dyn_cast<InsertValueInst>(result)) {
      if (!insert->use_empty() || is_contained(leaves, insert))
        break;
      result = insert->getAggregateOperand();
      insert->eraseFromParent();
    }
  }
  call.eraseFromParent();
  return Error::success();
}

/// An intrinsic that is not known stays, and is refused where it is reached.
static Error lowerOnHandle(CallInst &call) {
  Builder builder(call);
  PointerType *handle = builder.getPtrTy(Device);
  StringRef stem = getStem(getName(call));
  if (stem.starts_with("get_null_"))
    return replace(call, Constant::getNullValue(handle));
  if (stem.starts_with("is_null_") && hasOperands(call, handle))
    return replace(call, builder.CreateIsNull(call.getArgOperand(0)));
  if (stem == "get_size_intersection_function_table" &&
      hasOperands(call, handle))
    return replace(
        call, builder.CreateLoad(
                  builder.getInt32Ty(),
                  builder.CreatePtrAdd(
                      call.getArgOperand(0),
                      builder.getInt64(offsetof(AirIntersectionTable, size)))));
  if (stem == "get_buffer_intersection_function_table" &&
      call.getType()->isPointerTy() &&
      hasOperands(call, {handle, builder.getInt32Ty()}))
    return replace(call, builder.CreateLoad(
                             call.getType(),
                             builder.CreateGEP(handle, call.getArgOperand(0),
                                               call.getArgOperand(1))));
  return Error::success();
}

static Error lowerGetter(CallInst &call, Query &query, StringRef field,
                         bool isResult) {
  bool isCommitted = isResult || field.consume_front("committed_");
  field.consume_front("candidate_");
  Value *value = query.get(
      isResult && field == "type" ? "intersection_type" : field, isCommitted);
  if (!value)
    return Error::success();
  if (!value->getType()->isArrayTy())
    return replace(call, value);
  return replace(call, map_to_vector(seq(4u), [&](unsigned column) {
                   return query.builder.CreateExtractValue(value, column);
                 }));
}

static Error lowerOnQuery(CallInst &call) {
  Builder builder(call);
  StringRef verb = getStem(getName(call));
  bool isResult = verb.consume_back("_intersection_result");
  verb.consume_back("_intersection_query");
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isPointerTy())
    return complainOfTypes(call);
  Query query(builder, builder.CreateAddrSpaceCast(call.getArgOperand(0),
                                                   builder.getPtrTy()));
  if (verb.consume_front("get_") || verb.consume_front("is_"))
    return call.arg_size() == 1 ? lowerGetter(call, query, verb, isResult)
                                : complainOfTypes(call);
  if (verb == "next")
    return replace(call, query.proceed());
  if (verb == "reset") {
    Expected<Ray> ray = readRay(call, /*isReset=*/true);
    if (!ray)
      return ray.takeError();
    query.start(*ray);
  } else if (verb == "abort") {
    query.terminate();
  } else if (verb == "commit_triangle_intersection") {
    query.confirm();
  } else if (verb == "commit_bounding_box_intersection") {
    if (!hasOperands(call, {builder.getPtrTy(), builder.getFloatTy()}))
      return complainOfTypes(call);
    query.generate(call.getArgOperand(1));
  } else if (verb != "deallocate") {
    return Error::success();
  }
  return replace(call, {});
}

namespace {
class Tracer {
public:
  Error link(Module &module, const Options &options, Resolver &resolver);
  Error lowerIntersect(CallInst &call);
  Error lowerAllocate(CallInst &call);

private:
  Error visitCandidate(Query &query, const Ray &ray) const;

  std::vector<IntersectionFunction> functions;
  /// One traversal ends before the next begins, so all use query 0.
  unsigned queryCount = 1;
};
} // namespace

Error Tracer::link(Module &module, const Options &options, Resolver &resolver) {
  std::vector<std::string> names;
  if (!options.isGiven("intersection-functions"))
    if (Error error = resolver.listIntersectionFunctions().moveInto(names))
      return error;
  for (StringRef name : split(options.intersectionFunctions, ','))
    if (!name.empty())
      names.push_back(name.str());
  Fields listed{module.getContext()};
  for (const std::string &name : names) {
    Expected<GlobalValue *> defined = resolver.require(name);
    if (!defined)
      return defined.takeError();
    auto *function = dyn_cast_or_null<Function>(*defined);
    if (!function)
      return makeError("--intersection-functions: no library has a function "
                       "'{0}' (see --link-library)",
                       name);
    Expected<IntersectionFunction> read = IntersectionFunction::read(*function);
    if (!read)
      return makeError("{0}, in '{1}' (see --intersection-functions)",
                       toString(read.takeError()), name);
    functions.push_back(*read);
    listed.add(name);
  }
  module.getOrInsertNamedMetadata(linkedIntersectionsName)
      ->addOperand(listed.get());
  return resolver.resolveDeclarations();
}

static bool hasNoTable(CallInst *intersect) {
  std::optional<Ray> ray =
      expectedToOptional(readRay(*intersect, /*isReset=*/false));
  return !ray || isa<ConstantPointerNull>(ray->table);
}

Error Tracer::visitCandidate(Query &query, const Ray &ray) const {
  Builder &b = query.builder;
  Value *kind = query.get("intersection_type", /*isCommitted=*/false),
        *isLeft = b.CreateICmpEQ(kind, b.getInt32(TriangleHit));
  Error error = Error::success();
  if (!functions.empty() && !isa<ConstantPointerNull>(ray.table)) {
    Value *number = b.choose(b.CreateIsNotNull(ray.table), [&] {
      Value *place = query.getTablePlace();
      auto load = [&](size_t offset, Value *index) {
        Value *first = b.CreatePtrAdd(ray.table, b.getInt64(offset));
        return b.CreateLoad(b.getInt32Ty(),
                            b.CreateGEP(b.getInt32Ty(), first, index));
      };
      Value *size = load(offsetof(AirIntersectionTable, size), b.getInt32(0));
      return b.choose(b.CreateICmpULT(place, size), [&] {
        return load(sizeof(AirIntersectionTable), place);
      });
    });
    isLeft = b.CreateAnd(isLeft, b.CreateIsNull(number));
    for (auto [index, function] : enumerate(functions)) {
      Value *suits = b.CreateICmpEQ(kind, b.getInt32(function.kind));
      b.when(b.CreateAnd(suits, b.CreateICmpEQ(number, b.getInt32(index + 1))),
             [&] {
               if (!error)
                 error = function.run(query, ray);
             });
    }
  }
  b.when(isLeft, [&] { query.confirm(); });
  return error;
}

Error Tracer::lowerIntersect(CallInst &call) {
  Expected<Ray> ray = readRay(call, /*isReset=*/false);
  if (!ray)
    return ray.takeError();
  Builder builder(call);
  bool isDirect = getStem(getName(call)) != "intersect";
  if (isDirect)
    AIR_TRY(checkLifetime(call));
  Query query = Query::create(builder, isDirect ? queryCount++ : 0);
  query.start(*ray);
  std::optional<Error> error;
  builder.repeat([&] {
    Value *isCandidate = query.proceed();
    builder.when(isCandidate,
                 [&] { error.emplace(visitCandidate(query, *ray)); });
    return isCandidate;
  });
  if (*error)
    return std::move(*error);
  if (isDirect) {
    Value *result =
        builder.CreateAddrSpaceCast(query.state, builder.getPtrTy(9));
    return replace(call, {result, builder.CreateAddrSpaceCast(
                                      ray->payload, builder.getPtrTy(5))});
  }
  SmallVector<StringRef> fields{"intersection_type", "distance", "primitive_id",
                                "geometry_id", "primitive_data"};
  if (hasTag(call, "instancing"))
    append_values(fields, "instance_id", "user_instance_id");
  if (hasTag(call, "triangle_data"))
    append_values(fields, "triangle_barycentric_coord",
                  "triangle_front_facing");
  return replace(call, map_to_vector(fields, [&](StringRef field) {
                   return query.get(field, /*isCommitted=*/true);
                 }));
}

Error Tracer::lowerAllocate(CallInst &call) {
  AIR_TRY(checkLifetime(call));
  Builder builder(call);
  return replace(call, Query::create(builder, queryCount++).state);
}

Error lowerRays(Module &module, const Options &options, Resolver &resolver,
                std::vector<std::string> &warnings) {
  auto tracesRays = [](StringRef name) {
    return isIntersect(name) || isOnQuery(name);
  };
  for (CallInst *call : listIntrinsicCalls(module, tracesRays))
    for (StringRef tag : drop_begin(split(getName(*call), '.'), 2))
      if (Error error = checkTag(tag))
        return error;
  for (CallInst *call : listIntrinsicCalls(module, isOnHandle))
    if (Error error = lowerOnHandle(*call))
      return error;
  Tracer tracer;
  if (!all_of(listIntrinsicCalls(module, isIntersect), hasNoTable)) {
    if (Error error = tracer.link(module, options, resolver))
      return error;
  } else if (options.isGiven("intersection-functions")) {
    warnings.emplace_back("--intersection-functions: the entry has no table");
  }
  for (CallInst *call : listIntrinsicCalls(module, tracesRays))
    if (Error error = isIntersect(getName(*call)) ? tracer.lowerIntersect(*call)
                      : getStem(getName(*call)) == "allocate_intersection_query"
                          ? tracer.lowerAllocate(*call)
                          : Error::success())
      return error;
  for (CallInst *call : listIntrinsicCalls(module, isOnQuery))
    if (Error error = lowerOnQuery(*call))
      return error;
  return Error::success();
}

} // namespace mlir::air::link
