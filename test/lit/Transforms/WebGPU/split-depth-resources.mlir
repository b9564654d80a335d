// RUN: air-opt %s --split-depth-resources | FileCheck %s

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled = !spirv.sampled_image<!image>
!sampler = !spirv.struct<Sampler, ()>

spirv.module Logical GLSL450 {
  // CHECK: @[[PLAIN:mixed[_0-9]*]] bind(0, 0) {{.*}}NoDepth
  // CHECK: @mixed_comparison bind(0, 3) {air.comparison{{.*}}IsDepth
  spirv.GlobalVariable @mixed bind(0, 0) : !spirv.ptr<!image, UniformConstant>
  // CHECK: @only_compares{{.*}} bind(0, 1) {air.comparison
  spirv.GlobalVariable @only_compares bind(0, 1) : !spirv.ptr<!sampler, UniformConstant>
  // CHECK: @plain_is_left_alone bind(0, 2) :
  spirv.GlobalVariable @plain_is_left_alone bind(0, 2) : !spirv.ptr<!sampler, UniformConstant>

  // CHECK-LABEL: @compare
  // CHECK: addressof @mixed_comparison
  spirv.func @compare(%uv: vector<2xf32>, %depth: f32) -> f32 "None" {
    %image_at = spirv.mlir.addressof @mixed : !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %sampler_at = spirv.mlir.addressof @only_compares : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!image, !sampler) -> !sampled
    %lit = spirv.mlir.inst "OpImageSampleDrefImplicitLod"(%both, %uv, %depth) : (!sampled, vector<2xf32>, f32) -> f32
    spirv.ReturnValue %lit : f32
  }

  // CHECK-LABEL: @sample
  // CHECK: addressof @[[PLAIN]] 
  spirv.func @sample(%uv: vector<2xf32>) -> vector<4xf32> "None" {
    %image_at = spirv.mlir.addressof @mixed : !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %sampler_at = spirv.mlir.addressof @plain_is_left_alone : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!image, !sampler) -> !sampled
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled, vector<2xf32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
