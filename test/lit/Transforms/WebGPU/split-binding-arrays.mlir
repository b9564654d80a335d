// RUN: air-opt %s --split-binding-arrays | FileCheck %s
// RUN: not air-opt %s --split-binding-arrays --disable-pattern=switch-on-element 2>&1 | FileCheck %s --check-prefix=LEFT

// LEFT: no pattern has rewritten this use of pair

!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled = !spirv.sampled_image<!image>
!sampler = !spirv.struct<Sampler, ()>
!pair = !spirv.ptr<!spirv.array<2 x !image>, UniformConstant>

spirv.module Logical GLSL450 {
  // CHECK: @[[FIRST:pair[_0-9]*]] bind(0, 0) {air.element = 0
  // CHECK: @[[SECOND:pair[_0-9]*]] bind(0, 3) {air.element = 1
  spirv.GlobalVariable @pair bind(0, 0) : !pair
  // CHECK: @unbounded_is_left_alone bind(0, 1) : !spirv.ptr<!spirv.rtarray
  spirv.GlobalVariable @unbounded_is_left_alone bind(0, 1) : !spirv.ptr<!spirv.rtarray<!image>, UniformConstant>
  spirv.GlobalVariable @linear bind(0, 2) : !spirv.ptr<!sampler, UniformConstant>

  // CHECK-LABEL: @constant_index
  // CHECK-NOT: spirv.Switch
  // CHECK: addressof @[[SECOND]] 
  spirv.func @constant_index(%at: vector<2xi32>) -> vector<4xf32> "None" {
    %one = spirv.Constant 1 : i32
    %images = spirv.mlir.addressof @pair : !pair
    %image_at = spirv.AccessChain %images[%one] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!image, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }

  // CHECK-LABEL: @dynamic_index
  // CHECK-SAME: (%[[INDEX:.*]]: i32
  // CHECK: spirv.Switch %[[INDEX]]
  // CHECK: addressof @[[FIRST]] 
  // CHECK: OpImageFetch
  // CHECK: addressof @[[SECOND]] 
  // CHECK: OpImageFetch
  spirv.func @dynamic_index(%index: i32, %at: vector<2xi32>) -> vector<4xf32> "None" {
    %images = spirv.mlir.addressof @pair : !pair
    %image_at = spirv.AccessChain %images[%index] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!image, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }

  // CHECK-LABEL: @derivatives_come_first
  // CHECK: OpDPdx
  // CHECK: OpDPdy
  // CHECK: spirv.Switch
  // CHECK-COUNT-2: OpImageSampleExplicitLod
  spirv.func @derivatives_come_first(%index: i32, %uv: vector<2xf32>) -> vector<4xf32> "None" {
    %images = spirv.mlir.addressof @pair : !pair
    %image_at = spirv.AccessChain %images[%index] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %sampler_at = spirv.mlir.addressof @linear : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!image, !sampler) -> !sampled
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled, vector<2xf32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }

  // CHECK-LABEL: @index_from_another_switch
  // CHECK: %[[LEVELS:.*]] = spirv.mlir.selection
  // CHECK: spirv.Switch %[[LEVELS]]
  spirv.func @index_from_another_switch(%index: i32, %at: vector<2xi32>) -> vector<4xf32> "None" {
    %firsts = spirv.mlir.addressof @pair : !pair
    %first_at = spirv.AccessChain %firsts[%index] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %first = spirv.Load "UniformConstant" %first_at : !image
    %levels = spirv.mlir.inst "OpImageQueryLevels"(%first) : (!image) -> i32
    %images = spirv.mlir.addressof @pair : !pair
    %image_at = spirv.AccessChain %images[%levels] : !pair, i32 -> !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!image, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
