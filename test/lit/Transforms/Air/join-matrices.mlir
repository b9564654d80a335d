// REQUIRES: cooperative-matrices
// DEFINE: %{device} = vulkan1.3 subgroupSize=32 minSubgroupSize=32 maxSubgroupSize=32 \
// DEFINE:   requiredSubgroupSizeStages=32 supportedStages=32 supportedOperations=255 \
// DEFINE:   maxComputeSharedMemorySize=32768 shaderFloat16 shaderInt16 subgroupSizeControl \
// DEFINE:   computeFullSubgroups cooperativeMatrix VK_KHR_cooperative_matrix vulkanMemoryModel \
// DEFINE:   vulkanMemoryModelDeviceScope shaderSubgroupExtendedTypes
// DEFINE: %{square} = air-opt %s '--device-profile={%{device} matrix:16x16x16:f16}'
// RUN: %{square} --resolve-pointers --join-matrices | FileCheck %s
// RUN: %{square} --resolve-pointers --join-matrices --matrix-operands=half | FileCheck %s --check-prefix=HALF
// RUN: %{square} --resolve-pointers --join-matrices --cooperative-matrices=false | FileCheck %s --check-prefix=OFF
// RUN: %{square} --resolve-pointers --join-matrices --group-size=16,4 | FileCheck %s --check-prefix=OFF
// RUN: %{square} --lower-air | FileCheck %s --check-prefix=SPIRV
// RUN: air-opt %s '--device-profile={%{device} matrix:16x8x8:f16}' --resolve-pointers --join-matrices \
// RUN:   | FileCheck %s --check-prefix=NARROW
// RUN: not air-opt %s '--device-profile={%{device}}' --resolve-pointers --join-matrices --cooperative-matrices 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: %{square} --resolve-pointers --join-matrices --group-size=16,4 --remarks-filter=join-matrices 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDTH
// RUN: air-opt %s '--device-profile={vulkan1.1 subgroupSize=32 VK_KHR_cooperative_matrix cooperativeMatrix \
// RUN:   computeFullSubgroups vulkanMemoryModel vulkanMemoryModelDeviceScope matrix:8x8x8:f16}' \
// RUN:   --resolve-pointers --join-matrices --remarks-filter=join-matrices 2>&1 | FileCheck %s --check-prefix=MODEL

// WIDTH: it needs groups whose width is a multiple of 32
// MODEL: it needs VK_KHR_vulkan_memory_model
// OFF-NOT: air.tile
// NONE: --cooperative-matrices: it needs a --device-profile that lists a shape

#out = #air.buffer<slot = 0>
#lane = #air.builtin<thread_index_in_simdgroup>
!device = !air.ptr<device>
!shared = !air.ptr<threadgroup>
!h = vector<2xf16>
!f = vector<2xf32>

// CHECK-LABEL: @eight_products_are_one
//   CHECK-DAG: %[[A:.*]] = air.tile_pack {{.*}} -> !air.tile<16, 16, f16, a>
//   CHECK-DAG: %[[B:.*]] = air.tile_pack {{.*}} -> !air.tile<16, 16, f16, b>
//   CHECK-DAG: %[[C:.*]] = air.tile_zero : !air.tile<16, 16, f32, c>
//       CHECK: %[[D:.*]] = air.tile_multiply %[[A]], %[[B]], %[[C]]
//  CHECK-NEXT: %[[CELLS:.*]]:4 = air.tile_unpack %[[D]] {columns = 16 : i32}
//  CHECK-NEXT: air.store %[[CELLS]]#0
//  CHECK-NEXT: air.store %[[CELLS]]#1
//  CHECK-NEXT: air.store %[[CELLS]]#2
//  CHECK-NEXT: air.store %[[CELLS]]#3
// NARROW-LABEL: @eight_products_are_one
// NARROW-COUNT-4: air.tile_multiply {{.*}} !air.tile<16, 8, f16, a>, !air.tile<8, 8, f16, b>
//   NARROW-NOT: air.tile_multiply
//       NARROW: air.return
// SPIRV: MulAdd{{.*}}16x16xf16
air.entry kernel @eight_products_are_one(%p: !device {air.role = #out}) {
  %a00 = air.load %p align 4 : !device, !h
  %a01 = air.load %p align 4 : !device, !h
  %a10 = air.load %p align 4 : !device, !h
  %a11 = air.load %p align 4 : !device, !h
  %b00 = air.load %p align 4 : !device, !h
  %b01 = air.load %p align 4 : !device, !h
  %b10 = air.load %p align 4 : !device, !h
  %b11 = air.load %p align 4 : !device, !h
  %zero = arith.constant dense<0.0> : !f
  %c00 = air.matrix_multiply %a00, %b00, %zero : (!h, !h, !f) -> !f
  %c01 = air.matrix_multiply %a00, %b01, %zero : (!h, !h, !f) -> !f
  %c11 = air.matrix_multiply %a10, %b01, %zero : (!h, !h, !f) -> !f
  %c10 = air.matrix_multiply %a10, %b00, %zero : (!h, !h, !f) -> !f
  %d00 = air.matrix_multiply %a01, %b10, %c00 : (!h, !h, !f) -> !f
  %d01 = air.matrix_multiply %a01, %b11, %c01 : (!h, !h, !f) -> !f
  %d11 = air.matrix_multiply %a11, %b11, %c11 : (!h, !h, !f) -> !f
  %d10 = air.matrix_multiply %a11, %b10, %c10 : (!h, !h, !f) -> !f
  air.store %d00, %p align 8 : !device, !f
  air.store %d01, %p align 8 : !device, !f
  air.store %d10, %p align 8 : !device, !f
  air.store %d11, %p align 8 : !device, !f
  air.return
}

// CHECK-LABEL: @widened_halves_are_multiplied_as_halves
//   CHECK-NOT: arith.extf
//       CHECK: air.tile_multiply {{.*}} !air.tile<16, 16, f16, a>
air.entry kernel @widened_halves_are_multiplied_as_halves(%p: !device {air.role = #out}) {
  %x = air.load %p align 4 : !device, !h
  %wide = arith.extf %x : !h to !f
  %zero = arith.constant dense<0.0> : !f
  %d = air.matrix_multiply %wide, %wide, %zero : (!f, !f, !f) -> !f
  air.store %d, %p align 8 : !device, !f
  air.return
}

// CHECK-LABEL: @floats_are_rounded_only_if_asked
//   CHECK-NOT: air.tile
//       CHECK: air.matrix_multiply
// HALF-LABEL: @floats_are_rounded_only_if_asked
//       HALF: arith.truncf
//       HALF: air.tile_multiply
air.entry kernel @floats_are_rounded_only_if_asked(%p: !device {air.role = #out}) {
  %x = air.load %p align 8 : !device, !f
  %d = air.matrix_multiply %x, %x, %x : (!f, !f, !f) -> !f
  air.store %d, %p align 8 : !device, !f
  air.return
}

// The second result is what LLVM gives a value that is used after its loop.
// CHECK-LABEL: @sums_stay_tiles_across_a_loop
//       CHECK: %[[ZERO:.*]] = air.tile_zero
//       CHECK: %[[END:.*]] = air.loop(%[[ZERO]])
//       CHECK:   %[[SUM:.*]] = air.tile_multiply
//   CHECK-NOT:   air.tile_unpack
//       CHECK:   air.repeat %{{.*}} with %[[SUM]]
//       CHECK: air.tile_unpack %[[END]]
air.entry kernel @sums_stay_tiles_across_a_loop(%p: !device {air.role = #out}) {
  %zero = arith.constant dense<0.0> : !f
  %none = air.undef : !f
  %sums:2 = air.loop(%zero, %none) : (!f, !f) -> (!f, !f) {
  ^bb0(%c: !f, %unused: !f):
    %x = air.load %p align 4 : !device, !h
    %d = air.matrix_multiply %x, %x, %c : (!h, !h, !f) -> !f
    %more = air.load %p align 1 : !device, i1
    air.repeat %more with %d, %d : !f, !f
  }
  air.store %sums#1, %p align 8 : !device, !f
  air.return
}

// Each lane loads its own two cells of four matrices, whose rows are 48 bytes apart.
// CHECK-LABEL: @loads_of_lanes_are_one_of_a_tile
//   CHECK-NOT: air.load
//       CHECK: air.tile_load %{{.*}} stride 48 : !air.ptr<threadgroup>, !air.tile<16, 16, f16, a>
//       CHECK: air.tile_load %{{.*}} stride 48 : !air.ptr<threadgroup>, !air.tile<16, 16, f16, b>
//       CHECK: air.tile_multiply
air.entry kernel @loads_of_lanes_are_one_of_a_tile(%p: !device {air.role = #out}, %lane: i32 {air.role = #lane}) {
  %memory = air.variable 768 : !shared
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %half = arith.shrui %lane, %c1 : i32
  %quarter = arith.shrui %lane, %c2 : i32
  %r0 = arith.andi %half, %c3 : i32
  %r1 = arith.andi %quarter, %c4 : i32
  %row = arith.ori %r0, %r1 : i32
  %k0 = arith.andi %lane, %c1 : i32
  %k1 = arith.andi %quarter, %c2 : i32
  %pair = arith.ori %k0, %k1 : i32
  %line = air.offset %memory[%row * 48] : !shared, i32
  %p00 = air.offset %line[%pair * 4] : !shared, i32
  %p01 = air.offset %p00[%c8 * 2] : !shared, i32
  %p10 = air.offset %p00[%c8 * 48] : !shared, i32
  %p11 = air.offset %p10[%c8 * 2] : !shared, i32
  %m00 = air.load %p00 align 4 : !shared, !h
  %m01 = air.load %p01 align 4 : !shared, !h
  %m10 = air.load %p10 align 4 : !shared, !h
  %m11 = air.load %p11 align 4 : !shared, !h
  %zero = arith.constant dense<0.0> : !f
  %c00 = air.matrix_multiply %m00, %m00, %zero : (!h, !h, !f) -> !f
  %c01 = air.matrix_multiply %m00, %m01, %zero : (!h, !h, !f) -> !f
  %c10 = air.matrix_multiply %m10, %m00, %zero : (!h, !h, !f) -> !f
  %c11 = air.matrix_multiply %m10, %m01, %zero : (!h, !h, !f) -> !f
  %d00 = air.matrix_multiply %m01, %m10, %c00 : (!h, !h, !f) -> !f
  %d01 = air.matrix_multiply %m01, %m11, %c01 : (!h, !h, !f) -> !f
  %d10 = air.matrix_multiply %m11, %m10, %c10 : (!h, !h, !f) -> !f
  %d11 = air.matrix_multiply %m11, %m11, %c11 : (!h, !h, !f) -> !f
  air.store %d00, %p align 8 : !device, !f
  air.store %d01, %p align 8 : !device, !f
  air.store %d10, %p align 8 : !device, !f
  air.store %d11, %p align 8 : !device, !f
  air.return
}
