// RUN: air-opt %s --split-combined-samplers | FileCheck %s

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled = !spirv.sampled_image<!image>
!sampler = !spirv.struct<Sampler, ()>

spirv.module Logical GLSL450 {
  // CHECK: @[[TEXTURE:combined[_0-9]*]] bind(0, 0) {{.*}}!spirv.ptr<!spirv.image
  // CHECK: @combined_sampler bind(0, 3) {{.*}}<Sampler
  spirv.GlobalVariable @combined bind(0, 0) : !spirv.ptr<!sampled, UniformConstant>
  // CHECK: @image bind(0, 1)
  spirv.GlobalVariable @image bind(0, 1) : !spirv.ptr<!image, UniformConstant>
  // CHECK: @beside_image_sampler bind(0, 4)
  spirv.GlobalVariable @beside_image bind(0, 1) : !spirv.ptr<!sampler, UniformConstant>
  // CHECK: @lone_is_left_alone bind(0, 2)
  spirv.GlobalVariable @lone_is_left_alone bind(0, 2) : !spirv.ptr<!sampler, UniformConstant>

  // CHECK-LABEL: @joined_at_the_use
  // CHECK: addressof @[[TEXTURE]] 
  // CHECK: addressof @combined_sampler
  // CHECK: %[[JOINED:.*]] = spirv.mlir.inst "OpSampledImage"
  // CHECK: "OpImageSampleImplicitLod"(%[[JOINED]]
  spirv.func @joined_at_the_use(%uv: vector<2xf32>) -> vector<4xf32> "None" {
    %both_at = spirv.mlir.addressof @combined : !spirv.ptr<!sampled, UniformConstant>
    %both = spirv.Load "UniformConstant" %both_at : !sampled
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled, vector<2xf32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
