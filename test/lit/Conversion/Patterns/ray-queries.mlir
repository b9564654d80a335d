// RUN: air-opt %s --lower-air | FileCheck %s

// Each query has a variable, and the last operand of a question says of which hit.
//  CHECK-DAG: %[[FIRST:.*]] = spirv.mlir.addressof @query :
//  CHECK-DAG: %[[SECOND:.*]] = spirv.mlir.addressof @query_1 :
//      CHECK: %[[STRUCTURE:.*]] = spirv.mlir.inst "OpConvertUToAccelerationStructureKHR"
// CHECK-NEXT: "OpRayQueryInitializeKHR"(%[[FIRST]], %[[STRUCTURE]],
// CHECK-NEXT: "OpRayQueryProceedKHR"(%[[FIRST]])
// CHECK-NEXT: %[[CANDIDATE:.*]] = spirv.mlir.inst "OpRayQueryGetIntersectionTKHR"(%[[FIRST]], %cst0_i32)
// CHECK-NEXT: "OpRayQueryGenerateIntersectionKHR"(%[[SECOND]], %[[CANDIDATE]])
// CHECK-NEXT: "OpRayQueryGetIntersectionTKHR"(%[[FIRST]], %cst1_i32)
// CHECK-NEXT: %[[MATRIX:.*]] = spirv.mlir.inst "OpRayQueryGetIntersectionObjectToWorldKHR"
// CHECK-NEXT: spirv.CompositeExtract %[[MATRIX]][3 : i32]
//      CHECK: "OpRayQueryInitializeKHR"(%[[SECOND]],
air.entry kernel @nearest_hit(%id: i32 {air.role = #air.builtin<thread_index_in_threadgroup>}) {
  %structure = arith.constant dense<[64, 0]> : vector<2xi32>
  %mask = arith.constant 255 : i32
  %origin = arith.constant dense<0.0> : vector<3xf32>
  %way = arith.constant dense<1.0> : vector<3xf32>
  %near = arith.constant 0.5 : f32
  %far = arith.constant 9.0 : f32
  air.ray_query 0 start(%structure, %id, %mask, %origin, %near, %way, %far)
      : (vector<2xi32>, i32, i32, vector<3xf32>, f32, vector<3xf32>, f32) -> ()
  %more = air.ray_query 0 proceed() : () -> i1
  %candidate = air.ray_query 0 distance() : () -> f32
  air.ray_query 1 generate(%candidate) : (f32) -> ()
  %hit = air.ray_query 0 committed distance() : () -> f32
  %shift = air.ray_query 0 committed object_to_world() {column = 3 : i32} : () -> vector<3xf32>
  air.ray_query 1 start(%structure, %id, %mask, %shift, %near, %way, %hit)
      : (vector<2xi32>, i32, i32, vector<3xf32>, f32, vector<3xf32>, f32) -> ()
  air.return
}
