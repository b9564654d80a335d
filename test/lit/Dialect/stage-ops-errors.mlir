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

// -----

air.entry kernel @wrong_answer() {
  // expected-error @below {{needs the types of its verb}}
  %distance = air.ray_query 0 distance() : () -> i32
  air.return
}

// -----

air.entry kernel @whole_transform() {
  // expected-error @below {{has a column from 0 to 3 if it gives a transform}}
  %column = air.ray_query 0 object_to_world() : () -> vector<3xf32>
  air.return
}
