// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s

// CHECK-LABEL: name = "equal_constants_are_shared"
//       CHECK: %[[SEVEN:.*]] = spirv.Constant 7 : i32
//  CHECK-NEXT: spirv.IAdd %[[SEVEN]], %[[SEVEN]]
air.entry kernel @equal_constants_are_shared() {
  %a = arith.constant 7 : i32
  %b = arith.constant 7 : i32
  %sum = arith.addi %a, %b : i32
  air.return
}

// CHECK-LABEL: name = "undefined_is_zero"
//       CHECK: %[[ZERO:.*]] = spirv.Constant 0.000000e+00 : f32
//  CHECK-NEXT: spirv.FNegate %[[ZERO]]
air.entry kernel @undefined_is_zero() {
  %x = air.undef : f32
  %y = arith.negf %x : f32
  air.return
}

// Ids go by index, after the three of the threadgroup size.
// CHECK-LABEL: name = "function_constants"
//  CHECK-SAME: name = "scale", index = 1, type_name = "float2", spec_ids = [3, 4], spec_type = f32
//  CHECK-SAME: name = "mode", index = 4, type_name = "int", defined_spec_id = 5
//       CHECK: spirv.SpecConstant @scale spec_id(3)
//       CHECK: spirv.SpecConstant @scale_1 spec_id(4)
//       CHECK: spirv.SpecConstant @mode_defined spec_id(5)
//       CHECK: %[[DEFINED:.*]] = spirv.mlir.referenceof @mode_defined
//  CHECK-NEXT: spirv.INotEqual %[[DEFINED]]
//  CHECK-NEXT: %[[X:.*]] = spirv.mlir.referenceof @scale :
//  CHECK-NEXT: %[[Y:.*]] = spirv.mlir.referenceof @scale_1
//  CHECK-NEXT: spirv.CompositeConstruct %[[X]], %[[Y]]
air.entry kernel @function_constants() {
  %defined = air.function_constant defined 4 "mode" {type_name = "int"} : i1
  %scale = air.function_constant 1 "scale" {type_name = "float2"} : vector<2xf32>
  air.return
}
