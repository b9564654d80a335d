#version 450
// MLX's vn_ and vvn_ kernels as one would write them for Vulkan: 8 bytes to a thread.
// Define T, the 8-byte vector; F, as many floats; RESULT, of a[i] and b[i]; and OUT, its binding.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer A { T a[]; };
#if OUT == 2
layout(binding = 1) restrict readonly buffer B { T b[]; };
#endif
layout(binding = OUT) restrict writeonly buffer Out { T result[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  result[i] = RESULT;
}
