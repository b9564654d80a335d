// What a module asks of the device beyond its instructions.
#include "Conversion/Converter.h"

namespace mlir::air {

using spirv::ExecutionMode;

void Converter::declareFloatModes() {
  if (options.target == Target::Metal) {
    reflection.flag("fast_math", preciseWidths.empty());
    return;
  }
  if (options.has(Feature::FloatControls))
    for (unsigned width : preciseWidths)
      addMode(ExecutionMode::SignedZeroInfNanPreserve, width);
  // Metal rounds halves to even and keeps their denormals, fast math or not.
  if (computesHalves && options.has(Feature::HalfRounding) &&
      options.has(Feature::FloatControls)) {
    addMode(ExecutionMode::RoundingModeRTE, 16);
    addMode(ExecutionMode::DenormPreserve, 16);
  }
}

void Converter::declareCoverage() {
  if (!builtins.contains("sample_mask_in"))
    return;
  if (options.target != Target::Metal &&
      (builtins.contains("sample_id") ||
       llvm::any_of(llvm::make_first_range(varyings), [](Value varying) {
         return Info::of(varying).text("interpolation").contains("sample");
       })))
    return refuse("the sample mask of a function that runs for each sample is "
                  "not supported: Vulkan gives it that sample's bit alone");
  if (llvm::none_of(entry.getArguments(), [](Value argument) {
        return Info::of(argument).has("post_depth_coverage");
      }))
    return;
  if (options.target == Target::WebGPU)
    return refuse("WebGPU has no post_depth_coverage");
  if (!entry.getEarlyFragmentTests())
    return refuse("post_depth_coverage needs early_fragment_tests");
  addMode(ExecutionMode::PostDepthCoverage);
}

/// Those that no capability implies.
void Converter::declareFeatures(ArrayRef<Operation *> ops) {
  if (!isVulkan())
    return;
  SmallVector<StringRef> features;
  if (llvm::any_of(ops, needsSimdGroup))
    features.push_back("subgroupSizeControl");
  for (OpOperand &result : entry.front().back().getOpOperands()) {
    StringRef builtin =
        Info::ofResult(entry, result.getOperandNumber()).text("builtin");
    if (builtin == "point_size" && !matchPattern(result.get(), m_OneFloat()))
      features.push_back("largePoints");
    if (builtin == "viewport_array_index")
      features.push_back("multiViewport");
  }
  if (entry.getStage() != Stage::Kernel && llvm::any_of(ops, [](Operation *op) {
        std::optional<MemoryAccess> access = MemoryAccess::of(op);
        return access && access->writes() &&
               access->getPointer().getDefiningOp<AddressZeroOp>();
      }))
    features.push_back(entry.getStage() == Stage::Fragment
                           ? "fragmentStoresAndAtomics"
                           : "vertexPipelineStoresAndAtomics");
  if (!features.empty())
    reflection.set("features", getStrArrayAttr(features));
}

} // namespace mlir::air
