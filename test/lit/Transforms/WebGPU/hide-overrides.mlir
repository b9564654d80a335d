// RUN: air-opt %s --hide-overrides --hide-overrides | FileCheck %s

spirv.module Logical GLSL450 {
  spirv.SpecConstant @n = 0 : i32

  // CHECK-LABEL: spirv.func @divides
  // CHECK-NEXT: %[[COPY:.*]] = spirv.Variable
  // CHECK-NEXT: %[[N:.*]] = spirv.mlir.referenceof @n
  // CHECK-NEXT: spirv.Store "Function" %[[COPY]], %[[N]]
  // CHECK-NEXT: %[[HIDDEN:.*]] = spirv.Load "Function" %[[COPY]]
  // CHECK-NEXT: spirv.UDiv %arg0, %[[HIDDEN]]
  spirv.func @divides(%x: i32) -> i32 "None" {
    %n = spirv.mlir.referenceof @n : i32
    %share = spirv.UDiv %x, %n : i32
    spirv.ReturnValue %share : i32
  }
}
