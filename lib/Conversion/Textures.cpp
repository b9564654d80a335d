// Textures, samplers and colour inputs.
#include "Conversion/Converter.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::ImageOperands;
using spirv::StorageClass;

static Type getScalarType(Texel texel, Builder &builder) {
  if (texel == Texel::Int)
    return builder.getIntegerType(32, /*isSigned=*/true);
  return texel == Texel::Uint ? Type(builder.getI32Type())
                              : builder.getF32Type();
}

/// A storage cube is bound as an array of faces.
static bool isArrayed(TextureType type) {
  return type.isArray() || (type.isCube() && type.isStorage());
}

Type Converter::getImageType(TextureType type, Resource &resource) {
  using spirv::Dim;
  bool isBuffer = type.getShape() == Shape::Buffer;
  Dim dim = isBuffer                             ? Dim::Buffer
            : type.isCube() && !type.isStorage() ? Dim::Cube
                                                 : Dim(type.getRank() - 1);
  resource.info.set("descriptor", isBuffer ? type.isStorage()
                                                 ? "storage_texel_buffer"
                                                 : "uniform_texel_buffer"
                                  : type.isStorage() ? "storage_image"
                                                     : "sampled_image");
  auto format = spirv::ImageFormat::Unknown;
  if (resource.hasAtomics) {
    bool isSigned = type.getTexel() == Texel::Int;
    format = isSigned ? spirv::ImageFormat::R32i : spirv::ImageFormat::R32ui;
    resource.info.set("format", isSigned ? "r32i" : "r32ui");
  }
  return spirv::ImageType::get(
      getScalarType(type.getTexel(), *this), dim,
      spirv::ImageDepthInfo(type.getTexel() == Texel::Depth),
      spirv::ImageArrayedInfo(isArrayed(type)),
      spirv::ImageSamplingInfo(type.isMultisampled()),
      type.isStorage() ? spirv::ImageSamplerUseInfo::NoSampler
                       : spirv::ImageSamplerUseInfo::NeedSampler,
      format);
}

static bool isNonUniform(Value value) {
  return bool(getDecoration(value.getDefiningOp(), Decoration::NonUniform));
}

static Value markNonUniform(Value value, bool applies) {
  if (applies)
    decorate(value.getDefiningOp(), Decoration::NonUniform);
  return value;
}

Value Converter::getHandlePointer(Value handle, Resource *resource) {
  auto [root, index] = splitResolved(handle);
  if (!resource)
    resource = &getResource(root);
  Info &info = resource->info;
  spirv::GlobalVariableOp &global = resource->views[Type()];
  std::optional<int64_t> count = info.number("count");
  if (!global) {
    auto texture = dyn_cast<TextureType>(handle.getType());
    Type type =
        texture ? getImageType(texture, *resource) : getSamplerType(context);
    if (count)
      type = *count ? Type(spirv::ArrayType::get(type, *count))
                    : spirv::RuntimeArrayType::get(type);
    global = bind(*resource, type, StorageClass::UniformConstant);
    if (!texture) {
      info.set("descriptor", "sampler").flag("read");
    } else if (texture.isStorage()) {
      if (!info.has("read"))
        decorate(global, Decoration::NonReadable);
      else if (!info.has("written") && options.target != Target::Metal)
        decorate(global, Decoration::NonWritable);
      if (sharesTextures)
        decorate(global, Decoration::Coherent);
    }
  }
  if (!count)
    return addressOf(global);
  return markNonUniform(
      spirv::AccessChainOp::create(*this, loc, addressOf(global),
                                   index ? get(index) : i32(0)),
      index && !matchInteger(index) && isVulkan());
}

Value Converter::loadHandle(Value handle, Resource *resource) {
  Value pointer = getHandlePointer(handle, resource);
  return markNonUniform(spirv::LoadOp::create(*this, loc, pointer),
                        isNonUniform(pointer));
}

Value Converter::readColorInput(Value argument) {
  Resource &resource = getResource(argument);
  Info &info = resource.info;
  Type element = getElementTypeOrSelf(argument);
  Texel texel = element.isF32()                           ? Texel::Float
                : info.text("type_name").starts_with("u") ? Texel::Uint
                                                          : Texel::Int;
  Type scalar = getScalarType(texel, *this);
  auto global =
      bind(resource,
           spirv::ImageType::get(scalar, spirv::Dim::SubpassData,
                                 spirv::ImageDepthInfo::NoDepth,
                                 spirv::ImageArrayedInfo::NonArrayed,
                                 spirv::ImageSamplingInfo::SingleSampled,
                                 spirv::ImageSamplerUseInfo::NoSampler),
           StorageClass::UniformConstant);
  decorate(global, Decoration::InputAttachmentIndex, *info.number("slot"));
  info.set("descriptor", "input_attachment")
      .set("texel", stringifyTexel(texel))
      .flag("read");
  Value image = spirv::LoadOp::create(*this, loc, addressOf(global));
  Value color = createInst(*this, loc, "OpImageRead", withLanes(scalar, 4),
                           {image, constant(withLanes(getI32Type(), 2), 0)});
  if (scalar != element)
    color = emit("spirv.Bitcast", withLanes(element, 4), color);
  return resizeVector(color, getLanes(argument.getType()));
}

Value Converter::convertQuery(TextureOp op, Value image) {
  TextureType type = op.getTexture().getType();
  Type integer = getI32Type();
  bool hasLevels = !type.isStorage() && !type.isMultisampled() &&
                   type.getShape() != Shape::Buffer;
  if (op.getVerb() == TextureVerb::Levels)
    return hasLevels || (options.target == Target::Metal && type.isStorage() &&
                         type.getShape() != Shape::Buffer)
               ? createInst(*this, loc, "OpImageQueryLevels", integer, image)
               : i32(1);
  if (op.getVerb() == TextureVerb::Samples)
    return type.isMultisampled()
               ? createInst(*this, loc, "OpImageQuerySamples", integer, image)
               : i32(1);
  Type result = withLanes(integer, type.getRank() + isArrayed(type));
  if (hasLevels)
    return createInst(*this, loc, "OpImageQuerySizeLod", result,
                      {image, op.getLevel() ? get(op.getLevel()) : i32(0)});
  Value size = createInst(*this, loc, "OpImageQuerySize", result, image);
  if (!type.isCube())
    return size;
  Values sizes{extract(size, 0), extract(size, 1)};
  if (type.isArray())
    sizes.push_back(emit("spirv.UDiv", integer, {extract(size, 2), i32(6)}));
  return compose(sizes);
}

Value Converter::convertFiltered(TextureOp op, Value image, Value coordinate,
                                 Type texel) {
  Value sampler = loadHandle(op.getSampler(), samplerOf.lookup(op));
  Value both =
      markNonUniform(createInst(*this, loc, "OpSampledImage",
                                spirv::SampledImageType::get(image.getType()),
                                {image, sampler}),
                     isNonUniform(image) || isNonUniform(sampler));
  Values operands{both, coordinate};
  if (op.getVerb() == TextureVerb::Lod)
    return createInst(*this, loc, "OpImageQueryLod", op.getResult().getType(),
                      operands);
  bool gathers = op.getVerb() == TextureVerb::Gather;
  if (op.getReference())
    operands.push_back(get(op.getReference()));
  else if (gathers)
    operands.push_back(i32(op.getComponent().value_or(0)));

  // In the order of their bits.
  uint32_t mask = 0;
  auto add = [&](ImageOperands bit, ValueRange arguments) {
    if (arguments.empty() || !arguments[0])
      return;
    mask |= uint32_t(bit);
    llvm::append_range(operands, getAll(arguments));
  };
  add(ImageOperands::Bias, Values{op.getBias()});
  add(ImageOperands::Lod, Values{op.getLevel()});
  add(ImageOperands::Grad, op.getGradients());
  if (TypedAttr offset;
      op.getOffset() && matchPattern(op.getOffset(), m_Constant(&offset))) {
    // Offsets are signed, and drivers go by the type.
    Type type = getIntegerType(32, /*isSigned=*/true);
    auto vector = dyn_cast<DenseElementsAttr>(offset);
    mask |= uint32_t(ImageOperands::ConstOffset);
    operands.push_back(constant(
        vector ? TypedAttr(vector.bitcast(type))
               : IntegerAttr::get(type, cast<IntegerAttr>(offset).getValue())));
  } else if (options.target == Target::Metal && op.getOffset()) {
    Value offset = get(op.getOffset());
    Type type =
        withElement(offset.getType(), getIntegerType(32, /*isSigned=*/true));
    mask |= uint32_t(ImageOperands::Offset);
    operands.push_back(emit("spirv.Bitcast", type, offset));
  } else if (op.getOffset()) {
    refuse("an offset that is not constant needs --lower-textures");
  }
  add(ImageOperands::MinLod, Values{op.getMinLevel()});

  std::string name =
      gathers ? op.getReference() ? "OpImageDrefGather" : "OpImageGather"
              : (Twine("OpImageSample") + (op.getReference() ? "Dref" : "") +
                 (isConvergent(op) ? "Implicit" : "Explicit") + "Lod")
                    .str();
  return createInst(*this, loc, name, texel, operands,
                    ArrayRef(&mask, mask != 0));
}

Value Converter::convertTexture(TextureOp op) {
  TextureType type = op.getTexture().getType();
  TextureVerb verb = op.getVerb();
  if (!op.getCoordinate())
    return convertQuery(op, loadHandle(op.getTexture()));

  Value coordinate = get(op.getCoordinate());
  if (op.getLayer()) {
    Values axes;
    for (unsigned axis : llvm::seq(getLanes(coordinate.getType())))
      axes.push_back(extract(coordinate, axis));
    Value layer = get(op.getLayer());
    // Drivers round it back to a signed integer, and then clamp it.
    if (op.getSampler() && !matchInteger(op.getLayer()) && isVulkan())
      layer = emit("spirv.GL.UMin", getI32Type(), {layer, i32(1 << 16)});
    axes.push_back(op.getSampler()
                       ? emit("spirv.ConvertUToF", getF32Type(), layer)
                       : layer);
    coordinate = compose(axes);
  }
  Type scalar = getScalarType(type.getTexel(), *this);
  auto retype = [&](Value value, Type element) {
    Type wanted = withElement(value.getType(), element);
    return value.getType() == wanted ? value
                                     : emit("spirv.Bitcast", wanted, value);
  };
  Values inputs;
  for (Value input : op.getInputs())
    inputs.push_back(retype(get(input), scalar));
  Type texel =
      op.getResult() ? withElement(op.getResult().getType(), scalar) : nullptr;

  Value result;
  if (verb == TextureVerb::Atomic) {
    Value image = getHandlePointer(op.getTexture());
    Value pointer = markNonUniform(
        createInst(*this, loc, "OpImageTexelPointer",
                   spirv::PointerType::get(scalar, StorageClass::Image),
                   {image, coordinate, i32(0)}),
        isNonUniform(image));
    result = emitAtomic(*op.getKind(), scalar, pointer, inputs,
                        spirv::Scope::Device);
  } else if (op.getSampler()) {
    result =
        convertFiltered(op, loadHandle(op.getTexture()), coordinate, texel);
  } else {
    Values operands{loadHandle(op.getTexture()), coordinate};
    llvm::append_range(operands, inputs);
    uint32_t mask = uint32_t(type.isMultisampled() ? ImageOperands::Sample
                                                   : ImageOperands::Lod);
    if (op.getLevel())
      operands.push_back(get(op.getLevel()));
    result = createInst(*this, loc,
                        !texel             ? "OpImageWrite"
                        : type.isStorage() ? "OpImageRead"
                                           : "OpImageFetch",
                        texel, operands, ArrayRef(&mask, bool(op.getLevel())));
  }
  return result ? retype(result, getElementTypeOrSelf(op.getResult()))
                : nullptr;
}

} // namespace mlir::air
