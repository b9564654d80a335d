#version 460
layout(constant_id = 0) const int first = 3;
const ivec2 swapped = ivec2(first, 1).yx + ivec2(10, 20);
layout(binding = 0) uniform sampler2DArray layers;
layout(binding = 1) coherent buffer Results { vec4 texel; ivec2 pair; };

void main() {
  texel = texelFetchOffset(layers, ivec3(0, 1, 1), 0, ivec2(1, -1));
  pair = swapped;
}
