// RUN: air-opt %s --guard-bounds --verify-diagnostics

#a = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

air.entry kernel @words(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  // expected-error @below {{--guard-bounds must come before --alias-raw-words}}
  air.store %id, %a[%id : i32] align 4 : !device, i32
  air.return
}
