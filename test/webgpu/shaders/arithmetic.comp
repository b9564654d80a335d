#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int spare = 2;
layout(binding = 0) buffer Results { vec4 results[]; };
shared uint scratch[spare * 4];

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec4 value = results[i];
  uvec4 bits = floatBitsToUint(value);
  uint carry, borrow, high, low;
  int signedHigh, signedLow;
  uaddCarry(bits.x, bits.y, carry);
  usubBorrow(bits.z, bits.w, borrow);
  umulExtended(bits.x, bits.z, high, low);
  imulExtended(int(bits.y), int(bits.w), signedHigh, signedLow);
  scratch[i & 7] = high;
  vec4 weights = vec4(1, 2, 4, 8);
  results[i] = vec4(dot(vec4(isnan(value)), weights) + 16 * dot(vec4(isinf(value)), weights),
                    carry + 2 * borrow + 4 * uint(value.x != value.y), high % 65521, uint(signedHigh) % 65521);
}
