// RUN: air-opt %s --storage-cubes-to-arrays | FileCheck %s

!cube = !spirv.image<f32, Cube, NoDepth, NonArrayed, SingleSampled, NoSampler, R32f>
!cubes = !spirv.image<f32, Cube, NoDepth, Arrayed, SingleSampled, NoSampler, R32f>
!sampled_cube = !spirv.image<f32, Cube, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>

spirv.module Logical GLSL450 {
  // CHECK: bind(0, 0) {{.*}}Dim2D, NoDepth, Arrayed
  spirv.GlobalVariable @cube bind(0, 0) : !spirv.ptr<!cube, UniformConstant>
  // CHECK: bind(0, 1) {{.*}}Dim2D, NoDepth, Arrayed
  spirv.GlobalVariable @cubes bind(0, 1) : !spirv.ptr<!cubes, UniformConstant>
  // CHECK: @sampled_is_left_alone bind(0, 2) {{.*}}Cube
  spirv.GlobalVariable @sampled_is_left_alone bind(0, 2) : !spirv.ptr<!sampled_cube, UniformConstant>

  // CHECK-LABEL: @size_lacks_the_faces
  // CHECK: %[[SIZE:.*]] = spirv.mlir.inst "OpImageQuerySize"{{.*}} -> vector<3xi32>
  // CHECK: spirv.VectorShuffle [0 : i32, 1 : i32] %[[SIZE]]
  spirv.func @size_lacks_the_faces() -> vector<2xi32> "None" {
    %cube_at = spirv.mlir.addressof @cube : !spirv.ptr<!cube, UniformConstant>
    %cube = spirv.Load "UniformConstant" %cube_at : !cube
    %size = spirv.mlir.inst "OpImageQuerySize"(%cube) : (!cube) -> vector<2xi32>
    spirv.ReturnValue %size : vector<2xi32>
  }

  // CHECK-LABEL: @size_counts_whole_cubes
  // CHECK: %[[SIZE:.*]] = spirv.mlir.inst "OpImageQuerySize"
  // CHECK: %[[FACES:.*]] = spirv.Constant dense<[1, 1, 6]>
  // CHECK: spirv.SDiv %[[SIZE]], %[[FACES]]
  spirv.func @size_counts_whole_cubes() -> vector<3xi32> "None" {
    %cubes_at = spirv.mlir.addressof @cubes : !spirv.ptr<!cubes, UniformConstant>
    %cubes = spirv.Load "UniformConstant" %cubes_at : !cubes
    %size = spirv.mlir.inst "OpImageQuerySize"(%cubes) : (!cubes) -> vector<3xi32>
    spirv.ReturnValue %size : vector<3xi32>
  }
}
