// RUN: air-opt %s --fit-resources-to-webgpu --shared-layout=0.6=2.5 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t

!storage = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, R32f>
!layers = !spirv.image<f32, Dim2D, NoDepth, Arrayed, SingleSampled, NeedSampler, Unknown>
!words = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>
!tight = !spirv.struct<(!spirv.array<4 x f32, stride=4> [0])>

// CHECK: shared_layout = {{.*}}<key = "0.6", set = 2, binding = 5>
// CHECK: spirv.SpecConstant @[[COUNT:layers_layers_0]] spec_id(0)
spirv.module Logical GLSL450 {
  // CHECK: @only_read bind(0, 0) {non_writable}
  spirv.GlobalVariable @only_read bind(0, 0) : !spirv.ptr<!storage, UniformConstant>
  // CHECK: @only_written bind(0, 1) {non_readable}
  spirv.GlobalVariable @only_written bind(0, 1) : !spirv.ptr<!storage, UniformConstant>
  // CHECK: @both_is_left_alone bind(0, 2) :
  spirv.GlobalVariable @both_is_left_alone bind(0, 2) : !spirv.ptr<!storage, UniformConstant>
  // CHECK: @write_only_buffer bind(0, 3) :
  spirv.GlobalVariable @write_only_buffer bind(0, 3) {non_readable} : !spirv.ptr<!words, StorageBuffer>
  // CHECK: @foreign_layout{{.*}} bind(0, 4) {{.*}}!spirv.array<1 x vector<4xi32>, stride=16>
  spirv.GlobalVariable @foreign_layout bind(0, 4) : !spirv.ptr<!tight, Uniform>
  // CHECK-NOT: @unused_texture_buffer
  spirv.GlobalVariable @unused_texture_buffer bind(0, 5) : !spirv.ptr<!spirv.image<f32, Buffer, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>, UniformConstant>
  // CHECK: @layers bind(2, 5) {air.layers = 0
  spirv.GlobalVariable @layers bind(0, 6) : !spirv.ptr<!layers, UniformConstant>

  spirv.func @copy(%at: vector<2xi32>) "None" {
    %from_at = spirv.mlir.addressof @only_read : !spirv.ptr<!storage, UniformConstant>
    %from = spirv.Load "UniformConstant" %from_at : !storage
    %to_at = spirv.mlir.addressof @only_written : !spirv.ptr<!storage, UniformConstant>
    %to = spirv.Load "UniformConstant" %to_at : !storage
    %both_at = spirv.mlir.addressof @both_is_left_alone : !spirv.ptr<!storage, UniformConstant>
    %both = spirv.Load "UniformConstant" %both_at : !storage
    %new = spirv.mlir.inst "OpImageRead"(%from, %at) : (!storage, vector<2xi32>) -> vector<4xf32>
    %old = spirv.mlir.inst "OpImageRead"(%both, %at) : (!storage, vector<2xi32>) -> vector<4xf32>
    spirv.mlir.inst "OpImageWrite"(%both, %at, %new) : (!storage, vector<2xi32>, vector<4xf32>) -> ()
    spirv.mlir.inst "OpImageWrite"(%to, %at, %old) : (!storage, vector<2xi32>, vector<4xf32>) -> ()
    spirv.Return
  }

  // WARNING: wgpu cannot count the layers of the texture at binding 0.6
  // CHECK-LABEL: @layer_count
  // CHECK: %[[LAYERS:.*]] = spirv.mlir.referenceof @[[COUNT]]
  // CHECK: %[[SIZE:.*]] = spirv.CompositeConstruct %{{.*}}, %{{.*}}, %[[LAYERS]]
  // CHECK: spirv.ReturnValue %[[SIZE]]
  spirv.func @layer_count(%level: i32) -> vector<3xi32> "None" {
    %image_at = spirv.mlir.addressof @layers : !spirv.ptr<!layers, UniformConstant>
    %image = spirv.Load "UniformConstant" %image_at : !layers
    %size = spirv.mlir.inst "OpImageQuerySizeLod"(%image, %level) : (!layers, i32) -> vector<3xi32>
    spirv.ReturnValue %size : vector<3xi32>
  }
}
