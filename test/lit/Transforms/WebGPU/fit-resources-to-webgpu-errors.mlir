// RUN: air-opt %s --pass-pipeline='builtin.module(fit-resources-to-webgpu)' --split-input-file --verify-diagnostics

!texels = !spirv.image<f32, Buffer, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
spirv.module Logical GLSL450 {
  // expected-error @below {{WebGPU has no texture buffers}}
  spirv.GlobalVariable @texels bind(0, 0) : !spirv.ptr<!texels, UniformConstant>
  spirv.func @main() "None" {
    %image_at = spirv.mlir.addressof @texels : !spirv.ptr<!texels, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !texels
    %size = spirv.mlir.inst "OpImageQuerySize"(%image) : (!texels) -> i32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{WebGPU has no uniform buffer of 65540 bytes}}
  spirv.GlobalVariable @large bind(0, 0) : !spirv.ptr<!spirv.struct<(f32 [65536])>, Uniform>
}

// -----

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!pair = !spirv.ptr<!spirv.array<2 x !image>, UniformConstant>
spirv.module Logical GLSL450 {
  // expected-error @below {{--split-binding-arrays must come first}}
  spirv.GlobalVariable @pair bind(0, 0) : !pair
  spirv.func @main(%index: i32, %at: vector<2xi32>) "None" {
    %images = spirv.mlir.addressof @pair : !pair
    %image_at = spirv.AccessChain %images[%index] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!image, vector<2xi32>) -> vector<4xf32>
    spirv.Return
  }
}
