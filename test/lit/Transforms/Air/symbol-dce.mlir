// RUN: air-opt %s --symbol-dce | FileCheck %s --implicit-check-not=dead
// RUN: air-opt %s --symbol-dce --mlir-pass-statistics 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: (S) 3 erased-symbols

// Only the generic form shows that a constant is private.
spirv.module @closed Logical GLSL450 attributes {air.workgroup_size = "size",
                                                 air.array_lengths = [@length]} {
  // Only the module's attributes lead to these.
  // CHECK: sym_name = "length"
  // CHECK: sym_name = "x"
  // CHECK: sym_name = "size"
  "spirv.SpecConstant"() {sym_name = "length", sym_visibility = "private", default_value = 4 : i32} : () -> ()
  "spirv.SpecConstant"() {sym_name = "x", sym_visibility = "private", default_value = 1 : i32} : () -> ()
  "spirv.SpecConstantComposite"() {sym_name = "size", sym_visibility = "private",
                                   constituents = [@x, @x, @x], type = vector<3xi32>} : () -> ()
  "spirv.SpecConstant"() {sym_name = "dead", sym_visibility = "private", default_value = 1 : i32} : () -> ()

  // The host binds it, used or not.
  // CHECK: sym_name = "unused"
  spirv.GlobalVariable @unused bind(0, 0) : !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>

  // CHECK: sym_name = "called"
  spirv.func @called() "None" {
    spirv.Return
  }
  spirv.func @dead_callee() "None" {
    spirv.Return
  }
  spirv.func @dead_caller() "None" {
    spirv.FunctionCall @dead_callee() : () -> ()
    spirv.Return
  }
  // CHECK: sym_name = "main"
  spirv.func @main() "None" {
    spirv.FunctionCall @called() : () -> ()
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
}

// CHECK: sym_name = "kept"
spirv.module @without_entry_points Logical GLSL450 {
  spirv.func @kept() "None" {
    spirv.Return
  }
}
