; RUN: air-opt %s | FileCheck %s

define void @test(ptr addrspace(1) %out, i32 %id) {
  ; The flag, which allows poison, is dropped.
  ; CHECK: %[[ZEROS:.*]] = air.math clz(%id)
  %zeros = call i32 @llvm.ctlz.i32(i32 %id, i1 true)
  ; CHECK: %[[HIGH:.*]] = air.math umul_hi(%[[ZEROS]], %id)
  ; CHECK: %[[OVERFLOWS:.*]] = arith.cmpi ne, %[[HIGH]],
  %product = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %zeros, i32 %id)
  %overflows = extractvalue { i32, i1 } %product, 1
  ; CHECK-NOT: assume
  call void @llvm.assume(i1 %overflows)
  ; CHECK: arith.extui %[[OVERFLOWS]]
  %word = zext i1 %overflows to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
