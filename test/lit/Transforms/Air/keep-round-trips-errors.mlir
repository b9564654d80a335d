// RUN: air-opt %s --pass-pipeline='builtin.module(keep-round-trips)' --verify-diagnostics

// expected-error @+1 {{--keep-round-trips needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^end
^end:
  air.return
}
