// RUN: air-opt %s --pass-pipeline='builtin.module(expand-builtins)' --verify-diagnostics

// expected-error @+1 {{--expand-builtins needs --structurize first}}
air.entry kernel @branches() {
  cf.br ^end
^end:
  air.return
}
