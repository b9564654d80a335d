// RUN: air-opt %s -p legalize-types | FileCheck %s --implicit-check-not=bf16 --implicit-check-not=i24 --implicit-check-not=i128 --implicit-check-not=unrealized
// RUN: air-opt %s -p legalize-types --disable-feature=int16,int64 | FileCheck %s --check-prefix=LEAN --implicit-check-not='{{[fi]16|i64|unrealized}}'

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>

// CHECK-LABEL: @legal_types_are_left_alone
// CHECK-NEXT: air.load
// CHECK-NEXT: arith.muli
// CHECK-NEXT: air.store
air.entry kernel @legal_types_are_left_alone(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %r = arith.muli %w, %w : i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @bfloat_is_computed_as_float_and_rounded
// CHECK: %[[P:.*]] = arith.mulf {{.*}} : f32
// CHECK: arith.bitcast %[[P]] : f32 to i32
// CHECK: arith.trunci {{.*}} to i16
air.entry kernel @bfloat_is_computed_as_float_and_rounded(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to bf16
  %p = arith.mulf %h, %h : bf16
  %r = arith.extf %p : bf16 to f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @negation_flips_a_bit
// CHECK: %[[SIGN:.*]] = arith.constant -32768 : i16
// CHECK: arith.xori %{{.*}}, %[[SIGN]]
air.entry kernel @negation_flips_a_bit(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to bf16
  %n = arith.negf %h : bf16
  %r = arith.extf %n : bf16 to f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @float_constant_becomes_its_bits
// CHECK: arith.constant 16256 : i16
air.entry kernel @float_constant_becomes_its_bits(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to bf16
  %c = air.load %a align 1 : !device, i1
  %one = arith.constant 1.0 : bf16
  %s = arith.select %c, %h, %one : bf16
  %r = arith.extf %s : bf16 to f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @half_is_soft_only_where_it_is_missing
// CHECK: arith.addf {{.*}} : f16
// LEAN-LABEL: @half_is_soft_only_where_it_is_missing
// LEAN: arith.addf {{.*}} : f32
air.entry kernel @half_is_soft_only_where_it_is_missing(%a: !device {air.role = #out}) {
  %x = air.load %a align 4 : !device, f32
  %h = arith.truncf %x : f32 to f16
  %s = arith.addf %h, %h : f16
  %r = arith.extf %s : f16 to f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @odd_width_is_widened_and_masked
// CHECK: %[[MASK:.*]] = arith.constant 16777215 : i32
// CHECK: %[[P:.*]] = arith.muli {{.*}} : i32
// CHECK: arith.andi %[[P]], %[[MASK]]
air.entry kernel @odd_width_is_widened_and_masked(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.trunci %w : i32 to i24
  %p = arith.muli %x, %x : i24
  %r = arith.extui %p : i24 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @signed_operands_are_filled_with_their_sign
// CHECK: %[[UP:.*]] = arith.shli
// CHECK: %[[X:.*]] = arith.shrsi %[[UP]]
// CHECK: arith.cmpi slt, %[[X]]
air.entry kernel @signed_operands_are_filled_with_their_sign(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.trunci %w : i32 to i24
  %zero = arith.constant 0 : i24
  %c = arith.cmpi slt, %x, %zero : i24
  %r = arith.extui %c : i1 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @sum_carries_into_the_high_half
// CHECK: arith.addi {{.*}} : i64
// LEAN-LABEL: @sum_carries_into_the_high_half
// LEAN: %[[W:.*]] = air.load
// LEAN: %[[LOW:.*]] = arith.addi %[[W]], %[[W]]
// LEAN: arith.cmpi ult, %[[LOW]], %[[W]]
air.entry kernel @sum_carries_into_the_high_half(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i64
  %s = arith.addi %x, %x : i64
  %half = arith.constant 32 : i64
  %high = arith.shrui %s, %half : i64
  %r = arith.trunci %high : i64 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// LEAN-LABEL: @low_halves_compare_without_a_sign
// LEAN-DAG: arith.cmpi ult
// LEAN-DAG: arith.cmpi slt
air.entry kernel @low_halves_compare_without_a_sign(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i64
  %ten = arith.constant 10 : i64
  %c = arith.cmpi slt, %x, %ten : i64
  %r = arith.extui %c : i1 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// LEAN-LABEL: @division_loops_only_for_large_numbers
// LEAN: air.if
// LEAN: arith.divui
// LEAN: else
// LEAN: air.loop
air.entry kernel @division_loops_only_for_large_numbers(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i64
  %ten = arith.constant 10 : i64
  %q = arith.divui %x, %ten : i64
  %r = arith.trunci %q : i64 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// LEAN-LABEL: @if_gives_both_halves
// LEAN: air.if %{{.*}} -> i32, i32 {
air.entry kernel @if_gives_both_halves(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i64
  %c = air.load %a align 1 : !device, i1
  %m = air.if %c -> i64 {
    air.yield %x : i64
  } else {
    %any = air.undef : i64
    air.yield %any : i64
  }
  %f = arith.uitofp %m : i64 to f32
  air.store %f, %a align 4 : !device, f32
  air.return
}

// LEAN-LABEL: @loop_carries_both_halves
// LEAN: air.loop{{.*}} : (i32, i32) -> (i32, i32)
// LEAN: air.repeat {{.*}} : i32, i32
air.entry kernel @loop_carries_both_halves(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i64
  %last = air.loop(%x) : (i64) -> i64 {
  ^body(%n: i64):
    %next = arith.muli %n, %n : i64
    %c = arith.cmpi ult, %n, %next : i64
    air.repeat %c with %next : i64
  }
  %half = arith.constant 32 : i64
  %high = arith.shrui %last, %half : i64
  %r = arith.trunci %high : i64 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// LEAN-LABEL: @vector_is_split_by_lanes
// LEAN-COUNT-2: arith.subi
// LEAN: air.compose {{.*}} : vector<2xi32>
air.entry kernel @vector_is_split_by_lanes(%a: !device {air.role = #out}) {
  %v = air.load %a align 8 : !device, vector<2xi32>
  %x = arith.extui %v : vector<2xi32> to vector<2xi64>
  %ten = arith.constant dense<10> : vector<2xi64>
  %d = arith.subi %ten, %x : vector<2xi64>
  %r = arith.trunci %d : vector<2xi64> to vector<2xi32>
  air.store %r, %a align 8 : !device, vector<2xi32>
  air.return
}

// CHECK-LABEL: @widest_integer_is_split_twice
// CHECK: arith.muli {{.*}} : i64
// LEAN-LABEL: @widest_integer_is_split_twice
// LEAN: arith.muli {{.*}} : i32
air.entry kernel @widest_integer_is_split_twice(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.extsi %w : i32 to i128
  %p = arith.muli %x, %x : i128
  %half = arith.constant 96 : i128
  %high = arith.shrui %p, %half : i128
  %r = arith.trunci %high : i128 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @bits_of_a_bfloat_only_move
// CHECK: %[[V:.*]] = arith.trunci
// CHECK-NEXT: %[[LANE:.*]] = air.extract %[[V]][1] : vector<2xi16>
// CHECK-NEXT: arith.extui %[[LANE]]
air.entry kernel @bits_of_a_bfloat_only_move(%a: !device {air.role = #out}) {
  %v = air.load %a align 8 : !device, vector<2xi32>
  %bits = arith.trunci %v : vector<2xi32> to vector<2xi16>
  %x = arith.bitcast %bits : vector<2xi16> to vector<2xbf16>
  %lane = air.extract %x[1] : vector<2xbf16>
  %r = arith.extf %lane : bf16 to f32
  air.store %r, %a align 4 : !device, f32
  air.return
}

// CHECK-LABEL: @signed_quotient_is_masked
// CHECK: %[[X:.*]] = arith.shrsi
// CHECK: %[[Q:.*]] = arith.divsi %[[X]], {{.*}} : i32
// CHECK: arith.andi %[[Q]]
air.entry kernel @signed_quotient_is_masked(%a: !device {air.role = #out}) {
  %w = air.load %a align 4 : !device, i32
  %x = arith.trunci %w : i32 to i24
  %three = arith.constant 3 : i24
  %q = arith.divsi %x, %three : i24
  %r = arith.extui %q : i24 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}

// LEAN-LABEL: @float_is_converted_by_halves
// LEAN-COUNT-2: arith.fptoui {{.*}} : f32 to i32
// LEAN: arith.cmpi slt
air.entry kernel @float_is_converted_by_halves(%a: !device {air.role = #out}) {
  %f = air.load %a align 4 : !device, f32
  %x = arith.fptosi %f : f32 to i64
  %ten = arith.constant 10 : i64
  %least = arith.minsi %x, %ten : i64
  %r = arith.trunci %least : i64 to i32
  air.store %r, %a align 4 : !device, i32
  air.return
}
