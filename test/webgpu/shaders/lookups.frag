#version 450
// Each way to read a texture, in a column of its own.
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DArray layered;
layout(binding = 2) uniform sampler1DArray rows;
layout(binding = 3) uniform sampler1D row;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  vec4 all[8] = vec4[](
    textureProj(plain, vec3(uv * 3, 3)) + textureOffset(plain, uv, ivec2(-2, 1)),
    texture(plain, uv, 1) + textureGrad(plain, uv, vec2(0.5, 0), vec2(0, 0.5)),
    textureGather(plain, uv + 0.03, 2) + texelFetch(plain, at / 2, 1),
    texture(layered, vec3(uv, 0.75)) + texelFetch(layered, ivec3(at, 2), 0),
    texture(rows, vec2(uv.y, 1)) + texelFetch(rows, ivec2(at.y, 0), 0),
    texture(row, uv.y, 0.0) + textureOffset(row, uv.y, 2),
    vec4(textureSize(rows, 0), textureSize(row, 0), textureSize(layered, 0).z),
    vec4(dFdx(uv.x), dFdyFine(uv.x), fwidthCoarse(uv.y), textureQueryLevels(plain)));
  color = all[at.x];
}
