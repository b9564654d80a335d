// RUN: air-opt %s --pass-pipeline='builtin.module(converge-barriers)' | FileCheck %s

!shared = !air.ptr<threadgroup>

// A pointer that crosses a barrier stays resolved: only its index leaves the mask.
// CHECK: %[[TILE:.*]] = air.variable
// CHECK: %[[INDEX:.*]] = air.if %{{.*}} -> i32
// CHECK: air.barrier
// CHECK: %[[AT:.*]] = air.offset %[[TILE]][%[[INDEX]] * 1]
// CHECK: air.store %arg0, %[[AT]]
air.entry kernel @pointer_crosses_a_barrier(%id: i32 {air.role = #air.builtin<thread_position_in_grid>}) {
  %tile = air.variable 64 : !shared
  %odd = arith.trunci %id : i32 to i1
  air.if %odd {
    %index = air.load %tile align 4 : !shared, i32
    %at = air.offset %tile[%index * 1] : !shared, i32
    air.barrier threadgroup flags threadgroup
    air.store %id, %at align 4 : !shared, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}
