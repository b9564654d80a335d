// RUN: air-opt %s --pass-pipeline='builtin.module(alias-raw-words)' --split-input-file --verify-diagnostics

air.entry kernel @unresolved(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>},
                             %id: i32 {air.role = #air.builtin<thread_position_in_grid>}) {
  %at = air.offset %a[%id * 4] : !air.ptr<device>, i32
  // expected-error @below {{--alias-raw-words needs --resolve-pointers first}}
  air.store %id, %at align 4 : !air.ptr<device>, i32
  air.return
}

// -----

air.entry kernel @wide_atomic_on_a_variable() {
  %cell = air.variable 8 : !air.ptr<threadgroup>
  // expected-error @below {{64-bit atomics are only supported on buffers}}
  %old = air.atomic load %cell () : !air.ptr<threadgroup>, () -> i64
  air.return
}

// -----

module attributes {air.options = ["disable-feature=int64-atomics"]} {
  air.entry kernel @no_wide_atomics(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
    // expected-error @below {{64-bit atomics are not supported on this target}}
    %old = air.atomic load %a () : !air.ptr<device>, () -> i64
    air.return
  }
}

// -----

module attributes {air.options = ["buffers=addresses", "disable-feature=buffer-addresses"]} {
  // expected-error @below {{buffers=addresses needs buffer device addresses, which this target lacks}}
  air.entry kernel @no_addresses(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
    %value = air.load %a align 4 : !air.ptr<device>, i32
    air.return
  }
}

// -----

module attributes {air.options = ["disable-pattern=atomic-on-word"]} {
  air.entry kernel @pattern_switched_off(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
    // expected-error @below {{no pattern of --alias-raw-words is left for this air.atomic}}
    %old = air.atomic load %a () : !air.ptr<device>, () -> i32
    air.return
  }
}
