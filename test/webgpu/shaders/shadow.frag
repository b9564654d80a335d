#version 450
// One texture and one sampler go down three levels of calls, to be used in both ways.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform texture2D depths;
layout(binding = 1) uniform sampler comparing;
layout(binding = 2) uniform sampler plain;
layout(binding = 3) uniform sampler2DShadow cascades[2];

float lit(texture2D from, sampler by) { return texture(sampler2DShadow(from, by), vec3(uv, 0.5)); }
float depth(texture2D from, sampler by) { return texture(sampler2D(from, by), uv).r; }
vec2 both(texture2D from, sampler first, sampler second) { return vec2(lit(from, first), depth(from, second)); }
vec3 outer(texture2D from, sampler first, sampler second) {
  return vec3(both(from, first, second), textureSize(sampler2D(from, second), 0).x);
}

void main() {
  color = vec4(outer(depths, comparing, plain), texture(cascades[int(gl_FragCoord.y) / 4 & 1], vec3(uv, 0.25)));
}
