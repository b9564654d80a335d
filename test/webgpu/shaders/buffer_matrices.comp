#version 450
// A storage buffer whose matrices WebGPU cannot declare.
layout(local_size_x = 2) in;
struct Entry { mat3x2 wide; mat2 square; };
layout(binding = 0, std140, row_major) buffer Table { uint count; Entry entries[]; };

void main() {
  uint i = gl_LocalInvocationIndex;
  Entry entry = entries[i];
  float whole;
  int exponent;
  entry.wide[1] = vec2(modf(entry.square[0][1] / 8, whole), frexp(entry.wide[2][0], exponent));
  entry.square = transpose(entry.square) + whole + exponent;
  entries[i] = entry;
  entries[i].wide[i][1 - i] = entries.length();
  atomicAdd(count, 1);
}
