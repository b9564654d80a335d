// --split-binding-arrays. WebGPU has no arrays of descriptors. Each element
// gets a binding, and an index that is only known at run time becomes a switch:
//
//   texture2D t[2];               texture2D t, t_1;
//   x = texelFetch(t[i], ...)     switch (i) {
//                                 case 0:  x = texelFetch(t, ...)
//                                 default: x = texelFetch(t_1, ...) }
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPLITBINDINGARRAYS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// WebGPU's limit on the bindings of a set.
constexpr uint64_t maxElements = 1000;

namespace {
struct SplitArray {
  SmallVector<uint32_t> lengths;
  SmallVector<spirv::GlobalVariableOp> elements;
};
} // namespace

/// What each array has become. The pass's patterns share it.
using SplitArrays = std::shared_ptr<DenseMap<Operation *, SplitArray>>;

/// The element that the path leads to, row by row, if that is known.
static std::optional<uint64_t> findElement(const Path &path,
                                           const SplitArray &array) {
  if (array.elements.size() == 1)
    return 0;
  uint64_t element = 0;
  for (auto [index, length] : llvm::zip(path.indices, array.lengths)) {
    auto number = dyn_cast<Attribute>(index);
    if (!number)
      return std::nullopt;
    element = element * length + getBits(number).getZExtValue();
  }
  return element;
}

static void choose(Path &path, const SplitArray &array, uint64_t element) {
  path.variable = array.elements[std::min(element, array.elements.size() - 1)];
  path.indices.erase(path.indices.begin(),
                     path.indices.begin() + array.lengths.size());
}

static Value buildFlatIndex(OpBuilder &builder, Location loc, const Path &path,
                            const SplitArray &array) {
  Type word = builder.getI32Type();
  Value flat;
  for (auto [index, length] : llvm::zip(path.indices, array.lengths)) {
    Value next = getIndexValue(builder, loc, index);
    if (next.getType() != word)
      next =
          createInst(builder, loc,
                     next.getType().isInteger(32) ? "OpBitcast" : "OpUConvert",
                     word, next);
    if (flat)
      next = spirv::IAddOp::create(
          builder, loc, next,
          spirv::IMulOp::create(builder, loc, flat,
                                createConstantInt(builder, loc, word, length)));
    flat = next;
  }
  return flat;
}

/// Builds, before a sample of an implicit level, its twin with gradients; or
/// returns null if WebGPU has none. The twin is in no block yet.
static Operation *buildGradientSample(OpBuilder &builder, Operation *sample) {
  spirv::ImageType image = getImageType(sample->getOperand(0).getType());
  if (getOpcode(sample) != spv::OpImageSampleImplicitLod ||
      image.getDim() == spirv::Dim::Dim1D)
    return nullptr;
  OpBuilder::InsertionGuard guard(builder);
  Location loc = sample->getLoc();
  SmallVector<uint32_t, 4> literals = getLiterals(sample);
  uint32_t mask = literals.empty() ? 0 : literals[0];
  Value coordinate = sample->getOperand(1);
  ValueRange rest = sample->getOperands().drop_front(2);

  int32_t axes = image.getDim() == spirv::Dim::Dim2D ? 2 : 3;
  auto type = VectorType::get(axes, getElementTypeOrSelf(coordinate));
  Value position = coordinate;
  if (position.getType() != type)
    position = spirv::VectorShuffleOp::create(
        builder, loc, type, position, position,
        builder.getI32ArrayAttr(llvm::to_vector(llvm::seq(axes))));
  Value scale;
  if (mask & spv::ImageOperandsBiasMask) {
    scale = createGLInst(builder, loc, "Exp2", rest[0].getType(), rest[0]);
    rest = rest.drop_front();
  }
  SmallVector<Value> operands = {sample->getOperand(0), coordinate};
  for (StringRef derivative : {"OpDPdx", "OpDPdy"}) {
    operands.push_back(createInst(builder, loc, derivative, type, position));
    if (scale)
      operands.back() = spirv::VectorTimesScalarOp::create(
          builder, loc, type, operands.back(), scale);
  }
  llvm::append_range(operands, rest);
  builder.clearInsertionPoint();
  return createInst(builder, loc, "OpImageSampleExplicitLod",
                    sample->getResultTypes()[0], operands,
                    (mask & ~spv::ImageOperandsBiasMask) |
                        spv::ImageOperandsGradMask)
      .getDefiningOp();
}

/// Replaces `user` by a switch on the element. It is the use's own op, or an
/// atomic on that op's texel pointer.
static void dispatch(RewriterBase &rewriter, Resources &resources,
                     const ResourceUse &use, bool onSampler,
                     const SplitArray &array, Operation *user) {
  rewriter.setInsertionPoint(user);
  bool needsQuad = grammar::hasImplicitLevel(getOpcode(user)) ||
                   getOpcode(user) == spv::OpImageQueryLod;
  OwningOpRef<Operation *> twin =
      needsQuad ? buildGradientSample(rewriter, user) : nullptr;
  Location loc = user->getLoc();
  auto buildFor = [&](size_t element) -> SmallVector<Value> {
    IRMapping mapping;
    ResourceUse copy = use;
    choose(onSampler ? copy.sampler : copy.path, array, element);
    copy.op = rewriter.clone(twin ? *twin.get() : *use.op, mapping);
    resources.addUse(copy);
    return (user == use.op ? copy.op : rewriter.clone(*user, mapping))
        ->getResults();
  };
  size_t count = array.elements.size();
  SmallVector<SmallVector<Value>> sampled;
  if (needsQuad && !twin)
    sampled = llvm::map_to_vector(llvm::seq(count), buildFor);

  Value index =
      buildFlatIndex(rewriter, loc, onSampler ? use.sampler : use.path, array);
  SelectionBuilder selection(rewriter, loc, user->getResultTypes());
  auto arms = llvm::map_to_vector(llvm::seq(count),
                                  [&](size_t) { return selection.addArm(); });
  spirv::SwitchOp::create(rewriter, loc, index, arms.back(), {},
                          llvm::to_vector(llvm::seq<int32_t>(count - 1)),
                          ArrayRef(arms).drop_back(),
                          SmallVector<ValueRange>(count - 1));
  for (auto [element, arm] : llvm::enumerate(arms))
    selection.fillArm(arm, [&] {
      return sampled.empty() ? buildFor(element) : sampled[element];
    });
  rewriter.replaceOp(user, selection.finish());
}

namespace {

/// Declares the elements, and gives each the uses that are known to reach it.
struct SplitArrayVariable : ResourcePattern {
  SplitArrayVariable(Resources &resources, SplitArrays arrays)
      : ResourcePattern(resources), arrays(std::move(arrays)) {}

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    SplitArray array;
    Type type = getPointee(variable.getType());
    uint64_t count = 1;
    for (; getArrayElement(type); type = getArrayElement(type)) {
      auto fixed = dyn_cast<spirv::ArrayType>(type);
      if (!fixed)
        return rewriter.notifyMatchFailure(variable, "it has no bound");
      array.lengths.push_back(
          getArrayLength(resources.module, fixed).value_or(0));
      count *= array.lengths.back();
      if (count == 0 || count > maxElements)
        return resources.refuse(variable.getLoc())
               << "cannot split the array " << variable.getSymName()
               << ": it needs 1 to " << maxElements << " elements";
    }
    if (array.lengths.empty())
      return rewriter.notifyMatchFailure(variable, "not an array");
    for (uint64_t index : llvm::seq(count)) {
      array.elements.push_back(
          resources.derive(variable, type, index ? std::to_string(index) : ""));
      array.elements.back()->setAttr(elementAttrName,
                                     rewriter.getI64IntegerAttr(index));
    }
    for (ResourceUse *use : resources.getUsesOf(variable)) {
      Path &path = use->path.variable == variable ? use->path : use->sampler;
      if (path.indices.size() < array.lengths.size() ||
          getOpcode(use->op) == spv::OpCopyMemory)
        return resources.refuse(use->op->getLoc())
               << "cannot split an array of buffers that is copied";
      if (std::optional<uint64_t> element = findElement(path, array))
        choose(path, array, *element);
    }
    resources.retire(variable);
    (*arrays)[variable] = std::move(array);
    return success();
  }

  SplitArrays arrays;
};

/// If the texture and the sampler both need a switch, the copies get the
/// second.
struct SwitchOnElement : ResourceUsePattern {
  SwitchOnElement(Resources &resources, SplitArrays arrays)
      : ResourceUsePattern(resources), arrays(std::move(arrays)) {}

  LogicalResult rewriteUse(ResourceUse &use,
                           PatternRewriter &rewriter) const override {
    bool onSampler = !arrays->contains(use.path.variable);
    auto array = arrays->find((onSampler ? use.sampler : use.path).variable);
    if (array == arrays->end())
      return rewriter.notifyMatchFailure(use.op, "its binding is known");
    if (getOpcode(use.op) != spv::OpImageTexelPointer) {
      dispatch(rewriter, resources, use, onSampler, array->second, use.op);
      return success();
    }
    // A pointer cannot leave a switch, so each atomic on it moves inside.
    for (Operation *atomic : llvm::to_vector(use.op->getUsers()))
      dispatch(rewriter, resources, use, onSampler, array->second, atomic);
    rewriter.eraseOp(use.op);
    return success();
  }

  SplitArrays arrays;
};

struct SplitBindingArrays : impl::SplitBindingArraysBase<SplitBindingArrays> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateSplitBindingArraysPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateSplitBindingArraysPatterns(RewritePatternSet &patterns,
                                        Resources &resources) {
  auto arrays = std::make_shared<SplitArrays::element_type>();
  addPattern<SplitArrayVariable>(patterns, "binding-array", resources, arrays);
  addPattern<SwitchOnElement>(patterns, "switch-on-element", resources, arrays);
}

} // namespace mlir::air
