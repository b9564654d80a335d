// RUN: air-opt %s --split-input-file --cse | FileCheck %s

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!image = !air.texture<"1d", float, sample>

// CHECK-LABEL: @same_threads
//  CHECK-NEXT: %[[SUM:.*]] = air.scan
//  CHECK-NEXT: air.compose %[[SUM]], %[[SUM]]
air.entry kernel @same_threads(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %first = air.scan add all %id : i32
  %second = air.scan add all %id : i32
  %both = air.compose %first, %second : vector<2xi32>
  air.store %both, %a align 4 : !device, vector<2xi32>
  air.return
}

// CHECK-LABEL: @fewer_threads
//       CHECK: air.if
//  CHECK-NEXT:   air.ballot
air.entry kernel @fewer_threads(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %all = air.ballot %odd
  air.if %odd {
    %again = arith.trunci %id : i32 to i1
    %some = air.ballot %again
    %both = air.compose %all, %some : vector<2xi32>
    air.store %both, %a align 4 : !device, vector<2xi32>
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @later_block
// CHECK-COUNT-2: air.texture sample
air.entry fragment @later_block(%u: f32 {air.role = #air.varying<key = "u">},
                                %front: i1 {air.role = #air.builtin<front_facing>},
                                %t: !image {air.role = #air.handle<slot = 0>})
    -> (vector<4xf32> {air.role = #air.color<location = 0>}) {
  %s = air.sampler <>
  %all = air.texture sample %t with %s at %u : (!image, !air.sampler, f32) -> vector<4xf32>
  cf.cond_br %front, ^some, ^others
^some:
  %some = air.texture sample %t with %s at %u : (!image, !air.sampler, f32) -> vector<4xf32>
  air.return %some : vector<4xf32>
^others:
  air.return %all : vector<4xf32>
}

// CHECK-LABEL: @across_a_barrier
// CHECK-COUNT-2: air.load
air.entry kernel @across_a_barrier(%a: !device {air.role = #buffer}) {
  %before = air.load %a align 4 : !device, i32
  air.barrier threadgroup flags device
  %after = air.load %a align 4 : !device, i32
  %both = air.compose %before, %after : vector<2xi32>
  air.store %both, %a align 4 : !device, vector<2xi32>
  air.return
}

// -----

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @spirv_shuffles
  //       CHECK: spirv.IAdd
  //       CHECK: spirv.BranchConditional
  //   CHECK-NOT: spirv.IAdd
  //       CHECK: spirv.GroupNonUniformShuffle <Subgroup> %arg0, %0 : i32, i32
  spirv.func @spirv_shuffles(%x: i32, %c: i1) -> i32 "None" {
    %lane = spirv.IAdd %x, %x : i32
    %all = spirv.GroupNonUniformShuffle <Subgroup> %x, %lane : i32, i32
    spirv.BranchConditional %c, ^some, ^others
  ^some:
    %again = spirv.IAdd %x, %x : i32
    %some = spirv.GroupNonUniformShuffle <Subgroup> %x, %again : i32, i32
    spirv.ReturnValue %some : i32
  ^others:
    spirv.ReturnValue %all : i32
  }
}
