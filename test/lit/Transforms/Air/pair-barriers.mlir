// RUN: air-opt %s --pair-barriers 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING --input-file=%t

#out = #air.buffer<slot = 0>
#group = #air.builtin<simdgroup_index_in_threadgroup>
#block = #air.builtin<threadgroup_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @sides_meet
//       CHECK: air.if
//  CHECK-NEXT:   air.store %arg1
//       CHECK: else
//  CHECK-NEXT:   air.store %c7
//       CHECK: air.barrier threadgroup
//  CHECK-NEXT: air.if
//  CHECK-NEXT:   air.store %c7
//       CHECK: else
//  CHECK-NEXT:   air.store %arg1
//   CHECK-NOT: air.barrier
air.entry kernel @sides_meet(%p: !device {air.role = #out}, %id: i32 {air.role = #group}) {
  %seven = arith.constant 7 : i32
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.store %id, %p align 4 : !device, i32
    air.barrier threadgroup flags device
    air.store %seven, %p align 4 : !device, i32
    air.yield
  } else {
    air.store %seven, %p align 4 : !device, i32
    air.barrier threadgroup flags device
    air.store %id, %p align 4 : !device, i32
    air.yield
  }
  air.return
}

// CHECK-LABEL: @loops_become_one
//       CHECK: air.loop
//       CHECK:   air.barrier threadgroup
//   CHECK-NOT: air.loop
//   CHECK-NOT: air.barrier
air.entry kernel @loops_become_one(%p: !device {air.role = #out}, %id: i32 {air.role = #group}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.loop() : () -> () {
      air.barrier threadgroup flags device
      %more = air.load %p align 1 : !device, i1
      air.repeat %more
    }
    air.yield
  } else {
    air.loop() : () -> () {
      air.barrier threadgroup flags device
      air.store %id, %p align 4 : !device, i32
      %more = air.load %p align 1 : !device, i1
      air.repeat %more
    }
    air.yield
  }
  air.return
}

// CHECK-LABEL: @a_branch_of_the_whole_group_stays
//       CHECK: air.if
//  CHECK-NEXT:   air.barrier
//       CHECK: else
//  CHECK-NEXT:   air.barrier
air.entry kernel @a_branch_of_the_whole_group_stays(%id: i32 {air.role = #block}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.barrier threadgroup flags device
    air.yield
  } else {
    air.barrier threadgroup flags device
    air.yield
  }
  air.return
}

// WARNING: warning:
// CHECK-LABEL: @sides_of_other_shapes_stay
// CHECK-COUNT-3: air.barrier
air.entry kernel @sides_of_other_shapes_stay(%p: !device {air.role = #out}, %id: i32 {air.role = #group}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.barrier threadgroup flags device
    air.yield
  } else {
    air.barrier threadgroup flags device
    air.store %id, %p align 4 : !device, i32
    air.barrier threadgroup flags device
    air.yield
  }
  air.return
}
