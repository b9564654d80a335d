; AIR, written by hand, for this kernel:
;
;   kernel void divide(device uint *x [[buffer(0)]], device const uint *y [[buffer(1)]],
;                      uint i [[thread_position_in_grid]]) {
;     x[i] /= y[i];
;   }

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @divide(ptr addrspace(1) %x, ptr addrspace(1) %y, i32 %i) {
  %index = zext i32 %i to i64
  %x.at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %index
  %y.at = getelementptr inbounds i32, ptr addrspace(1) %y, i64 %index
  %x.i = load i32, ptr addrspace(1) %x.at, align 4
  %y.i = load i32, ptr addrspace(1) %y.at, align 4
  %quotient = udiv i32 %x.i, %y.i
  store i32 %quotient, ptr addrspace(1) %x.at, align 4
  ret void
}

!air.version = !{!0}
!air.language_version = !{!1}
!air.kernel = !{!2}

!0 = !{i32 2, i32 6, i32 0}
!1 = !{!"Metal", i32 3, i32 1, i32 0}
!2 = !{ptr @divide, !{}, !{!3, !4, !5}}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"x"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"y"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
