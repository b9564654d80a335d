// REQUIRES: cooperative-matrices
// DEFINE: %{lower} = air-opt %s '--device-profile={vulkan1.3 subgroupSize=32 supportedStages=32 \
// DEFINE:   supportedOperations=255 maxComputeSharedMemorySize=32768 shaderFloat16 shaderInt16 \
// DEFINE:   subgroupSizeControl computeFullSubgroups cooperativeMatrix VK_KHR_cooperative_matrix \
// DEFINE:   vulkanMemoryModel vulkanMemoryModelDeviceScope shaderSubgroupExtendedTypes matrix:8x8x8:f16}' --lower-air
// RUN: %{lower} --use-vulkan-memory-model | FileCheck %s
// RUN: %{lower} --use-vulkan-memory-model --cooperative-matrices=false | FileCheck %s --check-prefix=PLAIN

// CHECK: spirv.module {{.*}}Logical Vulkan
// The flag 32 says that a pointer is not private, and 8 makes a store available.
// CHECK: "OpStore"({{.*}}) with [32] {{.*}}Workgroup
// CHECK: "OpStore"({{.*}}) with [40] {{.*}}StorageBuffer
// CHECK: spirv.ControlBarrier <Workgroup>, {{.*}}MakeAvailable|MakeVisible
// PLAIN: spirv.module {{.*}}Logical GLSL450
// PLAIN-NOT: with [32]
air.entry kernel @test(%p: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  %x = air.load %p align 4 : !air.ptr<device>, vector<2xf16>
  %c = air.load %p align 8 : !air.ptr<device>, vector<2xf32>
  %d = air.matrix_multiply %x, %x, %c : (vector<2xf16>, vector<2xf16>, vector<2xf32>) -> vector<2xf32>
  air.store %d, %p align 8 : !air.ptr<device>, vector<2xf32>
  air.barrier threadgroup flags device
  air.store %c, %p align 8 : !air.ptr<device>, vector<2xf32>
  air.return
}
