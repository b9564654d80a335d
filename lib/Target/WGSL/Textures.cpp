// The image instructions. WGSL has the layer apart from the coordinate, and a
// function for each way of choosing a level.
#include "AirDialect/Dialect.h"
#include "SPIRV/Opcodes.h"
#include "Target/WGSL/Writer.h"

namespace mlir::air::wgsl {

/// The first `count` lanes of what has `lanes`.
static std::string cut(const std::string &text, unsigned lanes,
                       unsigned count) {
  return lanes <= count ? text : text + "." + std::string("xyzw", count);
}

namespace {
class ImageCall {
public:
  ImageCall(Operation *op, Expressions &expressions)
      : op(op), e(expressions),
        image(getImageType(op->getOperand(0).getType())),
        isArrayed(image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed),
        axes(image.getDim() == spirv::Dim::Dim2D ? 2 : 3) {
    Value handle = op->getOperand(0);
    for (spv::Op opcode; (opcode = getOpcode(handle)) == spv::OpSampledImage ||
                         opcode == spv::OpImage || opcode == spv::OpCopyObject;
         handle = handle.getDefiningOp()->getOperand(0))
      if (opcode == spv::OpSampledImage && sampler.empty())
        sampler = e.get(handle.getDefiningOp()->getOperand(1));
    texture = e.get(handle);
  }

  std::string spell() {
    switch (getOpcode(op)) {
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
      return e.toResult(spellSize(), e.unsignedWord, op);
    case spv::OpImageQueryLevels:
      return e.toResult("textureNumLevels(" + texture + ")", e.unsignedWord,
                        op);
    case spv::OpImageQuerySamples:
      return e.toResult("textureNumSamples(" + texture + ")", e.unsignedWord,
                        op);
    case spv::OpImageFetch:
    case spv::OpImageRead:
      return toTexel(spellLoad());
    case spv::OpImageWrite:
      return spellStore();
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageSampleDrefImplicitLod:
    case spv::OpImageSampleDrefExplicitLod:
    case spv::OpImageGather:
    case spv::OpImageDrefGather:
      return toTexel(spellSample());
    default:
      return e.declarations.fail("WGSL has no " + getInstruction(op)->name);
    }
  }

private:
  std::string toTexel(const std::string &text) {
    unsigned lanes = getLanes(op->getResult(0).getType());
    bool isOneDepth = grammar::comparesDepth(getOpcode(op)) && lanes == 1;
    return e.toResult(isOneDepth ? text : cut(text, 4, lanes),
                      image.getElementType(), op);
  }

  std::string spellSize() {
    std::string size = "textureDimensions(" + texture;
    if (op->getNumOperands() > 1)
      size += ", " + e.get(op->getOperand(1));
    size += ")";
    return isArrayed
               ? "vec3<u32>(" + size + ", textureNumLayers(" + texture + "))"
               : size;
  }

  /// With the layer, which a sample rounds.
  std::string spellCoordinate() {
    Value coordinate = op->getOperand(1);
    std::string whole = e.get(coordinate);
    std::string text = cut(whole, getLanes(coordinate.getType()), axes);
    if (!isArrayed)
      return text;
    std::string layer = whole + "." + "xyzw"[axes];
    return text + ", " +
           (getElementTypeOrSelf(coordinate).isInteger()
                ? layer
                : "i32(round(" + layer + "))");
  }

  std::string spellLoad() {
    ImageArguments given(op);
    std::string text = "textureLoad(" + texture + ", " + spellCoordinate();
    if (OpOperand *which = given.sample ? given.sample : given.lod;
        !isStorageImage(image))
      text += ", " + (which ? e.get(which->get()) : "0");
    else if (which)
      return e.declarations.fail("WGSL has no levels of a storage texture");
    return text + ")";
  }

  std::string spellStore() {
    if (ImageArguments(op).lod)
      return e.declarations.fail("WGSL has no levels of a storage texture");
    Value texel = op->getOperand(2);
    std::string value = e.get(texel, image.getElementType());
    if (getLanes(texel.getType()) < 4) {
      for ([[maybe_unused]] unsigned lane :
           llvm::seq(getLanes(texel.getType()), 4u))
        value += ", 0";
      value = "vec4(" + value + ")";
    }
    return "textureStore(" + texture + ", " + spellCoordinate() + ", " + value +
           ")";
  }

  std::string spellSample() {
    spv::Op opcode = getOpcode(op);
    ImageArguments given(op);
    if (given.offset || given.offsets)
      return e.declarations.fail(
          "WGSL has only one offset, and a constant one");
    if (given.minLod)
      return e.declarations.fail("WGSL has no least level of a sample");
    bool compares = grammar::comparesDepth(opcode);
    bool gathers = !grammar::isPlainSample(opcode);
    if (gathers && (given.lod || given.bias))
      return e.declarations.fail("WGSL gathers only from the first level");
    e.declarations.hasDerivatives |= grammar::hasImplicitLevel(opcode);
    std::string name = gathers ? "textureGather" : "textureSample";
    SmallVector<std::string> operands = {texture, sampler, spellCoordinate()};
    if (compares) {
      name += given.lod ? "CompareLevel" : "Compare";
      operands.push_back(e.get(op->getOperand(2)));
    } else if (gathers) {
      operands.insert(operands.begin(), getFixed(op->getOperand(2), 0, 3));
    } else {
      name += given.bias  ? "Bias"
              : given.lod ? "Level"
              : given.dx  ? "Grad"
                          : "";
      for (OpOperand *operand : {given.bias, given.lod, given.dx, given.dy})
        if (operand)
          operands.push_back(e.get(operand->get()));
    }
    if (given.constOffset)
      operands.push_back(getFixed(given.constOffset->get(), -8, 7));
    return name + "(" + llvm::join(operands, ", ") + ")";
  }

  /// What WGSL wants as a constant in a range.
  std::string getFixed(Value value, int least, int most) {
    Attribute constant = getConstant(value);
    FailureOr<SmallVector<ConstantScalar>> scalars = failure();
    if (constant)
      scalars = getScalars(constant, value.getType(), e.declarations.symbols);
    if (failed(scalars) ||
        llvm::any_of(*scalars, [&](const ConstantScalar &lane) {
          return lane.overridable || int(lane.bits) < least ||
                 int(lane.bits) > most;
        }))
      return e.declarations.fail(
          "WGSL needs this operand of a sample to be a constant from " +
          Twine(least) + " to " + Twine(most));
    return e.get(value, e.signedWord);
  }

  Operation *op;
  Expressions &e;
  spirv::ImageType image;
  bool isArrayed;
  unsigned axes;
  std::string texture, sampler;
};
} // namespace

std::string spellImageInstruction(Operation *op, Expressions &expressions) {
  if (!op->getNumOperands() || !getImageType(op->getOperand(0).getType()))
    return expressions.declarations.fail("WGSL has no " +
                                         getInstruction(op)->name);
  return ImageCall(op, expressions).spell();
}

} // namespace mlir::air::wgsl
