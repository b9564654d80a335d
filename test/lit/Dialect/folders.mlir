// RUN: air-opt %s --canonicalize | FileCheck %s

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @compose_constants
// CHECK: %[[BOTH:.*]] = arith.constant dense<[1, 2]>
// CHECK-NEXT: air.store %[[BOTH]]
air.entry kernel @compose_constants(%a: !device {air.role = #buffer}) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %both = air.compose %one, %two : vector<2xi32>
  air.store %both, %a align 4 : !device, vector<2xi32>
  air.return
}

// CHECK-LABEL: @compose_whole
// CHECK: %[[SWAPPED:.*]] = air.compose
// CHECK-NEXT: air.store %arg1
// CHECK-NEXT: air.store %[[SWAPPED]]
air.entry kernel @compose_whole(%a: !device {air.role = #buffer}, %id: vector<2xi32> {air.role = #id}) {
  %x = air.extract %id[0] : vector<2xi32>
  %y = air.extract %id[1] : vector<2xi32>
  %same = air.compose %x, %y : vector<2xi32>
  %swapped = air.compose %y, %x : vector<2xi32>
  air.store %same, %a align 4 : !device, vector<2xi32>
  air.store %swapped, %a align 4 : !device, vector<2xi32>
  air.return
}

// CHECK-LABEL: @compose_of_a_part_is_left_alone
// CHECK: air.compose
air.entry kernel @compose_of_a_part_is_left_alone(%a: !device {air.role = #buffer},
                                                  %id: vector<3xi32> {air.role = #id}) {
  %x = air.extract %id[0] : vector<3xi32>
  %y = air.extract %id[1] : vector<3xi32>
  %part = air.compose %x, %y : vector<2xi32>
  air.store %part, %a align 4 : !device, vector<2xi32>
  air.return
}

// CHECK-LABEL: @extract
// CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7 : i32
// CHECK-NEXT: air.store %[[SEVEN]]
// CHECK-NEXT: air.store %arg1
air.entry kernel @extract(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %fixed = arith.constant dense<[6, 7]> : vector<2xi32>
  %seven = air.extract %fixed[1] : vector<2xi32>
  %pair = air.compose %seven, %id : vector<2xi32>
  %second = air.extract %pair[1] : vector<2xi32>
  air.store %seven, %a align 4 : !device, i32
  air.store %second, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @same_pointer
// CHECK-NEXT: air.store %arg1, %arg0
air.entry kernel @same_pointer(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %zero = arith.constant 0 : i32
  %first = air.offset %a[%zero * 4] : !device, i32
  %same = air.space_cast %first : !device to !device
  air.store %id, %same align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @constant_if
// CHECK-NEXT: %[[LOADED:.*]] = air.load
// CHECK-NEXT: air.store %[[LOADED]]
air.entry kernel @constant_if(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %false = arith.constant false
  %value = air.if %false -> i32 {
    air.yield %id : i32
  } else {
    %loaded = air.load %a align 4 : !device, i32
    air.yield %loaded : i32
  }
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @loop_that_never_repeats
// CHECK-NEXT: %[[TWICE:.*]] = arith.addi %arg1, %arg1
// CHECK-NEXT: air.store %[[TWICE]]
air.entry kernel @loop_that_never_repeats(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %false = arith.constant false
  %value = air.loop(%id) : (i32) -> i32 {
  ^bb0(%i: i32):
    %twice = arith.addi %i, %i : i32
    air.repeat %false with %twice : i32
  }
  air.store %value, %a align 4 : !device, i32
  air.return
}
