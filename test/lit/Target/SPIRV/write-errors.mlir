// The writer derives the capabilities, so it is the one to refuse them.
// RUN: not air-opt %s --target=webgpu -o %t.spv 2>&1 | FileCheck %s --check-prefix=WEBGPU
// RUN: not air-opt %s --emit=msl 2>&1 | FileCheck %s --check-prefix=MSL

// WEBGPU: error: {{.*}}WebGPU lacks the capability Float64
// MSL: error: no MSL: it has nothing for the capability Float64
spirv.module Logical GLSL450 {
  spirv.func @main() "None" {
    %one = spirv.Constant 1.0 : f64
    %two = spirv.FAdd %one, %one : f64
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
