// RUN: air-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(emulate-simd-groups)'

// expected-error @below {{--emulate-simd-groups needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^next
^next:
  air.return
}

// -----

air.entry kernel @matrix() {
  %m = air.undef : vector<2xf32>
  // expected-error @below {{--emulate-simd-groups needs --expand-matrices first}}
  %product = air.matrix_multiply %m, %m, %m : (vector<2xf32>, vector<2xf32>, vector<2xf32>) -> vector<2xf32>
  air.return
}

// -----

// expected-error @below {{SIMD-group operations outside kernels need subgroups of 32 lanes}}
air.entry fragment @outside_a_kernel() {
  air.barrier simdgroup flags none
  air.return
}

// -----

// expected-error @below {{32768 bytes and 128 of scratch exceed 32768}}
air.entry kernel @no_room() {
  %all = air.variable 32768 : !air.ptr<threadgroup>
  %true = arith.constant true
  %votes = air.ballot %true
  air.return
}
