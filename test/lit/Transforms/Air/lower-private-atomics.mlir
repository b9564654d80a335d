// RUN: air-opt %s --lower-private-atomics | FileCheck %s

#a = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!thread = !air.ptr<thread>

// CHECK-LABEL: @add
// CHECK: %[[OLD:.*]] = air.load %[[CELL:[0-9]+]]
// CHECK-NEXT: %[[NEW:.*]] = arith.addi %[[OLD]], %arg1
// CHECK-NEXT: air.store %[[NEW]], %[[CELL]]
// CHECK-NEXT: air.store %[[OLD]], %arg0
air.entry kernel @add(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %cell = air.variable 4 : !thread
  %old = air.atomic add %cell (%id) : !thread, (i32) -> i32
  air.store %old, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @load_stores_nothing
// CHECK: air.load
// CHECK-NEXT: air.return
air.entry kernel @load_stores_nothing() {
  %cell = air.variable 4 : !thread
  %old = air.atomic load %cell () : !thread, () -> i32
  air.return
}

// CHECK-LABEL: @compare_exchange
// CHECK: %[[OLD:.*]] = air.load
// CHECK-NEXT: %[[SAME:.*]] = arith.cmpi eq, %[[OLD]], %c7
// CHECK-NEXT: %[[NEW:.*]] = arith.select %[[SAME]], %arg0, %[[OLD]]
// CHECK-NEXT: air.store %[[NEW]]
air.entry kernel @compare_exchange(%id: i32 {air.role = #id}) {
  %cell = air.variable 4 : !thread
  %expected = arith.constant 7 : i32
  %old = air.atomic compare_exchange %cell (%id, %expected) : !thread, (i32, i32) -> i32
  air.return
}

// CHECK-LABEL: @device_memory_is_left_alone
// CHECK-NEXT: air.atomic add %arg0
air.entry kernel @device_memory_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %old = air.atomic add %a (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @generic_pointer_to_a_buffer_is_left_alone
// CHECK: air.atomic add
air.entry kernel @generic_pointer_to_a_buffer_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %generic = air.space_cast %a : !device to !thread
  %old = air.atomic add %generic (%id) : !thread, (i32) -> i32
  air.return
}
