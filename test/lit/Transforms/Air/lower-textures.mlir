// RUN: air-opt %s --lower-textures --pixel-sampler=1 | FileCheck %s
// RUN: air-opt %s --lower-textures --target=metal | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --lower-textures --disable-pattern=guard-texels | FileCheck %s --check-prefix=OFF

// A second run finds nothing to do.
// RUN: air-opt %s --lower-textures --pixel-sampler=1 > %t
// RUN: air-opt %t --lower-textures | diff %t -

#first = #air.handle<slot = 0>
#pixels = #air.handle<slot = 1>
#four = #air.handle<slot = 0, count = 4>
#uv = #air.varying<key = "user(uv)", interpolation = center_perspective>
#flat = #air.varying<key = "user(at)", interpolation = flat>
#index = #air.builtin<primitive_id>
#color = #air.color<location = 0>
!image = !air.texture<"2d", float, sample>
!cube = !air.texture<cube, float, sample>
!storage = !air.texture<"2d", float, read_write>
!float2 = vector<2xf32>
!float4 = vector<4xf32>
!int2 = vector<2xi32>

// CHECK-LABEL: @plain_sample_is_left_alone
// CHECK-NEXT: air.texture sample %arg0 with %arg1 at %arg2 :
// CHECK-NEXT: air.return
air.entry fragment @plain_sample_is_left_alone(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv}) -> (!float4 {air.role = #color}) {
  %r = air.texture sample %image with %sampler at %uv : (!image, !air.sampler, !float2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @pixel_coordinates_are_divided
// CHECK: air.texture size %arg0
// CHECK: air.math divide(%arg2
// CHECK: air.math fast floor(%arg2)
// CHECK: %[[AT:.*]] = arith.select {{.*}} vector<2xf32>
// CHECK: air.texture sample %arg0 with %arg1 at %[[AT]] level %{{.*}} {normalized}
air.entry fragment @pixel_coordinates_are_divided(
    %image: !image {air.role = #first},
    %pixels: !air.sampler {air.role = #pixels},
    %uv: !float2 {air.role = #uv}) -> (!float4 {air.role = #color}) {
  %r = air.texture sample %image with %pixels at %uv : (!image, !air.sampler, !float2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @queried_level_is_clamped_by_two_probes
// CHECK-COUNT-3: air.texture lod {{.*}} {normalized}
// CHECK: %[[BOTH:.*]] = air.compose
// CHECK: air.return %[[BOTH]]
// METAL-LABEL: @queried_level_is_clamped_by_two_probes
// METAL-NEXT: air.texture lod
// METAL-NEXT: air.return
air.entry fragment @queried_level_is_clamped_by_two_probes(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv}) -> (!float2 {air.role = #color}) {
  %r = air.texture lod %image with %sampler at %uv : (!image, !air.sampler, !float2) -> !float2
  air.return %r : !float2
}

// CHECK-LABEL: @vertex_function_samples_level_zero
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: air.texture sample {{.*}} level %[[ZERO]]
air.entry vertex @vertex_function_samples_level_zero(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #air.attribute<location = 0>})
    -> (!float4 {air.role = #air.builtin<position>}) {
  %r = air.texture sample %image with %sampler at %uv : (!image, !air.sampler, !float2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @least_level_is_applied
// CHECK: %[[LEVEL:.*]] = air.math fast fmax
// CHECK: air.texture sample {{.*}} level %[[LEVEL]] :
air.entry fragment @least_level_is_applied(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv}) -> (!float4 {air.role = #color}) {
  %level = air.extract %uv[0] : !float2
  %least = air.extract %uv[1] : !float2
  %r = air.texture sample %image with %sampler at %uv level %level min_level %least
      : (!image, !air.sampler, !float2, f32, f32) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @constant_offset_is_left_alone
// CHECK-NEXT: %[[OFFSET:.*]] = arith.constant
// CHECK-NEXT: air.texture sample {{.*}} at %arg2 offset %[[OFFSET]]
air.entry fragment @constant_offset_is_left_alone(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv}) -> (!float4 {air.role = #color}) {
  %offset = arith.constant dense<[-8, 7]> : !int2
  %r = air.texture sample %image with %sampler at %uv offset %offset
      : (!image, !air.sampler, !float2, !int2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @offset_of_a_gather_moves_the_coordinate
// CHECK: arith.sitofp %arg3
// CHECK: air.math fast floor
// CHECK: %[[AT:.*]] = arith.select {{.*}} vector<2xf32>
// CHECK: air.texture gather %arg0 with %arg1 at %[[AT]] :
// METAL-LABEL: @offset_of_a_gather_moves_the_coordinate
// METAL-NEXT: air.texture gather {{.*}} offset %arg3
air.entry fragment @offset_of_a_gather_moves_the_coordinate(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv},
    %at: !int2 {air.role = #flat}) -> (!float4 {air.role = #color}) {
  %r = air.texture gather %image with %sampler at %uv offset %at
      : (!image, !air.sampler, !float2, !int2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @offset_at_any_level_chooses_a_sample
// CHECK: air.derivative dfdx
// CHECK: air.derivative dfdy
// CHECK-COUNT-16: air.texture sample {{.*}} offset %cst{{.*}} gradients
// CHECK-NOT: air.texture sample
air.entry fragment @offset_at_any_level_chooses_a_sample(
    %image: !image {air.role = #first},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv},
    %index: i32 {air.role = #index}) -> (!float4 {air.role = #color}) {
  %zero = arith.constant 0 : i32
  %offset = air.compose %index, %zero : !int2
  %r = air.texture sample %image with %sampler at %uv offset %offset
      : (!image, !air.sampler, !float2, !int2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @first_level_needs_no_view
// CHECK-SAME: #air.handle<slot = 0>
// CHECK: air.texture read %arg0 at %arg1 :
air.entry fragment @first_level_needs_no_view(
    %storage: !storage {air.role = #first},
    %at: !int2 {air.role = #flat}) -> (!float4 {air.role = #color}) {
  %zero = arith.constant 0 : i32
  %r = air.texture read %storage at %at level %zero : (!storage, !int2, i32) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @size_of_a_level_needs_no_view
// CHECK-SAME: #air.handle<slot = 0>
// CHECK: air.texture size %arg0 :
// CHECK-COUNT-2: arith.shrui
air.entry fragment @size_of_a_level_needs_no_view(
    %storage: !storage {air.role = #first},
    %index: i32 {air.role = #index}) -> (!int2 {air.role = #color}) {
  %r = air.texture size %storage level %index : (!storage, i32) -> !int2
  air.return %r : !int2
}

// CHECK-LABEL: @later_level_has_a_view
// CHECK-SAME: #air.handle<slot = 0, count = 3, levels = 3>
// CHECK-COUNT-2: air.texture size
// CHECK: %[[VIEW:.*]] = air.offset %arg0[%c2
// CHECK: air.if
// CHECK-NEXT: air.texture read %[[VIEW]] at %arg1 :
// METAL-LABEL: @later_level_has_a_view
// METAL: air.texture read %arg0 at %arg1 level
air.entry fragment @later_level_has_a_view(
    %storage: !storage {air.role = #first},
    %at: !int2 {air.role = #flat}) -> (!float4 {air.role = #color}) {
  %two = arith.constant 2 : i32
  %r = air.texture read %storage at %at level %two : (!storage, !int2, i32) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @levels_are_counted_by_their_sizes
// CHECK-SAME: count = 16, levels = 16
// CHECK-NOT: air.texture levels
// CHECK-COUNT-30: air.texture size
air.entry fragment @levels_are_counted_by_their_sizes(
    %storage: !storage {air.role = #first}) -> (i32 {air.role = #color}) {
  %r = air.texture levels %storage : (!storage) -> i32
  air.return %r : i32
}

// CHECK-LABEL: @cube_is_read_by_sampling
// CHECK: %[[DIRECTION:.*]] = air.compose {{.*}} : vector<3xf32>
// CHECK: %[[NEAREST:.*]] = air.sampler
// CHECK: air.if
// CHECK-NEXT: air.texture sample %arg0 with %[[NEAREST]] at %[[DIRECTION]] level
air.entry fragment @cube_is_read_by_sampling(
    %cube: !cube {air.role = #first},
    %at: !int2 {air.role = #flat},
    %index: i32 {air.role = #index}) -> (!float4 {air.role = #color}) {
  %r = air.texture read %cube at %at layer %index : (!cube, !int2, i32) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @unguarded_read_is_left_alone
// CHECK-NEXT: air.texture read
// CHECK-NEXT: air.return
air.entry fragment @unguarded_read_is_left_alone(
    %image: !image {air.role = #first},
    %at: !int2 {air.role = #flat}) -> (!float4 {air.role = #color}) {
  %r = air.texture read %image at %at : (!image, !int2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @guarded_read_gives_the_alpha_of_its_format
// CHECK: air.builtin textures_without_alpha
// CHECK: %[[OUTSIDE:.*]] = air.compose
// CHECK: air.if
// CHECK-NEXT: air.texture read
// CHECK: else
// CHECK-NEXT: air.yield %[[OUTSIDE]]
// METAL-LABEL: @guarded_read_gives_the_alpha_of_its_format
// METAL-NEXT: air.texture read
// OFF-LABEL: @guarded_read_gives_the_alpha_of_its_format
// OFF-NEXT: air.texture read
air.entry fragment @guarded_read_gives_the_alpha_of_its_format(
    %image: !image {air.role = #first},
    %at: !int2 {air.role = #flat}) -> (!float4 {air.role = #color})
    attributes {guarantees = "guarded_memory"} {
  %r = air.texture read %image at %at : (!image, !int2) -> !float4
  air.return %r : !float4
}

// CHECK-LABEL: @guarded_index_is_clamped
// CHECK: %[[INDEX:.*]] = arith.minui %arg3, %c3
// CHECK: %[[IMAGE:.*]] = air.offset %arg0[%[[INDEX]] * 1]
// CHECK: air.texture sample %[[IMAGE]]
air.entry fragment @guarded_index_is_clamped(
    %images: !image {air.role = #four},
    %sampler: !air.sampler {air.role = #first},
    %uv: !float2 {air.role = #uv},
    %index: i32 {air.role = #index}) -> (!float4 {air.role = #color})
    attributes {guarantees = "guarded_memory"} {
  %image = air.offset %images[%index * 1] : !image, i32
  %r = air.texture sample %image with %sampler at %uv : (!image, !air.sampler, !float2) -> !float4
  air.return %r : !float4
}
