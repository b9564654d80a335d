// RUN: air-opt %s --pass-pipeline='builtin.module(expand-matrices)' --verify-diagnostics

// expected-error @+1 {{--expand-matrices needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^end
^end:
  air.return
}
