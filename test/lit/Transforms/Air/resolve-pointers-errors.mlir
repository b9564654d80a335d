// RUN: air-opt %s --pass-pipeline='builtin.module(resolve-pointers)' --split-input-file --verify-diagnostics

// expected-error @below {{--resolve-pointers needs --structurize first}}
air.entry kernel @branches() {
  cf.br ^end
^end:
  air.return
}

// -----

air.entry kernel @null(%id: i32 {air.role = #air.builtin<thread_position_in_grid>}) {
  %null = air.null : !air.ptr<device>
  // expected-error @below {{--resolve-pointers needs --neutralize-null-chains first: this access may go through null}}
  air.store %id, %null align 4 : !air.ptr<device>, i32
  air.return
}

// -----

module attributes {air.options = ["disable-feature=buffer-addresses"]} {
  air.entry kernel @no_addresses(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
    %pointer = air.load %a align 8 : !air.ptr<device>, !air.ptr<device>
    // expected-error @below {{a pointer that is kept in a buffer or made from an integer needs buffer device addresses}}
    %value = air.load %pointer align 4 : !air.ptr<device>, i32
    air.return
  }
}

// -----

module attributes {air.options = ["disable-feature=buffer-addresses"]} {
  air.entry kernel @two_buffers(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>},
                                %b: !air.ptr<device> {air.role = #air.buffer<slot = 1>}) {
    // expected-error @below {{comparing pointers into two buffers needs buffer device addresses}}
    %same = air.compare eq, %a, %b : !air.ptr<device>
    air.return
  }
}

// -----

air.entry kernel @sampler_handed_out(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>},
                                     %s: !air.sampler {air.role = #air.handle<slot = 0>}) {
  // expected-error @below {{a texture or sampler that is stored in a buffer is not supported}}
  air.store %s, %a align 8 : !air.ptr<device>, !air.sampler
  air.return
}

// -----

air.entry kernel @constant_handed_out(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  %table = air.variable 1 {data = array<i8: 1>} : !air.ptr<constant>
  // expected-error @below {{the address of a program-scope constant that is stored in a buffer is not supported}}
  air.store %table, %a align 8 : !air.ptr<device>, !air.ptr<constant>
  air.return
}

// -----

!image = !air.texture<"2d", float, sample>
air.entry kernel @texture_from_data(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  %bytes = air.load %a align 8 : !air.ptr<device>, i64
  %texture = air.from_integer %bytes : !image
  // expected-error @below {{a texture or sampler that is copied as plain data cannot be traced to its binding}}
  %size = air.texture size %texture : (!image) -> vector<2xi32>
  air.return
}

// -----

module attributes {air.options = ["disable-pattern=resolve-space-cast"]} {
  air.entry kernel @pattern_switched_off(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
    // expected-error @below {{failed to legalize operation 'air.space_cast'}}
    %generic = air.space_cast %a : !air.ptr<device> to !air.ptr<thread>
    air.return
  }
}
