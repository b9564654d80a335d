// --textures-to-2d. Each pattern gives a texture a 2D type, and its uses a
// coordinate of two axes:
//
//   texture1DArray t;  sample(t, (u, layer))   =>   sample(t, (u, 0, layer))
//   textureBuffer t;   fetch(t, i)             =>   fetch(t, (i % w, i / w))
//   subpassInput t;    load(t)                 =>   fetch(t, position.xy)
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_TEXTURESTO2D
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::Dim;

static bool queriesSize(Operation *op) {
  return llvm::is_contained({spv::OpImageQuerySize, spv::OpImageQuerySizeLod},
                            getOpcode(op));
}

/// With a zero after its first lane. A constant stays one, as an offset must.
static Value addRow(OpBuilder &builder, Location loc, Value value) {
  Type scalar = getElementTypeOrSelf(value);
  TypedAttr zero = builder.getZeroAttr(scalar);
  if (Attribute number;
      scalar == value.getType() && matchPattern(value, m_Constant(&number))) {
    auto pair = VectorType::get(2, scalar);
    return spirv::ConstantOp::create(
        builder, loc, pair, DenseElementsAttr::get(pair, {number, zero}));
  }
  SmallVector<Value> lanes = splitLanes(builder, loc, value);
  lanes.insert(lanes.begin() + 1,
               spirv::ConstantOp::create(builder, loc, scalar, zero));
  return joinLanes(builder, loc, ArrayRef(lanes).take_front(4));
}

/// Gives a query of the size one more lane, and its users what `adjust` makes
/// of the lanes.
static void adjustSize(RewriterBase &rewriter, Operation *query,
                       function_ref<Value(SmallVector<Value>)> adjust) {
  Value size = query->getResult(0);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(size.getUses()));
  auto vector = dyn_cast<VectorType>(size.getType());
  size.setType(VectorType::get(vector ? vector.getNumElements() + 1 : 2,
                               getElementTypeOrSelf(size)));
  rewriter.setInsertionPointAfter(query);
  Value adjusted = adjust(splitLanes(rewriter, query->getLoc(), size));
  for (OpOperand *use : uses)
    use->set(adjusted);
}

/// A sampled 2D texture has levels, of which `op` takes the first.
static void readFirstLevel(OpBuilder &builder, InstOp op) {
  bool isQuery = queriesSize(op);
  op->insertOperands(
      isQuery ? 1 : 2,
      createConstantInt(builder, op.getLoc(), builder.getI32Type(), 0));
  op.setOpcode(isQuery ? "OpImageQuerySizeLod" : "OpImageFetch");
  if (!isQuery)
    op.setLiterals(ArrayRef<int32_t>{spv::ImageOperandsLodMask});
}

namespace {

struct PlanePattern : ResourcePattern {
  PlanePattern(Resources &resources, Dim from)
      : ResourcePattern(resources), from(from) {}

  virtual bool applies(spirv::GlobalVariableOp) const { return true; }
  virtual void rewriteUse(InstOp op, spirv::GlobalVariableOp plane,
                          PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    spirv::ImageType image = getImageType(variable);
    SmallVector<ResourceUse *> uses = resources.getUsesOf(variable);
    if (!image || image.getDim() != from || !applies(variable) ||
        !llvm::all_of(uses, [](auto *use) { return isa<InstOp>(use->op); }))
      return rewriter.notifyMatchFailure(variable, "it is of another kind");
    auto flat = spirv::ImageType::get(
        image.getElementType(), Dim::Dim2D, image.getDepthInfo(),
        image.getArrayedInfo(), image.getSamplingInfo(),
        from == Dim::SubpassData ? spirv::ImageSamplerUseInfo::NeedSampler
                                 : image.getSamplerUseInfo(),
        image.getImageFormat());
    // GLSL's samplerBuffer is a sampled image that has no sampler.
    Type pointee = getPointee(variable.getType());
    spirv::GlobalVariableOp plane = resources.derive(
        variable, from == Dim::Buffer ? replaceElement(pointee, flat)
                                      : replaceImage(pointee, flat));
    resources.replace(variable, plane);
    if (Attribute number = plane->removeAttr("input_attachment_index"))
      plane->setAttr(attachmentAttrName, number);
    for (ResourceUse *use : uses) {
      rewriter.setInsertionPoint(use->op);
      rewriteUse(cast<InstOp>(use->op), plane, rewriter);
    }
    return success();
  }

  Dim from;
};

struct OneRow : PlanePattern {
  explicit OneRow(Resources &resources) : PlanePattern(resources, Dim::Dim1D) {}

  /// WGSL's 1D textures have no levels, offsets or gradients either.
  bool applies(spirv::GlobalVariableOp variable) const override {
    return Options::of(variable).wgsl ||
           getImageType(variable).getArrayedInfo() ==
               spirv::ImageArrayedInfo::Arrayed ||
           llvm::any_of(resources.getUsesOf(variable), [](ResourceUse *use) {
             return grammar::isPlainSample(getOpcode(use->op)) &&
                    ImageArguments(use->op).bias;
           });
  }

  void rewriteUse(InstOp op, spirv::GlobalVariableOp,
                  PatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    if (queriesSize(op))
      return adjustSize(rewriter, op, [&](SmallVector<Value> lanes) {
        lanes.erase(lanes.begin() + 1);
        return joinLanes(rewriter, loc, lanes);
      });
    if (op->getNumOperands() < 2)
      return;
    ImageArguments given(op);
    for (OpOperand *operand : {&op->getOpOperand(1), given.dx, given.dy,
                               given.constOffset, given.offset})
      if (operand)
        operand->set(addRow(rewriter, loc, operand->get()));
  }
};

struct RowAfterRow : PlanePattern {
  explicit RowAfterRow(Resources &resources)
      : PlanePattern(resources, Dim::Buffer) {}

  void rewriteUse(InstOp op, spirv::GlobalVariableOp plane,
                  PatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    bool isSampled = !isStorageImage(getImageType(plane));
    if (isSampled)
      readFirstLevel(rewriter, op);
    if (queriesSize(op))
      return adjustSize(rewriter, op, [&](SmallVector<Value> size) -> Value {
        Value all = spirv::IMulOp::create(rewriter, loc, size[0], size[1]);
        Value given = createReference(rewriter, loc, getLength(plane, loc));
        Value isGiven = spirv::INotEqualOp::create(
            rewriter, loc, given,
            createConstantInt(rewriter, loc, given.getType(), 0));
        return spirv::SelectOp::create(
            rewriter, loc, isGiven,
            createBitcast(rewriter, loc, given, all.getType()), all);
      });
    Type word = rewriter.getI32Type();
    auto query = createInst(rewriter, loc, "OpImageQuerySize",
                            VectorType::get(2, word), op->getOperand(0))
                     .getDefiningOp<InstOp>();
    resources.addUse({*resources.getUsesBy(op).front(), query, 0});
    Value width = splitLanes(rewriter, loc, query.getResult())[0];
    Value index = createBitcast(rewriter, loc, op->getOperand(1), word);
    op->setOperand(
        1, joinLanes(rewriter, loc,
                     {spirv::UModOp::create(rewriter, loc, index, width),
                      spirv::UDivOp::create(rewriter, loc, index, width)}));
    rewriter.setInsertionPoint(query);
    if (isSampled)
      readFirstLevel(rewriter, query);
  }

private:
  spirv::SpecConstantOp getLength(spirv::GlobalVariableOp plane,
                                  Location loc) const {
    if (spirv::SpecConstantOp known = lengths.lookup(plane))
      return known;
    auto [length, id] = HostConstants(resources.module)
                            .create(plane.getSymName() + "_texels", 0);
    plane->setAttr(texelsAttrName, Builder(plane).getI64IntegerAttr(id));
    emitWarning(loc, "the texture buffer at binding ")
        << resources.getOriginalBinding(plane)
        << " is a 2D texture: unless its last row is full, set the "
           "overridable constant "
        << id << " to its length";
    return lengths[plane] = length;
  }

  mutable DenseMap<Operation *, spirv::SpecConstantOp> lengths;
};

struct CopyOfAttachment : PlanePattern {
  explicit CopyOfAttachment(Resources &resources)
      : PlanePattern(resources, Dim::SubpassData) {}

  void rewriteUse(InstOp op, spirv::GlobalVariableOp,
                  PatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    SmallVector<Value> position = splitLanes(
        rewriter, loc,
        loadBuiltIn(rewriter, loc, resources.module, spirv::BuiltIn::FragCoord,
                    VectorType::get(4, rewriter.getF32Type())));
    op->setOperand(
        1, spirv::ConvertFToUOp::create(
               rewriter, loc, VectorType::get(2, rewriter.getI32Type()),
               joinLanes(rewriter, loc, ArrayRef(position).take_front(2))));
    if (ImageArguments(op).sample)
      op.setOpcode("OpImageFetch");
    else
      readFirstLevel(rewriter, op);
  }
};

struct TexturesTo2D : impl::TexturesTo2DBase<TexturesTo2D> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateTexturesTo2DPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateTexturesTo2DPatterns(RewritePatternSet &patterns,
                                  Resources &resources) {
  addPattern<OneRow>(patterns, "one-row", resources);
  addPattern<RowAfterRow>(patterns, "texture-buffer", resources);
  addPattern<CopyOfAttachment>(patterns, "attachment-copy", resources);
}

} // namespace mlir::air
