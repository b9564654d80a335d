; RUN: air-opt %s | FileCheck %s

; Each byte is scaled to the range from 0 to 1, in ordinary arithmetic.
; CHECK: arith.uitofp
; CHECK: air.store %{{.*}} : !air.ptr<device>, vector<4xf32>
define void @test(ptr addrspace(1) %out, i32 %id) {
  %color = call <4 x float> @air.unpack.unorm4x8.v4f32(i32 %id)
  store <4 x float> %color, ptr addrspace(1) %out
  ret void
}

declare <4 x float> @air.unpack.unorm4x8.v4f32(i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
