// RUN: air-opt %s --neutralize-null-chains | FileCheck %s
// A second run changes nothing.
// RUN: air-opt %s --neutralize-null-chains --neutralize-null-chains | FileCheck %s
// RUN: air-opt %s --neutralize-null-chains --disable-pattern=drop-null-access | FileCheck %s --check-prefix=GUARDED

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @load_gives_zero
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: air.store %[[ZERO]], %arg0
// GUARDED-LABEL: @load_gives_zero
// GUARDED: air.if
// GUARDED-NEXT: air.load
air.entry kernel @load_gives_zero(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %null = air.null : !device
  %far = air.offset %null[%id * 4] : !device, i32
  %value = air.load %far align 4 : !device, i32
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @writes_do_nothing
// CHECK-NEXT: air.return
air.entry kernel @writes_do_nothing(%id: i32 {air.role = #id}) {
  %null = air.null : !device
  air.store %id, %null align 4 : !device, i32
  %old = air.atomic add %null (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @offset_is_null
// CHECK-NEXT: %[[NULL:.*]] = air.null
// CHECK-NEXT: air.store %[[NULL]], %arg0
air.entry kernel @offset_is_null(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %null = air.null : !device
  %far = air.offset %null[%id * 4] : !device, i32
  air.store %far, %a align 8 : !device, !device
  air.return
}

// CHECK-LABEL: @pointer_loaded_through_null_is_null
// CHECK-NEXT: air.return
air.entry kernel @pointer_loaded_through_null_is_null(%id: i32 {air.role = #id}) {
  %null = air.null : !device
  %next = air.load %null align 8 : !device, !device
  %far = air.offset %next[%id * 4] : !device, i32
  air.store %id, %far align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @pointer_cleared_with_zeros
// CHECK-NOT: air.store %arg0
air.entry kernel @pointer_cleared_with_zeros(%id: i32 {air.role = #id}) {
  %cell = air.variable 8 : !air.ptr<thread>
  %zeros = arith.constant 0 : i64
  air.store %zeros, %cell align 8 : !air.ptr<thread>, i64
  %pointer = air.load %cell align 8 : !air.ptr<thread>, !device
  air.store %id, %pointer align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @sometimes_null
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK: %[[MAYBE:.*]] = arith.select
// CHECK-NEXT: %[[NULL:.*]] = air.null
// CHECK-NEXT: %[[REAL:.*]] = air.compare ne, %[[MAYBE]], %[[NULL]]
// CHECK-NEXT: air.if %[[REAL]]
// CHECK-NEXT: air.load %[[MAYBE]]
// CHECK: else
// CHECK-NEXT: air.yield %[[ZERO]]
air.entry kernel @sometimes_null(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %null = air.null : !device
  %maybe = arith.select %odd, %a, %null : !device
  %value = air.load %maybe align 4 : !device, i32
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @own_test_is_left_alone
// CHECK: else
// CHECK-NEXT: air.store
air.entry kernel @own_test_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %null = air.null : !device
  %maybe = arith.select %odd, %a, %null : !device
  %missing = air.compare eq, %maybe, %null : !device
  air.if %missing {
    air.yield
  } else {
    air.store %id, %maybe align 4 : !device, i32
    air.yield
  }
  air.return
}

// CHECK-LABEL: @pointer_from_the_host_is_left_alone
// CHECK-NEXT: air.load %arg0
// CHECK-NEXT: air.store
air.entry kernel @pointer_from_the_host_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %pointer = air.load %a align 8 : !device, !device
  air.store %id, %pointer align 4 : !device, i32
  air.return
}
