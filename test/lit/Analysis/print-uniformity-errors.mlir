// RUN: air-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(print-uniformity)'

// expected-error @below {{--print-uniformity needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^next
^next:
  air.return
}
