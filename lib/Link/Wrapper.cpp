// Writes the entry, and its metadata, as Apple's compiler would for:
//
//   fragment float4 f(float4 position [[position]], constant Arguments &a,
//                     texture2d<half> color) {
//     return float4(f.body(position.xy, color.sample(...), a.amount));
//   }
//   kernel void g(uint id [[thread_position_in_grid]], device float *x,
//                 device float *result) { result[id] = g.body(x[id]); }
#include "Link/Wrapper.h"
#include "Link/Builder.h"
#include "Link/Fields.h"

using namespace llvm;

namespace mlir::air::link {

using Kind = Parameter::Kind;

namespace {
class Wrapper {
public:
  Wrapper(Function &body, const Signature &signature)
      : body(body), signature(signature), context(body.getContext()) {}

  void run();

private:
  /// Adds a parameter to the entry, and gives its description so far.
  Fields &declare(Type *type, StringRef role);
  Fields &declareBound(Type *type, StringRef role, unsigned slot);
  void declareArguments();
  void declareResource(const Parameter &parameter);
  void declareInputs();

  Value *getAddress(Builder &builder, const Parameter &value);
  Value *load(Builder &builder, const Parameter &value);
  Value *sample(Builder &builder, const Parameter &image, Value *at,
                Filter filter);
  Value *getOperand(Builder &builder, const Parameter &parameter);
  void finish(Builder &builder, Value *result);
  void describe();

  Function &body;
  const Signature &signature;
  LLVMContext &context;
  SmallVector<Type *> types;
  std::vector<Fields> inputs;
  /// The entry's parameter that holds each of the signature's.
  DenseMap<const Parameter *, unsigned> places;
  Function *entry = nullptr;
  /// Of the thread, or of the pixel in the effect's own space.
  Value *position = nullptr;
};
} // namespace

Fields &Wrapper::declare(Type *type, StringRef role) {
  types.push_back(type);
  return inputs.emplace_back(Fields{context}).add(types.size() - 1, role);
}

Fields &Wrapper::declareBound(Type *type, StringRef role, unsigned slot) {
  return declare(type, role).add("air.location_index", slot, 1);
}

void Wrapper::declareArguments() {
  Fields members{context};
  for (const Parameter &member : signature.parameters)
    if (member.kind == Kind::Value) {
      members.add(member.offset, member.elementBytes, member.count,
                  member.typeName, member.name);
      places[&member] = types.size();
    }
  declareBound(PointerType::get(context, ConstantSpace), "air.buffer", 0)
      .add("air.buffer_size", signature.bytes, "air.read", "air.address_space",
           ConstantSpace, "air.struct_type_info", members, "air.arg_type_size",
           signature.bytes, "air.arg_type_align_size", signature.alignment)
      .addNames("Arguments", "arguments");
}

void Wrapper::declareResource(const Parameter &parameter) {
  places[&parameter] = types.size();
  unsigned slot = parameter.slot;
  if (parameter.isImage()) {
    declareBound(PointerType::get(context, Device), "air.texture", slot);
  } else if (parameter.kind == Kind::Sampler) {
    declareBound(unwrap(parameter.type), "air.sampler", slot);
  } else if (parameter.kind == Kind::Buffer) {
    unsigned space = parameter.type->getPointerAddressSpace();
    bool isRead = signature.effect || space == ConstantSpace ||
                  parameter.argument->onlyReadsMemory();
    declareBound(parameter.type, "air.buffer", slot)
        .add(isRead ? "air.read" : "air.read_write", "air.address_space",
             space);
  } else {
    const DataLayout &layout = body.getDataLayout();
    Type *stored = getStoredType(parameter.type);
    declareBound(PointerType::get(context, Device), "air.buffer", slot)
        .add(parameter.argument ? "air.read" : "air.write", "air.address_space",
             Device, "air.arg_type_size",
             layout.getTypeAllocSize(stored).getFixedValue(),
             "air.arg_type_align_size", layout.getABITypeAlign(stored).value());
  }
  inputs.back().addNames(parameter.typeName, parameter.name);
}

void Wrapper::declareInputs() {
  if (signature.effect)
    declare(FixedVectorType::get(Type::getFloatTy(context), 4), "air.position")
        .add("air.center", "air.no_perspective")
        .addNames("float4", "position");
  else
    declare(Type::getInt32Ty(context), "air.thread_position_in_grid")
        .addNames("uint", "index");
  if (signature.bytes)
    declareArguments();
  for (const Parameter &parameter : signature.parameters)
    if (parameter.kind < Kind::Position && !places.contains(&parameter))
      declareResource(parameter);
}

Value *Wrapper::getAddress(Builder &builder, const Parameter &value) {
  Value *buffer = entry->getArg(places.at(&value));
  if (signature.effect)
    return builder.CreateInBoundsPtrAdd(buffer, builder.getInt64(value.offset));
  return builder.CreateInBoundsGEP(
      getStoredType(value.type), buffer,
      builder.CreateZExt(position, builder.getInt64Ty()));
}

Value *Wrapper::load(Builder &builder, const Parameter &value) {
  Value *stored =
      builder.CreateLoad(getStoredType(value.type), getAddress(builder, value));
  return stored->getType() == value.type ? stored
                                         : builder.CreateIsNotNull(stored);
}

Value *Wrapper::sample(Builder &builder, const Parameter &image, Value *at,
                       Filter filter) {
  Value *texture = entry->getArg(places.at(&image));
  return builder.sample(
      texture, builder.normalize(texture, at, signature.isCoreImage()), filter);
}

Value *Wrapper::getOperand(Builder &builder, const Parameter &parameter) {
  switch (parameter.kind) {
  case Kind::Value:
    return load(builder, parameter);
  case Kind::Buffer:
  case Kind::Texture:
  case Kind::Sampler:
    return builder.assemble(parameter.type,
                            {entry->getArg(places.at(&parameter))});
  case Kind::Pixel:
    return builder.CreateFPCast(
        sample(builder, parameter, position, Filter::Nearest), parameter.type);
  case Kind::Position:
    return position;
  case Kind::LayerMap: {
    // The steps along x and y, the origin, and the least and greatest result.
    Value *zeros = builder.getFloats({0, 0}), *ones = builder.getFloats({1, 1});
    const Parameter *layer = std::prev(&parameter);
    Value *step = builder.CreateFDiv(
        ones, builder.getSize(entry->getArg(places.at(layer))));
    return builder.assemble(parameter.type,
                            {builder.CreateShuffleVector(step, zeros, {0, 3}),
                             builder.CreateShuffleVector(step, zeros, {2, 1}),
                             zeros, zeros, ones});
  }
  case Kind::Private:
    return Constant::getNullValue(parameter.type);
  }
  llvm_unreachable("every kind has its case");
}

void Wrapper::finish(Builder &builder, Value *result) {
  if (signature.returnsPosition())
    result =
        sample(builder, signature.parameters.front(), result, Filter::Linear);
  if (signature.effect) {
    builder.CreateRet(builder.CreateFPCast(result, builder.getFloats(4)));
    return;
  }
  if (Type *type = result->getType(); !type->isVoidTy())
    builder.CreateStore(builder.CreateZExt(result, getStoredType(type)),
                        getAddress(builder, signature.parameters.back()));
  builder.CreateRetVoid();
}

void Wrapper::describe() {
  Fields outputs{context}, described{context}, row{context};
  if (signature.effect)
    outputs.add(Fields{context}
                    .add("air.render_target", 0U, 0U)
                    .addNames("float4", "color"));
  for (const Fields &input : inputs)
    described.add(input);
  row.add(entry, outputs, described);
  if (signature.effect)
    row.add(
        Fields{context}.add("air.effect", stringifyEffect(*signature.effect)));
  body.getParent()
      ->getOrInsertNamedMetadata(signature.effect ? "air.fragment"
                                                  : "air.kernel")
      ->addOperand(row.get());
}

void Wrapper::run() {
  declareInputs();
  Type *result = signature.effect ? types[0] : Type::getVoidTy(context);
  entry = Function::Create(FunctionType::get(result, types, false),
                           GlobalValue::ExternalLinkage, "", body.getParent());
  entry->takeName(&body);
  body.setName(entry->getName() + ".body");
  body.setLinkage(GlobalValue::InternalLinkage);

  Builder builder(*entry);
  position = entry->getArg(0);
  if (signature.effect)
    position = builder.CreateShuffleVector(position, ArrayRef{0, 1});
  if (signature.isCoreImage())
    position =
        builder.flip(position, load(builder, signature.parameters.back()));
  SmallVector<Value *> operands;
  for (const Parameter &parameter : signature.parameters)
    if (parameter.argument)
      operands.push_back(getOperand(builder, parameter));
  finish(builder, builder.CreateCall(&body, operands));
  describe();
}

void wrapFunction(Function &function, const Signature &signature) {
  Wrapper(function, signature).run();
}

} // namespace mlir::air::link
