// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s

// CHECK-LABEL: name = "if_with_two_arms"
//       CHECK: %[[RESULT:.*]] = spirv.mlir.selection -> i32 {
//  CHECK-NEXT:   spirv.BranchConditional %true, ^[[THEN:.*]], ^[[ELSE:.*]]
//  CHECK-NEXT: ^[[THEN]]:
//  CHECK-NEXT:   %[[SUM:.*]] = spirv.IAdd
//  CHECK-NEXT:   spirv.Branch ^[[MERGE:.*]](%[[SUM]] : i32)
//  CHECK-NEXT: ^[[ELSE]]:
//  CHECK-NEXT:   %[[PRODUCT:.*]] = spirv.IMul
//  CHECK-NEXT:   spirv.Branch ^[[MERGE]](%[[PRODUCT]] : i32)
//  CHECK-NEXT: ^[[MERGE]](%[[MERGED:.*]]: i32):
//  CHECK-NEXT:   spirv.mlir.merge %[[MERGED]]
//       CHECK: spirv.ISub %[[RESULT]], %[[RESULT]]
air.entry kernel @if_with_two_arms() {
  %true = arith.constant true
  %x = arith.constant 3 : i32
  %result = air.if %true -> i32 {
    %sum = arith.addi %x, %x : i32
    air.yield %sum : i32
  } else {
    %product = arith.muli %x, %x : i32
    air.yield %product : i32
  }
  %zero = arith.subi %result, %result : i32
  air.return
}

// CHECK-LABEL: name = "empty_else_has_no_block"
//       CHECK: spirv.BranchConditional %true, ^[[THEN:.*]], ^[[MERGE:.*]](%cst3_i32 : i32)
//  CHECK-NEXT: ^[[THEN]]:
//  CHECK-NEXT:   spirv.mlir.inst "OpDemoteToHelperInvocation"
//  CHECK-NEXT:   spirv.Branch ^[[MERGE]]
//  CHECK-NEXT: ^[[MERGE]]
air.entry fragment @empty_else_has_no_block() {
  %true = arith.constant true
  %x = arith.constant 3 : i32
  %result = air.if %true -> i32 {
    air.discard
    air.yield %x : i32
  } else {
    air.yield %x : i32
  }
  air.return
}

// The counter is only an argument, and the float only a result.
// CHECK-LABEL: name = "loop_carries_what_is_used"
//       CHECK: %[[RESULT:.*]] = spirv.mlir.loop -> f32 {
//  CHECK-NEXT:   spirv.Branch ^[[HEADER:.*]](%cst1_i32 : i32)
//  CHECK-NEXT: ^[[HEADER]](%[[I:.*]]: i32):
//       CHECK:   %[[NEXT:.*]] = spirv.IAdd %[[I]], %[[I]]
//  CHECK-NEXT:   %[[REAL:.*]] = spirv.ConvertUToF %[[NEXT]]
//  CHECK-NEXT:   %[[AGAIN:.*]] = spirv.INotEqual
//  CHECK-NEXT:   spirv.BranchConditional %[[AGAIN]], ^[[LATCH:.*]], ^{{.*}}(%[[REAL]] : f32)
//  CHECK-NEXT: ^[[LATCH]]:
//  CHECK-NEXT:   spirv.Branch ^[[HEADER]](%[[NEXT]] : i32)
//       CHECK: spirv.FNegate %[[RESULT]]
air.entry kernel @loop_carries_what_is_used() {
  %one = arith.constant 1 : i32
  %undef = air.undef : f32
  %results:2 = air.loop(%one, %undef) : (i32, f32) -> (i32, f32) {
  ^body(%i: i32, %unused: f32):
    %next = arith.addi %i, %i : i32
    %real = arith.uitofp %next : i32 to f32
    %again = arith.cmpi ne, %next, %i : i32
    air.repeat %again with %next, %real : i32, f32
  }
  %negated = arith.negf %results#1 : f32
  air.return
}

// CHECK-LABEL: name = "long_vector_passes_through_both"
//   CHECK-NOT: unrealized_conversion_cast
//       CHECK: %[[RESULT:.*]] = spirv.mlir.loop -> !spirv.array<8 x i32>
//   CHECK-NOT: unrealized_conversion_cast
//       CHECK: spirv.mlir.selection -> !spirv.array<8 x i32>
//   CHECK-NOT: unrealized_conversion_cast
//       CHECK: spirv.CompositeExtract %[[RESULT]][7 : i32]
air.entry kernel @long_vector_passes_through_both() {
  %false = arith.constant false
  %ones = arith.constant dense<1> : vector<8xi32>
  %result = air.loop(%ones) : (vector<8xi32>) -> vector<8xi32> {
  ^body(%x: vector<8xi32>):
    %next = air.if %false -> vector<8xi32> {
      %sum = arith.addi %x, %ones : vector<8xi32>
      air.yield %sum : vector<8xi32>
    } else {
      air.yield %x : vector<8xi32>
    }
    air.repeat %false with %next : vector<8xi32>
  }
  %last = air.extract %result[7] : vector<8xi32>
  air.return
}
