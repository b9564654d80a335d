// RUN: air-opt %s --set-storage-formats --storage-format=0.0=rgba8 | FileCheck %s --check-prefixes=CHECK,VULKAN
// RUN: air-opt %s --pass-pipeline='builtin.module(set-storage-formats)' --storage-format=0=rgba8 --target=webgpu \
// RUN:   2> %t | FileCheck %s --check-prefixes=CHECK,WEBGPU
// RUN: FileCheck %s --check-prefix=WARNING < %t

// CHECK: air.reflection = {{.*}}format = rgba8>
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<resources = [<kind = texture, set = 0, binding = 0>]>} {
  // CHECK: bind(0, 0) {{.*}}Rgba8>
  spirv.GlobalVariable @given bind(0, 0) {air.resource = 0} : !spirv.ptr<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>, UniformConstant>
  // VULKAN: bind(0, 1) {{.*}}Unknown>
  // WEBGPU: bind(0, 1) {{.*}}Rgba32i>
  // WARNING: the storage texture at binding 0.1 is given the format rgba32i
  spirv.GlobalVariable @not_given bind(0, 1) : !spirv.ptr<!spirv.image<si32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>, UniformConstant>
  // CHECK: @declared_is_left_alone {{.*}}R32f>
  spirv.GlobalVariable @declared_is_left_alone bind(0, 2) : !spirv.ptr<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, R32f>, UniformConstant>
  // CHECK: @sampled_is_left_alone {{.*}}Unknown>
  spirv.GlobalVariable @sampled_is_left_alone bind(0, 3) : !spirv.ptr<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>, UniformConstant>
}
