// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s

#handle = #air.handle<slot = 0>
!color = !air.texture<"2d", float, sample>
!layers = !air.texture<"2d_array", int, read>
!storage = !air.texture<"2d", uint, read_write>
!faces = !air.texture<cube_array, float, write>

// CHECK-LABEL: name = "sample"
//       CHECK: %[[BOTH:.*]] = spirv.mlir.inst "OpSampledImage"
//  CHECK-NEXT: "OpImageSampleImplicitLod"(%[[BOTH]], %{{[^,]*}}) :
//       CHECK: "OpImageSampleExplicitLod"({{.*}}) with [10] : ({{.*}}, f32, vector<2xsi32>)
air.entry fragment @sample(%t: !color {air.role = #handle}, %s: !air.sampler {air.role = #handle}) {
  %uv = arith.constant dense<0.5> : vector<2xf32>
  %offset = arith.constant dense<-1> : vector<2xi32>
  %level = arith.constant 1.0 : f32
  %a = air.texture sample %t with %s at %uv : (!color, !air.sampler, vector<2xf32>) -> vector<4xf32>
  %b = air.texture sample %t with %s at %uv offset %offset level %level
      : (!color, !air.sampler, vector<2xf32>, vector<2xi32>, f32) -> vector<4xf32>
  air.return
}

// CHECK-LABEL: name = "layer_joins_the_coordinate"
//       CHECK: %[[XYZ:.*]] = spirv.CompositeConstruct %cst1_i32, %cst1_i32, %cst2_i32
//       CHECK: %[[SIGNED:.*]] = spirv.mlir.inst "OpImageFetch"(%{{.*}}, %[[XYZ]])
//  CHECK-NEXT: spirv.Bitcast %[[SIGNED]] : vector<4xsi32> to vector<4xi32>
air.entry kernel @layer_joins_the_coordinate(%t: !layers {air.role = #handle}) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %xy = air.compose %one, %one : vector<2xi32>
  %a = air.texture read %t at %xy layer %two : (!layers, vector<2xi32>, i32) -> vector<4xi32>
  air.return
}

// CHECK-LABEL: name = "write_and_atomic"
//  CHECK-SAME: format = r32ui
//       CHECK: "OpImageWrite"
//  CHECK-NEXT: %[[TEXEL:.*]] = spirv.mlir.inst "OpImageTexelPointer"
//  CHECK-NEXT: spirv.AtomicIAdd <Device> <None> %[[TEXEL]]
air.entry kernel @write_and_atomic(%t: !storage {air.role = #handle}) {
  %xy = arith.constant dense<0> : vector<2xi32>
  %texel = arith.constant dense<1> : vector<4xi32>
  %one = arith.constant 1 : i32
  air.texture write %t at %xy inputs(%texel) : (!storage, vector<2xi32>, vector<4xi32>) -> ()
  %old = air.texture atomic add %t at %xy inputs(%one) : (!storage, vector<2xi32>, i32) -> i32
  air.return
}

// CHECK-LABEL: name = "storage_cube_counts_faces"
//       CHECK: "OpImageQuerySize"
//       CHECK: spirv.UDiv %{{.*}}, %cst6_i32
//   CHECK-NOT: "OpImageQueryLevels"
air.entry kernel @storage_cube_counts_faces(%t: !faces {air.role = #handle}) {
  %size = air.texture size %t : (!faces) -> vector<3xi32>
  %levels = air.texture levels %t : (!faces) -> i32
  air.return
}

// CHECK-LABEL: name = "varying_index_is_marked"
//       CHECK: %[[POINTER:.*]] = spirv.AccessChain {{.*}} {non_uniform}
//  CHECK-NEXT: spirv.Load "UniformConstant" %[[POINTER]] {non_uniform}
//  CHECK-NEXT: "OpImageQueryLevels"
air.entry kernel @varying_index_is_marked(%all: !color {air.role = #air.handle<slot = 0, count = 4>}) {
  %i = air.builtin thread_index_in_threadgroup : i32
  %t = air.offset %all[%i * 1] : !color, i32
  %levels = air.texture levels %t : (!color) -> i32
  air.return
}
