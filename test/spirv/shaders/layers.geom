#version 450
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 3) out;
layout(location = 0, stream = 1) out dvec2 exact;

void main() {
  for (int i = 0; i < gl_in.length(); i++) {
    gl_Layer = gl_InvocationID;
    exact = dvec2(gl_in[i].gl_Position.xy) / 3.0lf;
    EmitStreamVertex(1);
  }
  EndStreamPrimitive(1);
}
