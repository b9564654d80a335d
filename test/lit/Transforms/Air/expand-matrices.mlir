// RUN: air-opt %s --expand-matrices | FileCheck %s --implicit-check-not=air.matrix_multiply --implicit-check-not=air.shuffle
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
