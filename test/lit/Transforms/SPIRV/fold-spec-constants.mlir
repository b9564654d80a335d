// RUN: air-opt %s --fold-spec-constants --constant=n=4 | FileCheck %s
// RUN: air-opt %s --fold-spec-constants --constant=0=4 | FileCheck %s
// RUN: air-opt %s --fold-spec-constants=structural | FileCheck %s --check-prefix=STRUCTURAL
// RUN: air-opt %s --fold-spec-constants --constant=n=4 --disable-pattern=spec-operation \
// RUN:   | FileCheck %s --check-prefix=UNFOLDED

spirv.module Logical GLSL450 attributes {air.version = 3 : i32} {
  // CHECK: @n "OpConstant" [array<i32: 4>] : i32
  // STRUCTURAL: @n "OpConstant" [array<i32: 1>] : i32
  spirv.SpecConstant @n spec_id(0) = 1 : i32
  // CHECK-NEXT: spirv.SpecConstant @other spec_id(1)
  // STRUCTURAL-NEXT: @other "OpConstant" [array<i32: 2>] : i32
  spirv.SpecConstant @other spec_id(1) = 2 : i32
  // CHECK-NEXT: spirv.SpecConstant @only_in_code
  // STRUCTURAL-NEXT: spirv.SpecConstant @only_in_code
  spirv.SpecConstant @only_in_code spec_id(2) = 3 : i32

  // CHECK-NEXT: @product "OpConstant" [array<i32: 12>]
  // UNFOLDED: @product "OpSpecConstantOp" [array<i32: 132>, 4 : i32, 3 : i32]
  spirv.mlir.global @product "OpSpecConstantOp" [array<i32: 132>, @n, 3 : i32] : i32
  // CHECK-NEXT: @divided_by_zero "OpConstant" [array<i32: 12>]
  spirv.mlir.global @divided_by_zero "OpSpecConstantOp" [array<i32: 134>, @product, 0 : i32] : i32
  // CHECK-NEXT: @partly_known "OpSpecConstantOp" [array<i32: 128>, 4 : i32, @other]
  spirv.mlir.global @partly_known "OpSpecConstantOp" [array<i32: 128>, @n, @other] : i32

  // CHECK-NEXT: @vector "OpConstantComposite" [4 : i32, 12 : i32]
  spirv.mlir.global @vector "OpSpecConstantComposite" [@n, @product] : vector<2xi32>
  // CHECK-NEXT: @squares "OpConstantComposite" [16 : i32, 144 : i32]
  spirv.mlir.global @squares "OpSpecConstantOp" [array<i32: 132>, @vector, @vector] : vector<2xi32>
  // CHECK-NEXT: @shuffled "OpConstantComposite" [144 : i32, 4 : i32]
  spirv.mlir.global @shuffled "OpSpecConstantOp"
      [array<i32: 79>, @vector, @squares, array<i32: 3>, array<i32: 0>] : vector<2xi32>
  // CHECK-NEXT: @inserted "OpConstantComposite" [4 : i32, 7 : i32]
  spirv.mlir.global @inserted "OpSpecConstantOp"
      [array<i32: 82>, 7 : i32, @vector, array<i32: 1>] : vector<2xi32>
  // CHECK-NEXT: @array "OpConstantComposite" [4 : i32, 4 : i32]
  spirv.mlir.global @array "OpSpecConstantComposite" [@n, @n] : !spirv.array<2 x i32>
  // CHECK-NEXT: @open_array "OpSpecConstantComposite" [4 : i32, @other]
  spirv.mlir.global @open_array "OpSpecConstantComposite" [@n, @other] : !spirv.array<2 x i32>

  // CHECK-LABEL: @references
  // CHECK-NEXT:  spirv.Constant 4 : i32
  // CHECK-NEXT:  spirv.Constant 12 : i32
  // CHECK-NEXT:  spirv.mlir.referenceof @only_in_code
  spirv.func @references() "None" {
    %n = spirv.mlir.referenceof @n : i32
    %product = spirv.mlir.valueof @product : i32
    %open = spirv.mlir.referenceof @only_in_code : i32
    spirv.Return
  }

  // STRUCTURAL-NOT:   @negated
  // STRUCTURAL:       spirv.func @computes
  // STRUCTURAL-NEXT:  %[[OPEN:.*]] = spirv.mlir.referenceof @only_in_code
  // STRUCTURAL-NEXT:  "OpSNegate"(%[[OPEN]])
  spirv.mlir.global @negated "OpSpecConstantOp" [array<i32: 126>, @only_in_code] : i32
  spirv.func @computes() -> i32 "None" {
    %negated = spirv.mlir.valueof @negated : i32
    spirv.ReturnValue %negated : i32
  }
}
