// RUN: air-opt %s --set-storage-formats --storage-format=0.0=rgba8 | FileCheck %s --check-prefixes=CHECK,VULKAN
// RUN: air-opt %s --set-storage-formats --storage-format=0=rgba8 --target=webgpu \
// RUN:   2> %t | FileCheck %s --check-prefixes=CHECK,WEBGPU
// RUN: FileCheck %s --check-prefix=WARNING < %t

!given = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>
!not_given = !spirv.image<si32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>
!declared = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, R32f>
!sampled = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>

// CHECK: air.reflection = {{.*}}format = rgba8>
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<resources = [<kind = texture, set = 0, binding = 0>]>} {
  // CHECK: bind(0, 0) {{.*}}Rgba8>
  spirv.GlobalVariable @given bind(0, 0) {air.resource = 0} : !spirv.ptr<!given, UniformConstant>
  // VULKAN: bind(0, 1) {{.*}}Unknown>
  // WEBGPU: bind(0, 1) {{.*}}Rgba32i>
  // WARNING: the storage texture at binding 0.1 is given the format rgba32i
  spirv.GlobalVariable @not_given bind(0, 1) : !spirv.ptr<!not_given, UniformConstant>
  // CHECK: @declared_is_left_alone {{.*}}R32f>
  spirv.GlobalVariable @declared_is_left_alone bind(0, 2) : !spirv.ptr<!declared, UniformConstant>
  // CHECK: @sampled_is_left_alone {{.*}}Unknown>
  spirv.GlobalVariable @sampled_is_left_alone bind(0, 3) : !spirv.ptr<!sampled, UniformConstant>

  spirv.func @main() "None" {
    %given_at = spirv.mlir.addressof @given : !spirv.ptr<!given, UniformConstant>
    %given = spirv.Load "UniformConstant" %given_at : !given
    %given_size = spirv.mlir.inst "OpImageQuerySize"(%given) : (!given) -> vector<2xi32>
    %not_given_at = spirv.mlir.addressof @not_given : !spirv.ptr<!not_given, UniformConstant>
    %not_given = spirv.Load "UniformConstant" %not_given_at : !not_given
    %not_given_size = spirv.mlir.inst "OpImageQuerySize"(%not_given) : (!not_given) -> vector<2xi32>
    %declared_at = spirv.mlir.addressof @declared_is_left_alone : !spirv.ptr<!declared, UniformConstant>
    %declared = spirv.Load "UniformConstant" %declared_at : !declared
    %declared_size = spirv.mlir.inst "OpImageQuerySize"(%declared) : (!declared) -> vector<2xi32>
    %sampled_at = spirv.mlir.addressof @sampled_is_left_alone : !spirv.ptr<!sampled, UniformConstant>
    %sampled = spirv.Load "UniformConstant" %sampled_at : !sampled
    %sampled_size = spirv.mlir.inst "OpImageQuerySize"(%sampled) : (!sampled) -> vector<2xi32>
    spirv.Return
  }
}
