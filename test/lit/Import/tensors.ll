; RUN: split-file %s %t
; RUN: air-opt %t/extent.ll --canonicalize | FileCheck %s
; RUN: not air-opt %t/unknown.ll 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; RUN: not air-opt %t/rank.ll 2>&1 | FileCheck %s --check-prefix=RANK
; RUN: not air-opt %t/indices.ll 2>&1 | FileCheck %s --check-prefix=INDICES

;--- extent.ll
; The tensor's variable is sized by a call, and leaves no memory behind.
; CHECK-NOT: air.variable
; CHECK: %[[ROWS:.*]] = arith.constant 7 : i32
; CHECK: air.store %[[ROWS]]
declare i16 @air.get_descriptor_size_tensor(i16, i16)
declare void @air.init_strided_private_tensor.i32.global(ptr, i16, ptr addrspace(1), ptr, ptr, i32)
declare i32 @air.get_extent_private_tensor.i32(ptr, i16, i16)
define void @test(ptr addrspace(1) %out) {
  %bytes = call i16 @air.get_descriptor_size_tensor(i16 2, i16 4)
  %tensor = alloca i8, i16 %bytes
  %extents = alloca <2 x i32>
  store <2 x i32> <i32 5, i32 7>, ptr %extents
  call void @air.init_strided_private_tensor.i32.global(ptr %tensor, i16 2, ptr addrspace(1) %out, ptr %extents, ptr %extents, i32 0)
  %rows = call i32 @air.get_extent_private_tensor.i32(ptr %tensor, i16 2, i16 1)
  store i32 %rows, ptr addrspace(1) %out
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}}

;--- unknown.ll
; UNKNOWN: __tensorops_impl_wobble{{.*}} is not supported
declare void @__tensorops_impl_wobble()
define void @test() {
  call void @__tensorops_impl_wobble()
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{}}

;--- rank.ll
; RANK: has a tensor of rank 99
declare i32 @air.get_extent_private_tensor.i32(ptr, i16, i16)
define void @test() {
  %tensor = alloca [64 x i8]
  %rows = call i32 @air.get_extent_private_tensor.i32(ptr %tensor, i16 99, i16 1)
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{}}

;--- indices.ll
; INDICES: has indices of another size than 32 bits
declare i16 @air.get_descriptor_size_tensor(i16, i16)
define void @test() {
  %bytes = call i16 @air.get_descriptor_size_tensor(i16 2, i16 8)
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{}}
