// RUN: air-opt %s --guard-division | FileCheck %s
// RUN: air-opt %s --guard-division --guard-division | FileCheck %s
// RUN: air-opt %s --guard-division --disable-pattern=unsigned-division \
// RUN:   | FileCheck %s --check-prefix=SIGNED

spirv.module Logical GLSL450 {
  spirv.SpecConstant @x spec_id(0) = 8 : i32
  spirv.SpecConstant @y spec_id(1) = 0 : i32

  // CHECK:      @[[BAD:.*]] "OpSpecConstantOp" [array<i32: 170>, @y, 0 : i32]
  // CHECK-NEXT: @[[SAFE:.*]] "OpSpecConstantOp" [array<i32: 169>, @[[BAD]], 1 : i32, @y]
  // CHECK-NEXT: @spec_quotient "OpSpecConstantOp" [array<i32: 134>, @x, @[[SAFE]]]
  spirv.mlir.global @spec_quotient "OpSpecConstantOp" [array<i32: 134>, @x, @y] : i32

  // CHECK-NEXT: @safe_spec_quotient "OpSpecConstantOp" [array<i32: 135>, @x, 2 : i32]
  spirv.mlir.global @safe_spec_quotient "OpSpecConstantOp" [array<i32: 135>, @x, 2 : i32] : i32

  // CHECK-LABEL: @unknown_divisor(
  // CHECK-SAME:  %[[X:.*]]: i32, %[[Y:.*]]: i32
  // CHECK:       %[[ZERO:.*]] = spirv.Constant 0 : i32
  // CHECK-NEXT:  %[[BAD:.*]] = spirv.IEqual %[[Y]], %[[ZERO]]
  // CHECK-NEXT:  %[[ONE:.*]] = spirv.Constant 1 : i32
  // CHECK-NEXT:  %[[SAFE:.*]] = spirv.Select %[[BAD]], %[[ONE]], %[[Y]]
  // CHECK-NEXT:  spirv.UDiv %[[X]], %[[SAFE]]
  // SIGNED-LABEL: @unknown_divisor(
  // SIGNED-NEXT:  spirv.UDiv %arg0, %arg1
  spirv.func @unknown_divisor(%x: i32, %y: i32) -> i32 "None" {
    %0 = spirv.UDiv %x, %y : i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @signed_overflow(
  // CHECK:       spirv.Constant -9223372036854775808 : i64
  // CHECK:       spirv.Constant -1 : i64
  // CHECK:       spirv.LogicalAnd
  // CHECK-NEXT:  %[[BAD:.*]] = spirv.LogicalOr
  // CHECK:       %[[SAFE:.*]] = spirv.Select %[[BAD]]
  // CHECK-NEXT:  spirv.SRem %{{.*}}, %[[SAFE]]
  // SIGNED-LABEL: @signed_overflow(
  // SIGNED:       spirv.Select
  spirv.func @signed_overflow(%x: i64, %y: i64) -> i64 "None" {
    %0 = spirv.SRem %x, %y : i64
    spirv.ReturnValue %0 : i64
  }

  // CHECK-LABEL: @vector_with_a_lane_of_minus_one(
  // CHECK:       spirv.Constant dense<-128> : vector<2xi8>
  // CHECK-NOT:   spirv.LogicalOr
  // CHECK:       %[[SAFE:.*]] = spirv.Select %{{.*}} : vector<2xi1>, vector<2xi8>
  // CHECK-NEXT:  spirv.SMod %{{.*}}, %[[SAFE]]
  spirv.func @vector_with_a_lane_of_minus_one(%x: vector<2xi8>) -> vector<2xi8> "None" {
    %y = spirv.Constant dense<[3, -1]> : vector<2xi8>
    %0 = spirv.SMod %x, %y : vector<2xi8>
    spirv.ReturnValue %0 : vector<2xi8>
  }

  // CHECK-LABEL: @mixed_signedness(
  // CHECK:       %[[SAFE:.*]] = spirv.Select
  // CHECK-NEXT:  "OpSDiv"(%{{.*}}, %[[SAFE]])
  spirv.func @mixed_signedness(%x: si32, %y: i32) -> i32 "None" {
    %0 = spirv.mlir.inst "OpSDiv"(%x, %y) : (si32, i32) -> i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @widened_dividend_cannot_overflow(
  // CHECK:       %[[BAD:.*]] = spirv.IEqual
  // CHECK-NOT:   spirv.LogicalAnd
  // CHECK:       spirv.Select %[[BAD]]
  spirv.func @widened_dividend_cannot_overflow(%x: i16, %y: i32) -> i32 "None" {
    %wide = spirv.UConvert %x : i16 to i32
    %0 = spirv.SDiv %wide, %y : i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @malformed_division_is_left_alone(
  // CHECK-NEXT:  "OpUDiv"(%arg0)
  spirv.func @malformed_division_is_left_alone(%x: i32) -> i32 "None" {
    %0 = spirv.mlir.inst "OpUDiv"(%x) : (i32) -> i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @safe_divisors_are_left_alone(
  // CHECK-NOT:   spirv.Select
  spirv.func @safe_divisors_are_left_alone(%x: i32, %y: i32) -> i32 "None" {
    %seven = spirv.Constant 7 : i32
    %0 = spirv.SDiv %x, %seven : i32
    %odd = spirv.BitwiseOr %y, %seven : i32
    %1 = spirv.UMod %0, %odd : i32
    spirv.ReturnValue %1 : i32
  }
}
