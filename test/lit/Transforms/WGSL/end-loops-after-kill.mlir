// RUN: air-opt %s --end-loops-after-kill | FileCheck %s

spirv.module Logical GLSL450 {
  // CHECK-LABEL: spirv.func @helper
  // CHECK: spirv.mlir.addressof @discarded
  // CHECK-NEXT: spirv.Store
  // CHECK-NEXT: spirv.Kill
  spirv.func @helper() -> i1 "None" {
    spirv.Kill
  }

  // CHECK-LABEL: spirv.func @main
  // CHECK: spirv.mlir.loop
  // CHECK: %[[FLAG:.*]] = spirv.Load "Private"
  // CHECK: spirv.BranchConditional %[[FLAG]]
  // CHECK: spirv.Kill
  spirv.func @main() "None" {
    spirv.mlir.loop {
      spirv.Branch ^header
    ^header:
      %goes_on = spirv.FunctionCall @helper() : () -> i1
      spirv.BranchConditional %goes_on, ^latch, ^merge
    ^latch:
      spirv.Branch ^header
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @main
}
