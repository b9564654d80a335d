// RUN: air-opt %s --keep-round-trips | FileCheck %s
// RUN: air-opt %s --keep-round-trips --target=metal | FileCheck %s --check-prefix=OFF
// RUN: air-opt %s --keep-round-trips --disable-pattern=round-trips | FileCheck %s --check-prefix=OFF

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>

// CHECK-LABEL: @direct_round_trip_needs_no_half
// CHECK: %[[SUM:.*]] = arith.addf %{{.*}}, %[[MAGIC:.*]] : f32
// CHECK: arith.subf %[[SUM]], %[[MAGIC]]
// CHECK-NOT: f16
// CHECK: air.return
// OFF-LABEL: @direct_round_trip_needs_no_half
// OFF: arith.truncf
// OFF-NEXT: arith.extf
air.entry kernel @direct_round_trip_needs_no_half(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to f16
  %y = arith.extf %h : f16 to f32
  air.store %y, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @round_trip_through_a_negation
// CHECK: arith.subf
// CHECK: arith.truncf
// CHECK-NEXT: arith.negf
// CHECK-NEXT: arith.extf
air.entry kernel @round_trip_through_a_negation(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to f16
  %n = arith.negf %h : f16
  %y = arith.extf %n : f16 to f32
  air.store %y, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @half_that_is_only_stored_is_left_alone
// CHECK-NEXT: %[[X:.*]] = air.load
// CHECK-NEXT: arith.truncf %[[X]]
air.entry kernel @half_that_is_only_stored_is_left_alone(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to f16
  air.store %h, %a align 2 : !device, f16
  air.return
}
