// Every attribute prints as it is written, and can be read again.
// RUN: air-opt %s | air-opt - | FileCheck %s

// CHECK: air.target = #air.target<api = webgpu, disabled_features = [int8, int16], subgroup_size = 8, max_threadgroup_memory = 16384, buffer_offset_alignment = 4>
module attributes {air.target = #air.target<api = webgpu, disabled_features = [int8, int16], subgroup_size = 8,
                                            max_threadgroup_memory = 16384, buffer_offset_alignment = 4>} {

// CHECK-LABEL: @buffers
// CHECK-SAME: air.declared = #air.declared<name = "a", type_name = "float", gate = <name = "has_a", constants = ["use_a"]>>
// CHECK-SAME: air.role = #air.buffer<slot = 0, access = read>
// CHECK-SAME: air.usage = #air.usage<uses = read, table_index = 0, reachable_bytes = 64>
// CHECK-SAME: air.role = #air.buffer<slot = 1, layout = <size = 8, members = [<name = "image", offset = 0, size = 8, id = 0, kind = texture, texture = <"2d", float, sample>>]>>
// CHECK-SAME: air.role = #air.threadgroup_buffer<slot = 0, layout = <type_size = 4, type_align = 4>>
// CHECK-SAME: air.role = #air.table<buffer_table>
air.entry kernel @buffers(
    %a: !air.ptr<device> {air.declared = #air.declared<name = "a", type_name = "float", gate = <name = "has_a", constants = ["use_a"]>>,
        air.role = #air.buffer<slot = 0, access = read>,
        air.usage = #air.usage<uses = read, table_index = 0, reachable_bytes = 64>},
    %b: !air.ptr<constant> {air.role = #air.buffer<slot = 1, layout = <size = 8, members = [<name = "image", offset = 0, size = 8, id = 0, kind = texture, texture = <"2d", float, sample>>]>>},
    %c: !air.ptr<threadgroup> {air.role = #air.threadgroup_buffer<slot = 0, layout = <type_size = 4, type_align = 4>>},
    %d: !air.ptr<constant> {air.role = #air.table<buffer_table>}) {
  air.return
}

// CHECK-LABEL: @handles
// CHECK-SAME: air.role = #air.handle<slot = 0, count = 8, levels = 4>
// CHECK-SAME: air.role = #air.handle<slot = 1, embedded = <buffer = 0, offset = 8, id = 1>>
// CHECK-SAME: air.role = #air.heap
air.entry kernel @handles(
    %a: !air.texture<"2d", float, sample> {air.role = #air.handle<slot = 0, count = 8, levels = 4>},
    %b: !air.sampler {air.role = #air.handle<slot = 1, embedded = <buffer = 0, offset = 8, id = 1>>},
    %c: !air.texture<"2d", float, sample> {air.role = #air.heap}) {
  air.return
}

// CHECK-LABEL: @vertex
// CHECK-SAME: air.role = #air.attribute<location = 2>
// CHECK-SAME: air.role = #air.builtin<position, invariant = true>
// CHECK-SAME: air.role = #air.varying<key = "colour", location = 1>
air.entry vertex @vertex(
    %a: vector<4xf32> {air.role = #air.attribute<location = 2>}) -> (
    vector<4xf32> {air.role = #air.builtin<position, invariant = true>},
    vector<4xf32> {air.role = #air.varying<key = "colour", location = 1>}) {
  air.return %a, %a : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @fragment
// CHECK-SAME: air.role = #air.varying<key = "z", interpolation = centroid_perspective>
// CHECK-SAME: air.role = #air.color_input<slot = 0>
// CHECK-SAME: air.role = #air.builtin<sample_mask_in, post_depth_coverage = true>
// CHECK-SAME: air.role = #air.color<location = 0, index = 1>
// CHECK-SAME: air.role = #air.builtin<depth, depth_qualifier = less>
air.entry fragment @fragment(
    %a: f32 {air.role = #air.varying<key = "z", interpolation = centroid_perspective>},
    %b: f32 {air.role = #air.color_input<slot = 0>},
    %c: i32 {air.role = #air.builtin<sample_mask_in, post_depth_coverage = true>}) -> (
    f32 {air.role = #air.color<location = 0, index = 1>},
    f32 {air.role = #air.builtin<depth, depth_qualifier = less>}) {
  air.return %b, %a : f32, f32
}

// CHECK-LABEL: @samplers
air.entry kernel @samplers() {
  // CHECK-NEXT: air.sampler <s_address = repeat, min_filter = linear, mip_filter = nearest, pixel_coordinates = true, comparison = less, max_anisotropy = 4, min_lod = 5.000000e-01, border_color = opaque_white, reduction = minimum>
  air.sampler <s_address = repeat, min_filter = linear, mip_filter = nearest, pixel_coordinates = true,
               comparison = less, max_anisotropy = 4, min_lod = 0.5, border_color = opaque_white,
               reduction = minimum>
  // AIR's two words are read too.
  // CHECK-NEXT: air.sampler <s_address = repeat, t_address = clamp_to_zero,
  air.sampler 2, 0
  air.return
}

}
