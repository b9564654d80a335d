// RUN: air-opt %s --lower-textures --pixel-sampler=1 | FileCheck %s

!image = !air.texture<"2d", float, sample>
#image = {kind = "texture", name = "image", slot = 0}
#plain = {kind = "sampler", name = "plain", slot = 0}
#pixels = {kind = "sampler", name = "pixels", slot = 1}
#uv = {kind = "varying", name = "uv", key = "user(uv)", interpolation = "center_perspective"}
#corner = {kind = "attribute", name = "corner", location = 0}
#color = {kind = "color", name = "color", location = 0, index = 0}
#position = {kind = "builtin", name = "position", builtin = "position"}

// CHECK-LABEL: @pixel_coordinates_are_divided
// CHECK: air.texture size %arg0
// CHECK: air.math "divide"(%arg2
// CHECK: %[[AT:.*]] = arith.select {{.*}} vector<2xf32>
// CHECK: air.texture sample %arg0 with %arg1 at %[[AT]]
air.entry fragment @pixel_coordinates_are_divided(
    %image: !image {air.info = #image}, %pixels: !air.sampler {air.info = #pixels},
    %uv: vector<2xf32> {air.info = #uv}) -> (vector<4xf32> {air.info = #color}) {
  %texel = air.texture sample %image with %pixels at %uv : (!image, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return %texel : vector<4xf32>
}

// CHECK-LABEL: @plain_sample_is_left_alone
// CHECK: air.texture sample %arg0 with %arg1 at %arg2 :
air.entry fragment @plain_sample_is_left_alone(
    %image: !image {air.info = #image}, %plain: !air.sampler {air.info = #plain},
    %uv: vector<2xf32> {air.info = #uv}) -> (vector<4xf32> {air.info = #color}) {
  %texel = air.texture sample %image with %plain at %uv : (!image, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return %texel : vector<4xf32>
}

// CHECK-LABEL: @vertex_function_samples_level_zero
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: air.texture sample {{.*}} level %[[ZERO]]
air.entry vertex @vertex_function_samples_level_zero(
    %image: !image {air.info = #image}, %plain: !air.sampler {air.info = #plain},
    %corner: vector<2xf32> {air.info = #corner}) -> (vector<4xf32> {air.info = #position}) {
  %texel = air.texture sample %image with %plain at %corner : (!image, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return %texel : vector<4xf32>
}

// CHECK-LABEL: @written_level_has_a_view
// CHECK-SAME: count = 3 {{.*}} levels = 3
// CHECK: air.if
// CHECK-NEXT: air.texture write
// CHECK-NOT: level %
!target = !air.texture<"2d", float, write>
air.entry kernel @written_level_has_a_view(%image: !target {air.info = #image}) {
  %at = arith.constant dense<0> : vector<2xi32>
  %texel = arith.constant dense<1.0> : vector<4xf32>
  %level = arith.constant 2 : i32
  air.texture write %image at %at level %level inputs(%texel) : (!target, vector<2xi32>, i32, vector<4xf32>) -> ()
  air.return
}
