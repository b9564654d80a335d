// RUN: air-opt %s --fit-control-flow-to-webgpu | FileCheck %s

!words = !spirv.ptr<!spirv.array<4 x i32>, Function>
!word = !spirv.ptr<i32, Function>

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @falls_through
  // CHECK-SAME: (%[[SELECTOR:.*]]: i32)
  // CHECK: spirv.Switch %{{.*}} : i32, [
  // CHECK-NEXT: default: ^[[FIRST_GATE:bb[0-9]+]]]
  // CHECK: ^[[FIRST_GATE]]:
  // CHECK: %[[IS_FIRST:.*]] = spirv.IEqual %[[SELECTOR]]
  // CHECK: spirv.BranchConditional %[[IS_FIRST]], ^[[FIRST:bb[0-9]+]], ^[[GATE:bb[0-9]+]](%[[SELECTOR]], %false
  // CHECK: ^[[GATE]](%[[CARRIED:.*]]: i32, %{{.*}}: i1):
  // CHECK: spirv.Branch ^{{bb[0-9]+}}(%[[CARRIED]] : i32)
  // CHECK: ^[[FIRST]]:
  // CHECK: %[[DOUBLED:.*]] = spirv.IAdd
  // CHECK: spirv.Branch ^[[GATE]](%[[DOUBLED]], %true
  spirv.func @falls_through(%selector: i32) -> i32 "None" {
    spirv.mlir.header merge 1 control [0]
    spirv.Switch %selector : i32, [default: ^second(%selector : i32), 3: ^first]
  ^first:
    %doubled = spirv.IAdd %selector, %selector : i32
    spirv.Branch ^second(%doubled : i32)
  ^second(%value: i32):
    spirv.Branch ^merge
  ^merge:
    spirv.mlir.label 1
    spirv.ReturnValue %value : i32
  }

  // CHECK-LABEL: @two_labels_on_one_case
  // CHECK: %[[EITHER:.*]] = spirv.LogicalOr
  // CHECK: %[[CHAIN:.*]] = spirv.Select %[[EITHER]]
  // CHECK: spirv.Switch %[[CHAIN]] : i32, [
  // CHECK-NEXT: default: ^{{bb[0-9]+}},
  // CHECK-NEXT: 1: ^{{bb[0-9]+}}
  // CHECK-NEXT: ]
  spirv.func @two_labels_on_one_case(%selector: i32) "None" {
    spirv.mlir.header merge 1 control [0]
    spirv.Switch %selector : i32, [default: ^merge, 3: ^both, 5: ^both]
  ^both:
    spirv.Branch ^merge
  ^merge:
    spirv.mlir.label 1
    spirv.Return
  }

  // CHECK-LABEL: @plain_switch_is_left_alone
  // CHECK: 3: ^
  // CHECK-NOT: spirv.IEqual
  spirv.func @plain_switch_is_left_alone(%selector: i32) "None" {
    spirv.mlir.header merge 1 control [0]
    spirv.Switch %selector : i32, [default: ^merge, 3: ^only]
  ^only:
    spirv.Branch ^merge
  ^merge:
    spirv.mlir.label 1
    spirv.Return
  }

  // CHECK-LABEL: @pointer_from_another_block
  // CHECK: ^bb2:
  // CHECK-NEXT: %[[PLACE:.*]] = spirv.AccessChain
  // CHECK-NEXT: spirv.Store "Function" %[[PLACE]]
  spirv.func @pointer_from_another_block(%words: !words, %index: i32) "None" {
    spirv.Branch ^made
  ^made:
    %place = spirv.AccessChain %words[%index] : !words, i32 -> !word
    spirv.Branch ^used
  ^used:
    spirv.Store "Function" %place, %index : i32
    spirv.Return
  }
}
