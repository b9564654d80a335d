; RUN: air-opt %s --stage-in=0=3:uchar2_normalized:4:16 | FileCheck %s
; RUN: not air-opt %s 2>&1 | FileCheck %s --check-prefix=MISSING
; RUN: not air-opt %s --stage-in=0=3:double:4:16 2>&1 | FileCheck %s --check-prefix=BAD

; CHECK: #air.declared<name = "stage_in_3">, air.role = #air.buffer<slot = 3, access = read>
; CHECK: air.builtin thread_position_in_grid
; CHECK: %[[PLACE:.*]] = air.offset %{{.*}} * 16]
; CHECK: air.load %[[PLACE]] align 4 : !air.ptr<device>, vector<2xi8>
; MISSING: give --stage-in=0=SLOT:FORMAT:OFFSET:STRIDE for 'color'
; BAD: --stage-in: expected SLOT:FORMAT:OFFSET:STRIDE[:STEP], not '3:double:4:16'
define void @test(ptr addrspace(1) %out, <4 x float> %color) {
  store <4 x float> %color, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!2 = !{i32 1, !"air.stage_in", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
