// RUN: air-opt %s -p fit-instructions-to-webgpu | FileCheck %s
// RUN: air-opt %s --fit-instructions-to-webgpu --expand-nan-inf-tests --check-for-webgpu -o /dev/null

!pair = !spirv.struct<(i32, i32)>
!layers = !spirv.image<f32, Dim2D, NoDepth, Arrayed, SingleSampled, NeedSampler, Unknown>
!packed = !spirv.struct<(i32 [0], f32 [4])>
!plain = !spirv.struct<(i32, f32)>

// CHECK-NOT: air.capabilities
spirv.module Logical GLSL450 attributes {air.capabilities = ["Shader", "DemoteToHelperInvocation"]} {
  // CHECK-NOT: OpSourceContinued
  spirv.mlir.global @source "OpSourceContinued" ["more text"]

  // CHECK-LABEL: @signed_operation(
  // CHECK-NEXT:  %[[X:.*]] = spirv.Bitcast %arg0 : i32 to si32
  // CHECK-NEXT:  %[[Y:.*]] = spirv.Bitcast %arg1 : i32 to si32
  // CHECK-NEXT:  %[[Q:.*]] = spirv.mlir.inst "OpSDiv"(%[[X]], %[[Y]]) : (si32, si32) -> si32
  // CHECK-NEXT:  spirv.Bitcast %[[Q]] : si32 to i32
  spirv.func @signed_operation(%x: i32, %y: i32) -> i32 "None" {
    %0 = spirv.SDiv %x, %y : i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @right_signedness_is_left_alone(
  // CHECK-NEXT:  spirv.UDiv %arg0, %arg1
  spirv.func @right_signedness_is_left_alone(%x: i32, %y: i32) -> i32 "None" {
    %0 = spirv.UDiv %x, %y : i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @signed_modulo(
  // CHECK:       "OpSDiv"({{.*}}) : (si32, si32) -> si32
  // CHECK:       %[[REST:.*]] = spirv.mlir.inst "OpISub"(%arg0,
  // CHECK:       %[[RESULT:.*]] = spirv.mlir.inst "OpIAdd"(%[[REST]],
  // CHECK-NEXT:  spirv.ReturnValue %[[RESULT]]
  spirv.func @signed_modulo(%x: i32, %y: i32) -> i32 "None" {
    %0 = spirv.SMod %x, %y : i32
    spirv.ReturnValue %0 : i32
  }

  // CHECK-LABEL: @carry(
  // CHECK-NEXT:  %[[SUM:.*]] = spirv.mlir.inst "OpIAdd"(%arg0, %arg1)
  // CHECK-NEXT:  "OpULessThan"(%[[SUM]], %arg0)
  // CHECK:       "OpCompositeConstruct"(%[[SUM]],
  spirv.func @carry(%x: i32, %y: i32) -> !pair "None" {
    %0 = spirv.IAddCarry %x, %y : !pair
    spirv.ReturnValue %0 : !pair
  }

  // CHECK-LABEL: @borrow(
  // CHECK-NEXT:  %[[DIFFERENCE:.*]] = spirv.mlir.inst "OpISub"(%arg0, %arg1)
  // CHECK-NEXT:  "OpULessThan"(%arg0, %arg1)
  // CHECK:       "OpCompositeConstruct"(%[[DIFFERENCE]],
  spirv.func @borrow(%x: i32, %y: i32) -> !pair "None" {
    %0 = spirv.ISubBorrow %x, %y : !pair
    spirv.ReturnValue %0 : !pair
  }

  // CHECK-LABEL: @wide_product(
  // CHECK:       spirv.Constant 65535
  // CHECK:       %[[LOW:.*]] = spirv.mlir.inst "OpIMul"(%arg0, %arg1)
  // CHECK-NEXT:  "OpCompositeConstruct"(%[[LOW]],
  spirv.func @wide_product(%x: i32, %y: i32) -> !pair "None" {
    %0 = spirv.UMulExtended %x, %y : !pair
    spirv.ReturnValue %0 : !pair
  }

  // CHECK-LABEL: @unordered_comparison(
  // CHECK-NEXT:  %[[NO:.*]] = spirv.mlir.inst "OpFOrdGreaterThanEqual"(%arg0, %arg1)
  // CHECK-NEXT:  "OpLogicalNot"(%[[NO]])
  spirv.func @unordered_comparison(%x: f32, %y: f32) -> i1 "None" {
    %0 = spirv.FUnordLessThan %x, %y : f32
    spirv.ReturnValue %0 : i1
  }

  // CHECK-LABEL: @modf_through_a_pointer(
  // CHECK-NEXT:  %[[WHOLE:.*]] = spirv.mlir.inst "GL.Trunc"(%arg0)
  // CHECK-NEXT:  %[[FRACTION:.*]] = spirv.mlir.inst "OpFSub"(%arg0, %[[WHOLE]])
  // CHECK-NEXT:  spirv.Store "Function" %arg1, %[[WHOLE]]
  // CHECK-NEXT:  spirv.ReturnValue %[[FRACTION]]
  spirv.func @modf_through_a_pointer(%x: f32, %whole: !spirv.ptr<f32, Function>) -> f32 "None" {
    %0 = spirv.mlir.inst "GL.Modf"(%x, %whole) : (f32, !spirv.ptr<f32, Function>) -> f32
    spirv.ReturnValue %0 : f32
  }

  // CHECK-LABEL: @frexp_into_a_struct(
  // CHECK-NEXT:  "OpBitcast"(%arg0) : (f32) -> si32
  // CHECK:       "OpShiftRightLogical"({{.*}}) : (i32, i32) -> i32
  // CHECK:       "OpCompositeConstruct"
  spirv.func @frexp_into_a_struct(%x: f32) "None" {
    %0 = spirv.GL.FrexpStruct %x : f32 -> !spirv.struct<(f32, si32)>
    spirv.Return
  }

  // CHECK-LABEL: @infinity(
  // CHECK-NEXT:  %[[BITS:.*]] = spirv.Constant 2139095040 : i32
  // CHECK-NEXT:  spirv.Bitcast %[[BITS]] : i32 to f32
  // CHECK-NEXT:  spirv.Constant 1.0
  spirv.func @infinity() "None" {
    %infinity = spirv.Constant 0x7F800000 : f32
    %finite = spirv.Constant 1.0 : f32
    spirv.Return
  }

  // CHECK-LABEL: @logical_copy(
  // CHECK-NEXT:  %[[FIRST:.*]] = spirv.mlir.inst "OpCompositeExtract"(%arg0) with [0]
  // CHECK-NEXT:  %[[SECOND:.*]] = spirv.mlir.inst "OpCompositeExtract"(%arg0) with [1]
  // CHECK-NEXT:  "OpCompositeConstruct"(%[[FIRST]], %[[SECOND]])
  spirv.func @logical_copy(%x: !packed) -> !plain "None" {
    %0 = spirv.mlir.inst "OpCopyLogical"(%x) : (!packed) -> !plain
    spirv.ReturnValue %0 : !plain
  }

  // CHECK-LABEL: @fetch_with_an_offset(
  // CHECK:       %[[PADDED:.*]] = spirv.mlir.inst "OpCompositeConstruct"
  // CHECK-NEXT:  %[[MOVED:.*]] = spirv.mlir.inst "OpIAdd"(%arg1, %[[PADDED]])
  // CHECK-NEXT:  "OpImageFetch"(%arg0, %[[MOVED]], %arg2) with [2]
  spirv.func @fetch_with_an_offset(%image: !layers, %texel: vector<3xi32>, %level: i32) "None" {
    %offset = spirv.Constant dense<1> : vector<2xi32>
    %0 = spirv.mlir.inst "OpImageFetch"(%image, %texel, %level, %offset) with [10]
        : (!layers, vector<3xi32>, i32, vector<2xi32>) -> vector<4xf32>
    spirv.Return
  }

  // CHECK-LABEL: @demote(
  // CHECK:       spirv.BranchConditional %true
  // CHECK:       spirv.Kill
  // CHECK:       spirv.Return
  spirv.func @demote() "None" {
    spirv.mlir.inst "OpDemoteToHelperInvocation"() : () -> ()
    spirv.Return
  }

  // CHECK-LABEL: @terminate(
  // CHECK-NEXT:  spirv.Kill
  spirv.func @terminate() "None" {
    spirv.mlir.exit "OpTerminateInvocation"
  }

  // CHECK-LABEL: @decorations(
  // CHECK-NEXT:  spirv.FAdd %arg0, %arg0 {relaxed_precision} : f32
  spirv.func @decorations(%x: f32) -> f32 "None" {
    %0 = spirv.FAdd %x, %x {no_contraction, relaxed_precision} : f32
    spirv.ReturnValue %0 : f32
  }
}
