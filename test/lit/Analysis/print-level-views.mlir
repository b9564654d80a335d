// RUN: air-opt %s --print-level-views --verify-diagnostics

!storage = !air.texture<"2d", float, read_write>
!sampled = !air.texture<"2d", float, sample>
!int2 = vector<2xi32>

air.entry kernel @views(
    // expected-remark @+1 {{views: 3}}
    %known: !storage {air.role = #air.handle<slot = 0>},
    // expected-remark @+1 {{views: 16}}
    %unknown: !storage {air.role = #air.handle<slot = 1>},
    // expected-remark @+1 {{views: 1}}
    %measured: !storage {air.role = #air.handle<slot = 2>},
    // expected-remark @+1 {{views: 1}}
    %sampled: !sampled {air.role = #air.handle<slot = 3>},
    %level: i32 {air.role = #air.builtin<thread_index_in_threadgroup>}) {
  %at = arith.constant dense<0> : !int2
  %two = arith.constant 2 : i32
  %a = air.texture read %known at %at level %two : (!storage, !int2, i32) -> vector<4xf32>
  %b = air.texture read %unknown at %at level %level : (!storage, !int2, i32) -> vector<4xf32>
  %c = air.texture size %measured level %level : (!storage, i32) -> !int2
  %d = air.texture read %sampled at %at level %level : (!sampled, !int2, i32) -> vector<4xf32>
  air.return
}
