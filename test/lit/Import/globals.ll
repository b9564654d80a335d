; RUN: air-opt %s | FileCheck %s

; CHECK-DAG: air.variable 12 {data = array<i8: 1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0>} : !air.ptr<constant>
@table = internal addrspace(2) constant [3 x i32] [i32 1, i32 2, i32 256]
; CHECK-DAG: air.variable 64 : !air.ptr<threadgroup>
@shared = internal addrspace(3) global [16 x i32] undef

define void @test(ptr addrspace(1) %out, i32 %id) {
  %from = getelementptr i32, ptr addrspace(2) @table, i32 %id
  %to = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %value = load i32, ptr addrspace(2) %from
  store i32 %value, ptr addrspace(3) %to
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
