// RUN: air-opt %s --subgroup-size=8 --resolve-pointers --keep-lockstep | FileCheck %s
// RUN: air-opt %s --resolve-pointers --keep-lockstep | FileCheck %s --check-prefix=NATIVE
// RUN: air-opt %s --target=metal --resolve-pointers --keep-lockstep | FileCheck %s --check-prefix=METAL

#id = #air.builtin<thread_index_in_threadgroup>
!shared = !air.ptr<threadgroup>

// METAL-NOT: air.barrier

// CHECK-LABEL: @exchange
//       CHECK: air.store
//       CHECK: air.barrier simdgroup
//  CHECK-NEXT: air.if
// NATIVE-LABEL: @exchange
//   NATIVE-NOT: air.barrier
//       NATIVE: air.fence threadgroup flags threadgroup
//  NATIVE-NEXT: air.if
air.entry kernel @exchange(%id: i32 {air.role = #id}) {
  %row = air.variable 128 : !shared
  %other = air.variable 128 : !shared
  %mine = air.offset %row[%id * 4] : !shared, i32
  air.store %id, %mine align 4 : !shared, i32
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    %first = air.load %row align 4 : !shared, i32
    air.store %first, %other align 4 : !shared, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @row_of_stores_is_left_alone
//   CHECK-NOT: air.barrier
air.entry kernel @row_of_stores_is_left_alone(%id: i32 {air.role = #id}) {
  %one = arith.constant 1 : i32
  %row = air.variable 256 : !shared
  %mine = air.offset %row[%id * 8] : !shared, i32
  %next = air.offset %mine[%one * 4] : !shared, i32
  air.store %id, %mine align 4 : !shared, i32
  air.store %id, %next align 4 : !shared, i32
  air.return
}

// CHECK-LABEL: @volatile
// NATIVE-LABEL: @volatile
//       NATIVE: air.barrier simdgroup
air.entry kernel @volatile(%id: i32 {air.role = #id}) {
  %cell = air.variable 4 : !shared
  air.store %id, %cell align 4 {is_volatile} : !shared, i32
  %seen = air.load %cell align 4 {is_volatile} : !shared, i32
  air.return
}

// CHECK-LABEL: @next_iteration
//       CHECK: air.load
//       CHECK: air.barrier simdgroup
//  CHECK-NEXT: air.store
//       CHECK: air.barrier simdgroup
//  CHECK-NEXT: air.repeat
air.entry kernel @next_iteration(%id: i32 {air.role = #id}) {
  %row = air.variable 128 : !shared
  %mine = air.offset %row[%id * 4] : !shared, i32
  air.loop() : () -> () {
    %first = air.load %row align 4 : !shared, i32
    air.store %first, %mine align 4 : !shared, i32
    %more = arith.trunci %first : i32 to i1
    air.repeat %more
  }
  air.return
}
