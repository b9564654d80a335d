// RUN: air-opt %s --print-offset-alignment --verify-diagnostics -o /dev/null

#a = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

air.entry kernel @arithmetic(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %c4 = arith.constant 4 : i32
  %c48 = arith.constant 48 : i32
  // expected-remark @below {{the index is 0 mod 1}}
  %unknown = air.offset %a[%id * 1] : !device, i32
  %row = arith.muli %id, %c48 : i32
  %cell = arith.addi %row, %c4 : i32
  // expected-remark @below {{the index is 4 mod 16}}
  %sum = air.offset %a[%cell * 1] : !device, i32
  %bits = arith.andi %id, %c48 : i32
  %wide = arith.extui %bits : i32 to i64
  // expected-remark @below {{the index is 0 mod 16}}
  %masked = air.offset %a[%wide * 1] : !device, i64
  %less = arith.minui %cell, %row : i32
  // expected-remark @below {{the index is 0 mod 4}}
  %either = air.offset %a[%less * 1] : !device, i32
  air.return
}

air.entry kernel @counter_keeps_its_start_and_step(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %end = air.loop(%c4) : (i32) -> i32 {
  ^bb0(%i: i32):
    // expected-remark @below {{the index is 4 mod 8}}
    %at = air.offset %a[%i * 1] : !device, i32
    %next = arith.addi %i, %c8 : i32
    %again = arith.cmpi ult, %next, %id : i32
    air.repeat %again with %next : i32
  }
  air.return
}
