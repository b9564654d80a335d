// RUN: air-opt %s --fetch-integer-textures 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t

!integers = !spirv.image<si32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled_integers = !spirv.sampled_image<!integers>
!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled = !spirv.sampled_image<!image>
!sampler = !spirv.struct<Sampler, ()>

// CHECK: air.reflection = {{.*}}host_states = [<spec_id = 0>]
// CHECK: spirv.SpecConstant @[[STATE:bound_state_0]] spec_id(0)
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<resources = [
    <kind = sampler, state = <s_address = repeat>>, <kind = sampler>]>} {
  spirv.GlobalVariable @integers bind(0, 0) : !spirv.ptr<!integers, UniformConstant>
  spirv.GlobalVariable @floats bind(0, 1) : !spirv.ptr<!image, UniformConstant>
  spirv.GlobalVariable @fixed bind(0, 2) {air.resource = 0} : !spirv.ptr<!sampler, UniformConstant>
  spirv.GlobalVariable @bound bind(0, 3) {air.resource = 1} : !spirv.ptr<!sampler, UniformConstant>

  // CHECK-LABEL: @constexpr_sampler
  // CHECK-NOT: referenceof
  // CHECK: %[[TEXEL:.*]] = spirv.mlir.inst "OpImageFetch"
  // CHECK-NEXT: spirv.ReturnValue %[[TEXEL]]
  spirv.func @constexpr_sampler(%uv: vector<2xf32>) -> vector<4xsi32> "None" {
    %image_at = spirv.mlir.addressof @integers : !spirv.ptr<!integers, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !integers
    %sampler_at = spirv.mlir.addressof @fixed : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!integers, !sampler) -> !sampled_integers
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled_integers, vector<2xf32>) -> vector<4xsi32>
    spirv.ReturnValue %texel : vector<4xsi32>
  }

  // WARNING: set the overridable constant 0 to the state of the sampler at binding 0.3
  // CHECK-LABEL: @bound_sampler
  // CHECK: referenceof @[[STATE]]
  // CHECK: OpImageFetch
  // CHECK-COUNT-4: OpImageGather
  // CHECK-NOT: OpImageSample
  spirv.func @bound_sampler(%uv: vector<2xf32>) -> vector<4xsi32> "None" {
    %image_at = spirv.mlir.addressof @integers : !spirv.ptr<!integers, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !integers
    %sampler_at = spirv.mlir.addressof @bound : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!integers, !sampler) -> !sampled_integers
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled_integers, vector<2xf32>) -> vector<4xsi32>
    spirv.ReturnValue %texel : vector<4xsi32>
  }

  // CHECK-LABEL: @floats_are_left_alone
  // CHECK: OpImageSampleImplicitLod
  spirv.func @floats_are_left_alone(%uv: vector<2xf32>) -> vector<4xf32> "None" {
    %image_at = spirv.mlir.addressof @floats : !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %sampler_at = spirv.mlir.addressof @bound : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!image, !sampler) -> !sampled
    %texel = spirv.mlir.inst "OpImageSampleImplicitLod"(%both, %uv) : (!sampled, vector<2xf32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
