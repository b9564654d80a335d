// --push-constants-to-uniform. WebGPU has no push constants, so they become a
// uniform buffer with the same bytes, which reflection lists as a resource.
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_PUSHCONSTANTSTOUNIFORM
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// WebGPU's default limit on the number of sets.
constexpr uint32_t maxSets = 4;

static uint32_t chooseSet(Resources &resources) {
  if (OptionalNumber chosen = Options::of(resources.module).pushConstantSet)
    return *chosen;
  std::set<uint32_t> taken;
  for (spirv::GlobalVariableOp variable : resources.getVariables())
    if (variable.getBinding())
      taken.insert(variable.getDescriptorSet().value_or(0));
  return taken.empty() ? 0 : std::min(*taken.rbegin() + 1, maxSets - 1);
}

/// Declares as words those of the new buffers whose layout WebGPU lacks.
static LogicalResult fitLayouts(Resources &resources) {
  auto wasPushed = [&](spirv::GlobalVariableOp variable) {
    const Resource *resource = resources.reflection.findResource(variable);
    return resource && resource->kind == ResourceKind::PushConstants;
  };
  auto blocks = llvm::filter_to_vector(resources.getVariables(), wasPushed);
  return blocks.empty() ? success() : flattenBlocks(resources, blocks);
}

namespace {

struct BindPushConstants : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    auto type = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    if (!type || variable.storageClass() != spirv::StorageClass::PushConstant)
      return rewriter.notifyMatchFailure(variable,
                                         "not a block of push constants");
    if (!place) {
      uint32_t set = chooseSet(resources);
      place = {set, resources.takeBinding(set)};
    }
    spirv::GlobalVariableOp uniform = resources.derive(variable, type);
    uniform.setType(
        spirv::PointerType::get(type, spirv::StorageClass::Uniform));
    uniform.setDescriptorSet(place->first);
    uniform.setBinding(place->second);
    resources.replace(variable, uniform);

    Resource &resource = resources.reflection.addResource(
        uniform, types.describeDescriptor(uniform));
    resource.kind = ResourceKind::PushConstants;
    resource.declared =
        DeclaredAttr::get(getContext(), air::getDebugName(variable));
    resource.layout = LayoutAttr::get(
        getContext(), llvm::alignTo(types.getSize(type), 16),
        /*type_size=*/{}, /*type_align=*/{}, types.getMembers(type));
    resource.used = resource.read = true;
    resources.reflection.pushConstants.clear();
    return success();
  }

  TypeDescriber types{resources.module};
  /// The blocks of several entry points are views of the same bytes.
  mutable std::optional<std::pair<uint32_t, uint32_t>> place;
};

struct PushConstantsToUniform
    : impl::PushConstantsToUniformBase<PushConstantsToUniform> {
  void runOnOperation() override {
    auto convert = [&](Resources &resources) {
      if (failed(resources.applyPatterns(
              *this, populatePushConstantsToUniformPatterns)))
        return failure();
      return fitLayouts(resources);
    };
    if (failed(Resources::edit(getOperation(), convert)))
      signalPassFailure();
  }
};

} // namespace

void populatePushConstantsToUniformPatterns(RewritePatternSet &patterns,
                                            Resources &resources) {
  addPattern<BindPushConstants>(patterns, "push-constant-block", resources);
}

} // namespace mlir::air
