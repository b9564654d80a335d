// The vertex function of a full-screen triangle, after --lower-air.
module attributes {air.lowered_for = "vulkan1.2"} {
  spirv.module Logical GLSL450 attributes {air.reflection = {constants = [], inputs = [{builtin = "vertex_id", component_type = "uint", components = 1 : i64, kind = "builtin", name = "vertex", type_name = "uint"}], name = "screen", outputs = [{builtin = "position", component_type = "float", components = 4 : i64, kind = "builtin", name = "position", type_name = "float4"}, {component_type = "float", components = 2 : i64, key = "generated(2uvDv2_f)", kind = "varying", location = 0 : i64, name = "uv", type_name = "float2"}], push_constants = [], resources = [], stage = "vertex"}} {
    spirv.GlobalVariable @vertex_id built_in("VertexIndex") : !spirv.ptr<i32, Input>
    spirv.GlobalVariable @position built_in("Position") : !spirv.ptr<vector<4xf32>, Output>
    spirv.GlobalVariable @uv {location = 0 : i32} : !spirv.ptr<vector<2xf32>, Output>
    spirv.GlobalVariable @point_size built_in("PointSize") : !spirv.ptr<f32, Output>
    spirv.func @main() "None" {
      %point_size_addr = spirv.mlir.addressof @point_size : !spirv.ptr<f32, Output>
      %uv_addr = spirv.mlir.addressof @uv : !spirv.ptr<vector<2xf32>, Output>
      %position_addr = spirv.mlir.addressof @position : !spirv.ptr<vector<4xf32>, Output>
      %cst_f32 = spirv.Constant 1.000000e+00 : f32
      %cst_f32_0 = spirv.Constant 5.000000e-01 : f32
      %cst_vec_2xf32 = spirv.Constant dense<[-1.000000e+00, 1.000000e+00]> : vector<2xf32>
      %cst_vec_2xf32_1 = spirv.Constant dense<[2.000000e+00, -2.000000e+00]> : vector<2xf32>
      %cst2_i32 = spirv.Constant 2 : i32
      %cst1_i32 = spirv.Constant 1 : i32
      %vertex_id_addr = spirv.mlir.addressof @vertex_id : !spirv.ptr<i32, Input>
      %0 = spirv.Load "Input" %vertex_id_addr : i32
      %1 = spirv.ShiftLeftLogical %0, %cst1_i32 : i32, i32
      %2 = spirv.BitwiseAnd %1, %cst2_i32 : i32
      %3 = spirv.BitwiseAnd %0, %cst2_i32 : i32
      %4 = spirv.CompositeConstruct %2, %3 : (i32, i32) -> vector<2xi32>
      %5 = spirv.ConvertUToF %4 : vector<2xi32> to vector<2xf32>
      %6 = spirv.FMul %5, %cst_vec_2xf32_1 {no_contraction} : vector<2xf32>
      %7 = spirv.FAdd %6, %cst_vec_2xf32 {no_contraction} : vector<2xf32>
      %8 = spirv.CompositeExtract %7[0 : i32] : vector<2xf32>
      %9 = spirv.CompositeExtract %7[1 : i32] : vector<2xf32>
      %10 = spirv.CompositeConstruct %8, %9, %cst_f32_0, %cst_f32 : (f32, f32, f32, f32) -> vector<4xf32>
      spirv.Store "Output" %position_addr, %10 : vector<4xf32>
      spirv.Store "Output" %uv_addr, %5 : vector<2xf32>
      spirv.Store "Output" %point_size_addr, %cst_f32 : f32
      spirv.Return
    }
    spirv.EntryPoint "Vertex" @main
    spirv.ExecutionMode @main "SignedZeroInfNanPreserve", 32
  }
}
