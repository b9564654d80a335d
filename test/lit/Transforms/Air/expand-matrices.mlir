// RUN: air-opt %s --resolve-pointers --expand-matrices | FileCheck %s --implicit-check-not=air.matrix_multiply --implicit-check-not=air.shuffle
// RUN: air-opt %s --expand-matrices --disable-pattern=matrix-shuffles | FileCheck %s --check-prefix=OFF

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>
!cells = vector<2xf32>

// CHECK-LABEL: @product
// CHECK-COUNT-4: air.shuffle
// CHECK-COUNT-8: air.math fast fma
// CHECK-NEXT: air.store
// OFF-LABEL: @product
// OFF: air.matrix_multiply
air.entry kernel @product(%a: !device {air.role = #out}) {
  %x = air.load %a align 8 : !device, !cells
  %p = air.matrix_multiply %x, %x, %x : (!cells, !cells, !cells) -> !cells
  air.store %p, %a align 8 : !device, !cells
  air.return
}

// CHECK-LABEL: @products_share_their_shuffles
// CHECK-COUNT-4: air.shuffle
// CHECK-COUNT-16: air.math fast fma
air.entry kernel @products_share_their_shuffles(%a: !device {air.role = #out}) {
  %x = air.load %a align 8 : !device, !cells
  %p = air.matrix_multiply %x, %x, %x : (!cells, !cells, !cells) -> !cells
  %q = air.matrix_multiply %x, %x, %p : (!cells, !cells, !cells) -> !cells
  air.store %q, %a align 8 : !device, !cells
  air.return
}

// CHECK-LABEL: @shuffles_in_a_branch_are_not_shared
// CHECK: air.if
// CHECK-COUNT-4: air.shuffle
// CHECK: else
// CHECK-COUNT-4: air.shuffle
air.entry kernel @shuffles_in_a_branch_are_not_shared(%a: !device {air.role = #out}) {
  %x = air.load %a align 8 : !device, !cells
  %c = air.load %a align 1 : !device, i1
  air.if %c {
    %p = air.matrix_multiply %x, %x, %x : (!cells, !cells, !cells) -> !cells
    air.store %p, %a align 8 : !device, !cells
    air.yield
  } else {
    air.yield
  }
  %q = air.matrix_multiply %x, %x, %x : (!cells, !cells, !cells) -> !cells
  air.store %q, %a align 8 : !device, !cells
  air.return
}

// Each lane has loaded its own two cells of a matrix whose rows are 32 bytes apart.
// CHECK-LABEL: @operands_in_memory_are_loaded_again
// CHECK: air.loop
// CHECK-COUNT-12: air.load {{.*}}threadgroup
// CHECK-COUNT-8: air.math fast fma
air.entry kernel @operands_in_memory_are_loaded_again(
    %a: !device {air.role = #out}, %lane: i32 {air.role = #air.builtin<thread_index_in_simdgroup>}) {
  %memory = air.variable 256 : !air.ptr<threadgroup>
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c12 = arith.constant 12 : i32
  %c17 = arith.constant 17 : i32
  %kept = arith.andi %lane, %c17 : i32
  %twice = arith.shli %lane, %c1 : i32
  %rows = arith.andi %twice, %c12 : i32
  %quarter = arith.shrui %lane, %c2 : i32
  %column = arith.andi %quarter, %c2 : i32
  %some = arith.ori %kept, %rows : i32
  %pair = arith.ori %some, %column : i32
  %own = air.offset %memory[%pair * 8] : !air.ptr<threadgroup>, i32
  air.loop() : () -> () {
    %x = air.load %own align 8 : !air.ptr<threadgroup>, !cells
    %zero = arith.constant dense<0.0> : !cells
    %p = air.matrix_multiply %x, %x, %zero : (!cells, !cells, !cells) -> !cells
    air.store %p, %a align 8 : !device, !cells
    %more = air.load %a align 1 : !device, i1
    air.repeat %more
  }
  air.return
}

// CHECK-LABEL: @other_vectors_are_left_alone
// CHECK-NEXT: air.load
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: air.store
air.entry kernel @other_vectors_are_left_alone(%a: !device {air.role = #out}) {
  %x = air.load %a align 8 : !device, !cells
  %p = arith.mulf %x, %x : !cells
  air.store %p, %a align 8 : !device, !cells
  air.return
}
