// RUN: air-opt %s --interlock-accesses --interlock-accesses | FileCheck %s

!device = !air.ptr<device>

// CHECK-LABEL: @ordered
//       CHECK: air.interlock
//  CHECK-NEXT: air.load
//       CHECK: air.if
//       CHECK: air.store
//       CHECK: air.interlock ends
//  CHECK-NEXT: air.return
air.entry fragment @ordered(%a: !device {air.role = #air.buffer<slot = 0>}) attributes {raster_order} {
  %two = arith.constant 2 : i32
  %old = air.load %a align 4 : !device, i32
  %is_less = arith.cmpi ult, %old, %two : i32
  air.if %is_less {
    air.store %two, %a align 4 : !device, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @unordered
//   CHECK-NOT: air.interlock
air.entry fragment @unordered(%a: !device {air.role = #air.buffer<slot = 0>}) {
  %two = arith.constant 2 : i32
  air.store %two, %a align 4 : !device, i32
  air.return
}
