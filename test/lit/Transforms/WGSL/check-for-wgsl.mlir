// RUN: air-opt %s --check-for-wgsl --split-input-file --verify-diagnostics -o /dev/null

// expected-error @below {{this needs a maxComputeWorkgroupSizeZ of 65, not 64}}
spirv.module Logical GLSL450 {
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 65
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{this needs --webgpu-feature=shader-f16}}
  spirv.GlobalVariable @half : !spirv.ptr<f16, Private>
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "Vertex" @main
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{WebGPU has no vertex function that writes a buffer or texture}}
  spirv.GlobalVariable @out bind(0, 0) : !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>
  spirv.func @main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "Vertex" @main
}
