// RUN: air-opt %s --fit-interface-to-webgpu | FileCheck %s

!masks = !spirv.ptr<!spirv.array<1 x i32>, Output>

spirv.module Logical GLSL450 {
  // CHECK: spirv.GlobalVariable @mask built_in("SampleMask") : !spirv.ptr<i32, Output>
  spirv.GlobalVariable @mask built_in("SampleMask") : !masks

  // CHECK-LABEL: @sample_mask(
  // CHECK-NOT:   spirv.AccessChain
  // CHECK:       %[[WORD:.*]] = spirv.mlir.addressof @mask : !spirv.ptr<i32, Output>
  // CHECK-NEXT:  spirv.Store "Output" %[[WORD]]
  spirv.func @sample_mask() "None" {
    %zero = spirv.Constant 0 : i32
    %masks = spirv.mlir.addressof @mask : !masks
    %word = spirv.AccessChain %masks[%zero] : !masks, i32 -> !spirv.ptr<i32, Output>
    spirv.Store "Output" %word, %zero : i32
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @sample_mask, @mask

  // CHECK:     "OriginUpperLeft"
  // CHECK-NOT: "DepthGreater"
  spirv.ExecutionMode @sample_mask "OriginUpperLeft"
  spirv.ExecutionMode @sample_mask "DepthGreater"
}
