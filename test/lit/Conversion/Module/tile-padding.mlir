// A driver packs threadgroup variables, and a tile must start at a multiple of 16 bytes.
// REQUIRES: cooperative-matrices
// DEFINE: %{lower} = air-opt %s '--device-profile={vulkan1.3 subgroupSize=32 supportedStages=32 \
// DEFINE:   supportedOperations=255 subgroupSizeControl computeFullSubgroups cooperativeMatrix \
// DEFINE:   VK_KHR_cooperative_matrix vulkanMemoryModel vulkanMemoryModelDeviceScope matrix:8x8x8:f16}' --lower-air
// RUN: %{lower} | FileCheck %s
// RUN: %{lower} --threadgroup-memory=0=20 | FileCheck %s --check-prefix=FIXED

// CHECK: static_bytes = 272
// CHECK-DAG: spirv.GlobalVariable @shared{{.*}} !spirv.ptr<!spirv.array<4 x i32>, Workgroup>
// The opcodes are those of OpIAdd and OpBitwiseAnd.
// CHECK-DAG: @padded_length "OpSpecConstantOp" [array<i32: 128>, @_length, 3 : i32]
// CHECK-DAG: "OpSpecConstantOp" [array<i32: 199>, @padded_length, -4 : i32]
// FIXED: !spirv.ptr<!spirv.array<8 x i32>, Workgroup>
!shared = !air.ptr<threadgroup>
air.entry kernel @test(%buffer: !shared {air.role = #air.threadgroup_buffer<slot = 0>}) {
  %word = air.variable 4 : !shared
  %tiles = air.variable 256 : !shared
  %x = air.load %word align 4 : !shared, i32
  air.store %x, %buffer align 4 : !shared, i32
  %zero = air.tile_zero : !air.tile<8, 8, f32, c>
  air.tile_store %zero, %tiles stride 32 : !shared, !air.tile<8, 8, f32, c>
  air.return
}
