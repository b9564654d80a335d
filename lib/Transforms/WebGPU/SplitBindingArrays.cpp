#include "AirDialect/Transforms/WebGPU/Passes.h"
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

class Splitter {
public:
  explicit Splitter(Resources &resources) : resources(resources) {}
  LogicalResult split(spirv::GlobalVariableOp variable);
  LogicalResult redirect(ResourceUse &use);

private:
  void dispatch(ResourceUse use, bool onSampler, Operation *user);

  Resources &resources;
  DenseMap<Operation *, SplitArray> arrays;
};

} // namespace

LogicalResult Splitter::split(spirv::GlobalVariableOp variable) {
  SplitArray array;
  Type type = getPointee(variable.getType());
  uint64_t count = 1;
  for (; getArrayElement(type); type = getArrayElement(type)) {
    auto fixed = dyn_cast<spirv::ArrayType>(type);
    if (!fixed)
      return success();
    array.lengths.push_back(
        getArrayLength(resources.module, fixed).value_or(0));
    count *= array.lengths.back();
    if (count == 0 || count > maxElements)
      return emitError(variable.getLoc(), "cannot split the array ")
             << variable.getSymName() << ": it needs 1 to " << maxElements
             << " elements";
  }
  if (array.lengths.empty())
    return success();
  for (uint64_t index : llvm::seq(count)) {
    array.elements.push_back(
        resources.derive(variable, type, index ? std::to_string(index) : ""));
    array.elements.back()->setAttr(elementAttrName,
                                   Builder(variable).getI64IntegerAttr(index));
  }
  resources.retire(variable);
  arrays[variable] = std::move(array);
  return success();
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
static Operation *buildGradientSample(Operation *sample) {
  spirv::ImageType image = getImageType(sample->getOperand(0).getType());
  if (getOpcode(sample) != spv::OpImageSampleImplicitLod ||
      image.getDim() == spirv::Dim::Dim1D)
    return nullptr;
  OpBuilder builder(sample);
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
void Splitter::dispatch(ResourceUse use, bool onSampler, Operation *user) {
  const SplitArray &array =
      arrays[(onSampler ? use.sampler : use.path).variable];
  bool needsQuad = getInstruction(user)->name.contains("Implicit") ||
                   getOpcode(user) == spv::OpImageQueryLod;
  OwningOpRef<Operation *> twin =
      needsQuad ? buildGradientSample(user) : nullptr;
  OpBuilder builder(user);
  Location loc = user->getLoc();
  auto buildFor = [&](size_t element) -> SmallVector<Value> {
    IRMapping mapping;
    ResourceUse &copy = resources.uses.emplace_back(use);
    choose(onSampler ? copy.sampler : copy.path, array, element);
    copy.op = builder.clone(twin ? *twin.get() : *use.op, mapping);
    return (user == use.op ? copy.op : builder.clone(*user, mapping))
        ->getResults();
  };
  size_t count = array.elements.size();
  SmallVector<SmallVector<Value>> sampled;
  if (needsQuad && !twin)
    sampled = llvm::map_to_vector(llvm::seq(count), buildFor);

  Value index =
      buildFlatIndex(builder, loc, onSampler ? use.sampler : use.path, array);
  SelectionBuilder selection(builder, loc, user->getResultTypes());
  auto arms = llvm::map_to_vector(llvm::seq(count),
                                  [&](size_t) { return selection.addArm(); });
  spirv::SwitchOp::create(builder, loc, index, arms.back(), {},
                          llvm::to_vector(llvm::seq<int32_t>(count - 1)),
                          ArrayRef(arms).drop_back(),
                          SmallVector<ValueRange>(count - 1));
  for (auto [element, arm] : llvm::enumerate(arms))
    selection.fillArm(arm, [&] {
      return sampled.empty() ? buildFor(element) : sampled[element];
    });
  SmallVector<Value> results = selection.finish();
  for (auto [old, result] : llvm::zip(user->getResults(), results))
    resources.replaceValue(old, result);
  resources.discard(user);
}

LogicalResult Splitter::redirect(ResourceUse &use) {
  for (Path *path : {&use.path, &use.sampler}) {
    auto found = arrays.find(path->variable);
    if (found == arrays.end())
      continue;
    const SplitArray &array = found->second;
    if (path->indices.size() < array.lengths.size() ||
        getOpcode(use.op) == spv::OpCopyMemory)
      return emitError(use.op->getLoc(),
                       "cannot split an array of buffers that is copied");
    uint64_t element = 0;
    bool isDynamic = false;
    for (auto [index, length] : llvm::zip(path->indices, array.lengths)) {
      auto number = dyn_cast<Attribute>(index);
      isDynamic |= !number;
      element =
          element * length + (number ? getBits(number).getZExtValue() : 0);
    }
    if (!isDynamic || array.elements.size() == 1) {
      choose(*path, array, element);
      continue;
    }
    SmallVector<Operation *> users = {use.op};
    if (getOpcode(use.op) == spv::OpImageTexelPointer)
      users = llvm::to_vector(use.op->getUsers());
    for (Operation *user : users)
      dispatch(use, path == &use.sampler, user);
    resources.discard(use.op);
    break;
  }
  return success();
}

static LogicalResult splitArrays(Resources &resources) {
  Splitter splitter(resources);
  for (spirv::GlobalVariableOp variable : resources.getVariables())
    if (failed(splitter.split(variable)))
      return failure();
  // A switch adds uses, whose samplers may need a switch of their own.
  for (size_t next = 0; next < resources.uses.size(); ++next)
    if (failed(splitter.redirect(resources.uses[next])))
      return failure();
  return success();
}

namespace {

struct SplitBindingArrays : impl::SplitBindingArraysBase<SplitBindingArrays> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), splitArrays)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
