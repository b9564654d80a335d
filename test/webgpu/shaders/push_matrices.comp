#version 450
// Layouts that no uniform buffer of WebGPU has.
layout(local_size_x = 4) in;
struct Part { float weight; vec2 shift; };
layout(push_constant) uniform Pushed {
  mat2 square;
  layout(row_major) mat3x2 wide;
  layout(row_major) mat2 pair[2];
  float scales[2];
  Part part;
  int last;
} pushed;
layout(binding = 0) writeonly buffer Results { vec4 results[]; };

void main() {
  uint i = gl_LocalInvocationIndex;
  Part part = pushed.part;
  vec2 turned = pushed.square * vec2(1, i) + pushed.wide * vec3(1, 2, 3) + pushed.pair[i & 1][i >> 1];
  results[i] = vec4(turned + part.shift, pushed.scales[i & 1] * part.weight, pushed.wide[2][i & 1] + pushed.last);
}
