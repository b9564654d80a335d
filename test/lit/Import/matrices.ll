; RUN: air-opt %s | FileCheck %s

; Of the 64 cells of a matrix, a lane holds two.
; CHECK: air.matrix_multiply {{.*}} -> vector<2xf32>
; CHECK-NOT: vector<64
define void @test(ptr addrspace(1) %out, i32 %id) {
  %cell = uitofp i32 %id to float
  %a = call <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float %cell)
  %product = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %a, <64 x float> %a, <64 x float> %a)
  %first = extractelement <64 x float> %product, i32 0
  store float %first, ptr addrspace(1) %out
  ret void
}

declare <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float>, <64 x float>, <64 x float>)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
