// RUN: air-opt %s --split-input-file --verify-diagnostics

air.entry kernel @no_results() {
  %zero = arith.constant 0 : i32
  // expected-error @below {{needs a result of an object, mesh or control stage}}
  air.output %zero to 0 : i32
  air.return
}

// -----

// expected-error @below {{has a patch if and only if it is tessellated}}
air.entry kernel @stray_patch() attributes {patch = #air.patch<domain = triangle, control_points = 3>} {
  air.return
}
