// The values of options. They have no attribute classes, so that Options.h needs no MLIR.
#ifndef AIRDIALECT_OPTIONENUMS_TD
#define AIRDIALECT_OPTIONENUMS_TD

include "AirDialect/EnumBase.td"

let genSpecializedAttr = 0 in {
def Air_Target : Air_Enum<"Target", "the API that takes the result", [
  ["Vulkan11", "vulkan1.1"], ["Vulkan12", "vulkan1.2"], ["Vulkan13", "vulkan1.3"],
  ["Metal", "metal"], ["WebGPU", "webgpu"]]>;

def Air_Feature : Air_Enum<"Feature", "optional feature of a device", [
  ["Int8", "int8"], ["Int16", "int16"], ["Int64", "int64"], ["Float16", "float16"],
  ["Storage8", "storage8"], ["Storage16", "storage16"],
  ["BufferAddresses", "buffer-addresses"], ["FloatAtomics", "float-atomics"],
  ["Int64Atomics", "int64-atomics"], ["FloatControls", "float-controls"],
  ["HalfRounding", "half-rounding"]]>;

def Air_Buffers : Air_Enum<"Buffers", "how buffers are reached", [
  ["Views", "views"], ["Words", "words"], ["Addresses", "addresses"]]>;

def Air_Inlining : Air_Enum<"Inlining", "which calls are inlined", [
  ["Auto", "auto"], ["All", "all"], ["None", "none"]]>;

def Air_ConstantData : Air_Enum<"ConstantData", "where large constant tables lie", [
  ["Module", "module"], ["Buffer", "buffer"]]>;

def Air_Effect : Air_Enum<"Effect", "what a function does to an image", [
  ["Color", "color"], ["Layer", "layer"], ["Distortion", "distortion"], ["Fill", "fill"],
  ["ColorKernel", "color_kernel"], ["WarpKernel", "warp_kernel"],
  ["GeneralKernel", "general_kernel"]]>;

def Air_TensorLayout : Air_Enum<"TensorLayout", "how a cooperative tensor lies across lanes", [
  ["Quads", "quads"], ["Pairs", "pairs"]]>;

def Air_MatrixOperands : Air_Enum<"MatrixOperands", "what a product may round its operands to", [
  ["Exact", "exact"], ["Half", "half"], ["Bfloat", "bfloat"]]>;

def Air_Fetch : Air_Enum<"Fetch", "how a fragment function reads a render target", [
  ["Attachment", "attachment"], ["Interlock", "interlock"]]>;

def Air_PatchStage : Air_Enum<"PatchStage", "a stage of a tessellated draw", [
  ["Vertex", "vertex"], ["Control", "control"], ["Evaluation", "evaluation"]]>;

// These four are in the order of Metal's numbers.
def Air_Partition : Air_Enum<"Partition", "how an edge is divided", [
  ["Pow2", "pow2"], ["Integer", "integer"], ["FractionalOdd", "fractional_odd"],
  ["FractionalEven", "fractional_even"]]>;

def Air_PatchWinding : Air_Enum<"PatchWinding", "the order of a tessellated triangle", [
  ["Clockwise", "clockwise"], ["CounterClockwise", "counter_clockwise"]]>;

def Air_FactorStep : Air_Enum<"FactorStep", "what has tessellation factors of its own", [
  ["Constant", "constant"], ["Patch", "patch"], ["Instance", "instance"],
  ["PatchAndInstance", "patch_and_instance"]]>;

def Air_PointIndices : Air_Enum<"PointIndices", "the indices of control points", [
  ["None", "none"], ["U16", "u16"], ["U32", "u32"]]>;

def Air_WebGPUFeature : Air_Enum<"WebGPUFeature", "optional feature of WebGPU", [
  ["F16", "shader-f16"], ["Subgroups", "subgroups"], ["ClipDistances", "clip-distances"],
  ["DualSource", "dual-source-blending"], ["PrimitiveIndex", "primitive-index"],
  ["Tier1", "texture-formats-tier1"], ["Tier2", "texture-formats-tier2"]]>;

def Air_WebGPULimit : Air_NamedEnum<"WebGPULimit", "limit of WebGPU that a shader can exceed", [
  "maxBindGroups", "maxBindingsPerBindGroup", "maxSampledTexturesPerShaderStage",
  "maxSamplersPerShaderStage", "maxStorageBuffersPerShaderStage",
  "maxStorageTexturesPerShaderStage", "maxUniformBuffersPerShaderStage",
  "maxUniformBufferBindingSize", "maxVertexAttributes", "maxInterStageShaderVariables",
  "maxColorAttachments", "maxComputeWorkgroupStorageSize", "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX", "maxComputeWorkgroupSizeY", "maxComputeWorkgroupSizeZ"]>;

def Air_WideAlignment : Air_Enum<"WideAlignment", "how a fused access comes to be aligned", [
  ["Prove", "prove"], ["Test", "test"], ["Assume", "assume"], ["Auto", "auto"]]>;
}

#endif // AIRDIALECT_OPTIONENUMS_TD
