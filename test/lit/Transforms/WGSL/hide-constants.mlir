// RUN: air-opt %s --hide-constants --hide-constants | FileCheck %s

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @main
  spirv.func @main(%x: i32) "None" {
    %zero = spirv.Constant 0 : i32
    %wide = spirv.Constant 32 : i32
    // CHECK: %[[ZERO:.*]] = spirv.mlir.opaque %cst0_i32
    // CHECK-NEXT: spirv.UDiv %arg0, %[[ZERO]]
    %0 = spirv.UDiv %x, %zero : i32
    // CHECK-NEXT: spirv.UDiv %arg0, %cst32_i32
    %1 = spirv.UDiv %x, %wide : i32
    // CHECK-NEXT: %[[WIDE:.*]] = spirv.mlir.opaque %cst32_i32
    // CHECK-NEXT: spirv.ShiftLeftLogical %arg0, %[[WIDE]]
    %2 = spirv.ShiftLeftLogical %x, %wide : i32, i32
    // CHECK-NEXT: %[[FIRST:.*]] = spirv.mlir.opaque %cst0_i32
    // CHECK-NEXT: spirv.ISub %[[FIRST]], %cst32_i32
    %3 = spirv.ISub %zero, %wide : i32
    spirv.Return
  }
}
