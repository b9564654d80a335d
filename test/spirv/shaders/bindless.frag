#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_fragment_shader_interlock : require
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_EXT_fragment_shader_barycentric : require
layout(pixel_interlock_ordered) in;
layout(location = 0) flat in int index;
layout(location = 1) pervertexEXT in float corner[];
layout(location = 0) out vec4 color;
layout(binding = 0) uniform texture2D heap[];
layout(binding = 1) uniform sampler linear;
layout(binding = 2) buffer Counter { uint count; } counters[];

void main() {
  int code = sparseTextureARB(nonuniformEXT(sampler2D(heap[nonuniformEXT(index)], linear)), gl_BaryCoordEXT.xy, color);
  beginInvocationInterlockARB();
  counters[nonuniformEXT(index)].count += uint(sparseTexelsResidentARB(code));
  endInvocationInterlockARB();
  gl_FragDepth = mid3(corner[0], corner[1], corner[2]);
}
