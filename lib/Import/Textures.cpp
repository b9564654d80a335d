// Texture intrinsics. Their operands differ between AIR versions, so optional
// ones are told by their types.
#include "Import/Importer.h"

namespace mlir::air {

std::optional<TextureType> parseTextureType(StringRef name,
                                            MLIRContext *context) {
  name.consume_front("const ");
  name.consume_front("metal::");
  if (name.starts_with("array"))
    name = name.split('<').second.ltrim();
  name.consume_front("const ");
  name.consume_front("metal::");
  bool isDepth = name.consume_front("depth");
  if (!isDepth && !name.consume_front("texture"))
    return std::nullopt;
  name.consume_front("_");
  auto [shapeName, parameters] = name.split('<');
  std::optional<Shape> shape = symbolizeShape(shapeName);
  auto [texelName, accessName] = parameters.split('>').first.split(',');
  accessName = accessName.split(',').first.trim();
  accessName.consume_front("metal::");
  accessName.consume_front("access::");
  auto texel = llvm::StringSwitch<std::optional<Texel>>(texelName.trim())
                   .Cases({"float", "half", "bfloat"}, Texel::Float)
                   .Cases({"int", "short"}, Texel::Int)
                   .Cases({"uint", "ushort", "unsigned int", "unsigned short"},
                          Texel::Uint)
                   .Default(std::nullopt);
  if (!shape || !texel)
    return std::nullopt;
  return TextureType::get(context, *shape, isDepth ? Texel::Depth : *texel,
                          symbolizeAccess(accessName).value_or(Access::Sample));
}

namespace {
class TextureCall {
public:
  TextureCall(Call &call, Shape shape, bool isDepth)
      : call(call), e(call.e),
        type(TextureType::get(e.getContext(), shape,
                              isDepth           ? Texel::Depth
                              : call.isSigned   ? Texel::Int
                              : call.isUnsigned ? Texel::Uint
                                                : Texel::Float,
                              Access::Sample)) {}

  Imported import(StringRef verb, bool hasGradients) {
    if (verb == "get_null") {
      return {{e.zero(call.resultType())}};
    }
    texture = call.nextPointer();
    if (verb == "fence") {
      e.make<FenceOp>(Scope::Threadgroup, Memories::Texture);
      return Values();
    }
    if (llvm::is_contained(
            {"sample", "sample_compare", "gather", "gather_compare"}, verb))
      return filter(verb, hasGradients);
    if (verb == "read" || verb == "write") {
      bool isCoherent = call.name.contains("_coherent.");
      if (isCoherent && verb == "read")
        e.make<FenceOp>(Scope::Device, Memories::Texture);
      Values results = verb == "read" ? read() : write();
      if (isCoherent && verb == "write")
        e.make<FenceOp>(Scope::Device, Memories::Texture);
      return results;
    }
    if (verb.consume_front("atomic_") && verb.consume_back("_explicit"))
      return atomic(verb);
    if (verb == "calculate_clamped_lod" || verb == "calculate_unclamped_lod") {
      nextSampler();
      coordinate = call.nextFloat();
      return {{emit(TextureVerb::Lod,
                    withLanes(e.getF32Type(), 2))[verb.contains("unclamped")]}};
    }
    Value answer = query(verb);
    if (!answer)
      return std::nullopt;
    return {{e(answer).resize(getBits(call.resultType()))}};
  }

private:
  Term emit(TextureVerb verb, Type result) {
    call.importer.markHandle(texture, type);
    auto op = e.make<TextureOp>(
        result, verb, texture, sampler, coordinate, layer, reference, offset,
        bias, level, minLevel, gradients, inputs, component,
        kind ? CombineAttr::get(e.getContext(), *kind) : nullptr);
    return e(op.getResult());
  }

  Type getTexelType() {
    bool isInteger =
        type.getTexel() == Texel::Int || type.getTexel() == Texel::Uint;
    return withLanes(isInteger ? Type(e.getI32Type()) : e.getF32Type(), 4);
  }

  /// Newer AIR also returns whether a sparse texel is missing.
  Values narrow(Term texel) {
    Type wanted = call.resultType();
    if (getLanes(wanted) == 1)
      texel = texel[0];
    Values results{convertNumber(texel, call.isSigned,
                                 getElementTypeOrSelf(wanted), call.isSigned)};
    if (call.call.getType()->isStructTy())
      results.push_back(e.zero(e.getI8Type()));
    return results;
  }

  static Value unlessZero(Value value) {
    return matchPattern(value, m_Zero()) ||
                   matchPattern(value, m_AnyZeroFloat())
               ? nullptr
               : value;
  }

  bool nextIs(llvm::Type::TypeID id) const {
    return call.remaining() && call.nextType()->getTypeID() == id;
  }

  void nextSampler() {
    sampler = call.nextPointer();
    call.importer.markHandle(sampler, SamplerType::get(e.getContext()));
  }

  void skipDepthFormat() {
    if (type.getTexel() == Texel::Depth)
      call.next();
  }

  void nextOffset() {
    if (type.isCube())
      return;
    Term isGiven = call.nextInteger(1);
    offset = unlessZero(isGiven.select(call.nextInteger(32, true), 0));
  }

  void nextMinLevel() {
    if (nextIs(llvm::Type::FloatTyID))
      minLevel = unlessZero(call.next());
  }

  /// The last operand, except in the oldest AIR. `least` is what the verb
  /// needs.
  void nextAccess(Access least) {
    Access access = least;
    if (call.remaining()) {
      std::optional<Access> given = symbolizeAccess(call.nextConstant());
      if (!given)
        call.malformed();
      access = std::max(least, *given);
    }
    type = TextureType::get(e.getContext(), type.getShape(), type.getTexel(),
                            access);
  }

  void nextTexelPosition() {
    coordinate = call.nextInteger();
    if (type.isCube())
      layer = call.nextInteger();
    if (type.isArray()) {
      Term index = call.nextInteger();
      layer = layer ? index * 6 + layer : index;
    }
  }

  void nextTexelOffset() {
    Term shift = call.nextInteger(32, /*isSigned=*/true);
    if (shift.getType() != coordinate.getType())
      call.malformed();
    if (unlessZero(shift))
      coordinate = shift + coordinate;
  }

  Values filter(StringRef verb, bool hasGradients) {
    bool gathers = verb.starts_with("gather");
    nextSampler();
    skipDepthFormat();
    coordinate = call.nextFloat();
    if (type.isArray())
      layer = call.nextInteger();
    if (verb.ends_with("_compare"))
      reference = call.nextFloat();
    if (hasGradients) {
      gradients.push_back(call.nextFloat());
      gradients.push_back(call.nextFloat());
      nextMinLevel();
    }
    nextOffset();
    if (gathers) {
      component = e.getI32IntegerAttr(
          type.getTexel() == Texel::Depth ? 0 : call.nextConstant() & 3);
    } else if (!hasGradients) {
      if (call.nextConstant())
        level = call.nextFloat();
      else
        bias = unlessZero(call.nextFloat());
      nextMinLevel();
    }
    if (gathers)
      return narrow(emit(TextureVerb::Gather, getTexelType()));
    return narrow(
        emit(TextureVerb::Sample, reference ? e.getF32Type() : getTexelType()));
  }

  Values read() {
    bool hasSampler = nextIs(llvm::Type::PointerTyID);
    if (hasSampler && !call.nextPointer().getDefiningOp<NullOp>())
      refuse("a read of a texture through a sampler of its own is not "
             "supported");
    skipDepthFormat();
    nextTexelPosition();
    bool hasLevel = type.getShape() != Shape::Buffer;
    if (hasSampler && call.remaining() == 2u + hasLevel)
      nextTexelOffset();
    if (hasLevel)
      level = call.nextInteger();
    nextAccess(Access::Sample);
    return narrow(emit(TextureVerb::Read, getTexelType()));
  }

  Values write() {
    nextTexelPosition();
    Term texel = call.next();
    texel = texel.isFloat() ? texel.toF32() : texel.resize(32, call.isSigned);
    inputs.push_back(
        getLanes(texel.getType()) == 1 ? e.compose(Values(4, texel)) : texel);
    if (type.getShape() != Shape::Buffer && call.remaining())
      level = call.nextInteger();
    nextAccess(Access::Write);
    emit(TextureVerb::Write, nullptr);
    return {};
  }

  Imported atomic(StringRef name) {
    name.consume_front("fetch_");
    kind = call.parseCombine(name);
    if (!kind || kind == Combine::Mul)
      return std::nullopt;
    if (call.name.contains("i64"))
      refuse("64-bit texture atomics are not supported");
    if (kind == Combine::Store)
      inputs.push_back(call.nextInteger()[0]);
    nextTexelPosition();
    if (nextIs(llvm::Type::FixedVectorTyID) &&
        cast<llvm::FixedVectorType>(call.nextType())->getNumElements() < 4)
      nextTexelOffset();
    Value expected;
    if (kind == Combine::CompareExchange)
      expected = call.nextPointer();
    if (kind != Combine::Load && kind != Combine::Store)
      inputs.push_back(call.nextInteger()[0]);
    if (expected)
      inputs.push_back(e.load(e.getI32Type(), expected, 4));
    type = TextureType::get(e.getContext(), type.getShape(), type.getTexel(),
                            Access::ReadWrite);
    bool isOrdered = call.remaining() && matchInteger(call.next()) != 0;
    if (isOrdered)
      e.make<FenceOp>(Scope::Device, allMemory);
    Term old = emit(TextureVerb::Atomic, e.getI32Type());
    if (isOrdered)
      e.make<FenceOp>(Scope::Device, allMemory);
    if (expected) {
      e.store(old, expected, 4);
      return {{old.eq(inputs[1])}};
    }
    if (call.call.getType()->isVoidTy())
      return Values();
    return {{e.compose(Values(getLanes(call.resultType()), old))}};
  }

  Value query(StringRef verb) {
    if (verb == "get_num_samples")
      return emit(TextureVerb::Samples, e.getI32Type());
    if (verb == "get_num_mip_levels")
      return emit(TextureVerb::Levels, e.getI32Type());
    unsigned lanes = type.getRank() + type.isArray();
    unsigned axis = llvm::StringSwitch<unsigned>(verb)
                        .Cases({"get_width", "is_null"}, 0)
                        .Case("get_height", 1)
                        .Case("get_depth", 2)
                        .Case("get_array_size", lanes - 1)
                        .Default(lanes);
    if (axis >= lanes)
      return nullptr;
    if (call.remaining() && !type.isMultisampled())
      level = call.nextInteger();
    Term sizes = emit(TextureVerb::Size, withLanes(e.getI32Type(), lanes));
    sizes.getDefiningOp<TextureOp>().setPresence(
        verb == "is_null" &&
        Options::of(e.entry).has(Capability::MetalInterface));
    Term size = sizes[axis];
    // Vulkan's null descriptors have no size either.
    return verb == "is_null" ? size.eq(0) : size;
  }

  Call &call;
  Emitter &e;
  TextureType type;
  Value texture, sampler, coordinate, layer, reference, offset, bias, level,
      minLevel;
  Values gradients, inputs;
  IntegerAttr component;
  std::optional<Combine> kind;
};
} // namespace

Imported importTexture(Call &call) {
  if (call.stem == "get_read_sampler" || call.stem == "get_null_sampler")
    return {{call.e.zero(call.resultType())}};
  bool isDepth = !call.stem.contains("_texture_");
  auto [verb, shapeName] = call.stem.split(isDepth ? "_depth_" : "_texture_");
  bool hasGradients = shapeName.consume_back("_grad");
  std::optional<Shape> shape =
      shapeName == "buffer_1d" ? Shape::Buffer : symbolizeShape(shapeName);
  if (!shape)
    return std::nullopt;
  return TextureCall(call, *shape, isDepth).import(verb, hasGradients);
}

} // namespace mlir::air
