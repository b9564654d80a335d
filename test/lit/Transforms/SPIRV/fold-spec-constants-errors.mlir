// RUN: air-opt %s --fold-spec-constants --split-input-file --verify-diagnostics -o /dev/null

module attributes {air.options = ["constant=n=many"]} {
  // expected-error @below {{--constant: 'many' is not a value of the constant n}}
  spirv.module Logical GLSL450 attributes {air.version = 3 : i32} {
    spirv.SpecConstant @n spec_id(0) = 1 : i32
  }
}

// -----

module attributes {air.options = ["constant=n=2", "constant=0=3"]} {
  // expected-error @below {{the constant n is given both 3 and 2}}
  spirv.module Logical GLSL450 attributes {air.version = 3 : i32} {
    spirv.SpecConstant @n spec_id(0) = 1 : i32
  }
}

// -----

module attributes {air.options = ["constant=m=2"]} {
  // expected-warning @below {{--constant: there is no specialization constant m}}
  spirv.module Logical GLSL450 attributes {air.version = 3 : i32} {
    spirv.SpecConstant @n spec_id(0) = 1 : i32
  }
}
