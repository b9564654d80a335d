; RUN: air-opt %s | FileCheck %s

define void @test(ptr addrspace(1) %out, i32 %id) {
  ; CHECK: %[[SUM:.*]] = air.scan add all %id
  %sum = call i32 @air.simd_sum.u.i32(i32 %id)
  ; CHECK: %[[BEFORE:.*]] = air.scan add exclusive %[[SUM]]
  %before = call i32 @air.simd_prefix_exclusive_sum.u.i32(i32 %sum)
  ; Every shuffle names the lane that it reads.
  ; CHECK: air.builtin thread_index_in_simdgroup
  ; CHECK: arith.xori
  ; CHECK: air.shuffle %[[BEFORE]] from
  %other = call i32 @air.simd_shuffle_xor.u.i32(i32 %before, i16 1)
  ; CHECK: air.ballot
  %odd = trunc i32 %other to i1
  %votes = call i64 @air.simd_ballot.i64(i1 %odd)
  store i64 %votes, ptr addrspace(1) %out
  ret void
}

declare i32 @air.simd_sum.u.i32(i32)
declare i32 @air.simd_prefix_exclusive_sum.u.i32(i32)
declare i32 @air.simd_shuffle_xor.u.i32(i32, i16)
declare i64 @air.simd_ballot.i64(i1)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_name", !"id"}
