// RUN: air-opt %s -p emulate-simd-groups | FileCheck %s
// RUN: air-opt %s --emulate-simd-groups=if-needed --subgroup-size=8 | FileCheck %s
// RUN: air-opt %s --emulate-simd-groups=if-needed | FileCheck %s --check-prefix=NATIVE
// RUN: not air-opt %s --emulate-simd-groups --disable-pattern=emulate-scan 2>&1 | FileCheck %s --check-prefix=DISABLED

// NATIVE-NOT: air.variable
// DISABLED: error: {{.*}}no pattern emulates 'air.scan'

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @shuffle
//       CHECK: %[[SCRATCH:.*]] = air.variable 4 {per_thread} : !air.ptr<threadgroup>
//       CHECK: air.barrier threadgroup
//       CHECK: %[[MINE:.*]] = air.offset %[[SCRATCH]]
//  CHECK-NEXT: air.store %arg1, %[[MINE]]
//  CHECK-NEXT: air.barrier threadgroup
//       CHECK: %[[OTHER:.*]] = air.load
//  CHECK-NEXT: air.store %[[OTHER]], %arg0
air.entry kernel @shuffle(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %lane = arith.constant 3 : i32
  %other = air.shuffle %id from %lane {all_active} : i32 -> i32
  air.store %other, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @inactive_lane_gives_the_identity
//       CHECK: %[[ODD:.*]] = arith.trunci
//  CHECK-NEXT: %[[GIVEN:.*]] = arith.select %[[ODD]], %arg1, %c1_i32
//       CHECK: air.store %[[GIVEN]]
//       CHECK: %[[PRODUCT:.*]]:2 = air.loop(%c1_i32, %c0_i32)
//       CHECK:   arith.muli
//       CHECK: air.if %[[ODD]]
//  CHECK-NEXT:   air.store %[[PRODUCT]]#0, %arg0
air.entry kernel @inactive_lane_gives_the_identity(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    %product = air.scan mul all %id : i32
    air.store %product, %a align 4 : !device, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @ballot
//       CHECK: %[[LANE:.*]] = air.builtin thread_index_in_simdgroup
//  CHECK-NEXT: %[[BIT:.*]] = arith.shli %{{.*}}, %[[LANE]]
//       CHECK: air.store %[[BIT]]
//       CHECK: air.loop
//       CHECK:   arith.ori
air.entry kernel @ballot(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %votes = air.ballot %odd
  air.store %votes, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @barriers_merge_and_need_no_scratch
//   CHECK-NOT: air.variable
//       CHECK: air.barrier threadgroup flags device|texture
//   CHECK-NOT: air.barrier
air.entry kernel @barriers_merge_and_need_no_scratch(%id: i32 {air.role = #id}) {
  air.barrier simdgroup flags device
  %twice = arith.addi %id, %id : i32
  air.barrier threadgroup flags texture
  air.return
}

// CHECK-LABEL: @quad_is_left_alone
//  CHECK-NEXT: air.shuffle
air.entry fragment @quad_is_left_alone(%id: i32 {air.role = #air.builtin<sample_id>}) {
  %other = air.shuffle %id from %id {quad} : i32 -> i32
  air.return
}
