// RUN: air-opt %s --gather-mesh-outputs --gather-mesh-outputs | FileCheck %s

// CHECK-LABEL: @one_thread_sets_all
//       CHECK: air.barrier threadgroup
//   CHECK-NOT: air.output
//       CHECK: air.barrier threadgroup
//       CHECK: %[[COUNT:.*]] = arith.minui %{{.*}}, %c2_i32
//  CHECK-NEXT: air.output %[[COUNT]] to 2
//       CHECK: air.loop
//       CHECK: air.output %{{.*}} to 0[
//       CHECK: air.loop
//       CHECK: air.output %{{.*}} to 1[
//   CHECK-NOT: air.barrier
air.entry mesh @one_thread_sets_all(%thread: i32 {air.role = #air.builtin<thread_index_in_threadgroup>})
    -> (vector<4xf32> {air.role = #air.builtin<position>},
        vector<3xi32> {air.role = #air.builtin<primitive_indices>},
        i32 {air.role = #air.builtin<primitive_count>})
    attributes {mesh = #air.mesh<topology = triangle, max_vertices = 6, max_primitives = 2>} {
  %zero = arith.constant 0 : i32
  %nine = arith.constant 9 : i32
  %place = arith.constant dense<1.0> : vector<4xf32>
  %corners = arith.constant dense<[0, 1, 2]> : vector<3xi32>
  %first = arith.cmpi eq, %thread, %zero : i32
  air.if %first {
    air.output %place to 0[%zero] : vector<4xf32>
    air.output %corners to 1[%zero] : vector<3xi32>
    air.output %nine to 2 : i32
    air.yield
  } else {
    air.yield
  }
  air.return
}
