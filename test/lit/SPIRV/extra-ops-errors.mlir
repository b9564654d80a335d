// The verifiers of the ops that we add to the SPIR-V dialect.
// RUN: air-opt %s --split-input-file --verify-diagnostics

spirv.module Logical GLSL450 {
  spirv.mlir.global @null "OpConstantNull" [] : i32
  spirv.mlir.global @file "OpString" ["a.metal"]
  spirv.func @valid(%x: f32) "None" {
    %0 = spirv.mlir.inst "GL.NMin"(%x, %x) : (f32, f32) -> f32
    %1 = spirv.mlir.inst "OpExtInst"(%x) with [1] of "NonSemantic.Test" : (f32) -> f32
    spirv.mlir.exit "OpKill"
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @unknown_opcode(%x: f32) "None" {
    // expected-error @below {{'OpFNegat' is not a SPIR-V instruction}}
    %0 = spirv.mlir.inst "OpFNegat"(%x) : (f32) -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @result_of_none(%x: f32) "None" {
    // expected-error @below {{OpNop has no result}}
    %0 = spirv.mlir.inst "OpNop"() : () -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @no_set(%x: f32) "None" {
    // expected-error @below {{OpExtInst, and nothing else, takes a number and a set}}
    %0 = spirv.mlir.inst "OpExtInst"(%x) with [1] : (f32) -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @no_number(%x: f32) "None" {
    // expected-error @below {{OpExtInst, and nothing else, takes a number and a set}}
    %0 = spirv.mlir.inst "OpExtInst"(%x) of "NonSemantic.Test" : (f32) -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @set_of_a_core_instruction(%x: f32) "None" {
    // expected-error @below {{OpExtInst, and nothing else, takes a number and a set}}
    %0 = spirv.mlir.inst "OpFNegate"(%x) with [1] of "NonSemantic.Test" : (f32) -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @unknown_exit(%x: f32) "None" {
    // expected-error @below {{'OpKil' is not a SPIR-V instruction}}
    spirv.mlir.exit "OpKil"
  }
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{'OpConstantNul' is not a SPIR-V instruction}}
  spirv.mlir.global @unknown "OpConstantNul" [] : i32
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{OpConstantNull needs a type}}
  spirv.mlir.global @untyped "OpConstantNull" []
}

// -----

spirv.module Logical GLSL450 {
  // expected-error @below {{OpString has no type}}
  spirv.mlir.global @typed "OpString" ["a.metal"] : i32
}
