; LLVM would delete the branch that feeds a zero to the divisor, and its store with it.
; RUN: air-opt %s -o %t.spv
; RUN: spirv-dis %t.spv | FileCheck %s

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; CHECK: OpStore %{{.*}} %uint_77
; CHECK: %[[SAFE:[0-9]+]] = OpSelect %uint %{{.*}} %uint_1
; CHECK: OpUDiv %uint %uint_100 %[[SAFE]]
define void @test(ptr addrspace(1) %out, i32 %id) {
entry:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %zero, label %divide
zero:
  store i32 77, ptr addrspace(1) %out
  br label %divide
divide:
  %divisor = phi i32 [ 0, %zero ], [ %id, %entry ]
  %quotient = udiv i32 100, %divisor
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %quotient, ptr addrspace(1) %second
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
