// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s

// Nothing is folded, so constants can stand for any operand.

// CHECK-LABEL: name = "counterparts"
//       CHECK: %[[SUM:.*]] = spirv.IAdd
//  CHECK-NEXT: %[[QUOTIENT:.*]] = spirv.UDiv %[[SUM]], %[[SUM]]
//  CHECK-NEXT: spirv.GL.SMin
//  CHECK-NEXT: spirv.UConvert %[[QUOTIENT]] : i32 to i16
//  CHECK-NEXT: spirv.SLessThanEqual
air.entry kernel @counterparts() {
  %x = arith.constant 3 : i32
  %sum = arith.addi %x, %x : i32
  %quotient = arith.divui %sum, %sum : i32
  %min = arith.minsi %x, %sum : i32
  %short = arith.trunci %quotient : i32 to i16
  %test = arith.cmpi sle, %x, %sum : i32
  air.return
}

// CHECK-LABEL: name = "signed_remainder_is_of_magnitudes"
//       CHECK: %[[A:.*]] = spirv.GL.SAbs
//  CHECK-NEXT: %[[B:.*]] = spirv.GL.SAbs
//  CHECK-NEXT: %[[REST:.*]] = spirv.UMod %[[A]], %[[B]]
//  CHECK-NEXT: %[[NEGATIVE:.*]] = spirv.SLessThan
//  CHECK-NEXT: %[[NEGATED:.*]] = spirv.SNegate %[[REST]]
//  CHECK-NEXT: spirv.Select %[[NEGATIVE]], %[[NEGATED]], %[[REST]]
air.entry kernel @signed_remainder_is_of_magnitudes() {
  %x = arith.constant -7 : i32
  %rest = arith.remsi %x, %x : i32
  air.return
}

// CHECK-LABEL: name = "only_exact_floats_are_decorated"
//       CHECK: spirv.FMul %{{.*}} {no_contraction} : f32
//  CHECK-NEXT: spirv.FMul %{{[^ ]*}}, %{{[^ ]*}} : f32
air.entry kernel @only_exact_floats_are_decorated() {
  %x = arith.constant 1.5 : f32
  %exact = arith.mulf %x, %x : f32
  %fast = arith.mulf %x, %x fastmath<fast> : f32
  air.return
}

// CHECK-LABEL: name = "float_comparisons"
//       CHECK: spirv.FUnordLessThan
//  CHECK-NEXT: spirv.IsNan
//  CHECK-NEXT: spirv.Return
air.entry kernel @float_comparisons() {
  %x = arith.constant 1.0 : f32
  %y = arith.constant 2.0 : f32
  %less = arith.cmpf ult, %x, %y : f32
  %nan = arith.cmpf une, %x, %x : f32
  air.return
}

// CHECK-LABEL: name = "fast_math"
//       CHECK: spirv.GL.Sqrt
//  CHECK-NEXT: spirv.mlir.inst "GL.NMin"
air.entry kernel @fast_math() {
  %x = arith.constant 2.0 : f32
  %root = air.math fast sqrt(%x) : (f32) -> f32
  %min = air.math fast fmin(%x, %root) : (f32, f32) -> f32
  air.return
}

// CHECK-LABEL: name = "booleans"
//       CHECK: spirv.BitwiseAnd
//  CHECK-NEXT: %[[ODD:.*]] = spirv.IEqual
//  CHECK-NEXT: %[[NOT:.*]] = spirv.LogicalNot %[[ODD]]
//  CHECK-NEXT: spirv.LogicalNotEqual %[[ODD]], %[[NOT]]
//  CHECK-NEXT: spirv.Select %[[ODD]], %cst-1_i32, %cst0_i32
air.entry kernel @booleans() {
  %x = arith.constant 3 : i32
  %true = arith.constant true
  %odd = arith.trunci %x : i32 to i1
  %not = arith.xori %odd, %true : i1
  %sum = arith.addi %odd, %not : i1
  %mask = arith.extsi %odd : i1 to i32
  air.return
}

// CHECK-LABEL: name = "each_lane_has_its_condition"
//       CHECK: %[[BOTH:.*]] = spirv.CompositeConstruct %true, %true
//  CHECK-NEXT: spirv.Select %[[BOTH]]
air.entry kernel @each_lane_has_its_condition() {
  %true = arith.constant true
  %x = arith.constant dense<1> : vector<2xi32>
  %chosen = arith.select %true, %x, %x : vector<2xi32>
  air.return
}

// CHECK-LABEL: name = "long_vector_is_an_array"
// CHECK-COUNT-4: spirv.IAdd %{{.*}} : i32
//  CHECK-NEXT: %[[LAST:.*]] = spirv.IAdd %cst5_i32, %cst5_i32
//  CHECK-NEXT: spirv.CompositeConstruct {{.*}} -> !spirv.array<5 x i32>
//  CHECK-NEXT: spirv.IMul %[[LAST]], %[[LAST]]
air.entry kernel @long_vector_is_an_array() {
  %x = arith.constant dense<[1, 2, 3, 4, 5]> : vector<5xi32>
  %sum = arith.addi %x, %x : vector<5xi32>
  %last = air.extract %sum[4] : vector<5xi32>
  %square = arith.muli %last, %last : i32
  air.return
}
