// In version 0.1, reflection was the JSON file as a dictionary.
// RUN: air-opt %s --emit=mlir | FileCheck %s

// CHECK:      #air.reflection<name = "shade", stage = fragment
// CHECK-SAME:   <kind = texture, declared = <name = "picture">, slot = 0, used = true
// CHECK-SAME:     shape = "2d", texel = int, format = r32i>
// CHECK-SAME:   <kind = sampler
// CHECK-SAME:     compares = true, integer_border = true
// CHECK-SAME:     state = <s_address = repeat, t_address = clamp_to_border, mag_filter = linear
// CHECK-SAME:       comparison = less_equal
// CHECK-SAME:       border_color = opaque_white, reduction = minimum>
// CHECK-SAME:   <kind = sampler{{.*}}host_states = [<spec_id = 5, element = 1>]>
// CHECK-SAME: outputs = [<role = #air.color<location = 0>, {{.*}}components = 4>]
// CHECK-SAME: shared_layout = <placements = [<key = "1.32", set = 1, binding = 32>]>
spirv.module Logical GLSL450 attributes {air.reflection = {
  name = "shade", stage = "fragment", layout = "1.32=1.32",
  resources = [
    {kind = "texture", name = "picture", slot = 0, used = true, read = false, shape = "2d",
     depth = false, texel = "int", format = "r32i"},
    {kind = "sampler", state = {
      addressModeU = "VK_SAMPLER_ADDRESS_MODE_REPEAT",
      addressModeV = "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER",
      addressModeW = "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE",
      magFilter = "VK_FILTER_LINEAR", minFilter = "VK_FILTER_NEAREST",
      mipmapMode = "VK_SAMPLER_MIPMAP_MODE_NEAREST", minLod = 0, maxLod = 0.25,
      mipLodBias = 0, maxAnisotropy = 1, compareEnable = true,
      compareOp = "VK_COMPARE_OP_LESS_OR_EQUAL", borderColor = "VK_BORDER_COLOR_INT_OPAQUE_WHITE",
      reductionMode = "VK_SAMPLER_REDUCTION_MODE_MIN"}},
    {kind = "sampler", states = [{spec_id = 5, element = 1}]}],
  outputs = [{kind = "color", location = 0, index = 0, component_type = "float", components = 4}]}} {
}
