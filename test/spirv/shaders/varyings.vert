#version 450
#extension GL_ARB_shader_draw_parameters : require
#extension GL_EXT_multiview : require
layout(location = 0) in vec3 position;
layout(location = 1) in mat2 twist;
layout(location = 0) out Shared { vec2 uv; flat int id; } next;
layout(location = 3, component = 2) noperspective out float fog;
layout(set = 1, binding = 2) uniform Camera { mat4 views[2]; };
out gl_PerVertex { invariant vec4 gl_Position; float gl_ClipDistance[1]; };

void main() {
  gl_Position = views[gl_ViewIndex] * vec4(position, 1);
  gl_ClipDistance[0] = position.z;
  next.uv = twist * position.xy;
  next.id = gl_InstanceIndex - gl_BaseInstanceARB;
  fog = position.z;
}
