#version 450
layout(location = 0) in vec4 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform texture2DArray layers;
layout(binding = 1) uniform textureCube sky;
layout(binding = 2) uniform sampler either;
layout(binding = 3) uniform texture2D unused;
layout(binding = 4) uniform sampler2D ignored;

float inner(texture2DArray from, sampler by, sampler2D never) {
  return texture(sampler2DArrayShadow(from, by), uv) + textureGather(sampler2DArray(from, by), uv.xyz).x +
         textureGather(sampler2DArrayShadow(from, by), uv.xyz, uv.w).y;
}

void main() {
  if (uv.x < 0) discard;
  color = texture(samplerCube(sky, either), uv.xyz) * texture(samplerCubeShadow(sky, either), uv);
  color += inner(layers, either, ignored);
}
