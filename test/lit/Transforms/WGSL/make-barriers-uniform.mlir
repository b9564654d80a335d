// RUN: air-opt %s --make-barriers-uniform --make-barriers-uniform | FileCheck %s

spirv.module Logical GLSL450 {
  spirv.GlobalVariable @flag : !spirv.ptr<i1, Workgroup>
  spirv.SpecConstant @given = true

  // CHECK-LABEL: spirv.func @main
  spirv.func @main() "None" {
    // CHECK: %[[GIVEN:.*]] = spirv.mlir.referenceof
    // CHECK: spirv.BranchConditional %[[GIVEN]]
    %given = spirv.mlir.referenceof @given : i1
    spirv.mlir.selection {
      spirv.BranchConditional %given, ^waits, ^merge
    ^waits:
      spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }
    // CHECK: %[[ALL:.*]] = spirv.mlir.uniform_load
    // CHECK-NEXT: %[[AGREED:.*]] = spirv.INotEqual %[[ALL]]
    // CHECK-NEXT: spirv.BranchConditional %[[AGREED]]
    // CHECK-NOT: uniform_load
    %address = spirv.mlir.addressof @flag : !spirv.ptr<i1, Workgroup>
    %flag = spirv.Load "Workgroup" %address : i1
    spirv.mlir.selection {
      spirv.BranchConditional %flag, ^waits, ^merge
    ^waits:
      spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
}
