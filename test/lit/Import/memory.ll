; RUN: air-opt %s | FileCheck %s

%Record = type { i8, <3 x float> }

define void @test(ptr addrspace(1) %out, i32 %id) {
  ; Sizes come from the data layout: three floats take 16 bytes.
  ; CHECK: %[[RECORD:.*]] = air.offset %out[%{{.*}} * 32]
  %record = getelementptr %Record, ptr addrspace(1) %out, i32 %id
  ; A struct is one value for each member.
  ; CHECK: %[[TAG:.*]] = air.load %[[RECORD]] align 16 : !air.ptr<device>, i8
  ; CHECK: %[[PLACE:.*]] = air.load %{{.*}} align 16 : !air.ptr<device>, vector<3xf32>
  %whole = load %Record, ptr addrspace(1) %record, align 16
  ; CHECK: air.store %[[TAG]], %out
  ; CHECK: air.store %[[PLACE]],
  store %Record %whole, ptr addrspace(1) %out, align 16
  ; A copy of open length is a loop.
  ; CHECK: air.loop
  call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %out, ptr addrspace(1) %record, i32 %id, i1 false)
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
