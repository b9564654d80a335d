#version 450
// Each of GLSL's functions that WGSL spells, on numbers from -100 to 100.
layout(binding = 0) buffer Data { vec4 given[16]; vec4 made[]; };
layout(constant_id = 3) const float gain = 1.5;
const float table[3] = float[](1, 1.0 / 0.0, -3.4028234663852886e38);
struct Pair { vec2 near; int far[2]; };
uint next = 0;

void put(vec4 value) { made[next++] = value; }
void put(ivec4 value) { put(vec4(value % 1000)); }
void put(uvec4 value) { put(vec4(value % 1000)); }
void put(mat4 value) { for (int i = 0; i < 4; ++i) put(value[i]); }
void twice(inout Pair pair, out float sum) { pair.near *= 2; sum = pair.near.x + pair.far[1]; }

void main() {
  vec4 a = given[0], b = given[1], unit = given[2] / 101, size = abs(a) + 1;
  ivec4 i = ivec4(a * 7), j = ivec4(b);
  uvec4 u = uvec4(i), v = uvec4(size);
  put(roundEven(a / 8)); put(trunc(a / 8)); put(floor(a / 8)); put(ceil(a / 8)); put(fract(a / 8));
  put(sign(a)); put(radians(a)); put(degrees(unit)); put(mod(a, size.wzyx));
  put(sin(unit)); put(cos(unit)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(unit));
  put(sinh(unit)); put(cosh(unit)); put(tanh(unit)); put(asinh(unit)); put(acosh(size)); put(atanh(unit));
  put(atan(a, size)); put(pow(size, unit)); put(exp(unit)); put(log(size)); put(exp2(unit)); put(log2(size));
  put(sqrt(size)); put(inversesqrt(size)); put(min(a, b)); put(max(a, b)); put(clamp(a, -5, 5));
  put(mix(a, b, unit)); put(mix(a, b, lessThan(a, b))); put(step(a, b)); put(smoothstep(-1, 1, unit));
  put(fma(a, b, unit)); put(ldexp(a, j % 4)); put(vec4(length(a), distance(a, b), dot(a, b), gain));
  put(vec4(cross(a.xyz, b.xyz), a[j.x & 3])); put(normalize(a)); put(faceforward(a, b, unit));
  put(reflect(a, normalize(b))); put(refract(normalize(a), normalize(b), 0.5));
  put(vec4(notEqual(a, a.xzyw))); put(vec4(any(lessThan(a, b)), all(lessThan(a, b)), isinf(table[v.x % 3]), 1e-40));
  put(vec4(isinf(table[(v.x + 1) % 3]), isinf(table[(v.x + 2) % 3]), min(table[2], a.x), 0));

  put(abs(i)); put(sign(i)); put(min(i, j)); put(max(u, v)); put(clamp(i, -9, 9)); put(clamp(u, 3u, 99u));
  put(-i); put(~u); put(i / 3); put(u / v); put(u % v); put(i >> 3); put(u >> (v & 7)); put(i << (j & 7));
  put(findMSB(i)); put(findMSB(u)); put(findLSB(i)); put(bitCount(i)); put(bitfieldReverse(u));
  put(bitfieldExtract(i, 2, 5)); put(bitfieldExtract(u, 2, 5)); put(bitfieldInsert(u, v, 4, 3));
  put(ivec4(lessThan(i, j))); put(ivec4(greaterThanEqual(u, v)));
  put(uvec4(packUnorm4x8(unit), packSnorm4x8(unit), packUnorm2x16(a.xy), packHalf2x16(a.xy)));
  put(unpackUnorm4x8(u.x)); put(unpackSnorm4x8(u.y));
  put(vec4(unpackSnorm2x16(u.z), unpackHalf2x16(u.w & 0x3fff3fff)));

  mat4 m = mat4(given[4], given[5], given[6], given[7]) / 100 + mat4(3);
  put(m * a); put(a * m); put(m * m); put(transpose(m) * 2); put(inverse(m)); put(outerProduct(a, b));
  put(mat4(inverse(mat3(m)))); put(mat4(inverse(mat2(m)))); put(vec4(determinant(m)));

  Pair pair = Pair(a.xy, int[](i.x, i.y));
  float sum;
  twice(pair, sum);
  vec4 changed = a;
  changed[j.y & 3] = sum;
  put(changed); put(vec4(pair.near, b.wx)); put(vec4(made.length()));
}
