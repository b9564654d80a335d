#version 460
layout(depth_less) out float gl_FragDepth;
layout(location = 0) out vec4 color;

void main() {
  gl_SampleMask[0] = gl_SampleMaskIn[0] & 5;
  gl_FragDepth = 0.25;
  color = vec4(1);
}
