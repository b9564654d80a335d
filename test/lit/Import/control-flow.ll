; RUN: air-opt %s | FileCheck %s

; Branches stay as they are, and a phi is a block argument.
define void @test(ptr addrspace(1) %out, i32 %id) {
entry:
  ; CHECK: cf.switch %{{.*}} : i32, [
  ; CHECK-NEXT: default: ^[[JOIN:bb[0-9]+]](
  ; CHECK-NEXT: 3: ^[[THREE:bb[0-9]+]]
  switch i32 %id, label %join [i32 3, label %three]
three:
  ; CHECK: ^[[THREE]]:
  ; CHECK: %[[LOADED:.*]] = air.load
  ; CHECK: cf.br ^[[JOIN]](%[[LOADED]] : i32)
  %loaded = load i32, ptr addrspace(1) %out
  br label %join
join:
  ; CHECK: ^[[JOIN]](%[[VALUE:.*]]: i32):
  ; CHECK: air.store %[[VALUE]]
  %value = phi i32 [5, %entry], [%loaded, %three]
  store i32 %value, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
