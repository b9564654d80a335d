// Each verb of air.texture is an image instruction. The layer joins the
// coordinate, and texels are cast to and from the sign that the image has:
//
//   %t = air.texture read %image at %xy layer %z  (of an array of int)
//
// becomes
//
//   %signed = OpImageFetch (spirv.Load @image) (%x, %y, %z)
//   %t = spirv.Bitcast %signed : vector<4xsi32> to vector<4xi32>
#include "Conversion/Patterns/Pattern.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::ImageOperands;

static bool isNonUniform(Value value) {
  return bool(getDecoration(value.getDefiningOp(), Decoration::NonUniform));
}

static Value markNonUniform(Value value, bool applies) {
  if (applies)
    decorate(value.getDefiningOp(), Decoration::NonUniform);
  return value;
}

static bool hasLevels(TextureType type) {
  return !type.isStorage() && !type.isMultisampled() &&
         type.getShape() != Shape::Buffer;
}

namespace {
/// Emits the operands of one op's instruction.
class ImageEmitter : public SPIRVEmitter {
public:
  ImageEmitter(RewriterBase &rewriter, TextureOp op, TextureOpAdaptor operands,
               ConversionState &state)
      : SPIRVEmitter(rewriter, op, state.module), op(op), operands(operands),
        state(state),
        scalar(getTexelType(context, op.getTexture().getType().getTexel())) {}

  Value pointToImage() {
    return pointTo(op.getTexture(), state.resources.getTexture(op));
  }
  Value loadImage() { return loadHandle(pointToImage()); }
  Value loadSampler() {
    return loadHandle(pointTo(op.getSampler(), state.resources.getSampler(op)));
  }

  Value joinCoordinate() {
    Value coordinate = operands.getCoordinate(), layer = operands.getLayer();
    if (!layer)
      return coordinate;
    SmallVector<Value> axes;
    for (unsigned axis : llvm::seq(getLanes(coordinate.getType())))
      axes.push_back(extract(coordinate, axis));
    axes.push_back(op.getSampler()
                       ? emit<spirv::ConvertUToFOp>(getF32Type(), layer)
                       : layer);
    return compose(axes);
  }

  SmallVector<Value> castInputs() {
    return llvm::map_to_vector(operands.getInputs(), [&](Value input) {
      return bitcast(input, scalar);
    });
  }
  Type getScalarType() const { return scalar; }
  Type getResultType() { return withElement(op.getResult().getType(), scalar); }
  Value castResult(Value texel) {
    return bitcast(texel, getElementTypeOrSelf(op.getResult()));
  }

private:
  /// `variable` is the handle's, or that of the array which it is in.
  Value pointTo(Value handle, Value variable) {
    if (!isa<spirv::ArrayType, spirv::RuntimeArrayType>(
            getPointeeType(variable)))
      return variable;
    Value index = splitResolved(handle).second;
    bool mayVary = index && !matchConvertedInteger(index);
    return markNonUniform(chain(variable, index ? index : i32(0)),
                          mayVary &&
                              state.options.has(Capability::VulkanInterface));
  }
  Value loadHandle(Value pointer) {
    return markNonUniform(load(pointer), isNonUniform(pointer));
  }

  TextureOp op;
  TextureOpAdaptor operands;
  ConversionState &state;
  Type scalar;
};

/// A pattern for some of the verbs.
template <TextureVerb... Verbs>
struct TexturePattern : ToSPIRV<TextureOp> {
  using ToSPIRV::ToSPIRV;

  virtual LogicalResult match(TextureOp, OpAdaptor, RewriterBase &) const {
    return success();
  }
  /// Null for an op without a result.
  virtual Value convert(ImageEmitter &e, TextureOp op,
                        OpAdaptor adaptor) const = 0;

  LogicalResult
  matchAndRewrite(TextureOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const final {
    if (((op.getVerb() != Verbs) && ...))
      return rewriter.notifyMatchFailure(op, "it has another verb");
    if (failed(match(op, adaptor, rewriter)))
      return failure();
    ImageEmitter e(rewriter, op, adaptor, state);
    if (Value result = convert(e, op, adaptor))
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertSize : TexturePattern<TextureVerb::Size> {
  using TexturePattern::TexturePattern;

  Value convert(ImageEmitter &e, TextureOp op,
                OpAdaptor adaptor) const override {
    TextureType type = op.getTexture().getType();
    bool isArrayOfFaces = type.isCube() && type.isStorage();
    Type sizes = withLanes(e.getI32Type(),
                           type.getRank() + (type.isArray() || isArrayOfFaces));
    Value image = e.loadImage(), level = adaptor.getLevel();
    if (hasLevels(type))
      return e.inst("OpImageQuerySizeLod", sizes,
                    {image, level ? level : e.i32(0)});
    Value size = e.inst("OpImageQuerySize", sizes, image);
    if (!isArrayOfFaces)
      return size;
    SmallVector<Value> axes{e.extract(size, 0), e.extract(size, 1)};
    if (type.isArray())
      axes.push_back(e.emit<spirv::UDivOp>(e.extract(size, 2), e.i32(6)));
    return e.compose(axes);
  }
};

struct ConvertCount
    : TexturePattern<TextureVerb::Levels, TextureVerb::Samples> {
  using TexturePattern::TexturePattern;

  Value convert(ImageEmitter &e, TextureOp op, OpAdaptor) const override {
    TextureType type = op.getTexture().getType();
    Value image = e.loadImage();
    if (op.getVerb() == TextureVerb::Samples)
      return type.isMultisampled()
                 ? e.inst("OpImageQuerySamples", e.getI32Type(), image)
                 : e.i32(1);
    return hasLevels(type) ? e.inst("OpImageQueryLevels", e.getI32Type(), image)
                           : e.i32(1);
  }
};

struct ConvertSample : TexturePattern<TextureVerb::Sample, TextureVerb::Gather,
                                      TextureVerb::Lod> {
  using TexturePattern::TexturePattern;

  LogicalResult match(TextureOp op, OpAdaptor adaptor,
                      RewriterBase &rewriter) const override {
    if (Value offset = adaptor.getOffset();
        offset && !offset.getDefiningOp<spirv::ConstantOp>())
      return refuse(op, rewriter,
                    "an offset that is not constant needs --lower-textures");
    return success();
  }

  Value convert(ImageEmitter &e, TextureOp op,
                OpAdaptor adaptor) const override {
    Value coordinate = e.joinCoordinate();
    Value image = e.loadImage(), sampler = e.loadSampler();
    Value both = markNonUniform(
        e.inst("OpSampledImage", spirv::SampledImageType::get(image.getType()),
               {image, sampler}),
        isNonUniform(image) || isNonUniform(sampler));
    SmallVector<Value> operands{both, coordinate};
    if (op.getVerb() == TextureVerb::Lod)
      return e.inst("OpImageQueryLod", op.getResult().getType(), operands);
    if (op.getReference())
      operands.push_back(adaptor.getReference());
    else if (op.getVerb() == TextureVerb::Gather)
      operands.push_back(e.i32(op.getComponent().value_or(0)));
    uint32_t mask = addImageOperands(e, adaptor, operands);
    return e.castResult(e.inst(getOpcode(op), e.getResultType(), operands,
                               ArrayRef(&mask, mask != 0)));
  }

private:
  static StringRef getOpcode(TextureOp op) {
    bool compares = bool(op.getReference());
    if (op.getVerb() == TextureVerb::Gather)
      return compares ? "OpImageDrefGather" : "OpImageGather";
    if (op.getLevel() || !op.getGradients().empty())
      return compares ? "OpImageSampleDrefExplicitLod"
                      : "OpImageSampleExplicitLod";
    return compares ? "OpImageSampleDrefImplicitLod"
                    : "OpImageSampleImplicitLod";
  }

  /// Adds them in the order of their bits, and gives their mask.
  uint32_t addImageOperands(ImageEmitter &e, OpAdaptor adaptor,
                            SmallVector<Value> &operands) const {
    uint32_t mask = 0;
    auto add = [&](ImageOperands bit, Value operand) {
      if (!operand)
        return;
      mask |= uint32_t(bit);
      operands.push_back(operand);
    };
    add(ImageOperands::Bias, adaptor.getBias());
    add(ImageOperands::Lod, adaptor.getLevel());
    for (Value gradient : adaptor.getGradients())
      add(ImageOperands::Grad, gradient);
    if (Value offset = adaptor.getOffset()) {
      // Offsets are signed, and drivers go by the type.
      Type element = e.getIntegerType(32, /*isSigned=*/true);
      auto known = cast<spirv::ConstantOp>(offset.getDefiningOp());
      add(ImageOperands::ConstOffset,
          state.module.getConstant(retype(known.getValue(), element)));
    }
    add(ImageOperands::MinLod, adaptor.getMinLevel());
    return mask;
  }

  static TypedAttr retype(Attribute integers, Type element) {
    if (auto vector = dyn_cast<DenseElementsAttr>(integers))
      return vector.bitcast(element);
    return IntegerAttr::get(element, cast<IntegerAttr>(integers).getValue());
  }
};

struct ConvertAccess : TexturePattern<TextureVerb::Read, TextureVerb::Write> {
  using TexturePattern::TexturePattern;

  Value convert(ImageEmitter &e, TextureOp op,
                OpAdaptor adaptor) const override {
    TextureType type = op.getTexture().getType();
    Value coordinate = e.joinCoordinate();
    SmallVector<Value> inputs = e.castInputs();
    SmallVector<Value> operands{e.loadImage(), coordinate};
    llvm::append_range(operands, inputs);
    SmallVector<uint32_t, 1> mask;
    if (Value level = adaptor.getLevel()) {
      operands.push_back(level);
      mask.push_back(uint32_t(type.isMultisampled() ? ImageOperands::Sample
                                                    : ImageOperands::Lod));
    }
    if (op.getVerb() == TextureVerb::Write)
      return e.inst("OpImageWrite", nullptr, operands, mask);
    return e.castResult(
        e.inst(type.isStorage() ? "OpImageRead" : "OpImageFetch",
               e.getResultType(), operands, mask));
  }
};

struct ConvertTexelAtomic : TexturePattern<TextureVerb::Atomic> {
  using TexturePattern::TexturePattern;

  LogicalResult match(TextureOp op, OpAdaptor,
                      RewriterBase &rewriter) const override {
    if (op.getKind() == Combine::Mul)
      return refuse(op, rewriter, "no atomic multiplies");
    return success();
  }

  Value convert(ImageEmitter &e, TextureOp op, OpAdaptor) const override {
    Value coordinate = e.joinCoordinate();
    SmallVector<Value> inputs = e.castInputs();
    Value image = e.pointToImage();
    Type type =
        spirv::PointerType::get(e.getScalarType(), spirv::StorageClass::Image);
    Value texel = markNonUniform(
        e.inst("OpImageTexelPointer", type, {image, coordinate, e.i32(0)}),
        isNonUniform(image));
    return e.castResult(
        e.atomic(*op.getKind(), texel, inputs, spirv::Scope::Device));
  }
};
} // namespace

void populateTextureToSPIRVPatterns(RewritePatternSet &patterns,
                                    ConversionState &state) {
  addPattern<ConvertSample>(patterns, "convert-texture-sample", state);
  addPattern<ConvertAccess>(patterns, "convert-texture-access", state);
  addPattern<ConvertTexelAtomic>(patterns, "convert-texture-atomic", state);
  addPattern<ConvertSize>(patterns, "convert-texture-size", state);
  addPattern<ConvertCount>(patterns, "convert-texture-count", state);
}

} // namespace mlir::air
