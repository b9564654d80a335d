#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 4) in;
layout(binding = 0) devicecoherent buffer Flags { uint flag; volatile uint payload[4]; };
layout(binding = 1, r32ui) coherent uniform uimage2D counts;

void main() {
  payload[gl_LocalInvocationID.x] = imageLoad(counts, ivec2(0)).x;
  atomicStore(flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, 0, 0);
  debugPrintfEXT("flag %u", imageAtomicAdd(counts, ivec2(1), flag));
}
