#include "AirDialect/Options.h"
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

static LogicalResult convertPushConstants(Resources &resources) {
  auto blocks =
      llvm::filter_to_vector(resources.getVariables(), [](auto block) {
        return block.storageClass() == spirv::StorageClass::PushConstant &&
               isa<spirv::StructType>(getPointee(block.getType()));
      });
  if (blocks.empty())
    return success();
  // The blocks of several entry points are views of the same bytes.
  uint32_t set = chooseSet(resources), binding = resources.takeBinding(set);
  TypeDescriber types(resources.module);
  for (spirv::GlobalVariableOp &block : blocks) {
    auto type = cast<spirv::StructType>(getPointee(block.getType()));
    spirv::GlobalVariableOp uniform = resources.derive(block, type);
    uniform.setType(
        spirv::PointerType::get(type, spirv::StorageClass::Uniform));
    uniform.setDescriptorSet(set);
    uniform.setBinding(binding);
    Resource &resource = resources.reflection.addResource(
        uniform, types.describeDescriptor(uniform));
    resource.kind = ResourceKind::PushConstants;
    resource.declared =
        DeclaredAttr::get(type.getContext(), getDebugName(block));
    resource.layout = LayoutAttr::get(
        type.getContext(), llvm::alignTo(types.getSize(type), 16),
        /*type_size=*/{}, /*type_align=*/{}, types.getMembers(type));
    resource.used = resource.read = true;
    resources.replace(block, uniform);
    block = uniform;
  }
  resources.reflection.pushConstants.clear();
  return flattenBlocks(resources, blocks);
}

namespace {

struct PushConstantsToUniform
    : impl::PushConstantsToUniformBase<PushConstantsToUniform> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), convertPushConstants)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
