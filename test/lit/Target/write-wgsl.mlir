// RUN: air-opt %s --emit=wgsl | FileCheck %s

!words = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>

spirv.module Logical GLSL450 {
  // CHECK: @group(0) @binding(2) var<storage, read_write> data: array<u32>;
  spirv.GlobalVariable @data bind(0, 2) : !words

  // CHECK: @compute @workgroup_size(4, 1, 1)
  // CHECK-NEXT: fn swap() {
  spirv.func @swap() "None" {
    %zero = spirv.Constant 0 : i32
    %least = spirv.Constant -2147483648 : i32
    %data = spirv.mlir.addressof @data : !words
    %cell = spirv.AccessChain %data[%zero, %zero] : !words, i32, i32 -> !word
    %first = spirv.Load "StorageBuffer" %cell : i32
    // CHECK: loop {
    // CHECK-NEXT: if !(bitcast<i32>([[A:v[0-9]+]]) > i32(-2147483648)) {
    // CHECK-NEXT: break;
    // CHECK-NEXT: }
    // CHECK-NEXT: let [[OLD:v[0-9]+]] = [[A]];
    // CHECK-NEXT: [[A]] = [[B:v[0-9]+]];
    // CHECK-NEXT: [[B]] = [[OLD]];
    // CHECK-NEXT: }
    // CHECK-NEXT: data[0u] = [[B]];
    %last = spirv.mlir.loop -> i32 {
      spirv.Branch ^header(%first, %least : i32, i32)
    ^header(%a: i32, %b: i32):
      %again = spirv.SGreaterThan %a, %least : i32
      spirv.BranchConditional %again, ^latch, ^merge
    ^latch:
      spirv.Branch ^header(%b, %a : i32, i32)
    ^merge:
      spirv.mlir.merge %b : i32
    }
    spirv.Store "StorageBuffer" %cell, %last : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @swap
  spirv.ExecutionMode @swap "LocalSize", 4, 1, 1
}
