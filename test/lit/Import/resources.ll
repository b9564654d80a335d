; RUN: air-opt %s | FileCheck %s

; CHECK: air.entry kernel @test(
; CHECK-SAME: %[[VALUE:arg0]]: !air.ptr<constant> {{.*}}#air.buffer<slot = 2, access = read
; CHECK-SAME: !air.ptr<threadgroup> {{.*}}#air.threadgroup_buffer<slot = 1>

; An array of buffers is one argument for each, and an array of handles is one for all.
; CHECK-SAME: #air.buffer<slot = 4>
; CHECK-SAME: %[[SECOND:arg3]]: {{.*}}#air.buffer<slot = 5>
; CHECK-SAME: !air.texture<"2d", uint, write> {{.*}}#air.handle<slot = 8, count = 3>

; A value is loaded from its buffer.
; CHECK: %[[LOADED:.*]] = air.load %[[VALUE]]
; CHECK: air.store %[[LOADED]], %[[SECOND]]
define void @test(i32 %value, ptr addrspace(3) %scratch, [2 x ptr addrspace(1)] %pair, [3 x ptr addrspace(1)] %maps) {
  %second = extractvalue [2 x ptr addrspace(1)] %pair, 1
  store i32 %value, ptr addrspace(1) %second
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2, !3, !4}}
!1 = !{i32 0, !"air.constant", !"air.location_index", i32 2, i32 1, !"air.read"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 4, i32 2, !"air.read_write"}
!4 = !{i32 3, !"air.texture", !"air.location_index", i32 8, i32 3, !"air.write", !"air.arg_type_name", !"array<texture2d<uint, write>, 3>"}
