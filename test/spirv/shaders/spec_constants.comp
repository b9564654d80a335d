#version 450
// Expressions of specialization constants, as array lengths and as the group size.
layout(local_size_x_id = 0, local_size_y = 1) in;
layout(constant_id = 3) const int rows = 3;
layout(constant_id = 4) const bool doubled = false;
layout(constant_id = 5) const float scale = 1.5;
const int cells = rows * rows + (doubled ? 2 : 1);
const ivec2 both = ivec2(rows, cells % 4);
layout(binding = 0) buffer Data { int values[]; };
shared int scratch[cells];

void main() {
  int table[cells];
  for (int k = 0; k < cells; k++) table[k] = k * both.y;
  uint i = gl_GlobalInvocationID.x;
  if (gl_LocalInvocationIndex == 0) scratch[cells - 1] = rows;
  barrier();
  values[i] = table[i % cells] + scratch[cells - 1] + int(scale * 4.0) + cells * 100;
}
