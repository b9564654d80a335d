// RUN: air-opt %s --guard-bounds | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @buffer
// CHECK: %[[INSIDE:.*]] = air.in_bounds %[[AT:.*]], 4
// CHECK-NEXT: air.if %[[INSIDE]]
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @buffer(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %at = air.offset %a[%id * 4] : !device, i32
  air.store %id, %at align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @variable
// CHECK: air.in_bounds
// CHECK-NEXT: air.if
// CHECK-NEXT: air.store
air.entry kernel @variable(%id: i32 {air.info = #id}) {
  %tile = air.variable 64 : !air.ptr<threadgroup>
  %at = air.offset %tile[%id * 4] : !air.ptr<threadgroup>, i32
  air.store %id, %at align 4 : !air.ptr<threadgroup>, i32
  air.return
}

// CHECK-LABEL: @known_to_be_inside
// CHECK-NOT: air.if
// CHECK: air.store
air.entry kernel @known_to_be_inside(%id: i32 {air.info = #id}) {
  %tile = air.variable 64 : !air.ptr<threadgroup>
  air.store %id, %tile align 4 : !air.ptr<threadgroup>, i32
  air.return
}
