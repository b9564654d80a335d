// RUN: air-opt %s --fit-types-to-webgpu | FileCheck %s

!matrix = !spirv.matrix<2 x vector<2xf32>>
!rows = !spirv.struct<(!matrix [0, RowMajor, MatrixStride=16])>
!columns = !spirv.struct<(!matrix [0, ColMajor, MatrixStride=8])>

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @row_major(
  // CHECK-SAME:  !spirv.struct<(!spirv.matrix<2 x vector<2xf32>>)>
  // CHECK-NOT:   RowMajor
  spirv.func @row_major(%x: !rows) -> !rows "None" {
    spirv.ReturnValue %x : !rows
  }

  // CHECK-LABEL: @native_layout_is_left_alone(
  // CHECK-SAME:  MatrixStride=8
  spirv.func @native_layout_is_left_alone(%x: !columns) "None" {
    spirv.Return
  }
}
