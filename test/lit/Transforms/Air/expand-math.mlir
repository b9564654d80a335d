// RUN: air-opt %s --expand-math | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
!device = !air.ptr<device>

// CHECK-LABEL: @round_leaves_no_tie_to_the_device
// CHECK-NOT: "round"
// CHECK: air.math fast "trunc"
air.entry kernel @round_leaves_no_tie_to_the_device(%a: !device {air.info = #a}) {
  %x = air.load %a align 4 : !device, f32
  %rounded = air.math "round"(%x) : (f32) -> f32
  air.store %rounded, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @conversion_saturates
// CHECK-DAG: arith.constant 2147483647 : i32
// CHECK-DAG: arith.fptosi
// CHECK: arith.select
air.entry kernel @conversion_saturates(%a: !device {air.info = #a}) {
  %x = air.load %a align 4 : !device, f32
  %whole = air.math "to_signed"(%x) : (f32) -> i32
  air.store %whole, %a align 4 : !device, i32
  air.return
}
