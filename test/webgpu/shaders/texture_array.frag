#version 450
#extension GL_EXT_nonuniform_qualifier : require
// Arrays of combined samplers, textures and samplers, with constant and dynamic indices.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D combined[3];
layout(binding = 1) uniform texture2D textures[2];
layout(binding = 2) uniform sampler samplers[2];

vec4 corner(sampler2D from) { return texelFetch(from, ivec2(1), 0); }

void main() {
  int column = int(gl_FragCoord.x), one = textureSize(combined[0], 0).x / 8;
  color = texture(combined[nonuniformEXT(column % 3)], uv * 2.1, 1.0) + corner(combined[2]);
  color += texture(sampler2D(textures[one], samplers[1 - one]), uv * 1.5);
}
