// RUN: air-opt %s --neutralize-null-chains | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @load_gives_zero
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NOT: air.load
// CHECK: air.store %[[ZERO]], %arg0
air.entry kernel @load_gives_zero(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %null = air.null : !device
  %far = air.offset %null[%id * 4] : !device, i32
  %value = air.load %far align 4 : !device, i32
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @writes_do_nothing
// CHECK-NOT: air.{{store|atomic}}
// CHECK: air.return
air.entry kernel @writes_do_nothing(%id: i32 {air.info = #id}) {
  %null = air.null : !device
  air.store %id, %null align 4 : !device, i32
  %old = air.atomic add %null (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @only_the_other_arm_is_accessed
// CHECK: air.if
// CHECK-NEXT: air.store
air.entry kernel @only_the_other_arm_is_accessed(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %null = air.null : !device
  %maybe = arith.select %odd, %a, %null : !device
  air.store %id, %maybe align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @bound_buffer_is_left_alone
// CHECK-NEXT: air.store %arg1, %arg0
air.entry kernel @bound_buffer_is_left_alone(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  air.store %id, %a align 4 : !device, i32
  air.return
}
