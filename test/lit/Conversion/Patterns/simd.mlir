// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s
// RUN: air-opt %s --subgroup-size=64 --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s --check-prefix=WIDE

// CHECK-LABEL: name = "ballot"
//  CHECK-SAME: simd = <subgroup_size = 32>, features = [subgroupSizeControl]
//       CHECK: %[[WORDS:.*]] = spirv.mlir.inst "OpGroupNonUniformBallot"
//  CHECK-NEXT: spirv.CompositeExtract %[[WORDS]][0 : i32]

//  WIDE-LABEL: name = "ballot"
//        WIDE: built_in("SubgroupLocalInvocationId")
//        WIDE: spirv.VectorExtractDynamic
air.entry kernel @ballot() {
  %true = arith.constant true
  %bits = air.ballot %true
  air.return
}

// CHECK-LABEL: name = "inactive_lane_gives_zero"
//       CHECK: "OpGroupNonUniformBallot"
//       CHECK: %[[OTHER:.*]] = spirv.mlir.inst "OpGroupNonUniformShuffle"
//       CHECK: spirv.Select %{{.*}}, %[[OTHER]], %cst0_i32
// The next shuffle needs no ballot of its own.
//  CHECK-NEXT: "OpGroupNonUniformShuffle"
air.entry kernel @inactive_lane_gives_zero() {
  %x = arith.constant 7 : i32
  %a = air.shuffle %x from %x : i32 -> i32
  %b = air.shuffle %a from %x : i32 -> i32
  air.return
}

// CHECK-LABEL: name = "all_active"
//   CHECK-NOT: Ballot
//       CHECK: "OpGroupNonUniformShuffle"
//  CHECK-NEXT: spirv.Return

//  WIDE-LABEL: name = "all_active"
//        WIDE: %[[FIRST:.*]] = spirv.BitwiseAnd %{{.*}}, %cst-32_i32
//   WIDE-NEXT: %[[LANE:.*]] = spirv.BitwiseOr %[[FIRST]], %cst7_i32
//   WIDE-NEXT: "OpGroupNonUniformShuffle"(%cst3_i32, %cst7_i32, %[[LANE]])
air.entry kernel @all_active() {
  %x = arith.constant 7 : i32
  %a = air.shuffle %x from %x {all_active} : i32 -> i32
  air.return
}

// CHECK-LABEL: name = "scans"
//       CHECK: "OpGroupNonUniformFMax"({{.*}}) with [0]
//  CHECK-NEXT: "OpGroupNonUniformFAdd"({{.*}}) with [2]

//  WIDE-LABEL: name = "scans"
//        WIDE: "OpGroupNonUniformFMax"({{.*}}, %cst32_i32) with [3]
// WIDE-COUNT-2: "OpGroupNonUniformFAdd"({{.*}}) with [2]
air.entry kernel @scans() {
  %x = arith.constant 1.0 : f32
  %max = air.scan max all %x : f32
  %sum = air.scan add exclusive %x : f32
  air.return
}

// CHECK-LABEL: name = "quads"
//       CHECK: "OpGroupNonUniformQuadBroadcast"(%cst3_i32, %{{.*}}, %cst2_i32)
//  CHECK-NEXT: "OpDPdyFine"
// CHECK-COUNT-4: "OpGroupNonUniformQuadBroadcast"
air.entry fragment @quads() {
  %x = arith.constant 1.0 : f32
  %two = arith.constant 2 : i32
  %fixed = air.shuffle %x from %two {quad} : f32 -> f32
  %slope = air.derivative dfdy %x : f32
  %lane = air.builtin primitive_id : i32
  %varying = air.shuffle %x from %lane {quad} : f32 -> f32
  air.return
}
