#include "Link/Rays/Functions.h"
#include "AirDialect/Error.h"
#include "air-c/AirRays.h"

using namespace llvm;

namespace mlir::air::link {

Error checkTag(StringRef tag) {
  if (is_contained({"instancing", "triangle_data", "world_space_data"}, tag))
    return Error::success();
  return makeError("ray tracing with {0} is not supported",
                   tag.contains("curve")    ? "curves"
                   : tag.contains("motion") ? "motion"
                                            : tag);
}

Expected<IntersectionFunction> IntersectionFunction::read(Function &function) {
  Node row = Node::find(function, "air.intersection");
  if (!row || function.isDeclaration())
    return makeError("'{0}' is no intersection function", function.getName());
  IntersectionFunction result{&function, Miss};
  for (unsigned at = 3; at < row.size(); ++at) {
    StringRef tag = row.text(at);
    tag.consume_front("air.");
    if (tag == "bounding_box" || tag == "triangle")
      result.kind = tag == "triangle" ? TriangleHit : BoxHit;
    else if (Error error = checkTag(tag))
      return error;
  }
  Type *returned = function.getReturnType();
  ArrayRef<Type *> members =
      returned->isStructTy() ? returned->subtypes() : ArrayRef(returned);
  bool fits = result.kind != Miss && members.size() == row.child(1).size() &&
              function.arg_size() == row.child(2).size() &&
              !function.isVarArg();
  for (auto [index, type] : enumerate(members)) {
    StringRef role = row.child(1).child(index).role();
    result.outputs.push_back({role, row.child(1).child(index), type});
    fits &= role == "distance"
                ? type->isFloatTy()
                : type->isIntegerTy(1) && (role == "accept_intersection" ||
                                           role == "continue_search");
  }
  for (auto [index, parameter] : enumerate(function.args())) {
    Node node = row.child(2).child(index);
    result.inputs.push_back({node.role(), node, parameter.getType()});
    fits &= node.unsignedNumber(0) == index;
  }
  if (!fits)
    return makeError("malformed metadata: the inputs or outputs of '{0}' are "
                     "not those of an intersection function",
                     function.getName());
  return result;
}

SmallVector<Value *>
IntersectionFunction::call(Builder &builder,
                           ArrayRef<Value *> arguments) const {
  Value *result = builder.CreateCall(function, arguments);
  if (!result->getType()->isStructTy())
    return {result};
  return map_to_vector(seq<unsigned>(outputs.size()), [&](unsigned member) {
    return builder.CreateExtractValue(result, member);
  });
}

/// Null if the role is not known, or not of that type.
static Value *getInput(const IntersectionFunction::Port &input, Query &query,
                       const Ray &ray) {
  Builder &builder = query.builder;
  if (input.role == "buffer" || input.role == "indirect_buffer") {
    uint64_t slot =
        input.node.unsignedNumber(input.node.after("air.location_index"))
            .value_or(-1);
    if (slot >= std::size(AirIntersectionTable().buffers) ||
        !input.type->isPointerTy())
      return nullptr;
    return builder.CreateLoad(
        input.type,
        builder.CreatePtrAdd(ray.table, builder.getInt64(8 * slot)));
  }
  if (input.role == "payload")
    return input.type->isPointerTy()
               ? builder.CreateAddrSpaceCast(ray.payload, input.type)
               : nullptr;
  if (input.role == "max_distance")
    return query.get("distance", /*isCommitted=*/true);
  Value *value =
      query.get(StringSwitch<StringRef>(input.role)
                    .Case("origin", "ray_origin")
                    .Case("direction", "ray_direction")
                    .Case("min_distance", "ray_min_distance")
                    .Case("world_space_origin", "world_space_ray_origin")
                    .Case("world_space_direction", "world_space_ray_direction")
                    .Case("barycentric_coord", "triangle_barycentric_coord")
                    .Case("front_facing", "triangle_front_facing")
                    .Case("opaque", "non_opaque_bounding_box")
                    .Default(input.role),
                /*isCommitted=*/false);
  if (value && input.role == "opaque") {
    // A triangle that is opaque is no candidate.
    Value *isBox = builder.CreateICmpEQ(query.get("intersection_type", false),
                                        builder.getInt32(BoxHit));
    return builder.CreateAnd(isBox, builder.CreateNot(value));
  }
  if (value && value->getType()->isIntegerTy(32) && input.type->isIntegerTy(16))
    return builder.CreateTrunc(value, input.type);
  return value;
}

Error IntersectionFunction::run(Query &query, const Ray &ray) const {
  Builder &builder = query.builder;
  SmallVector<Value *> arguments;
  for (auto [input, parameter] : zip(inputs, function->args())) {
    Value *value = parameter.use_empty() ? Constant::getNullValue(input.type)
                                         : getInput(input, query, ray);
    if (!value || value->getType() != input.type)
      return makeError("the input '{0}' of the intersection function '{1}' is "
                       "not supported",
                       input.role, function->getName());
    arguments.push_back(value);
  }
  StringMap<Value *> answers;
  for (auto [output, value] : zip(outputs, call(builder, arguments)))
    answers[output.role] = value;
  if (!answers.contains("accept_intersection") ||
      answers.contains("distance") != (kind == BoxHit))
    return makeError("malformed metadata: '{0}' lacks an output, or has one "
                     "too many",
                     function->getName());
  builder.when(answers["accept_intersection"], [&] {
    kind == BoxHit ? query.generate(answers["distance"]) : query.confirm();
  });
  if (Value *continues = answers.lookup("continue_search"))
    builder.when(builder.CreateNot(continues), [&] { query.terminate(); });
  return Error::success();
}

} // namespace mlir::air::link
