// RUN: air-opt %s --textures-to-2d | FileCheck %s

!row = !spirv.image<f32, Dim1D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!rows = !spirv.image<f32, Dim1D, NoDepth, Arrayed, SingleSampled, NeedSampler, Unknown>
!texels = !spirv.image<f32, Buffer, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!behind = !spirv.image<f32, SubpassData, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>

spirv.module Logical GLSL450 {
  // CHECK: built_in("FragCoord")
  // CHECK: @row_is_left_alone {{.*}}Dim1D
  spirv.GlobalVariable @row_is_left_alone bind(0, 0) : !spirv.ptr<!row, UniformConstant>
  // CHECK: bind(0, 1) {{.*}}Dim2D, NoDepth, Arrayed
  spirv.GlobalVariable @rows bind(0, 1) : !spirv.ptr<!rows, UniformConstant>
  // CHECK: bind(0, 2) {{.*}}Dim2D
  spirv.GlobalVariable @texels bind(0, 2) : !spirv.ptr<!texels, UniformConstant>
  // CHECK: bind(0, 3) {air.attachment = 1 {{.*}}Dim2D
  spirv.GlobalVariable @behind bind(0, 3) {input_attachment_index = 1 : i32} : !spirv.ptr<!behind, UniformConstant>

  // CHECK-LABEL: @one_row
  // CHECK: %[[AT:.*]] = spirv.CompositeConstruct {{.*}} -> vector<3xi32>
  // CHECK: "OpImageFetch"(%{{.*}}, %[[AT]])
  spirv.func @one_row(%at: vector<2xi32>) -> vector<4xf32> "None" {
    %address = spirv.mlir.addressof @rows : !spirv.ptr<!rows, UniformConstant>
    %image = spirv.Load "UniformConstant" %address : !rows
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!rows, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }

  // CHECK-LABEL: @texture_buffer
  // CHECK: "OpImageQuerySizeLod"
  // CHECK: spirv.UMod %arg0
  // CHECK: spirv.UDiv %arg0
  spirv.func @texture_buffer(%at: i32) -> vector<4xf32> "None" {
    %address = spirv.mlir.addressof @texels : !spirv.ptr<!texels, UniformConstant>
    %image = spirv.Load "UniformConstant" %address : !texels
    %texel = spirv.mlir.inst "OpImageFetch"(%image, %at) : (!texels, i32) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }

  // CHECK-LABEL: @attachment_copy
  // CHECK: %[[PIXEL:.*]] = spirv.ConvertFToU
  // CHECK: "OpImageFetch"(%{{.*}}, %[[PIXEL]], %{{.*}}) with [2]
  spirv.func @attachment_copy(%zero: vector<2xi32>) -> vector<4xf32> "None" {
    %address = spirv.mlir.addressof @behind : !spirv.ptr<!behind, UniformConstant>
    %image = spirv.Load "UniformConstant" %address : !behind
    %texel = spirv.mlir.inst "OpImageRead"(%image, %zero) : (!behind, vector<2xi32>) -> vector<4xf32>
    spirv.ReturnValue %texel : vector<4xf32>
  }
}
