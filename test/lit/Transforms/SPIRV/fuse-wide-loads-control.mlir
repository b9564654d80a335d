// Runs across variables, calls and branches.
// RUN: air-opt %s --fuse-wide-loads | FileCheck %s
// RUN: air-opt %s --fuse-wide-loads --disable-pattern=guarded-loads,known-load,inline-helper | not grep vector

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
!local = !spirv.ptr<i32, Function>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @a bind(0, 0) : !buffer

  // CHECK-NOT: @word
  spirv.func @word(%i: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.ReturnValue %x : i32
  }

  // CHECK-LABEL: @helper
  // CHECK-NOT: FunctionCall
  // CHECK: spirv.Load {{.*}} : vector<2xi32>
  // CHECK-NOT: FunctionCall
  spirv.func @helper() -> i32 "None" {
    %c2 = spirv.Constant 2 : i32
    %c3 = spirv.Constant 3 : i32
    %x = spirv.FunctionCall @word(%c2) : (i32) -> i32
    %y = spirv.FunctionCall @word(%c3) : (i32) -> i32
    %sum = spirv.IAdd %x, %y : i32
    spirv.ReturnValue %sum : i32
  }

  // CHECK-LABEL: @variable_across_a_branch
  // CHECK: spirv.Load {{.*}} : vector<2xi32>
  // CHECK-NOT: spirv.Load
  spirv.func @variable_across_a_branch(%c: i1) -> i32 "None" {
    %v = spirv.Variable : !local
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    spirv.Store "Function" %v, %c1 : i32
    %p = spirv.AccessChain %a[%c0, %c0] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.BranchConditional %c, ^arm, ^merge
  ^arm:
    spirv.Branch ^merge
  ^merge:
    %i = spirv.Load "Function" %v : i32
    %q = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    %y = spirv.Load "StorageBuffer" %q : i32
    %sum = spirv.IAdd %x, %y : i32
    spirv.ReturnValue %sum : i32
  }

  // CHECK-LABEL: @variable_that_a_loop_changes
  // CHECK-NOT: vector
  spirv.func @variable_that_a_loop_changes(%c: i1) "None" {
    %v = spirv.Variable : !local
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    spirv.Store "Function" %v, %c1 : i32
    spirv.Branch ^loop
  ^loop:
    %p = spirv.AccessChain %a[%c0, %c0] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p : i32
    %i = spirv.Load "Function" %v : i32
    %q = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    %y = spirv.Load "StorageBuffer" %q : i32
    %sum = spirv.IAdd %x, %y : i32
    spirv.Store "Function" %v, %sum : i32
    spirv.BranchConditional %c, ^loop, ^done
  ^done:
    spirv.Return
  }

  // CHECK-LABEL: @after_a_return
  // CHECK-NOT: vector
  spirv.func @after_a_return(%c: i1) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p = spirv.AccessChain %a[%c0, %c0] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.BranchConditional %c, ^leave, ^stay
  ^leave:
    spirv.ReturnValue %x : i32
  ^stay:
    %q = spirv.AccessChain %a[%c0, %c1] : !buffer, i32, i32 -> !word
    %y = spirv.Load "StorageBuffer" %q : i32
    spirv.ReturnValue %y : i32
  }

  // The test is that of the last word, and that the index has not wrapped.
  // CHECK-LABEL: @bounds
  // CHECK: %[[FIRST:.*]] = spirv.IMul
  // CHECK: %[[LAST:.*]] = spirv.IAdd %[[FIRST]]
  // CHECK: %[[INSIDE:.*]] = spirv.ULessThan %[[LAST]], %arg1
  // CHECK: %[[ORDERED:.*]] = {{.*}}ULessThanEqual{{.*}}%[[FIRST]], %[[LAST]]
  // CHECK: %[[ALL:.*]] = spirv.LogicalAnd %[[INSIDE]], %[[ORDERED]]
  // CHECK: %[[WORDS:.*]]:2 = spirv.mlir.selection
  // CHECK-NEXT: spirv.BranchConditional %[[ALL]]
  // CHECK: spirv.Load {{.*}} : vector<2xi32>
  // CHECK-COUNT-2: spirv.Load {{.*}} : i32
  // The guard whose default is zero is gone, and the other has no load.
  // CHECK: %[[OTHER:.*]] = spirv.mlir.selection
  // CHECK-NOT: spirv.Load
  // CHECK: spirv.IAdd %[[WORDS]]#0, %[[OTHER]]
  spirv.func @bounds(%i: i32, %count: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %first = spirv.IMul %i, %c2 : i32
    %inside = spirv.ULessThan %first, %count : i32
    %x = spirv.mlir.selection -> i32 {
      spirv.BranchConditional %inside, ^arm, ^merge(%c0 : i32)
    ^arm:
      %p = spirv.AccessChain %a[%c0, %first] : !buffer, i32, i32 -> !word
      %loaded = spirv.Load "StorageBuffer" %p : i32
      spirv.Branch ^merge(%loaded : i32)
    ^merge(%result: i32):
      spirv.mlir.merge %result : i32
    }
    %second = spirv.IAdd %first, %c1 : i32
    %also = spirv.ULessThan %second, %count : i32
    %y = spirv.mlir.selection -> i32 {
      spirv.BranchConditional %also, ^arm, ^merge(%c2 : i32)
    ^arm:
      %p = spirv.AccessChain %a[%c0, %second] : !buffer, i32, i32 -> !word
      %loaded = spirv.Load "StorageBuffer" %p : i32
      spirv.Branch ^merge(%loaded : i32)
    ^merge(%result: i32):
      spirv.mlir.merge %result : i32
    }
    %sum = spirv.IAdd %x, %y : i32
    spirv.ReturnValue %sum : i32
  }
}
