#version 450
layout(location = 0) out vec2 uv;
layout(binding = 0) uniform sampler2D combined[3];
layout(binding = 4) buffer Corners { vec2 corners[]; };
layout(push_constant) uniform Pushed { mat4 view; };
void main() {
  uv = corners[gl_VertexIndex];
  gl_Position = view * textureLod(combined[1], uv, 0);
}
