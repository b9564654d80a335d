#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { int values[]; };
layout(binding = 1, scalar) buffer Mixed { i8vec3 bytes; float16_t real; u16vec3 halves; int64_t wide; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  int8_t byte = int8_t(values[i]) * int8_t(-3) + bytes.y;
  int64_t big = int64_t(values[i]) * -0x123456789l + wide;
  uint carry, high, low;
  umulExtended(uint(values[i]), uaddCarry(i, 0xfffffff0u, carry), high, low);
  switch (int(byte) & 3) { case 1: big >>= 7; break; case 2: big = -big; }
  values[i] = int(big >> 20) + int(halves.z) + int(real * 2.0hf) + int(high + carry) + bitCount(low);
}
