// Metal's functions of numbers. As there, all arguments of one must have one type.
#define LANEWISE(name)                                                                             \
  template <Vector V, typename... Rest> requires(__is_same(V, Rest) && ...)                        \
  V name(V v, Rest... rest) {                                                                      \
    for (int i = 0; i < lanes<V>; ++i) v[i] = name(Lane<V>(v[i]), Lane<V>(rest[i])...);            \
    return v;                                                                                      \
  }
#define UNARY(Kind, name, body) template <Kind T> T name(T a) { return body; } LANEWISE(name)
#define BINARY(Kind, name, body) template <Kind T> T name(T a, T b) { return body; } LANEWISE(name)
#define TERNARY(Kind, name, body)                                                                  \
  template <Kind T> T name(T a, T b, T c) { return body; } LANEWISE(name)
#define LIBM(name) UNARY(Real, name, __builtin_##name##f(a))
template <typename T> concept Integer = __is_integral(T);
using Wide = __int128;
constexpr double pi = __builtin_bit_cast(double, 0x400921FB54442D18);
template <Integer T> T saturated(Wide a) {
  Wide high = T(-1) < 0 ? Unsigned<T>(-1) / 2 : Unsigned<T>(-1), low = T(-1) < 0 ? -high - 1 : 0;
  return a < low ? low : a > high ? high : a;
}

LIBM(sqrt) LIBM(floor) LIBM(ceil) LIBM(trunc) LIBM(round) LIBM(rint) LIBM(exp) LIBM(exp2)
LIBM(log) LIBM(log2) LIBM(log10) LIBM(sin) LIBM(cos) LIBM(tan) LIBM(asin) LIBM(acos) LIBM(atan)
LIBM(sinh) LIBM(cosh) LIBM(tanh) LIBM(asinh) LIBM(acosh) LIBM(atanh) LIBM(fabs)
UNARY(Real, exp10, __builtin_powf(10, a))
UNARY(Real, sinpi, __builtin_sin(pi * __builtin_fmod(a, 2)))
UNARY(Real, cospi, __builtin_cos(pi * __builtin_fmod(a, 2)))
UNARY(Real, tanpi, __builtin_tan(pi * __builtin_fmod(a, 2)))
UNARY(Real, rsqrt, 1 / __builtin_sqrtf(a))
UNARY(Real, fract, a - floor(a))
UNARY(Real, sign, a == 0 ? a : (a > 0) - (a < 0))
UNARY(Scalar, abs, a <= 0 ? 0 - a : a)
UNARY(Integer, popcount, __builtin_popcountg(Unsigned<T>(a)))
UNARY(Integer, clz, __builtin_clzg(Unsigned<T>(a), int(8 * sizeof a)))
UNARY(Integer, ctz, __builtin_ctzg(Unsigned<T>(a), int(8 * sizeof a)))
UNARY(Integer, reverse_bits, __builtin_bitreverse64(a) >> (64 - 8 * sizeof a))
BINARY(Scalar, min, b < a || a != a ? b : a)
BINARY(Scalar, max, b > a || a != a ? b : a)
BINARY(Real, fmin, min(a, b))
BINARY(Real, fmax, max(a, b))
UNARY(Real, saturate, min(max(a, T(0)), T(1)))
BINARY(Integer, mulhi, T(-1) < 0 ? T(Wide(a) * b >> 8 * sizeof a)
                                 : T((unsigned __int128)a * b >> 8 * sizeof a))
BINARY(Integer, absdiff, a < b ? Wide(b) - a : Wide(a) - b)
BINARY(Integer, addsat, saturated<T>(Wide(a) + b))
BINARY(Integer, subsat, saturated<T>(Wide(a) - b))
BINARY(Integer, hadd, Wide(a) + b >> 1)
BINARY(Integer, rhadd, Wide(a) + b + 1 >> 1)
BINARY(Integer, mul24, Wide(a) * b)
BINARY(Integer, rotate, (unsigned __int128)Unsigned<T>(a) << (b & 8 * sizeof a - 1) |
                            (unsigned __int128)Unsigned<T>(a) >> 8 * sizeof a - (b & 8 * sizeof a - 1))
BINARY(Real, pow, __builtin_powf(a, b))
BINARY(Real, powr, __builtin_powf(a, b))
BINARY(Real, atan2, __builtin_atan2f(a, b))
BINARY(Real, fmod, __builtin_fmodf(a, b))
BINARY(Real, fdim, __builtin_fdimf(a, b))
BINARY(Real, divide, a / b)
BINARY(Real, copysign, __builtin_copysignf(a, b))
BINARY(Real, step, b >= a)
template <Real T> T nextafter(T a, T b) {
  if constexpr (sizeof a == 4) return __builtin_nextafterf(a, b);
  else if (a != a || b != b || a == b) return a != a ? a : b;
  else if (a == 0) return copysign(as_type<T>(ushort(1)), b);
  else return as_type<T>(ushort(as_type<ushort>(a) + ((a < b) == (a > 0) ? 1 : -1)));
}
LANEWISE(nextafter)
TERNARY(Real, fma, __builtin_fma(a, b, c))
TERNARY(Real, mix, a + (b - a) * c)
TERNARY(Scalar, clamp, min(max(a, b), c))
TERNARY(Scalar, min3, min(min(a, b), c))
TERNARY(Scalar, max3, max(max(a, b), c))
TERNARY(Scalar, median3, max(min(a, b), min(max(a, b), c)))
TERNARY(Real, fmin3, min3(a, b, c))
TERNARY(Real, fmax3, max3(a, b, c))
TERNARY(Real, fmedian3, median3(a, b, c))
TERNARY(Real, smoothstep, (c = saturate(T((c - a) / (b - a))), c * c * (3 - 2 * c)))
TERNARY(Integer, madhi, Wide(mulhi(a, b)) + c)
TERNARY(Integer, madsat, saturated<T>(Wide(a) * b + c))
TERNARY(Integer, mad24, Wide(a) * b + c)
template <Integer T> T extract_bits(T a, uint first, uint count) {
  return count ? T(Unsigned<T>(a) << (8 * sizeof a - first - count)) >> (8 * sizeof a - count) : 0;
}
template <Integer T> T insert_bits(T a, T bits, uint first, uint count) {
  Wide mask = ((Wide(1) << count) - 1) << first;
  return (a & ~mask) | (Wide(bits) << first & mask);
}

// Metal makes a vector of a scalar where a function's other arguments are vectors.
template <Vector V, Scalar S> V max(V a, S b) { return max(a, V{} + Lane<V>(b)); }
template <Vector V, Scalar S> V pow(V a, S b) { return pow(a, V{} + Lane<V>(b)); }
template <Vector V, Scalar S> V mix(V a, V b, S c) { return mix(a, b, V{} + Lane<V>(c)); }
template <Vector V, Scalar S> V smoothstep(V a, S b, V c) { return smoothstep(a, V{} + Lane<V>(b), c); }
template <Vector V, Scalar A, Scalar B> V clamp(V v, A a, B b) {
  return clamp(v, V{} + Lane<V>(a), V{} + Lane<V>(b));
}

template <Real T> T ldexp(T a, int exponent) { return __builtin_ldexpf(a, exponent); }
template <Real T> int ilogb(T a) { return __builtin_ilogbf(a); }
template <Vector V> V ldexp(V v, vec<int, lanes<V>> exponents) {
  for (int i = 0; i < lanes<V>; ++i) v[i] = ldexp(Lane<V>(v[i]), exponents[i]);
  return v;
}
template <Vector V> vec<int, lanes<V>> ilogb(V v) {
  vec<int, lanes<V>> exponents;
  for (int i = 0; i < lanes<V>; ++i) exponents[i] = ilogb(Lane<V>(v[i]));
  return exponents;
}
template <Real T> bool isnan(T a) { return a != a; }
template <Real T> bool isinf(T a) { return abs(a) == T(INFINITY); }
template <Real T> bool isunordered(T a, T b) { return a != a || b != b; }
template <Vector V> Flags<lanes<V>> isnan(V a) { return a != a; }
template <Vector V> Flags<lanes<V>> isinf(V a) { return abs(a) == Lane<V>(INFINITY); }
template <Vector V> Flags<lanes<V>> isunordered(V a, V b) { return isnan(a) || isnan(b); }
template <Scalar T> T select(T no, T yes, bool flag) { return flag ? yes : no; }
template <typename V> requires(!Scalar<V>) V select(V no, V yes, Flags<partLanes<V>> flags) {
  for (int i = 0; i < partLanes<V>; ++i) no[i] = flags[i] ? yes[i] : no[i];
  return no;
}
template <typename V> bool any(V v) { return __builtin_reduce_or(Flags<partLanes<V>>(v).mask()); }
template <typename V> bool all(V v) { return __builtin_reduce_and(Flags<partLanes<V>>(v).mask()); }
template <Vector V> Lane<V> dot(V a, V b) {
  float sum = 0;
  for (int i = 0; i < lanes<V>; ++i) sum += float(a[i]) * float(b[i]);
  return sum;
}
template <Vector V> Lane<V> length(V a) { return sqrt(dot(a, a)); }
template <Vector V> V normalize(V a) { return a / length(a); }
namespace fast { using namespace metal; }
namespace precise { using namespace metal; }
