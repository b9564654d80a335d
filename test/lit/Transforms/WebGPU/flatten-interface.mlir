// RUN: air-opt %s --flatten-interface --flatten-interface | FileCheck %s

!matrix = !spirv.matrix<2 x vector<2xf32>>

spirv.module Logical GLSL450 {
  // CHECK-DAG: @turn_0 {{.*}}location = 3 : i32} : !spirv.ptr<vector<2xf32>, Input>
  // CHECK-DAG: @turn_1 {{.*}}location = 4 : i32} : !spirv.ptr<vector<2xf32>, Input>
  // CHECK-DAG: @turn : {{.*}}Private>
  spirv.GlobalVariable @turn {location = 3 : i32} : !spirv.ptr<!matrix, Input>
  // CHECK-DAG: @list_1 {{.*}}flat, location = 1 : i32} : !spirv.ptr<f32, Output>
  spirv.GlobalVariable @list {flat, location = 0 : i32} : !spirv.ptr<!spirv.array<2 x f32>, Output>

  // CHECK-LABEL: spirv.func @main
  // CHECK-COUNT-2: spirv.Store "Private"
  // CHECK: spirv.Load "Private" %{{.*}} : !spirv.matrix
  // CHECK-COUNT-2: spirv.Store "Output"
  // CHECK-NEXT: spirv.Return
  spirv.func @main() "None" {
    %address = spirv.mlir.addressof @turn : !spirv.ptr<!matrix, Input>
    %whole = spirv.Load "Input" %address : !matrix
    spirv.Return
  }
  spirv.EntryPoint "Vertex" @main
}
