#version 450
// The written cube has no format, and both go to functions.
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, r32f) uniform imageCubeArray source;
layout(binding = 1) uniform writeonly imageCube target;

void put(writeonly imageCube to, ivec3 at, vec4 value) { imageStore(to, at, value + imageSize(to).xyxy); }

void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  put(target, at, vec4(imageLoad(source, ivec3(at.yx, at.z + 6)).x, imageSize(source)));
}
