// The file spells what the attribute records.
// RUN: air-opt %s -o %t.spv --reflect=%t.json
// RUN: FileCheck %s < %t.json

// CHECK-LABEL: "constants"
// CHECK:         "defined_spec_id": 4
// CHECK:         "spec_type": "f32"
// CHECK:       "entry_point": "main"
// CHECK-LABEL: "features"
// CHECK-NEXT:    "samplerAnisotropy"
// CHECK-NEXT:    "subgroupSizeControl"
// CHECK-LABEL: "group_size"
// CHECK-NEXT:    "fixed"
// CHECK-LABEL: "inputs"
// CHECK:         "builtin": "thread_position_in_grid"
// CHECK:       "name": "blur"
// CHECK-LABEL: "push_constants"
// CHECK:         "size": 12{{$}}
// CHECK-LABEL: "resources"
// CHECK:         "address_space": "device"
// CHECK:         "gate": {
// CHECK:         "type_size": 4
// CHECK:         "embedded": {
// CHECK:         "shape": "2d_array"
// CHECK:         "pixel_coordinates": false
// CHECK:           "addressModeU": "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER"
// CHECK:           "borderColor": "VK_BORDER_COLOR_INT_TRANSPARENT_BLACK"
// CHECK:           "compareEnable": false
// CHECK:           "maxLod": 0.25
// CHECK-LABEL: "simd"
// CHECK-NEXT:    "mode": "native"
// CHECK:       "stage": "kernel"
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<
    name = "blur", stage = kernel,
    resources = [
      <kind = buffer, declared = <name = "out", gate = <name = "writes", constants = ["w"]>>,
       slot = 0, set = 0, binding = 0, address_space = device, layout = <type_size = 4>>,
      <kind = texture, slot = 1, embedded = <buffer = 0, offset = 8, id = 1>,
       shape = "2d_array", texel = int>,
      <kind = sampler, integer_border = true,
       state = <s_address = clamp_to_zero, max_anisotropy = 4>>],
    constants = [<name = "w", index = 0, type_name = "float", spec_ids = [3], spec_type = f32,
                  defined_spec_id = 4>],
    inputs = [<role = #air.builtin<thread_position_in_grid>, component_type = uint, components = 3>],
    push_constants = [<name = "base_thread", offset = 0, size = 12>],
    group_size = <fixed = [1, 1, 1]>, simd = <subgroup_size = 32>,
    features = [subgroupSizeControl]>} {
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
