// RUN: air-opt %s --converge-barriers | FileCheck %s
// RUN: air-opt %s --converge-barriers --target=metal | FileCheck %s --check-prefix=METAL

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @divergent_if
//       CHECK: air.if %[[ODD:.*]] {
//  CHECK-NEXT:   air.store
//       CHECK: } else {
//  CHECK-NEXT:   air.yield
//  CHECK-NEXT: }
//  CHECK-NEXT: air.barrier
//  CHECK-NEXT: air.if %[[ODD]] {
//  CHECK-NEXT:   air.store
// METAL-LABEL: @divergent_if
//       METAL: air.store
//  METAL-NEXT: air.barrier
air.entry kernel @divergent_if(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.store %id, %a align 4 : !device, i32
    air.barrier threadgroup flags device
    air.store %id, %a align 4 : !device, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @divergent_loop_ends_on_a_vote
//       CHECK: %[[BOX:.*]] = air.variable 4 : !air.ptr<threadgroup>
//       CHECK: air.loop
//       CHECK:   air.barrier threadgroup flags device
//       CHECK:   %[[VOTES:.*]] = air.load %[[BOX]]
//  CHECK-NEXT:   %[[ANY:.*]] = arith.cmpi ne, %[[VOTES]]
//  CHECK-NEXT:   air.repeat %[[ANY]]
air.entry kernel @divergent_loop_ends_on_a_vote(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  air.loop() : () -> () {
    air.barrier threadgroup flags device
    %ticket = air.atomic add %a(%id) : !device, (i32) -> i32
    %more = arith.trunci %ticket : i32 to i1
    air.repeat %more
  }
  air.return
}

// CHECK-LABEL: @vote_borrows_a_word_of_full_memory
//   CHECK-NOT: air.variable 4
//       CHECK: %[[ALL:.*]] = air.variable 32768
//       CHECK: %[[SAVED:.*]] = air.load %[[ALL]]
//       CHECK: air.store %[[SAVED]], %[[ALL]]
air.entry kernel @vote_borrows_a_word_of_full_memory(%id: i32 {air.role = #id}) {
  %all = air.variable 32768 : !air.ptr<threadgroup>
  %odd = arith.trunci %id : i32 to i1
  air.loop() : () -> () {
    air.barrier threadgroup flags none
    air.repeat %odd
  }
  air.return
}

// CHECK-LABEL: @uniform_if_is_left_alone
//       CHECK: air.if
//  CHECK-NEXT:   air.barrier
air.entry kernel @uniform_if_is_left_alone(%a: !device {air.role = #buffer}) {
  %word = air.load %a align 4 : !device, i32
  %wanted = arith.trunci %word : i32 to i1
  air.if %wanted {
    air.barrier threadgroup flags none
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @simd_barrier_is_left_alone
//       CHECK: air.if
//  CHECK-NEXT:   air.barrier simdgroup
air.entry kernel @simd_barrier_is_left_alone(%id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    air.barrier simdgroup flags none
    air.yield
  } else {
    air.yield
  }
  air.return
}
