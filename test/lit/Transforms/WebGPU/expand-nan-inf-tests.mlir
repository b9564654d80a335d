// RUN: air-opt %s --expand-nan-inf-tests | FileCheck %s

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @nan(
  // CHECK-NEXT:  %[[BITS:.*]] = spirv.Bitcast %arg0 : f32 to i32
  // CHECK-NEXT:  %[[MASK:.*]] = spirv.Constant 2147483647 : i32
  // CHECK-NEXT:  %[[MAGNITUDE:.*]] = spirv.BitwiseAnd %[[BITS]], %[[MASK]]
  // CHECK-NEXT:  %[[INFINITY:.*]] = spirv.Constant 2139095040 : i32
  // CHECK-NEXT:  %[[RESULT:.*]] = spirv.UGreaterThan %[[MAGNITUDE]], %[[INFINITY]]
  // CHECK-NEXT:  spirv.ReturnValue %[[RESULT]]
  spirv.func @nan(%x: f32) -> i1 "None" {
    %0 = spirv.IsNan %x : f32
    spirv.ReturnValue %0 : i1
  }

  // CHECK-LABEL: @infinite_halves(
  // CHECK:       spirv.Constant 31744 : i32
  // CHECK-NEXT:  %[[FIRST:.*]] = spirv.IEqual
  // CHECK:       %[[SECOND:.*]] = spirv.IEqual
  // CHECK-NEXT:  spirv.CompositeConstruct %[[FIRST]], %[[SECOND]]
  spirv.func @infinite_halves(%x: vector<2xf16>) -> vector<2xi1> "None" {
    %0 = spirv.IsInf %x : vector<2xf16>
    spirv.ReturnValue %0 : vector<2xi1>
  }

  // CHECK-LABEL: @generic_op_on_a_double(
  // CHECK:       spirv.GL.UMin
  // CHECK:       spirv.Constant 2146435072 : i32
  // CHECK-NEXT:  spirv.UGreaterThan
  spirv.func @generic_op_on_a_double(%x: f64) -> i1 "None" {
    %0 = spirv.mlir.inst "OpIsNan"(%x) : (f64) -> i1
    spirv.ReturnValue %0 : i1
  }

  // CHECK-LABEL: @unreachable_block(
  // CHECK-NOT:   spirv.IsNan
  spirv.func @unreachable_block(%x: f32) "None" {
    spirv.Return
  ^never:
    %0 = spirv.IsNan %x : f32
    spirv.Return
  }

  // CHECK-LABEL: @comparison_is_left_alone(
  // CHECK-NEXT:  spirv.FOrdEqual %arg0, %arg0
  spirv.func @comparison_is_left_alone(%x: f32) -> i1 "None" {
    %0 = spirv.FOrdEqual %x, %x : f32
    spirv.ReturnValue %0 : i1
  }
}
