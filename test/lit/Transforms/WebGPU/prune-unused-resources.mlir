// RUN: air-opt %s --prune-unused-resources | FileCheck %s

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampler = !spirv.struct<Sampler, ()>
!buffer = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>

spirv.module Logical GLSL450 {
  // CHECK-NOT: @unused
  spirv.GlobalVariable @unused_sampler bind(0, 0) : !spirv.ptr<!sampler, UniformConstant>
  // CHECK-NOT: @only_loaded
  spirv.GlobalVariable @only_loaded bind(0, 1) : !spirv.ptr<!image, UniformConstant>
  // CHECK: spirv.GlobalVariable @fetched
  spirv.GlobalVariable @fetched bind(0, 2) : !spirv.ptr<!image, UniformConstant>
  // CHECK: spirv.GlobalVariable @idle_buffer_is_left_alone
  spirv.GlobalVariable @idle_buffer_is_left_alone bind(0, 3) : !spirv.ptr<!buffer, StorageBuffer>

  // CHECK-LABEL: @main
  // CHECK-NOT: @only_loaded
  // CHECK: OpImageFetch
  spirv.func @main(%at: vector<2xi32>) -> vector<4xf32> "None" {
    %idle_at = spirv.mlir.addressof @only_loaded : !spirv.ptr<!image, UniformConstant>
    %idle = spirv.Load "UniformConstant" %idle_at : !image
    %image_at = spirv.mlir.addressof @fetched : !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!image, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
