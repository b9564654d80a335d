#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_samplerless_texture_functions : require
precision mediump float;
layout(early_fragment_tests) in;
layout(location = 0) centroid in vec4 uv;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 factor;
layout(binding = 0) uniform sampler2D combined[2];
layout(binding = 2) uniform texture2DArray layers;
layout(binding = 3) uniform samplerShadow comparison;
layout(binding = 4) uniform usamplerBuffer texels;
layout(binding = 5) uniform texture2DMS samples;
layout(binding = 6, rgba8) uniform writeonly image3D volume;
layout(input_attachment_index = 1, binding = 7) uniform subpassInput previous;

vec4 lookUp(sampler2D from, vec2 at) {
  return textureGradOffset(from, at, dFdxFine(at), dFdy(at), ivec2(1, -1)) + textureProj(from, uv, 0.5);
}

void main() {
  if (uv.w < 0) discard;
  if (uv.z < 0) demote;
  color = lookUp(combined[1], uv.xy) + textureGather(combined[0], uv.xy, 2) + subpassLoad(previous);
  color *= texture(sampler2DArrayShadow(layers, comparison), uv) + texelFetch(texels, 3).x;
  factor = texelFetch(samples, textureSize(samples), gl_SampleID) + interpolateAtOffset(uv, vec2(0.1));
  if (!helperInvocationEXT()) imageStore(volume, ivec3(uv), textureQueryLod(combined[0], uv.xy).xyxy);
}
