// RUN: air-opt %s --push-constants-to-uniform | FileCheck %s

!plain = !spirv.struct<(f32 [0], f32 [4])>
!tight = !spirv.struct<(f32 [0], !spirv.array<4 x f32, stride=4> [4])>

// CHECK: air.reflection = {{.*}}kind = push_constants{{.*}}set = 1, binding = 0{{.*}}<size = 16
spirv.module Logical GLSL450 {
  // CHECK: @bound_is_left_alone bind(0, 0)
  spirv.GlobalVariable @bound_is_left_alone bind(0, 0) : !spirv.ptr<!plain, Uniform>
  // CHECK: @plain{{.*}} bind(1, 0) {{.*}}(f32 [0], f32 [4])>, Uniform>
  spirv.GlobalVariable @plain : !spirv.ptr<!plain, PushConstant>
  // A uniform buffer has no array of this stride.
  // CHECK: @tight{{.*}} bind(1, 0) {{.*}}!spirv.array<2 x vector<4xi32>, stride=16>
  spirv.GlobalVariable @tight : !spirv.ptr<!tight, PushConstant>

  // CHECK-LABEL: @keeps_its_members
  // CHECK: spirv.Load "Uniform" %{{.*}} : f32
  spirv.func @keeps_its_members() -> f32 "None" {
    %block = spirv.mlir.addressof @plain : !spirv.ptr<!plain, PushConstant>
    %one = spirv.Constant 1 : i32
    %place = spirv.AccessChain %block[%one] : !spirv.ptr<!plain, PushConstant>, i32 -> !spirv.ptr<f32, PushConstant>
    %value = spirv.Load "PushConstant" %place : f32
    spirv.ReturnValue %value : f32
  }

  // CHECK-LABEL: @reads_words
  // CHECK: %[[WORD:.*]] = spirv.Load "Uniform" %{{.*}} : i32
  // CHECK: spirv.Bitcast %[[WORD]] : i32 to f32
  spirv.func @reads_words() -> f32 "None" {
    %block = spirv.mlir.addressof @tight : !spirv.ptr<!tight, PushConstant>
    %one = spirv.Constant 1 : i32
    %place = spirv.AccessChain %block[%one, %one] : !spirv.ptr<!tight, PushConstant>, i32, i32 -> !spirv.ptr<f32, PushConstant>
    %value = spirv.Load "PushConstant" %place : f32
    spirv.ReturnValue %value : f32
  }
}
