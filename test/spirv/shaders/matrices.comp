#version 450
// Layouts that differ between a buffer and a local copy of it.
layout(local_size_x = 32) in;
struct Inner { mat2x3 m; float weights[3]; };
layout(binding = 0) buffer Data { int values[]; };
layout(binding = 1, std140, row_major) readonly buffer Table { Inner inner[2]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  Inner local = inner[i & 1];
  mat2 square = transpose(local.m) * outerProduct(vec3(1, 2, 3), vec2(i, 1)) + mat2(2);
  float whole;
  int exponent;
  precise float sum = modf(float(i) * 0.25, whole) + frexp(float(i + 1), exponent);
  values[i] = int(determinant(square) + sum * 64.0 + whole + local.weights[i % 3]) + exponent;
}
