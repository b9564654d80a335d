// RUN: not air-opt %s --check-for-msl 2>&1 | FileCheck %s

// Only what the function uses is refused.
!sampler = !spirv.struct<Sampler, ()>
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<name = "main", stage = kernel, resources = [
    <kind = sampler, state = <mag_filter = bicubic>>, <kind = sampler, state = <lod_bias = 1.0>>]>} {
  // CHECK-NOT: bicubic
  spirv.GlobalVariable @unused_is_left_alone bind(0, 0) {air.resource = 0} : !spirv.ptr<!sampler, UniformConstant>
  // CHECK: :[[@LINE+1]]:{{.*}} no MSL: cannot keep a constexpr sampler with a reduction or a bias
  spirv.GlobalVariable @biased bind(0, 1) {air.resource = 1} : !spirv.ptr<!sampler, UniformConstant>
  spirv.func @main() "None" {
    %sampler_at = spirv.mlir.addressof @biased : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
