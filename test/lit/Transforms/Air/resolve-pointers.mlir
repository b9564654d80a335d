// RUN: air-opt %s --resolve-pointers | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
#b = {kind = "buffer", name = "b", slot = 1}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @one_root
// CHECK: %[[OFFSET:.*]] = arith.select %{{.*}} : i32
// CHECK: %[[AT:.*]] = air.offset %arg0[%[[OFFSET]] * 1]
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @one_root(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %far = air.offset %a[%id * 4] : !device, i32
  %either = arith.select %odd, %a, %far : !device
  air.store %id, %either align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @two_roots
// CHECK-NOT: arith.select {{.*}} !air.ptr
// CHECK: air.if
// CHECK-NEXT: air.offset %arg0
// CHECK-NEXT: air.store
// CHECK: else
// CHECK-NEXT: air.offset %arg1
// CHECK-NEXT: air.store
air.entry kernel @two_roots(%a: !device {air.info = #a}, %b: !device {air.info = #b}, %id: i32 {air.info = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %either = arith.select %odd, %a, %b : !device
  air.store %id, %either align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @loaded_pointer_is_an_address
// CHECK: %[[ZERO:.*]] = air.address_zero
// CHECK: %[[AT:.*]] = air.offset %[[ZERO]][%{{.*}} * 1] : !air.ptr<device>, i64
// CHECK: air.store %arg1, %[[AT]]
air.entry kernel @loaded_pointer_is_an_address(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %pointer = air.load %a align 8 : !device, !device
  air.store %id, %pointer align 4 : !device, i32
  air.return
}
