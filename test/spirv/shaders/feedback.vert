#version 450
layout(xfb_buffer = 1, xfb_stride = 32) out gl_PerVertex { layout(xfb_offset = 16) vec4 gl_Position; float gl_PointSize; };
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out float id;
void main() { gl_Position = vec4(id = gl_VertexIndex); }
