// RUN: air-opt %s --fetch-integer-textures --split-input-file --verify-diagnostics

!integers = !spirv.image<si32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled_integers = !spirv.sampled_image<!integers>
!sampler = !spirv.struct<Sampler, ()>
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<resources = [
    <kind = sampler, state = <t_address = clamp_to_border>>]>} {
  spirv.GlobalVariable @integers bind(0, 0) : !spirv.ptr<!integers, UniformConstant>
  spirv.GlobalVariable @fixed bind(0, 1) {air.resource = 0} : !spirv.ptr<!sampler, UniformConstant>
  spirv.func @border(%uv: vector<2xf32>) "None" {
    %image_at = spirv.mlir.addressof @integers : !spirv.ptr<!integers, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !integers
    %sampler_at = spirv.mlir.addressof @fixed : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!integers, !sampler) -> !sampled_integers
    // expected-error @below {{WebGPU has no sampler that clamps to a border}}
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled_integers, vector<2xf32>) -> vector<4xsi32>
    spirv.Return
  }
}

// -----

!integers = !spirv.image<si32, Cube, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled_integers = !spirv.sampled_image<!integers>
!sampler = !spirv.struct<Sampler, ()>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @integers bind(0, 0) : !spirv.ptr<!integers, UniformConstant>
  spirv.GlobalVariable @bound bind(0, 1) : !spirv.ptr<!sampler, UniformConstant>
  spirv.func @cube(%uv: vector<3xf32>) "None" {
    %image_at = spirv.mlir.addressof @integers : !spirv.ptr<!integers, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !integers
    %sampler_at = spirv.mlir.addressof @bound : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!integers, !sampler) -> !sampled_integers
    // expected-error @below {{WebGPU cannot sample an integer texture as a cube}}
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled_integers, vector<3xf32>) -> vector<4xsi32>
    spirv.Return
  }
}
