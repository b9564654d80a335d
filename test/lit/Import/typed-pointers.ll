; Apple's compiler writes typed pointers, and lays out a float3 in 16 bytes.
; RUN: air-opt %s | FileCheck %s

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%Record = type { <3 x float>, i32 }

; CHECK: air.entry kernel @test(%out: !air.ptr<device>
; CHECK: %[[SIXTEEN:.*]] = arith.constant 16 :
; CHECK: air.offset {{.*}}[%[[SIXTEEN]] * 1]
define void @test(i32 addrspace(1)* %out, i32 %id) {
  %record = bitcast i32 addrspace(1)* %out to %Record addrspace(1)*
  %member = getelementptr %Record, %Record addrspace(1)* %record, i64 0, i32 1
  store i32 %id, i32 addrspace(1)* %member, align 16
  ret void
}

!air.kernel = !{!0}
!0 = !{void (i32 addrspace(1)*, i32)* @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
