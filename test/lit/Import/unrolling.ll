; RUN: air-opt %s | FileCheck %s

; The call is inlined and the loop unrolled, so that the array becomes values.
; CHECK-NOT: air.variable
; CHECK-NOT: cf.cond_br
; CHECK: %[[THIRD:.*]] = arith.addi %id, %c2_i32
; CHECK: air.store %[[THIRD]], %out
define internal void @fill(ptr %array, i32 %first) {
entry:
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %loop]
  %place = getelementptr i32, ptr %array, i32 %index
  %value = add i32 %first, %index
  store i32 %value, ptr %place
  %next = add i32 %index, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @test(ptr addrspace(1) %out, i32 %id) {
  %array = alloca [4 x i32]
  call void @fill(ptr %array, i32 %id)
  %place = getelementptr i32, ptr %array, i32 2
  %third = load i32, ptr %place
  store i32 %third, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
