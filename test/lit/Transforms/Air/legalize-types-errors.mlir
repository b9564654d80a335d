// RUN: air-opt %s --pass-pipeline='builtin.module(legalize-types)' --disable-pattern=widen-signed --split-input-file --verify-diagnostics

// expected-error @+1 {{--legalize-types needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^end
^end:
  air.return
}

// -----

air.entry kernel @no_pattern(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  // expected-error @+1 {{air.load needs a number type that this target lacks}}
  %x = air.load %a align 2 : !air.ptr<device>, bf16
  air.return
}

// -----

air.entry kernel @disabled_pattern() {
  %x = arith.constant 7 : i24
  // expected-error @+1 {{arith.divsi needs a number type that this target lacks}}
  %q = arith.divsi %x, %x : i24
  %sum = arith.addi %q, %x : i24
  air.return
}

// -----

air.entry kernel @too_wide() {
  // expected-error @+1 {{arith.constant needs a number type that this target lacks}}
  %x = arith.constant 7 : i256
  air.return
}

// -----

air.entry kernel @open_constant() {
  // expected-error @+1 {{this target lacks the type of function constant scale (use --constant)}}
  %x = air.function_constant 0 "scale" {type_name = "bfloat"} : bf16
  air.return
}
