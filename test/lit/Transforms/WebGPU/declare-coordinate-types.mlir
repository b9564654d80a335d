// RUN: air-opt %s --declare-coordinate-types --split-input-file | FileCheck %s

!layers = !spirv.image<f32, Dim2D, NoDepth, Arrayed, SingleSampled, NeedSampler, Unknown>

// CHECK: spirv.module
spirv.module Logical GLSL450 {
  // CHECK-DAG: "OpConstantNull" [] : vector<2xsi32>
  // CHECK-DAG: "OpConstantNull" [] : vector<3xi32>
  spirv.GlobalVariable @image bind(0, 0) : !spirv.ptr<!layers, UniformConstant>
}

// -----

// CHECK:     spirv.module
// CHECK-NOT: OpConstantNull
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @no_texture : !spirv.ptr<f32, Private>
}
