// The enumerations of the air dialect. MLIR's generic form stores a case as its
// number, so new cases go at the end.
#ifndef AIRDIALECT_ENUMS_TD
#define AIRDIALECT_ENUMS_TD

include "AirDialect/EnumBase.td"

def Air_Stage : Air_Enum<"Stage", "shader stage", [
  ["Kernel", "kernel"], ["Vertex", "vertex"], ["Fragment", "fragment"],
  ["Object", "object"], ["Mesh", "mesh"], ["Control", "tessellation_control"],
  ["Evaluation", "tessellation_evaluation"]]>;

// By their corners, from one.
def Air_Topology : Air_Enum<"Topology", "the primitives of a mesh", [
  ["Point", "point"], ["Line", "line"], ["Triangle", "triangle"]]>;

def Air_PatchDomain : Air_Enum<"PatchDomain", "the shape that is tessellated", [
  ["Triangle", "triangle"], ["Quad", "quad"]]>;

def Air_RayVerb : Air_NamedEnum<"RayVerb", "step of a ray query", [
  "start", "proceed", "terminate", "confirm", "generate", "kind", "distance", "instance",
  "geometry", "primitive", "barycentrics", "front", "opaque_box", "origin", "direction",
  "object_to_world", "world_to_object"]>;

// In the order of AIR's numbers.
def Air_Space : Air_Enum<"Space", "address space", [
  ["Thread", "thread"], ["Device", "device"], ["Constant", "constant"],
  ["Threadgroup", "threadgroup"]]>;

def Air_Shape : Air_Enum<"Shape", "texture shape", [
  ["D1", "1d"], ["D1Array", "1d_array"], ["D2", "2d"], ["D2Array", "2d_array"],
  ["D2Multisample", "2d_ms"], ["D2MultisampleArray", "2d_ms_array"],
  ["D3", "3d"], ["Cube", "cube"], ["CubeArray", "cube_array"],
  ["Buffer", "buffer"]]>;

def Air_Texel : Air_Enum<"Texel", "texel kind", [
  ["Float", "float"], ["Int", "int"], ["Uint", "uint"], ["Depth", "depth"]]>;

// In the order of AIR's numbers.
def Air_Access : Air_Enum<"Access", "texture access", [
  ["Sample", "sample"], ["Read", "read"], ["Write", "write"],
  ["ReadWrite", "read_write"]]>;

def Air_Combine : Air_Enum<"Combine", "atomic or SIMD-group operation", [
  ["Add", "add"], ["Sub", "sub"], ["Mul", "mul"], ["And", "and"], ["Or", "or"],
  ["Xor", "xor"], ["Min", "min"], ["Max", "max"], ["UMin", "umin"],
  ["UMax", "umax"], ["Load", "load"], ["Store", "store"],
  ["Exchange", "exchange"], ["CompareExchange", "compare_exchange"]]>;

def Air_Extent : Air_Enum<"Extent", "the lanes that a scan takes in", [
  ["All", "all"], ["Inclusive", "inclusive"], ["Exclusive", "exclusive"]]>;

def Air_Scope : Air_Enum<"Scope", "set of threads", [
  ["Simdgroup", "simdgroup"], ["Threadgroup", "threadgroup"],
  ["Device", "device"]]>;

// In the order of SPIR-V's numbers.
def Air_TileUse : Air_Enum<"TileUse", "the part of a tile in `a * b + c`", [
  ["A", "a"], ["B", "b"], ["C", "c"]]>;

def Air_Direction : Air_Enum<"Direction", "derivative", [
  ["X", "dfdx"], ["Y", "dfdy"], ["Width", "fwidth"]]>;

def Air_Site : Air_Enum<"Site", "where in the pixel to interpolate", [
  ["Centroid", "centroid"], ["Sample", "sample"], ["Offset", "offset"]]>;

def Air_TextureVerb : Air_Enum<"TextureVerb", "texture operation", [
  ["Sample", "sample"], ["Gather", "gather"], ["Read", "read"],
  ["Write", "write"], ["Atomic", "atomic"], ["Size", "size"],
  ["Levels", "levels"], ["Samples", "samples"], ["Lod", "lod"]]>;

// In the order of AIR's bits.
def Air_Memories : Air_Bits<"Memories", "kinds of memory", [
  ["Device", "device"], ["Threadgroup", "threadgroup"], ["Texture", "texture"]]>;

def Air_Guarantee : Air_Bits<"Guarantee", "what passes have made true of an entry", [
  ["GuardedMemory", "guarded_memory"], ["GuardedTextures", "guarded_textures"],
  ["ConvergedBarriers", "converged_barriers"], ["EmulatedSimd", "emulated_simd"],
  ["KeptLockstep", "kept_lockstep"], ["KeptRoundTrips", "kept_round_trips"],
  ["AvoidedDriverFaults", "avoided_driver_faults"],
  ["TranslatedAddresses", "translated_addresses"], ["GatheredOutputs", "gathered_outputs"],
  ["Interlocked", "interlocked"]]>;

// A float function has AIR's name; an integer one has it after "s" or "u" if it has
// a sign. Math.def says what each takes.
def Air_MathFunction : Air_NamedEnum<"MathFunction", "function of Metal's library", [
  "fabs", "floor", "ceil", "trunc", "rint", "round", "fract", "sign", "saturate",
  "sqrt", "rsqrt", "exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tan",
  "sinpi", "cospi", "tanpi", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh",
  "acosh", "atanh", "fmin", "fmax", "fmod", "fdim", "pow", "powr", "atan2", "divide",
  "copysign", "nextafter", "fma", "mix", "clamp", "fmin3", "fmax3", "fmedian3", "dot",
  "ldexp", "ilogb", "frexp_mantissa", "frexp_exponent", "to_signed", "to_unsigned",
  "sabs", "uabs", "smin", "umin", "smax", "umax", "sclamp", "uclamp", "smin3", "umin3",
  "smax3", "umax3", "smedian3", "umedian3", "sabs_diff", "uabs_diff", "sadd_sat",
  "uadd_sat", "ssub_sat", "usub_sat", "shadd", "uhadd", "srhadd", "urhadd", "smul_hi",
  "umul_hi", "smad_hi", "umad_hi", "smad_sat", "umad_sat", "smul24", "umul24", "smad24",
  "umad24", "sextract_bits", "uextract_bits", "sinsert_bits", "uinsert_bits", "clz",
  "ctz", "bswap", "rotate", "fshl", "fshr", "popcount", "reverse_bits", "find_msb"]>;

def Air_Builtin : Air_NamedEnum<"Builtin", "builtin input or output", [
  // Of Metal's kernels.
  "thread_position_in_grid", "thread_position_in_threadgroup",
  "threadgroup_position_in_grid", "thread_index_in_threadgroup",
  "thread_index_in_simdgroup", "thread_index_in_quadgroup",
  "simdgroup_index_in_threadgroup", "quadgroup_index_in_threadgroup",
  "threads_per_grid", "threadgroups_per_grid", "threads_per_threadgroup",
  "dispatch_threads_per_threadgroup", "simdgroups_per_threadgroup",
  "dispatch_simdgroups_per_threadgroup", "quadgroups_per_threadgroup",
  "dispatch_quadgroups_per_threadgroup", "threads_per_simdgroup",
  "thread_execution_width", "stage_in_grid_origin", "stage_in_grid_size",
  // Of Metal's vertex and fragment functions.
  "vertex_id", "instance_id", "base_vertex", "base_instance", "amplification_id",
  "amplification_count", "position", "point_size", "clip_distance",
  "render_target_array_index", "viewport_array_index", "front_facing", "helper_thread",
  "point_coord", "primitive_id", "barycentric_coord",
  "barycentric_coord_no_perspective", "sample_id", "sample_mask_in", "sample_mask",
  "depth", "stencil",
  // Vulkan's, from which Metal's are made.
  "global_id", "group_id", "group_count", "subgroup", "subgroup_lane",
  // What the host gives in push constants.
  "base_thread", "base_group", "grid_threads", "grid_groups", "group_size",
  "stage_in_origin", "stage_in_size", "sample_count", "view_count",
  "textures_without_alpha", "pixel_samplers", "imageblock_width", "factor_scale",
  "factor_stride",
  // Of patches and meshes.
  "position_in_patch", "primitive_culled", "primitive_indices", "primitive_count",
  "mesh_grid", "control_point", "edge_factors", "inside_factors"]>;

//===-- The interface -----------------------------------------------------===//

def Air_Interpolation : Air_Enum<"Interpolation", "how a varying is interpolated", [
  ["Flat", "flat"], ["CenterPerspective", "center_perspective"],
  ["CenterNoPerspective", "center_no_perspective"],
  ["CentroidPerspective", "centroid_perspective"],
  ["CentroidNoPerspective", "centroid_no_perspective"],
  ["SamplePerspective", "sample_perspective"],
  ["SampleNoPerspective", "sample_no_perspective"], ["PerVertex", "per_vertex"]]>;

def Air_DepthQualifier : Air_Enum<"DepthQualifier", "how a written depth may differ", [
  ["Less", "less"], ["Greater", "greater"]]>;

def Air_MemberKind : Air_Enum<"MemberKind", "what a member of an argument buffer is", [
  ["Constant", "constant"], ["Buffer", "buffer"], ["Texture", "texture"],
  ["Sampler", "sampler"]]>;

def Air_Table : Air_Enum<"Table", "a buffer that describes other buffers", [
  ["Buffers", "buffer_table"], ["AddressRanges", "address_ranges"]]>;

def Air_BufferUse : Air_Bits<"BufferUse", "what an entry does with a buffer", [
  ["Used", "used"], ["Read", "read"], ["Written", "written"], ["Escapes", "escapes"],
  ["Address", "address"], ["Uniform", "uniform"], ["Coherent", "coherent"],
  ["Writable", "writable"], ["Shared", "shared"]]>;

//===-- Samplers, in the order of AIR's numbers ---------------------------===//

def Air_AddressMode : Air_Enum<"AddressMode", "what lies outside a texture", [
  ["ClampToZero", "clamp_to_zero"], ["ClampToEdge", "clamp_to_edge"],
  ["Repeat", "repeat"], ["MirroredRepeat", "mirrored_repeat"],
  ["ClampToBorder", "clamp_to_border"]]>;

def Air_Filter : Air_Enum<"Filter", "filter within a level", [
  ["Nearest", "nearest"], ["Linear", "linear"], ["Bicubic", "bicubic"]]>;

def Air_MipFilter : Air_Enum<"MipFilter", "filter between levels", [
  ["None", "none"], ["Nearest", "nearest"], ["Linear", "linear"]]>;

def Air_Comparison : Air_Enum<"Comparison", "depth comparison", [
  ["None", "none"], ["Less", "less"], ["LessEqual", "less_equal"],
  ["Greater", "greater"], ["GreaterEqual", "greater_equal"], ["Equal", "equal"],
  ["NotEqual", "not_equal"], ["Always", "always"], ["Never", "never"]]>;

def Air_BorderColor : Air_Enum<"BorderColor", "border colour", [
  ["TransparentBlack", "transparent_black"], ["OpaqueBlack", "opaque_black"],
  ["OpaqueWhite", "opaque_white"]]>;

def Air_Reduction : Air_Enum<"Reduction", "how filtered texels combine", [
  ["WeightedAverage", "weighted_average"], ["Minimum", "minimum"],
  ["Maximum", "maximum"]]>;

//===-- Reflection --------------------------------------------------------===//

def Air_ResourceKind : Air_Enum<"ResourceKind", "what the host binds", [
  ["Buffer", "buffer"], ["ThreadgroupBuffer", "threadgroup_buffer"],
  ["Texture", "texture"], ["Sampler", "sampler"], ["ColorInput", "color_input"],
  ["BufferTable", "buffer_table"], ["AddressRanges", "address_ranges"],
  ["PushConstants", "push_constants"],
  ["AccelerationStructure", "acceleration_structure"], ["ConstantData", "constant_data"]]>;

def Air_Descriptor : Air_Enum<"Descriptor", "type of a Vulkan descriptor", [
  ["StorageBuffer", "storage_buffer"], ["UniformBuffer", "uniform_buffer"],
  ["SampledImage", "sampled_image"], ["StorageImage", "storage_image"],
  ["UniformTexelBuffer", "uniform_texel_buffer"],
  ["StorageTexelBuffer", "storage_texel_buffer"], ["Sampler", "sampler"],
  ["InputAttachment", "input_attachment"],
  ["CombinedImageSampler", "combined_image_sampler"],
  ["AccelerationStructure", "acceleration_structure"]]>;

// GLSL's names, in the order of SPIR-V's numbers from 1.
def Air_StorageFormat : Air_NamedEnum<"StorageFormat", "format of a storage texture", [
  "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f",
  "r11f_g11f_b10f", "r16f", "rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8",
  "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm", "r8_snorm", "rgba32i",
  "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i", "rgba32ui",
  "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui",
  "r8ui", "r64ui", "r64i"]>;

def Air_SpecType : Air_Enum<"SpecType", "type of a specialization constant", [
  ["U32", "u32"], ["U64", "u64"], ["F32", "f32"]]>;

// Vulkan's names.
def Air_DeviceFeature : Air_NamedEnum<"DeviceFeature", "feature that a pipeline needs", [
  "subgroupSizeControl", "largePoints", "multiViewport", "fragmentStoresAndAtomics",
  "vertexPipelineStoresAndAtomics", "shaderMaximalReconvergence",
  "computeFullSubgroups", "taskShader", "accelerationStructure",
  "rasterizationOrderColorAttachmentAccess"]>;

#endif // AIRDIALECT_ENUMS_TD
