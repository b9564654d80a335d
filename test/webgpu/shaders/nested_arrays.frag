#version 450
layout(location = 0) flat in ivec2 index;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D grid[2][3];
layout(set = 1, binding = 0) uniform Tint { vec4 value; mat2 turn; } tints[2];
layout(set = 1, binding = 1) buffer Counter { uint hits; uint log[]; } counters[2];
layout(set = 1, binding = 2, rgba8) uniform writeonly image2D targets[2];

vec4 fromRow(sampler2D row[3]) { return textureLod(row[index.y], vec2(0.5), 0) + textureProj(row[index.x], vec3(1)); }

void main() {
  color = fromRow(grid[index.x]) + texture(grid[1][2], tints[0].turn[1]) * tints[index.y].value;
  counters[index.x].log[atomicAdd(counters[index.y].hits, 1)] = counters[index.x].log.length();
  imageStore(targets[index.x], index, color);
}
