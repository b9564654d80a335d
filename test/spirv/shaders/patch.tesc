#version 450
layout(vertices = 3) out;
layout(location = 0) in vec3 normal[];
layout(location = 0) out vec3 passed[];
layout(location = 1) patch out float bulge;

void main() {
  passed[gl_InvocationID] = normal[gl_InvocationID];
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  barrier();
  bulge = passed[0].x;
  gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 4.0;
}
