; RUN: air-opt %s | FileCheck %s

; CHECK: air.entry kernel @test(%[[OUT:.*]]: !air.ptr<device> {{.*}}, %[[ID:.*]]: i32
define void @test(ptr addrspace(1) %out, i32 %id) {
  ; What LLVM may assume of overflow is dropped.
  ; CHECK: %[[SUM:.*]] = arith.addi %[[ID]], %{{.*}} : i32
  %sum = add nsw i32 %id, 7
  ; CHECK: %[[REAL:.*]] = arith.sitofp %[[SUM]]
  %real = sitofp i32 %sum to float
  ; CHECK: %[[SQUARE:.*]] = arith.mulf %[[REAL]], %[[REAL]] fastmath<fast>
  %square = fmul fast float %real, %real
  ; CHECK: %[[PAIR:.*]] = air.compose %[[SQUARE]], %[[REAL]] : vector<2xf32>
  %first = insertelement <2 x float> poison, float %square, i32 0
  %pair = insertelement <2 x float> %first, float %real, i32 1
  ; CHECK: air.store %[[PAIR]], %[[OUT]] align 8
  store <2 x float> %pair, ptr addrspace(1) %out, align 8
  ; A conversion to an integer saturates.
  ; CHECK: air.math to_signed(%[[SQUARE]])
  %whole = fptosi float %square to i32
  store volatile i32 %whole, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
