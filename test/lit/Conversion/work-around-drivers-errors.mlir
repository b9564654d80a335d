// RUN: air-opt %s --pass-pipeline='builtin.module(work-around-drivers)' --verify-diagnostics

air.entry kernel @unresolved() {
  %null = air.null : !air.ptr<device>
  // expected-error @+1 {{--work-around-drivers needs --resolve-pointers first}}
  %x = air.load %null align 4 : !air.ptr<device>, i32
  air.return
}
