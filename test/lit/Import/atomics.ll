; RUN: air-opt %s | FileCheck %s

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; CHECK: air.fence device flags device
; CHECK-NEXT: air.barrier threadgroup flags device|threadgroup
; CHECK: air.load {{.*}} {coherent}
; CHECK-NEXT: air.fence device
; CHECK: cf.cond_br
define void @waits(ptr addrspace(1) %flag) {
  call void @air.wg.barrier(i32 3, i32 2)
  br label %spin
spin:
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %spin, label %done
done:
  ret void
}
declare void @air.wg.barrier(i32, i32)

; A relaxed wait has no fence to keep it.
; RUN: sed 's/ acquire/ monotonic/' %s | air-opt --lower-air | FileCheck %s --check-prefix=KEPT
; KEPT: spirv.mlir.loop
; KEPT: spirv.Load

!air.kernel = !{!0}
!0 = !{ptr @waits, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"flag"}
