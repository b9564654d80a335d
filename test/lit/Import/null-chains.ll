; Inlining alone would turn the offset from null into an address.
; RUN: air-opt %s -o %t.spv --reflect=%t.json
; RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpConvertUToPtr --implicit-check-not=OpStore
; RUN: not air-opt %s --lower-air=neutralize-null-chains=false 2>&1 | FileCheck %s --check-prefix=OFF
; OFF: --resolve-pointers needs --neutralize-null-chains first

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define internal ptr addrspace(1) @member(ptr addrspace(1) %record) {
  %member = getelementptr inbounds i32, ptr addrspace(1) %record, i64 3
  ret ptr addrspace(1) %member
}

; CHECK: OpStore %{{.*}} %uint_0{{$}}
define void @test(ptr addrspace(1) %out, i32 %id) {
  %nothing = call ptr addrspace(1) @member(ptr addrspace(1) null)
  store i32 %id, ptr addrspace(1) %nothing
  %zero = load i32, ptr addrspace(1) %nothing
  store i32 %zero, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
