#include "Link/Rays/Query.h"
#include "air-c/AirRays.h"

using namespace llvm;

namespace mlir::air::link {

/// SPIR-V's ray flags.
enum : unsigned {
  Opaque = 1,
  NoOpaque = 2,
  TerminateOnFirstHit = 4,
  CullBack = 16,
  CullFront = 32,
  CullOpaque = 64,
  CullNoOpaque = 128,
  SkipTriangles = 256,
  SkipBoxes = 512
};

static StructType *getStateType(Builder &builder) {
  return StructType::get(builder.getInt32Ty(), builder.getPtrTy(Device),
                         builder.getInt32Ty(), builder.getFloats(3),
                         builder.getFloats(3), builder.getFloatTy(),
                         builder.getFloatTy());
}

Query::Query(Builder &builder, Value *state)
    : builder(builder), state(state), type(getStateType(builder)) {}

Query Query::create(Builder &builder, unsigned number) {
  Query query(builder, builder.makeVariable(getStateType(builder)));
  // Once, so that the number is a constant wherever it is read.
  Builder atTop(*cast<Instruction>(query.state)->getNextNode());
  Query(atTop, query.state).store(Number, atTop.getInt32(number));
  return query;
}

Value *Query::load(Field field) {
  return builder.CreateLoad(type->getElementType(field),
                            builder.CreateStructGEP(type, state, field));
}

void Query::store(Field field, Value *value) {
  builder.CreateStore(value, builder.CreateStructGEP(type, state, field));
}

Value *Query::call(StringRef verb, Type *result, bool isCommitted,
                   ArrayRef<Value *> operands) {
  SmallVector<Value *> all{load(Number), builder.getInt1(isCommitted)};
  append_range(all, operands);
  return builder.callAir("ray_query_" + verb, result, all);
}

/// Vulkan takes one flag on opacity, and one on triangles or boxes.
Value *Query::getFlags(const Ray &ray, Value *&missesAll) {
  Builder &b = builder;
  auto is = [&](Value *value, unsigned number) {
    return b.CreateICmpEQ(value, b.getInt32(number));
  };
  auto pick = [&](std::initializer_list<std::pair<Value *, unsigned>> rows) {
    Value *flag = b.getInt32(0);
    for (auto [condition, bit] : reverse(rows))
      flag = b.CreateSelect(condition, b.getInt32(bit), flag);
    return flag;
  };
  Value *skips = b.CreateAnd(ray.geometryCull, 3), *skipsBoth = is(skips, 3),
        *isForced = b.CreateIsNotNull(ray.opacity);
  Value *cullsForced = b.CreateICmpEQ(ray.opacity, ray.opacityCull);
  missesAll = b.CreateOr(skipsBoth, b.CreateAnd(isForced, cullsForced));
  Value *opacity = pick({{is(ray.opacity, 1), Opaque},
                         {is(ray.opacity, 2), NoOpaque},
                         {is(ray.opacityCull, 1), CullOpaque},
                         {is(ray.opacityCull, 2), CullNoOpaque}});
  Value *flips = is(ray.winding, 1);
  Value *front = b.CreateSelect(flips, b.getInt32(2), b.getInt32(1)),
        *back = b.CreateXor(front, 3);
  Value *triangles = pick({{b.CreateTrunc(skips, b.getInt1Ty()), SkipTriangles},
                           {b.CreateICmpEQ(ray.triangleCull, front), CullFront},
                           {b.CreateICmpEQ(ray.triangleCull, back), CullBack}});
  Value *flags = b.CreateOr(opacity, triangles);
  flags = b.CreateOr(flags, pick({{is(skips, 2), SkipBoxes}}));
  return b.CreateOr(flags, pick({{ray.acceptsAny, TerminateOnFirstHit}}));
}

void Query::start(const Ray &ray) {
  Builder &b = builder;
  for (auto [field, value] : {std::pair{Structure, ray.structure},
                              {Flips, ray.winding},
                              {Origin, ray.origin},
                              {Direction, ray.direction},
                              {Least, ray.least},
                              {Most, ray.most}})
    store(field, value);
  Value *missesAll = nullptr, *flags = getFlags(ray, missesAll);
  // What is undefined in Vulkan hits nothing in Metal, where a negative
  // greatest distance is the usual way to switch a ray off.
  Constant *zero = ConstantFP::getZero(b.getFloatTy());
  Value *least =
      b.CreateSelect(b.CreateFCmpOLT(ray.least, zero), zero, ray.least);
  Value *isValid = b.CreateFCmpOLE(least, ray.most);
  isValid = b.CreateAnd(isValid, b.CreateNot(missesAll));
  for (Value *vector : {ray.origin, ray.direction})
    for (unsigned lane : seq(3)) {
      constexpr uint64_t exponent = 0x7F800000;
      Value *bits =
          b.CreateBitCast(b.CreateExtractElement(vector, lane), b.getInt32Ty());
      isValid = b.CreateAnd(isValid, b.CreateICmpNE(b.CreateAnd(bits, exponent),
                                                    b.getInt32(exponent)));
    }
  auto ifValid = [&](Value *value, Value *otherwise) {
    return b.CreateSelect(isValid, value, otherwise);
  };
  Value *address = b.CreateLoad(FixedVectorType::get(b.getInt32Ty(), 2),
                                ray.structure),
        *ones = b.getFloats({1, 1, 1});
  call("start", b.getVoidTy(), false,
       {address, flags,
        ifValid(ray.mask ? b.CreateAnd(ray.mask, 0xFF) : b.getInt32(0xFF),
                b.getInt32(0)),
        ifValid(ray.origin, ones), ifValid(least, zero),
        ifValid(ray.direction, ones), ifValid(ray.most, zero)});
}

Value *Query::proceed() { return call("proceed", builder.getInt1Ty()); }
void Query::terminate() { call("terminate", builder.getVoidTy()); }
void Query::confirm() { call("confirm", builder.getVoidTy()); }

void Query::generate(Value *distance) {
  Value *isFar = builder.CreateFCmpOGE(distance, load(Least));
  isFar = builder.CreateAnd(
      isFar, builder.CreateFCmpOGE(distance,
                                   ConstantFP::getZero(builder.getFloatTy())));
  Value *isNear = builder.CreateFCmpOLE(distance, get("distance", true));
  builder.when(builder.CreateAnd(isFar, isNear),
               [&] { call("generate", builder.getVoidTy(), false, distance); });
}

Value *Query::getKind(bool isCommitted) {
  // A candidate is never a miss, and Vulkan counts its kinds from 0.
  return builder.CreateAdd(call("kind", builder.getInt32Ty(), isCommitted),
                           builder.getInt32(!isCommitted));
}

Value *Query::loadRecord(Value *offset, size_t member, Type *loaded) {
  Value *at = builder.CreateAdd(offset, builder.getInt32(member));
  at = builder.CreateZExt(at, builder.getInt64Ty());
  return builder.CreateLoad(loaded, builder.CreatePtrAdd(load(Structure), at));
}

Value *Query::getInstanceRecord(bool isCommitted) {
  return builder.CreateAdd(
      builder.CreateMul(call("instance", builder.getInt32Ty(), isCommitted),
                        builder.getInt32(sizeof(AirInstanceRecord))),
      builder.getInt32(sizeof(AirStructureHeader)));
}

Value *Query::getGeometryRecord(bool isCommitted) {
  Value *first =
      loadRecord(getInstanceRecord(isCommitted),
                 offsetof(AirInstanceRecord, geometries), builder.getInt32Ty());
  return builder.CreateAdd(
      first,
      builder.CreateMul(call("geometry", builder.getInt32Ty(), isCommitted),
                        builder.getInt32(sizeof(AirGeometryRecord))));
}

Value *Query::getTablePlace() {
  Value *first = getOfHit("instance_intersection_function_table_offset", false);
  return builder.CreateAdd(
      first, getOfHit("geometry_intersection_function_table_offset", false));
}

Value *Query::getOfHit(StringRef field, bool isCommitted) {
  Builder &b = builder;
  Type *word = b.getInt32Ty();
  if (is_contained({"primitive_id", "geometry_id", "instance_id"}, field))
    return call(field.drop_back(3), word, isCommitted);
  if (field == "ray_origin" || field == "ray_direction")
    return call(field.drop_front(4), b.getFloats(3), isCommitted);
  if (field == "user_instance_id")
    return loadRecord(getInstanceRecord(isCommitted),
                      offsetof(AirInstanceRecord, userId), word);
  if (field == "instance_intersection_function_table_offset")
    return loadRecord(getInstanceRecord(isCommitted),
                      offsetof(AirInstanceRecord, tableOffset), word);
  if (field == "geometry_intersection_function_table_offset")
    return loadRecord(getGeometryRecord(isCommitted),
                      offsetof(AirGeometryRecord, tableOffset), word);
  if (field == "primitive_data") {
    Value *record = getGeometryRecord(isCommitted);
    Value *data = loadRecord(record, offsetof(AirGeometryRecord, primitiveData),
                             b.getPtrTy(Device));
    Value *stride = b.CreateZExt(
        loadRecord(record, offsetof(AirGeometryRecord, primitiveDataStride),
                   word),
        b.getInt64Ty());
    Value *index =
        b.CreateZExt(call("primitive", word, isCommitted), b.getInt64Ty());
    return b.CreatePtrAdd(data, b.CreateMul(stride, index));
  }
  if (field != "object_to_world_transform" &&
      field != "world_to_object_transform")
    return nullptr;
  Value *columns = PoisonValue::get(ArrayType::get(b.getFloats(3), 4));
  for (unsigned column : seq(4))
    columns = b.CreateInsertValue(columns,
                                  call(field.rsplit('_').first, b.getFloats(3),
                                       isCommitted, b.getInt32(column)),
                                  column);
  return columns;
}

Value *Query::get(StringRef field, bool isCommitted) {
  Builder &b = builder;
  for (auto [name, kept] : {std::pair{"ray_min_distance", Least},
                            {"world_space_ray_origin", Origin},
                            {"world_space_ray_direction", Direction}})
    if (field == name)
      return load(kept);
  Value *kind = getKind(isCommitted);
  if (field == "intersection_type")
    return kind;
  // Vulkan leaves undefined what a hit of another kind is asked.
  Value *isHit = b.CreateIsNotNull(kind),
        *isTriangle = b.CreateICmpEQ(kind, b.getInt32(TriangleHit));
  if (field == "distance" || field == "triangle_distance") {
    Value *isKnown = isCommitted ? isHit : isTriangle;
    Value *distance = b.choose(
        isKnown, [&] { return call("distance", b.getFloatTy(), isCommitted); });
    return b.CreateSelect(isKnown, distance, load(Most));
  }
  if (field == "triangle_barycentric_coord")
    return b.choose(isTriangle, [&] {
      return call("barycentrics", b.getFloats(2), isCommitted);
    });
  if (field == "triangle_front_facing")
    return b.choose(isTriangle, [&] {
      Value *isFront = call("front", b.getInt1Ty(), isCommitted);
      return b.CreateXor(isFront, b.CreateIsNotNull(load(Flips)));
    });
  if (field == "non_opaque_bounding_box" && !isCommitted)
    return b.choose(b.CreateNot(isTriangle), [&] {
      return b.CreateNot(call("opaque_box", b.getInt1Ty()));
    });
  return isCommitted ? b.choose(isHit, [&] { return getOfHit(field, true); })
                     : getOfHit(field, false);
}

} // namespace mlir::air::link
