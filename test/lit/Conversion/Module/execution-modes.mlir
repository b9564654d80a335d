// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s
// RUN: air-opt %s --target=metal --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s --check-prefix=METAL

// CHECK-LABEL: name = "exact_halves"
//       CHECK: "LocalSize", 1, 1, 1
//  CHECK-NEXT: "SignedZeroInfNanPreserve", 16
//  CHECK-NEXT: "RoundingModeRTE", 16
//  CHECK-NEXT: "DenormPreserve", 16
// METAL-LABEL: name = "exact_halves"
//  METAL-SAME: fast_math = {{0|false}}
air.entry kernel @exact_halves() {
  %x = arith.constant 1.0 : f16
  %sum = arith.addf %x, %x : f16
  air.return
}

// CHECK-LABEL: name = "fast_floats"
//   CHECK-NOT: SignedZeroInfNanPreserve
// METAL-LABEL: name = "fast_floats"
//  METAL-SAME: fast_math = {{1|true}}
air.entry kernel @fast_floats() {
  %x = arith.constant 1.0 : f32
  %sum = arith.addf %x, %x fastmath<fast> : f32
  air.return
}

// CHECK-LABEL: name = "depth"
//       CHECK: "OriginUpperLeft"
//  CHECK-NEXT: "DepthReplacing"
//  CHECK-NEXT: "DepthGreater"
air.entry fragment @depth() -> (f32 {air.role = #air.builtin<depth, depth_qualifier = greater>}) {
  %z = arith.constant 0.5 : f32
  air.return %z : f32
}

// CHECK-LABEL: name = "large_points"
//  CHECK-SAME: features = [largePoints]
air.entry vertex @large_points() -> (f32 {air.role = #air.builtin<point_size>}) {
  %size = arith.constant 4.0 : f32
  air.return %size : f32
}
