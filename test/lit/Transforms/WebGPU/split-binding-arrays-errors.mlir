// RUN: air-opt %s --split-binding-arrays --split-input-file --verify-diagnostics

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
spirv.module Logical GLSL450 {
  // expected-error @below {{cannot split the array many: it needs 1 to 1000 elements}}
  spirv.GlobalVariable @many bind(0, 0) : !spirv.ptr<!spirv.array<1001 x !image>, UniformConstant>
}

// -----

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @one bind(0, 0) : !spirv.ptr<!image, UniformConstant>
  spirv.GlobalVariable @other bind(0, 1) : !spirv.ptr<!image, UniformConstant>
  spirv.func @either(%which: i1) "None" {
    %one_at = spirv.mlir.addressof @one : !spirv.ptr<!image, UniformConstant>
    %one = spirv.Load "UniformConstant" %one_at : !image
    %other_at = spirv.mlir.addressof @other : !spirv.ptr<!image, UniformConstant>
    %other = spirv.Load "UniformConstant" %other_at : !image
    // expected-error @below {{cannot tell which binding a texture, sampler or buffer pointer comes from}}
    %image = spirv.mlir.inst "OpSelect"(%which, %one, %other) : (i1, !image, !image) -> !image
    spirv.Return
  }
}
