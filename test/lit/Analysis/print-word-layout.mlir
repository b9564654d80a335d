// RUN: air-opt %s --print-word-layout --verify-diagnostics -o /dev/null

#a = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!shared = !air.ptr<threadgroup>

air.entry kernel @buffer_has_every_size(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %at = air.offset %a[%id * 1] : !device, i32
  // expected-remark @below {{at 0 mod 4 in words of 1|2|4|8|16 bytes}}
  air.store %id, %at align 4 : !device, i32
  air.return
}

air.entry kernel @stores_decide_a_variable(%id: i32 {air.role = #id}) {
  %tile = air.variable 64 : !shared
  %short = arith.trunci %id : i32 to i16
  // expected-remark @below {{in words of 2 bytes}}
  air.store %short, %tile align 2 : !shared, i16
  // expected-remark @below {{in words of 2 bytes}}
  %byte = air.load %tile align 1 : !shared, i8
  air.return
}

air.entry kernel @floats_stay_floats() {
  %tile = air.variable 64 : !shared
  // expected-remark @below {{in words of 4 bytes, floats}}
  %value = air.load %tile align 4 : !shared, vector<4xf32>
  air.return
}
