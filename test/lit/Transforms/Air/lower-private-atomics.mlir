// RUN: air-opt %s --lower-private-atomics | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @thread_memory
// CHECK: %[[OLD:.*]] = air.load %[[CELL:[0-9]+]]
// CHECK: %[[NEW:.*]] = arith.addi %[[OLD]], %arg1
// CHECK: air.store %[[NEW]], %[[CELL]]
// CHECK: air.store %[[OLD]], %arg0
air.entry kernel @thread_memory(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %cell = air.variable 4 : !air.ptr<thread>
  %old = air.atomic add %cell (%id) : !air.ptr<thread>, (i32) -> i32
  air.store %old, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @device_memory_is_left_alone
// CHECK-NEXT: air.atomic add %arg0
air.entry kernel @device_memory_is_left_alone(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %old = air.atomic add %a (%id) : !device, (i32) -> i32
  air.return
}
