// RUN: air-opt %s --spill-workgroup-memory 2>&1 | FileCheck %s

!tile = !spirv.ptr<!spirv.array<4096 x f32>, Workgroup>

// CHECK: warning: 16384 bytes of threadgroup memory exceed
spirv.module Logical GLSL450 {
  // CHECK: @spill bind(0, 0) {{.*}}array<4096 x f32, stride=4> [0])>, stride=16384>
  // CHECK-NOT: @tile
  spirv.GlobalVariable @tile : !tile
  // CHECK: @small {{.*}}Workgroup
  spirv.GlobalVariable @small : !spirv.ptr<!spirv.array<4 x f32>, Workgroup>
  // CHECK: spirv.Load "StorageBuffer"
  // CHECK: spirv.ControlBarrier {{.*}}UniformMemory
  spirv.func @main() "None" {
    %index = spirv.Constant 7 : i32
    %tile = spirv.mlir.addressof @tile : !tile
    %cell = spirv.AccessChain %tile[%index] : !tile, i32 -> !spirv.ptr<f32, Workgroup>
    %value = spirv.Load "Workgroup" %cell : f32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
}
