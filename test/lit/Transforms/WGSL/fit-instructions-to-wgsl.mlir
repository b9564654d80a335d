// RUN: air-opt %s --fit-instructions-to-wgsl | FileCheck %s

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @skip_nan
  // CHECK: %[[LEAST:.*]] = spirv.mlir.inst "GL.FMin"(%arg0, %[[ONE:.*]]) :
  // CHECK-NEXT: %[[NAN:.*]] = spirv.mlir.inst "OpIsNan"(%arg0)
  // CHECK-NEXT: "OpSelect"(%[[NAN]], %[[ONE]], %[[LEAST]])
  spirv.func @skip_nan(%x: f32) -> f32 "None" {
    %one = spirv.Constant 1.0 : f32
    %least = spirv.mlir.inst "GL.NMin"(%x, %one) : (f32, f32) -> f32
    spirv.ReturnValue %least : f32
  }

  // CHECK-LABEL: @float_modulo
  // CHECK: "GL.Floor"
  // CHECK: "OpFSub"(%arg0
  spirv.func @float_modulo(%x: f32, %y: f32) -> f32 "None" {
    %rest = spirv.FMod %x, %y : f32
    spirv.ReturnValue %rest : f32
  }

  // CHECK-LABEL: @fence_into_barriers
  // CHECK-NEXT: spirv.ControlBarrier {{.*}}UniformMemory|WorkgroupMemory
  spirv.func @fence_into_barriers() "None" {
    spirv.MemoryBarrier <Workgroup>, <AcquireRelease|UniformMemory>
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    spirv.Return
  }
}
