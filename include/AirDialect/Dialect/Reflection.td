// What a lowered module tells its host. AirDialect/Reflection.h has the structs that
// passes read it into, and docs/host-interface.md says what each field means.
#ifndef AIRDIALECT_DIALECT_REFLECTION_TD
#define AIRDIALECT_DIALECT_REFLECTION_TD

include "AirDialect/Dialect/Interface.td"
include "AirDialect/Dialect/Sampler.td"

// A flag that can also be absent.
def Air_OptionalFlag : Air_Optional<"bool"> {
  let printer = [{$_printer << (*$_self ? "true" : "false")}];
}

//===-- Resources ---------------------------------------------------------===//

def Air_HostState : Air_Attr<"HostState", "host_state"> {
  let summary = "The constant in which the host gives the state of a bound sampler";
  let parameters = (ins "unsigned":$spec_id, Air_Optional<"unsigned">:$element);
}

def Air_Resource : Air_Attr<"Resource", "resource"> {
  let summary = "Something that the host binds";
  let description = [{
    It is the resource as the module first declared it. Its variables name it by their
    `air.resource`, an index, and stay its own when passes split or move them.
  }];
  let parameters = (ins
    "ResourceKind":$kind, OptionalParameter<"DeclaredAttr">:$declared,
    Air_Optional<"unsigned">:$slot, Air_Flag:$used, Air_Flag:$read, Air_Flag:$written,
    Air_Optional<"unsigned">:$set, Air_Optional<"unsigned">:$binding,
    Air_Optional<"Descriptor">:$descriptor, Air_Optional<"int64_t">:$count,
    Air_Optional<"Access">:$access,
    // Of buffers.
    Air_Optional<"Space">:$address_space, OptionalParameter<"LayoutAttr">:$layout,
    Air_Optional<"unsigned">:$table_index, Air_Optional<"int64_t">:$reachable_bytes,
    Air_Optional<"unsigned">:$spec_id, Air_Optional<"unsigned">:$element_size,
    // Of textures and samplers.
    OptionalParameter<"EmbeddedAttr">:$embedded, Air_Flag:$heap,
    Air_Optional<"Shape">:$shape, Air_Flag:$depth, Air_Optional<"Texel">:$texel,
    Air_Optional<"StorageFormat">:$format, Air_Optional<"unsigned">:$levels,
    Air_Flag:$pixel_coordinates, Air_OptionalFlag:$compares, Air_Flag:$integer_border,
    OptionalParameter<"SamplerStateAttr">:$state, Air_List<"HostStateAttr">:$host_states,
    // Of constant data.
    OptionalParameter<"DenseI8ArrayAttr">:$data);
  let genVerifyDecl = 1;
}

def Air_Placement : Air_Attr<"Placement", "placement"> {
  let summary = "Where a binding lies; the `key` says what it was made of";
  let parameters = (ins Air_Text:$key, "unsigned":$set, "unsigned":$binding);
}

def Air_SharedLayout : Air_Attr<"SharedLayout", "shared_layout"> {
  let summary = "The bindings on which the stages of a WebGPU pipeline agree";
  let parameters = (ins Air_List<"PlacementAttr">:$placements);
}

//===-- Constants, inputs and outputs -------------------------------------===//

def Air_FunctionConstant : Air_Attr<"FunctionConstant", "function_constant"> {
  let summary = "An open function constant, and the specialization constants that set it";
  let parameters = (ins Air_Text:$name, "unsigned":$index, Air_Text:$type_name,
                        Air_Flag:$required, Air_List<"unsigned">:$spec_ids,
                        Air_Optional<"SpecType">:$spec_type,
                        Air_Optional<"unsigned">:$defined_spec_id);
  let genVerifyDecl = 1;
}

def Air_StagePort : Air_Attr<"StagePort", "port"> {
  let summary = "An input or output of the stage";
  let description = [{
    The `role` of a varying has the location that the module gives it. Only an input
    says whether it is `used`.
  }];
  let parameters = (ins "Attribute":$role, OptionalParameter<"DeclaredAttr">:$declared,
                        "Texel":$component_type, "unsigned":$components,
                        Air_OptionalFlag:$used);
  let extraClassDeclaration = "std::optional<unsigned> getLocation() const;";
  let genVerifyDecl = 1;
}

//===-- Threads -----------------------------------------------------------===//

def Air_GroupSize : Air_Attr<"GroupSize", "group_size"> {
  let summary = "A threadgroup's size: `fixed`, set by `spec_ids`, or given at dispatch";
  let parameters = (ins Air_List<"unsigned">:$fixed, Air_List<"unsigned">:$spec_ids,
                        Air_Optional<"unsigned">:$max_threads);
  let genVerifyDecl = 1;
}

def Air_ThreadgroupMemory : Air_Attr<"ThreadgroupMemory", "threadgroup_memory"> {
  let summary = "The threadgroup memory that a kernel takes, without its buffers";
  let parameters = (ins "int64_t":$static_bytes, "int64_t":$bytes_per_thread);
}

def Air_Simd : Air_Attr<"Simd", "simd"> {
  let summary = "How SIMD-groups run: on subgroups of this size, or else emulated";
  let parameters = (ins Air_Optional<"unsigned">:$subgroup_size);
}

//===-- air.reflection ----------------------------------------------------===//

def Air_Reflection : Air_Attr<"Reflection", "reflection"> {
  let summary = "All that a `spirv.module` tells its host beyond its instructions";
  let description = [{
    Only a module that was lowered from AIR has a `stage`. One that was read from SPIR-V
    records just its resources and push constants: its decorations say the rest.
  }];
  let parameters = (ins
    Air_Text:$name, Air_Optional<"Stage">:$stage, Air_List<"ResourceAttr">:$resources,
    Air_List<"FunctionConstantAttr">:$constants, Air_List<"StagePortAttr">:$inputs,
    Air_List<"StagePortAttr">:$outputs, Air_List<"MemberAttr">:$push_constants,
    OptionalParameter<"GroupSizeAttr">:$group_size,
    OptionalParameter<"ThreadgroupMemoryAttr">:$threadgroup_memory,
    OptionalParameter<"SimdAttr">:$simd, Air_Flag:$early_fragment_tests,
    Air_OptionalFlag:$fast_math, Air_List<"DeviceFeature">:$features,
    OptionalParameter<"SharedLayoutAttr">:$shared_layout,
    Air_Optional<"unsigned">:$layer_spec_id, Air_Optional<"unsigned">:$viewport_spec_id,
    Air_Optional<"Effect">:$effect, Air_Optional<"TensorLayout">:$tensor_layout,
    OptionalParameter<"MeshAttr">:$mesh, OptionalParameter<"PatchAttr">:$patch,
    Air_Optional<"unsigned">:$payload_size, Air_List<"StringAttr">:$intersection_functions);
  let genVerifyDecl = 1;
}

#endif // AIRDIALECT_DIALECT_REFLECTION_TD
