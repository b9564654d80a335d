// RUN: air-opt %s --target=metal --find-counted-loops | FileCheck %s
// RUN: air-opt %s --find-counted-loops | FileCheck %s --check-prefix=OTHER
// OTHER-NOT: {counted}

#id = #air.builtin<thread_position_in_grid>

// CHECK-LABEL: @positive_bound
// CHECK: {counted}
air.entry kernel @positive_bound(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}, %n: i32 {air.role = #id}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %enters = arith.cmpi sgt, %n, %c0 : i32
  air.if %enters {
    %last = air.loop(%c0) : (i32) -> i32 {
    ^body(%i: i32):
      air.store %i, %a align 4 : !air.ptr<device>, i32
      %next = arith.addi %i, %c1 : i32
      %again = arith.cmpi ne, %next, %n : i32
      air.repeat %again with %next : i32
    }
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @bound_that_is_not_zero
// CHECK: {counted}
air.entry kernel @bound_that_is_not_zero(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}, %n: i32 {air.role = #id}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %enters = arith.cmpi ne, %n, %c0 : i32
  air.if %enters {
    %last = air.loop(%c0) : (i32) -> i32 {
    ^body(%i: i32):
      air.store %i, %a align 4 : !air.ptr<device>, i32
      %next = arith.addi %i, %c1 : i32
      %again = arith.cmpi ult, %next, %n : i32
      air.repeat %again with %next : i32
    }
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @bound_may_be_negative
// CHECK-NOT: {counted}
air.entry kernel @bound_may_be_negative(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}, %n: i32 {air.role = #id}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %enters = arith.cmpi ne, %n, %c0 : i32
  air.if %enters {
    %last = air.loop(%c0) : (i32) -> i32 {
    ^body(%i: i32):
      air.store %i, %a align 4 : !air.ptr<device>, i32
      %next = arith.addi %i, %c1 : i32
      %again = arith.cmpi slt, %next, %n : i32
      air.repeat %again with %next : i32
    }
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @counter_may_start_at_the_bound
// CHECK-NOT: {counted}
air.entry kernel @counter_may_start_at_the_bound(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}, %n: i32 {air.role = #id}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %enters = arith.cmpi sgt, %n, %c0 : i32
  air.if %enters {
    %last = air.loop(%c1) : (i32) -> i32 {
    ^body(%i: i32):
      air.store %i, %a align 4 : !air.ptr<device>, i32
      %next = arith.addi %i, %c1 : i32
      %again = arith.cmpi ne, %next, %n : i32
      air.repeat %again with %next : i32
    }
    air.yield
  } else {
    air.yield
  }
  air.return
}
