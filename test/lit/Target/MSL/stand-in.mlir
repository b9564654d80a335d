// MSL from AIR keeps the original's name, slots, constants and samplers.
// RUN: air-opt %s --emit=msl --reflect=%t.json | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json

// CHECK:      #pragma METAL fp math_mode(safe)
// CHECK:      constant uint width {{\[\[}}function_constant(7)]];
// CHECK:      {{\[\[}}max_total_threads_per_threadgroup(64)]]
// CHECK-NEXT: kernel void blur(
// CHECK-NEXT:   device uint* out {{\[\[}}buffer(3)]],
// CHECK-NEXT:   texture2d<float> source {{\[\[}}texture(5)]])
// CHECK:      constexpr sampler nearest(mag_filter::linear, s_address::repeat
// CHECK:      source.sample(nearest

// JSON: "entry_point": "blur"
// JSON: "fast_math": false
// JSON: "msl_version": "2.3"
// JSON: "target": "metal"
!words = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>
!image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!sampled = !spirv.sampled_image<!image>
!sampler = !spirv.struct<Sampler, ()>
spirv.module Logical GLSL450 attributes {air.reflection = #air.reflection<
    name = "blur", stage = kernel, fast_math = false, group_size = <max_threads = 64>,
    resources = [<kind = buffer, declared = <name = "out">, slot = 3>,
                 <kind = texture, declared = <name = "source">, slot = 5>,
                 <kind = sampler, declared = <name = "nearest">,
                  state = <s_address = repeat, mag_filter = linear>>],
    constants = [<name = "width", index = 7, type_name = "uint", spec_ids = [3], spec_type = u32>]>} {
  spirv.SpecConstant @width spec_id(3) = 0 : i32
  spirv.GlobalVariable @out bind(0, 3) {air.resource = 0} : !spirv.ptr<!words, StorageBuffer>
  spirv.GlobalVariable @source bind(0, 37) {air.resource = 1} : !spirv.ptr<!image, UniformConstant>
  spirv.GlobalVariable @nearest bind(0, 176) {air.resource = 2} : !spirv.ptr<!sampler, UniformConstant>
  spirv.func @main() "None" {
    %i = spirv.Constant 0 : i32
    %uv = spirv.Constant dense<0.5> : vector<2xf32>
    %lod = spirv.Constant 0.0 : f32
    %image_at = spirv.mlir.addressof @source : !spirv.ptr<!image, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !image
    %sampler_at = spirv.mlir.addressof @nearest : !spirv.ptr<!sampler, UniformConstant>
    %sampler = spirv.Load "UniformConstant" %sampler_at : !sampler
    %both = spirv.mlir.inst "OpSampledImage"(%image, %sampler) : (!image, !sampler) -> !sampled
    %texel = spirv.mlir.inst "OpImageSampleExplicitLod"(%both, %uv, %lod) with [2] : (!sampled, vector<2xf32>, f32) -> vector<4xf32>
    %red = spirv.CompositeExtract %texel[0 : i32] : vector<4xf32>
    %bits = spirv.Bitcast %red : f32 to i32
    %width = spirv.mlir.referenceof @width : i32
    %out = spirv.mlir.addressof @out : !spirv.ptr<!words, StorageBuffer>
    %out_at = spirv.AccessChain %out[%i, %width] : !spirv.ptr<!words, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %out_at, %bits : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
