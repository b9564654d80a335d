// RUN: air-opt %s --verify-diagnostics --structurize

air.entry kernel @foreign_branch() {
  // expected-error @below {{cannot be structurized}}
  spirv.Branch ^next
^next:
  air.return
}
