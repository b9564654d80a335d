#include <metal_stdlib>
using namespace metal;

struct Particle { float3 place; float3 speed; };
struct Wells { float3 centers[8]; uint count; float step; };

kernel void attract(device Particle *particles [[buffer(0)]],
                    constant Wells &wells [[buffer(1)]],
                    uint id [[thread_position_in_grid]]) {
  float3 place = particles[id].place, speed = particles[id].speed;
  for (uint i = 0; i < wells.count; ++i) {
    float3 toward = wells.centers[i] - place;
    speed += toward * pow(dot(toward, toward) + 0.1f, -1.5f);
  }
  particles[id].speed = speed;
  particles[id].place = place + speed * wells.step;
}
