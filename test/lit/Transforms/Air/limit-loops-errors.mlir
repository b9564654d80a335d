// RUN: air-opt %s --split-input-file --verify-diagnostics --max-iterations=9 --pass-pipeline='builtin.module(limit-loops)'

// expected-error @below {{--limit-loops needs --structurize first}}
air.entry kernel @unstructured() {
  cf.br ^next
^next:
  air.return
}
