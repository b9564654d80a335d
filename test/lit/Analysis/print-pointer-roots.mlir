// RUN: air-opt %s --print-pointer-roots --verify-diagnostics -o /dev/null

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!thread = !air.ptr<thread>

air.entry kernel @offsets(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %start = arith.constant 32 : i32
  // expected-remark @below {{%arg0 at 32}}
  %array = air.offset %a[%start * 1] : !device, i32
  // expected-remark @below {{%arg0 at 32 + 4n, within 32..44}}
  %element = air.offset %array[%id * 4] {count = 4 : i32} : !device, i32
  // expected-remark @below {{%arg0 at any offset}}
  %byte = air.offset %a[%id * 1] : !device, i32
  air.return
}

air.entry kernel @merges(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  // expected-remark @below {{null}}
  %null = air.null : !device
  // expected-remark @below {{undefined}}
  %undefined = air.undef : !device
  // expected-remark @below {{%arg0 or %arg1 at 0}}
  %either = arith.select %odd, %a, %b : !device
  // expected-remark @below {{null or %arg0 at 0}}
  %maybe = arith.select %odd, %a, %null : !device
  // expected-remark @below {{%arg1 at 0}}
  %defined = arith.select %odd, %undefined, %b : !device
  air.return
}

air.entry kernel @loop(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %one = arith.constant 1 : i32
  // expected-remark @below {{%arg0 at 0 + 16n}}
  %end = air.loop(%a) : (!device) -> !device {
  ^bb0(%at: !device):
    // expected-remark @below {{%arg0 at 16 + 16n}}
    %next = air.offset %at[%one * 16] : !device, i32
    air.repeat %odd with %next : !device
  }
  air.return
}

// Each member of a struct keeps its own root, also if it is copied as a number.
air.entry kernel @through_memory(%a: !device {air.role = #a}, %b: !device {air.role = #b}) {
  %struct = air.variable 16 : !thread
  %one = arith.constant 1 : i32
  // expected-remark @below {{%0 at 8}}
  %second = air.offset %struct[%one * 8] : !thread, i32
  air.store %a, %struct align 8 : !thread, !device
  air.store %b, %second align 8 : !thread, !device
  %bytes = air.load %second align 8 : !thread, i64
  // expected-remark @below {{%arg1 at 0}}
  %pointer = air.from_integer %bytes : !device
  air.return
}

air.entry kernel @exposed(%a: !device {air.role = #a}) {
  %cell = air.variable 4 : !thread
  %bytes = air.to_integer %cell : !thread
  %twice = arith.muli %bytes, %bytes : i64
  // expected-remark @below {{an address or %0 (exposed) at any offset}}
  %pointer = air.load %a align 8 : !device, !thread
  air.return
}
