// RUN: air-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(converge-barriers)'

// expected-error @below {{--converge-barriers needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^next
^next:
  air.return
}

// -----

air.entry fragment @outside_a_kernel() {
  // expected-error @below {{threadgroup barriers are only for kernels}}
  air.barrier threadgroup flags none
  air.return
}
