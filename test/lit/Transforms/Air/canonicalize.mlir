// The folders themselves are tested in Dialect/folders.mlir.
// RUN: air-opt %s --split-input-file --canonicalize | FileCheck %s
// RUN: air-opt %s --split-input-file --canonicalize=region-simplify=aggressive | FileCheck %s

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @folds
//  CHECK-NEXT: air.store %arg1
air.entry kernel @folds(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %zero = arith.constant 0 : i32
  %same = arith.addi %id, %zero : i32
  air.store %same, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @similar_blocks_are_not_merged
// CHECK-COUNT-2: air.scan
air.entry kernel @similar_blocks_are_not_merged(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %word = air.load %a align 4 : !device, i32
  cf.cond_br %odd, ^left, ^right
^left:
  %first = air.scan add all %id : i32
  cf.br ^done(%first : i32)
^right:
  %second = air.scan add all %word : i32
  cf.br ^done(%second : i32)
^done(%sum: i32):
  air.store %sum, %a align 4 : !device, i32
  air.return
}

// Without the latch's exit, the header's would be the loop's own.
// CHECK-LABEL: @branches_stay
// CHECK-COUNT-2: cf.cond_br
air.entry kernel @branches_stay(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %true = arith.constant true
  cf.br ^header
^header:
  %ticket = air.atomic add %a(%id) : !device, (i32) -> i32
  %leaves = arith.trunci %ticket : i32 to i1
  cf.cond_br %leaves, ^break, ^latch
^break:
  air.barrier simdgroup flags none
  cf.br ^done
^latch:
  cf.cond_br %true, ^header, ^done
^done:
  air.return
}

// CHECK-LABEL: @what_guards_define_stays
//       CHECK: arith.divui
//  CHECK-NEXT: arith.divsi
//  CHECK-NEXT: arith.shli
//  CHECK-NEXT: air.null
//  CHECK-NEXT: air.offset
//       CHECK: air.store
air.entry kernel @what_guards_define_stays(%id: i32 {air.role = #id}) {
  %zero = arith.constant 0 : i32
  %minus_one = arith.constant -1 : i32
  %least = arith.constant -2147483648 : i32
  %by_zero = arith.divui %least, %zero : i32
  %overflow = arith.divsi %least, %minus_one : i32
  %too_far = arith.shli %minus_one, %minus_one : i32
  %null = air.null : !device
  %nowhere = air.offset %null[%id * 4] : !device, i32
  %all = air.compose %by_zero, %overflow, %too_far : vector<3xi32>
  air.store %all, %nowhere align 4 : !device, vector<3xi32>
  air.return
}

// CHECK-LABEL: @no_new_kind_of_op
//   CHECK-NOT: arith.mului_extended
air.entry kernel @no_new_kind_of_op(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %bits = arith.constant 32 : i64
  %wide = arith.extui %id : i32 to i64
  %square = arith.muli %wide, %wide : i64
  %shifted = arith.shrui %square, %bits : i64
  %high = arith.trunci %shifted : i64 to i32
  air.store %high, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @endless_loop_with_an_effect_stays
//       CHECK: air.loop
air.entry kernel @endless_loop_with_an_effect_stays(%a: !device {air.role = #buffer}) {
  %true = arith.constant true
  air.loop() : () -> () {
    %seen = air.load %a align 4 {is_volatile} : !device, i32
    air.repeat %true
  }
  air.return
}

// -----

!pair = !spirv.array<2 x vector<2xi32>>

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @spirv_folds
  //  CHECK-NEXT: spirv.ReturnValue %arg0
  spirv.func @spirv_folds(%x: i32) -> i32 "None" {
    %zero = spirv.Constant 0 : i32
    %same = spirv.IAdd %x, %zero : i32
    spirv.ReturnValue %same : i32
  }

  // CHECK-LABEL: @unreachable_merge_block_stays
  //       CHECK: spirv.mlir.merge
  spirv.func @unreachable_merge_block_stays(%c: i1) "None" {
    spirv.mlir.selection {
      spirv.BranchConditional %c, ^left, ^right
    ^left:
      spirv.Return
    ^right:
      spirv.Return
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }

  // CHECK-LABEL: @extraction_sees_a_deeper_insertion
  //       CHECK: %[[CHANGED:.*]] = spirv.CompositeInsert %arg2
  //  CHECK-NEXT: spirv.CompositeExtract %[[CHANGED]]
  spirv.func @extraction_sees_a_deeper_insertion(%p: !pair, %v: vector<2xi32>, %x: i32) -> vector<2xi32> "None" {
    %set = spirv.CompositeInsert %v, %p[0 : i32] : vector<2xi32> into !pair
    %changed = spirv.CompositeInsert %x, %set[0 : i32, 1 : i32] : i32 into !pair
    %first = spirv.CompositeExtract %changed[0 : i32] : !pair
    spirv.ReturnValue %first : vector<2xi32>
  }
}
