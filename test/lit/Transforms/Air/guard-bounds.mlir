// RUN: air-opt %s --guard-bounds | FileCheck %s
// A second run changes nothing.
// RUN: air-opt %s --guard-bounds --guard-bounds | FileCheck %s

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!shared = !air.ptr<threadgroup>

// CHECK-LABEL: @store
// CHECK-SAME: guarantees = "guarded_memory"
// CHECK: %[[INSIDE:.*]] = air.in_bounds %[[AT:.*]], 4
// CHECK-NEXT: air.if %[[INSIDE]]
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @store(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %at = air.offset %a[%id * 4] : !device, i32
  air.store %id, %at align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @load_gives_zero
// CHECK: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK: air.in_bounds %arg0, 16
// CHECK: air.load
// CHECK: else
// CHECK-NEXT: air.yield %[[ZERO]]
air.entry kernel @load_gives_zero(%a: !device {air.role = #a}) {
  %value = air.load %a align 16 : !device, vector<4xf32>
  air.return
}

// CHECK-LABEL: @atomic
// CHECK-NEXT: arith.constant
// CHECK-NEXT: air.in_bounds %arg0, 4 {align = 4 : i32, atomic}
air.entry kernel @atomic(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %old = air.atomic add %a (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @one_byte_past_a_variable
// CHECK: air.in_bounds
air.entry kernel @one_byte_past_a_variable(%id: i32 {air.role = #id}) {
  %tile = air.variable 64 : !shared
  %last = arith.constant 61 : i32
  %at = air.offset %tile[%last * 1] : !shared, i32
  air.store %id, %at align 1 : !shared, i32
  air.return
}

// CHECK-LABEL: @inside_a_variable_is_left_alone
// CHECK-NOT: air.if
air.entry kernel @inside_a_variable_is_left_alone(%id: i32 {air.role = #id}) {
  %tile = air.variable 64 : !shared
  %last = arith.constant 15 : i32
  %at = air.offset %tile[%last * 4] : !shared, i32
  air.store %id, %at align 4 : !shared, i32
  air.return
}
