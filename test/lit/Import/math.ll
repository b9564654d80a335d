; RUN: air-opt %s | FileCheck %s

define void @test(ptr addrspace(1) %out, i32 %id) {
  ; The name says whether integers have a sign.
  ; CHECK: air.math smax(
  %signed = call i32 @air.max.s.i32(i32 %id, i32 3)
  ; CHECK: air.math umax(
  %unsigned = call i32 @air.max.u.i32(i32 %signed, i32 5)
  ; CHECK: arith.uitofp
  %real = call float @air.convert.f.f32.u.i32(i32 %unsigned)
  ; CHECK: air.math sin(
  %precise = call float @air.sin.f32(float %real)
  ; CHECK: air.math fast sin(
  %fast = call float @air.fast_sin.f32(float %precise)
  store float %fast, ptr addrspace(1) %out
  ret void
}

declare i32 @air.max.s.i32(i32, i32)
declare i32 @air.max.u.i32(i32, i32)
declare float @air.convert.f.f32.u.i32(i32)
declare float @air.sin.f32(float)
declare float @air.fast_sin.f32(float)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
