// Textures of one level, whose texels are four 32-bit lanes. Each method takes the arguments that
// the specification lists, in its order.
enum class access { sample, read, write, read_write };
enum class coord : char { normalized, pixel };
enum class filter : char { nearest, linear };
enum class min_filter : char { nearest, linear };
enum class mag_filter : char { nearest, linear };
enum class mip_filter : char { none, nearest, linear };
enum class compare_func : char { never, less, less_equal, greater, greater_equal, equal, not_equal, always };
enum class border_color : char { transparent_black, opaque_black, opaque_white };
enum class component { x, y, z, w };
#define ADDRESSES(name) enum class name : char { clamp_to_edge, repeat, mirrored_repeat, clamp_to_zero, clamp_to_border };
ADDRESSES(address) ADDRESSES(s_address) ADDRESSES(t_address) ADDRESSES(r_address)
struct lod_clamp { constexpr lod_clamp(float, float) {} };
struct max_anisotropy { constexpr max_anisotropy(int) {} };

struct alignas(8) sampler {
  bool inPixels = false, isLinear = false;
  address modes[3] = {};
  compare_func comparison = {};
  border_color border = {};

  constexpr sampler() = default;
  COPIES(sampler)
  template <typename... State> requires(__is_enum(State) || ...)
  constexpr sampler(State... state) { (set(state), ...); }
  constexpr void set(coord value) { inPixels = value == coord::pixel; }
  constexpr void set(filter value) { isLinear = value == filter::linear; }
  constexpr void set(mag_filter value) { isLinear = value == mag_filter::linear; }
  constexpr void set(address value) { modes[0] = modes[1] = modes[2] = value; }
  constexpr void set(s_address value) { modes[0] = address(value); }
  constexpr void set(t_address value) { modes[1] = address(value); }
  constexpr void set(r_address value) { modes[2] = address(value); }
  constexpr void set(compare_func value) { comparison = value; }
  constexpr void set(border_color value) { border = value; }
  constexpr void set(auto) {}
};

struct level { explicit level(float) {} };
struct bias { explicit bias(float) {} };
struct min_lod_clamp { explicit min_lod_clamp(float) {} };
struct gradient2d { gradient2d(float2, float2) {} };
struct gradient3d { gradient3d(float3, float3) {} };
struct gradientcube { gradientcube(float3, float3) {} };

/// The third size counts layers and faces too.
struct Image { int size[3]; void *texels; };

template <typename T, int Rank, bool IsCube> struct Texels {
  using Lane32 = decltype([] { if constexpr (Real<T>) return 0.f; else if constexpr (T(-1) < 0) return 0; else return 0u; }());
  using Texel = vec<Lane32, 4>;
  const Image *image;

  Texel *find(int3 at) const {
    for (int axis = 0; axis < 3; ++axis)
      if (uint(at[axis]) >= image->size[axis]) return nullptr;
    return (Texel *)((Lane32 *)image->texels + 4 * ((at.z * image->size[1] + at.y) * image->size[0] + at.x));
  }
  Texel read(int3 at) const { return find(at) ? *find(at) : Texel{}; }
  Texel wrapped(sampler state, int3 at) const {
    for (int axis = 0; axis < Rank; ++axis) {
      int size = image->size[axis], turn = (at[axis] % (2 * size) + 2 * size) % (2 * size);
      address mode = IsCube ? address::clamp_to_edge : state.modes[axis];
      if (mode == address::clamp_to_edge) at[axis] = clamp(int(at[axis]), 0, size - 1);
      if (mode == address::repeat) at[axis] = turn % size;
      if (mode == address::mirrored_repeat) at[axis] = turn < size ? turn : 2 * size - 1 - turn;
    }
    Lane32 white = state.border == border_color::opaque_white;
    return find(at) ? *find(at) : Texel{white, white, white, Lane32(state.border != border_color::transparent_black)};
  }
  /// The place in texels, with the layer and the face last.
  float3 locate(sampler state, float3 at, uint layer) const {
    layer = min(layer, uint(image->size[2] / (IsCube ? 6 : 1) - 1));
    if (IsCube) {
      float3 size = abs(at);
      int axis = size.z >= max(size.x, size.y) ? 2 : size.y >= size.x;
      float way = at[axis] < 0 ? -1 : 1;
      float2 within = axis == 0 ? float2{-way * at.z, -at.y} : axis == 1 ? float2{at.x, way * at.z} : float2{way * at.x, -at.y};
      layer = 6 * layer + 2 * axis + (way < 0), at.xy = within / size[axis] * .5f + .5f;
    }
    for (int axis = 0; axis < Rank && !state.inPixels; ++axis) at[axis] *= image->size[axis];
    if (Rank < 3) at.z = layer;
    return at;
  }
  Texel sample(sampler state, float3 at, uint layer, int3 offset, auto test) const {
    at = locate(state, at, layer);
    bool blends = state.isLinear && Real<T>;
    for (int axis = 0; axis < Rank && blends; ++axis) at[axis] -= .5f;
    int3 first = __builtin_convertvector(floor(at), int3) + offset;
    if (!blends) return test(wrapped(state, first));
    Texel sum{};
    for (int corner = 0; corner < 1 << Rank; ++corner) {
      int3 step = {corner & 1, corner >> 1 & 1, corner >> 2};
      float weight = 1;
      for (int axis = 0; axis < Rank; ++axis) weight *= step[axis] ? fract(at[axis]) : 1 - fract(at[axis]);
      sum += test(wrapped(state, first + step)) * Lane32(weight);
    }
    return sum;
  }
  Texel gather(sampler state, float3 at, uint layer, int3 offset, int lane, auto test) const {
    int3 first = __builtin_convertvector(floor(locate(state, at, layer) - float3{.5, .5, 0}), int3) + offset;
    auto take = [&](int x, int y) { return test(wrapped(state, first + int3{x, y, 0}))[lane]; };
    return {take(0, 1), take(1, 1), take(1, 0), take(0, 0)};
  }
};

template <typename T, int N> struct Widened { using Type = vec<T, N>; };
template <typename T> struct Widened<T, 1> { using Type = T; };
template <typename T, int N> using Axes = typename Widened<T, N>::Type;
template <typename T> vec<T, 3> toThree(auto from) {
  vec<T, 3> to{};
  if constexpr (Scalar<decltype(from)>) to.x = from;
  else for (int i = 0; i < lanes<decltype(from)>; ++i) to[i] = from[i];
  return to;
}
template <typename T> concept Index = __is_same(T, uint) || __is_same(T, ushort) || __is_same(T, int);

/// The optional arguments of a sample, which must come in this order.
template <int Rank, bool IsCube> struct Trailing {
  using Offset = Axes<int, Rank>;
  using Slopes = decltype([] { if constexpr (IsCube) return gradientcube({}, {}); else if constexpr (Rank == 3) return gradient3d({}, {}); else return gradient2d({}, {}); }());
  template <typename A> static constexpr int position =
      __is_same(A, level) || __is_same(A, bias) || __is_same(A, Slopes) ? 1 : __is_same(A, min_lod_clamp) ? 2
      : __is_same(A, Offset) && !IsCube ? 3 : __is_same(A, component) ? 4 : -1;
  template <typename... A> static constexpr bool isOrdered() {
    int last = 0;
    return ((position<A> > last ? last = position<A> : 0) && ...) && (Rank > 1 || !sizeof...(A));
  }
  template <typename... A> Trailing(A... given) {
    static_assert(isOrdered<A...>(), "no such overload");
    ([&] {
      if constexpr (position<A> == 3) offset = toThree<int>(given);
      if constexpr (position<A> == 4) lane = int(given);
    }(), ...);
  }
  int3 offset{};
  int lane = 0;
};

template <typename T, access Access, int Rank, bool IsArray, bool IsCube = false, bool IsDepth = false>
struct Texture {
  using Store = Texels<T, Rank, IsCube>;
  using Color = Axes<T, IsDepth ? 1 : 4>;
  using Point = Axes<float, IsCube ? 3 : Rank>;
  using Place = Axes<uint, Rank>;
  using Options = Trailing<Rank, IsCube>;
  static constexpr bool samples = Access == access::sample, reads = Access != access::write,
                        writes = Access >= access::write;
  const Image *image;

  static Color toColor(auto texel) {
    if constexpr (IsDepth) return texel.x;
    else return __builtin_convertvector(texel, Color);
  }
  static auto comparing(sampler state, float with) {
    return [=](float4 texel) {
      bool results[] = {false, with < texel.x, with <= texel.x, with > texel.x, with >= texel.x, with == texel.x, with != texel.x, true};
      return float4{} + float(results[int(state.comparison)]);
    };
  }
  /// After the place come a face, a layer, and a level or a sample.
  static int3 place(Place at, Index auto... rest) {
    static_assert(sizeof...(rest) - IsCube - IsArray <= 1, "no such overload");
    uint given[] = {uint(rest)..., 0, 0};
    int3 all = toThree<int>(at);
    if (IsCube || IsArray) all.z = given[0] + (IsCube && IsArray ? 6 * given[1] : 0);
    return all;
  }
  static constexpr auto same = [](auto texel) { return texel; };

#define FILTERS(name, condition, reference, result)                                                \
  auto name(SELF sampler s, Point at reference, auto... rest) OF_CONST requires(samples && !IsArray && condition) { \
    uint layer = 0;                                                                                \
    Options options(rest...);                                                                      \
    Store store{self.image};                                                                       \
    return result;                                                                                 \
  }                                                                                                \
  auto name(SELF sampler s, Point at, uint layer reference, auto... rest) OF_CONST requires(samples && IsArray && condition) { \
    Options options(rest...);                                                                      \
    Store store{self.image};                                                                       \
    return result;                                                                                 \
  }
#define REFERENCE , float with
  FILTERS(sample, true, , toColor(store.sample(s, toThree<float>(at), layer, options.offset, same)))
  FILTERS(sample_compare, IsDepth, REFERENCE, toColor(store.sample(s, toThree<float>(at), layer, options.offset, comparing(s, with))))
  FILTERS(gather, Rank == 2, , (__builtin_convertvector(store.gather(s, toThree<float>(at), layer, options.offset, options.lane, same), vec<T, 4>)))
  FILTERS(gather_compare, IsDepth, REFERENCE, store.gather(s, toThree<float>(at), layer, options.offset, 0, comparing(s, with)))

  Color read(SELF Place at, Index auto... rest) OF_CONST requires(reads) { return toColor(Store{self.image}.read(place(at, rest...))); }
  void write(SELF vec<T, 4> color, Place at, Index auto... rest) OF_CONST requires(writes) {
    if (auto *texel = Store{self.image}.find(place(at, rest...))) *texel = __builtin_convertvector(color, typename Store::Texel);
  }
  void fence(ONLY_SELF) OF_CONST requires(reads && writes) {}
  float calculate_clamped_lod(SELF sampler, Point) OF_CONST { return 0; }
  float calculate_unclamped_lod(SELF sampler, Point) OF_CONST;
  uint get_width(SELF uint = 0) OF_CONST { return self.image->size[0]; }
  uint get_height(SELF uint = 0) OF_CONST requires(Rank > 1) { return self.image->size[1]; }
  uint get_depth(SELF uint = 0) OF_CONST requires(Rank > 2) { return self.image->size[2]; }
  uint get_array_size(ONLY_SELF) OF_CONST requires(IsArray) { return self.image->size[2] / (IsCube ? 6 : 1); }
  uint get_num_mip_levels(ONLY_SELF) OF_CONST { return 1; }
  uint get_num_samples(ONLY_SELF) OF_CONST { return 1; }

  Color atomic_load(SELF Place at, Index auto... rest) OF_CONST { return self.read(at, rest...); }
#define UPDATES(name, next)                                                                        \
  Color name(SELF Place at, Color b) OF_CONST requires(!IsArray) { return self.update(place(at), [=](Color a) { return next; }); } \
  Color name(SELF Place at, uint layer, Color b) OF_CONST requires(IsArray) { return self.update(place(at, layer), [=](Color a) { return next; }); }
  Color update(SELF int3 at, auto change) OF_CONST requires(reads && writes && Integer<T>) {
    Color *texel = Store{self.image}.find(at), old = *texel;
    return texel->x = change(old).x, old;
  }
  UPDATES(atomic_store, b) UPDATES(atomic_exchange, b) UPDATES(atomic_fetch_add, a + b) UPDATES(atomic_fetch_sub, a - b)
  UPDATES(atomic_fetch_and, a & b) UPDATES(atomic_fetch_or, a | b) UPDATES(atomic_fetch_xor, a ^ b)
  UPDATES(atomic_fetch_min, min(a, b)) UPDATES(atomic_fetch_max, max(a, b))
  bool atomic_compare_exchange_weak(SELF Place at, Color *expected, Color b) OF_CONST {
    Color old = self.update(place(at), [&](Color a) { return a.x == expected->x ? b : a; });
    return old.x == expected->x || (*expected = old, false);
  }
};

#define TEXTURE(name, ...)                                                                         \
  template <typename T, access A = access::sample> struct name : Texture<T, A, __VA_ARGS__> {      \
    name(const Image *image = nullptr) { this->image = image; }                                    \
    COPIES(name)                                                                                   \
  };
TEXTURE(texture1d, 1, false) TEXTURE(texture1d_array, 1, true) TEXTURE(texture_buffer, 1, false)
TEXTURE(texture2d, 2, false) TEXTURE(texture2d_array, 2, true) TEXTURE(texture3d, 3, false)
TEXTURE(texture2d_ms, 2, false) TEXTURE(texture2d_ms_array, 2, true)
TEXTURE(texturecube, 2, false, true) TEXTURE(texturecube_array, 2, true, true)
TEXTURE(depth2d, 2, false, false, true) TEXTURE(depth2d_array, 2, true, false, true)
TEXTURE(depth2d_ms, 2, false, false, true) TEXTURE(depth2d_ms_array, 2, true, false, true)
TEXTURE(depthcube, 2, false, true, true) TEXTURE(depthcube_array, 2, true, true, true)
