#version 450
// The loop over 80-byte records as one would write it by hand.
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Out { uint sums[]; };
layout(binding = 1) readonly buffer Records { uvec4 parts[]; };
layout(binding = 2) uniform Sizes { uint count; uint mask; };

void main() {
  uvec4 sum = uvec4(0);
  for (uint i = 0; i < count; i++) {
    uint first = 5 * ((gl_GlobalInvocationID.x + 97 * i) & mask);
    sum += parts[first] + parts[first + 1] + parts[first + 2] + parts[first + 3] + parts[first + 4];
  }
  sums[gl_GlobalInvocationID.x] = sum.x + sum.y + sum.z + sum.w;
}
