#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform usampler2D numbers;
void main() { color = textureLod(numbers, uv * 1.3 - 0.11, uv.x * 3) + texture(numbers, uv); }
