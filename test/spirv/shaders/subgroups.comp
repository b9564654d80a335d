#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { int values[]; };
shared int total;

void main() {
  uint i = gl_GlobalInvocationID.x;
  int value = values[i] & 255;
  if (gl_LocalInvocationIndex == 0) total = 0;
  barrier();
  atomicAdd(total, value);
  atomicCompSwap(total, -1, 0);
  barrier();
  value += (value & 1) == 0 ? subgroupAdd(value) : subgroupMax(value);
  value += subgroupClusteredAdd(value, 4) + subgroupShuffleXor(value, 1) + subgroupQuadSwapDiagonal(value);
  values[i] = value + total + int(subgroupBallotBitCount(subgroupBallot(subgroupAny(value > 900))));
}
