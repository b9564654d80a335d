// RUN: air-opt %s --expand-math | FileCheck %s
// RUN: air-opt %s --expand-math --target=metal | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --expand-math --disable-pattern=precise-division,circular-functions | FileCheck %s --check-prefix=OFF

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>

// CHECK-LABEL: @exact_instruction_is_marked_fast
// CHECK: air.math fast floor({{.*}}) : (vector<2xf32>)
// METAL-LABEL: @exact_instruction_is_marked_fast
// METAL: air.metal_call "floor({0})"
air.entry kernel @exact_instruction_is_marked_fast(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, vector<2xf32>
  %r = air.math floor(%x) : (vector<2xf32>) -> vector<2xf32>
  air.store %r, %a align 4 : !device, vector<2xf32>
  air.return
}

// CHECK-LABEL: @square_root_is_precise_only_in_metal
// CHECK: air.math fast sqrt
// METAL-LABEL: @square_root_is_precise_only_in_metal
// METAL: air.metal_call "precise::sqrt({0})"
air.entry kernel @square_root_is_precise_only_in_metal(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math sqrt(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @fast_instruction_is_left_alone
// CHECK-NEXT: %[[X:.*]] = air.load
// CHECK-NEXT: %[[R:.*]] = air.math fast sin(%[[X]])
// CHECK-NEXT: air.store %[[R]]
air.entry kernel @fast_instruction_is_left_alone(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math fast sin(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @rough_instruction_on_half_is_computed_as_float
// CHECK: %[[X:.*]] = arith.extf
// CHECK: %[[R:.*]] = air.math fast exp2(%[[X]]) : (f32)
// CHECK: arith.truncf %[[R]] : f32 to f16
air.entry kernel @rough_instruction_on_half_is_computed_as_float(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f16
  %r = air.math fast exp2(%x) : (f16) -> f16
  air.store %r, %a align 4 : !device, f16
  air.return
}

// CHECK-LABEL: @exponential_is_a_series
// CHECK-NOT: air.math {{.*}}exp
// CHECK: air.math fast rint
// CHECK-COUNT-8: air.math fast fma
// OFF-LABEL: @exponential_is_a_series
// OFF: air.math fast rint
air.entry kernel @exponential_is_a_series(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math exp(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @fast_logarithm_is_a_scaled_instruction
// CHECK: %[[LOG:.*]] = air.math fast log2
// CHECK: arith.mulf %[[LOG]]
air.entry kernel @fast_logarithm_is_a_scaled_instruction(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math fast log10(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @fast_power_goes_through_a_logarithm
// CHECK: air.math fast log2
// CHECK: air.math fast exp2
air.entry kernel @fast_power_goes_through_a_logarithm(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %y = air.load %a align 4 : !device, f32
  %r = air.math fast pow(%x, %y) : (f32, f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @sine_reduces_its_argument_with_integers
// CHECK-NOT: air.math {{.*}}sin
// CHECK: arith.muli
// CHECK: air.math fast fma
// METAL-LABEL: @sine_reduces_its_argument_with_integers
// METAL: air.metal_call "precise::sin({0})"
// OFF-LABEL: @sine_reduces_its_argument_with_integers
// OFF: air.math sin
air.entry kernel @sine_reduces_its_argument_with_integers(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math sin(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @hyperbolic_tangent_is_a_quotient
// CHECK-NOT: air.math tanh
// CHECK: arith.divf
air.entry kernel @hyperbolic_tangent_is_a_quotient(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math tanh(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @exponent_is_read_from_the_bits
// CHECK: %[[BITS:.*]] = arith.bitcast
// CHECK: arith.shrui %[[BITS]]
air.entry kernel @exponent_is_read_from_the_bits(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math frexp_exponent(%x) : (f32) -> i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @sign_is_copied_at_the_declared_width
// CHECK-NOT: arith.extf
// CHECK: arith.ori {{.*}} : i16
air.entry kernel @sign_is_copied_at_the_declared_width(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f16
  %y = air.load %a align 4 : !device, f16
  %r = air.math copysign(%x, %y) : (f16, f16) -> f16
  air.store %r, %a align 4 : !device, f16
  air.return
}

// CHECK-LABEL: @round_leaves_no_tie_to_the_device
// CHECK-NOT: air.math round
// CHECK: air.math fast trunc
air.entry kernel @round_leaves_no_tie_to_the_device(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math round(%x) : (f32) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @vector_is_expanded_by_lanes
// CHECK-COUNT-2: air.math fast fmin({{.*}}) : (f32, f32)
// CHECK: air.compose
air.entry kernel @vector_is_expanded_by_lanes(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, vector<2xf32>
  %r = air.math saturate(%x) : (vector<2xf32>) -> vector<2xf32>
  air.store %r, %a align 4 : !device, vector<2xf32>
  air.return
}

// CHECK-LABEL: @dot_is_a_chain
// CHECK: arith.mulf
// CHECK-COUNT-2: air.math fast fma
air.entry kernel @dot_is_a_chain(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, vector<3xf32>
  %y = air.load %a align 4 : !device, vector<3xf32>
  %r = air.math dot(%x, %y) : (vector<3xf32>, vector<3xf32>) -> f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @conversion_saturates
// CHECK: %[[MOST:.*]] = arith.constant 2147483647 : i32
// CHECK: %[[WHOLE:.*]] = arith.fptosi
// CHECK: arith.select %{{.*}}, %[[MOST]], %[[WHOLE]]
air.entry kernel @conversion_saturates(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math to_signed(%x) : (f32) -> i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @signed_half_sum_keeps_the_sign
// CHECK: arith.shrsi
air.entry kernel @signed_half_sum_keeps_the_sign(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, i32
  %y = air.load %a align 4 : !device, i32
  %r = air.math shadd(%x, %y) : (i32, i32) -> i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @unsigned_half_sum_does_not
// CHECK: arith.shrui
air.entry kernel @unsigned_half_sum_does_not(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, i32
  %y = air.load %a align 4 : !device, i32
  %r = air.math uhadd(%x, %y) : (i32, i32) -> i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @bits_are_counted_word_by_word
// CHECK-COUNT-2: air.math fast popcount({{.*}}) : (i32)
air.entry kernel @bits_are_counted_word_by_word(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, i64
  %r = air.math fast popcount(%x) : (i64) -> i64
  air.store %r, %a align 4 : !device, i64
  air.return
}

// CHECK-LABEL: @division_is_corrected
// CHECK: %[[Q:.*]] = arith.divf {{.*}} fastmath<arcp>
// CHECK: %[[BETTER:.*]] = arith.addf %[[Q]]
// CHECK: arith.select %{{.*}}, %[[BETTER]], %[[Q]]
// METAL-LABEL: @division_is_corrected
// METAL: %[[Q:.*]] = arith.divf
// METAL-NEXT: air.store %[[Q]]
// OFF-LABEL: @division_is_corrected
// OFF: %[[Q:.*]] = arith.divf
// OFF-NEXT: air.store %[[Q]]
air.entry kernel @division_is_corrected(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %y = air.load %a align 4 : !device, f32
  %r = arith.divf %x, %y : f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @fast_division_is_left_alone
// CHECK: %[[Q:.*]] = arith.divf
// CHECK-NEXT: air.store %[[Q]]
air.entry kernel @fast_division_is_left_alone(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %y = air.load %a align 4 : !device, f32
  %r = arith.divf %x, %y fastmath<arcp> : f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @division_by_a_power_of_two_is_left_alone
// CHECK: %[[Q:.*]] = arith.divf
// CHECK-NEXT: air.store %[[Q]]
air.entry kernel @division_by_a_power_of_two_is_left_alone(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %y = arith.constant 4.0 : f32
  %r = arith.divf %x, %y : f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @exponential_for_a_half_is_an_instruction
// CHECK: air.math fast exp(
// CHECK-NOT: fma
air.entry kernel @exponential_for_a_half_is_an_instruction(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %r = air.math exp(%x) : (f32) -> f32
  %half = arith.truncf %r : f32 to f16
  air.store %half, %a align 2 : !device, f16
  air.return
}
