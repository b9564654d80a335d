#version 450
layout(triangles, fractional_odd_spacing, cw) in;
layout(location = 0) in vec3 passed[];
layout(location = 1) patch in float bulge;
void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x + vec4(passed[1], bulge); }
