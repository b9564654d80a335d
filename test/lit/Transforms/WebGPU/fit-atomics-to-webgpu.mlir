// RUN: air-opt %s --target=webgpu --wgsl --pass-pipeline='builtin.module(fit-atomics-to-webgpu)' | FileCheck %s

!words = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>

spirv.module Logical GLSL450 {
  // CHECK: @counts {{.*}}air.atomic
  spirv.GlobalVariable @counts bind(0, 0) : !words
  // CHECK-NOT: air.atomic
  spirv.GlobalVariable @fixed bind(0, 1) {non_writable} : !words

  // CHECK-LABEL: @main
  // CHECK: %[[GIVEN:.*]] = spirv.Load "StorageBuffer"
  // CHECK: spirv.mlir.loop
  // CHECK: "GL.SMin"(%{{.*}}, %[[GIVEN]])
  // CHECK: "OpAtomicCompareExchange"
  // CHECK: "OpAtomicStore"
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %device = spirv.Constant 1 : i32
    %counts = spirv.mlir.addressof @counts : !words
    %fixed = spirv.mlir.addressof @fixed : !words
    %count = spirv.AccessChain %counts[%zero, %zero] : !words, i32, i32 -> !word
    %from = spirv.AccessChain %fixed[%zero, %zero] : !words, i32, i32 -> !word
    %given = spirv.mlir.inst "OpAtomicLoad"(%from, %device, %zero) : (!word, i32, i32) -> i32
    %old = spirv.mlir.inst "OpAtomicSMin"(%count, %device, %zero, %given) : (!word, i32, i32, i32) -> i32
    spirv.Store "StorageBuffer" %count, %old : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
