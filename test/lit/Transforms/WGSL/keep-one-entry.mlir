// RUN: air-opt %s --keep-one-entry | FileCheck %s --implicit-check-not=second

spirv.module Logical GLSL450 {
  spirv.GlobalVariable @of_second : !spirv.ptr<i32, Private>
  // CHECK: spirv.func @helper
  spirv.func @helper() "None" {
    spirv.Return
  }
  // CHECK: spirv.func @first
  spirv.func @first() "None" {
    spirv.FunctionCall @helper() : () -> ()
    spirv.Return
  }
  spirv.func @second() "None" {
    %address = spirv.mlir.addressof @of_second : !spirv.ptr<i32, Private>
    %value = spirv.Load "Private" %address : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @first
  spirv.EntryPoint "GLCompute" @second
  spirv.ExecutionMode @second "LocalSize", 1, 1, 1
}
