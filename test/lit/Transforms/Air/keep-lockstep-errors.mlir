// RUN: air-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(keep-lockstep)'

// expected-error @below {{--keep-lockstep needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^next
^next:
  air.return
}

// -----

air.entry kernel @unresolved() {
  %cell = air.variable 4 : !air.ptr<threadgroup>
  %generic = air.space_cast %cell : !air.ptr<threadgroup> to !air.ptr<thread>
  // expected-error @below {{--keep-lockstep needs --resolve-pointers first}}
  %word = air.load %generic align 4 : !air.ptr<thread>, i32
  air.return
}
