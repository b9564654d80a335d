// Atomics, barriers and SIMD-groups. Each thread of a group is a fiber, which runs until it waits
// for others. Of the lanes that wait for an exchange, those on the earliest line go on together.
enum memory_order { memory_order_relaxed, memory_order_seq_cst };
template <typename T> struct __attribute__((may_alias)) atomic { using Value = T; T value; };
using atomic_int = atomic<int>; using atomic_uint = atomic<uint>; using atomic_float = atomic<float>;
using atomic_ulong = atomic<ulong>;
#define UPDATE(name, next)                                                                         \
  template <typename A, typename T = A::Value> requires(sizeof(T) == 4)                            \
  T atomic_##name##_explicit(A *at, typename A::Value b, memory_order) {                           \
    T a = at->value;                                                                               \
    at->value = next;                                                                              \
    return a;                                                                                      \
  }
UPDATE(store, b) UPDATE(exchange, b) UPDATE(fetch_add, a + b) UPDATE(fetch_sub, a - b)
UPDATE(fetch_and, a & b) UPDATE(fetch_or, a | b) UPDATE(fetch_xor, a ^ b)
UPDATE(fetch_min, min(a, b)) UPDATE(fetch_max, max(a, b))
inline void atomic_min_explicit(device atomic_ulong *at, ulong b, memory_order) { if (b < at->value) at->value = b; }
inline void atomic_max_explicit(device atomic_ulong *at, ulong b, memory_order) { if (b > at->value) at->value = b; }
template <typename A> auto atomic_load_explicit(A *at, memory_order) { return at->value; }
template <typename A, typename T = A::Value>
bool atomic_compare_exchange_weak_explicit(A *at, T *expected, typename A::Value desired,
                                           memory_order, memory_order) {
  T seen = at->value;
  if (seen == *expected) return at->value = desired, true;
  return *expected = seen, false;
}

struct Fiber {
  enum { Runs, Exchanges, WaitsForGroup, Done } state;
  int line;
  bool isDiscarded;
  alignas(16) char given[32];
  ucontext_t context;
  char stack[1 << 18];
};
struct Group {
  Fiber fibers[1024];
  uint current, active;
  alignas(16) char seen[32][32];
  ucontext_t scheduler;
  void (*body)(void *, uint);
  void *closure;
};
inline Group running;

inline void waitAs(decltype(Fiber::state) state) {
  Fiber &fiber = running.fibers[running.current];
  fiber.state = state;
  swapcontext(&fiber.context, &running.scheduler);
}

/// Runs the lanes from `first` until none can go on without the rest of the group.
inline void runLanes(uint first, uint count) {
  Fiber *lane = running.fibers + first;
  for (;;) {
    for (uint i = 0; i < count; ++i)
      if (lane[i].state == Fiber::Runs)
        running.current = first + i, swapcontext(&running.scheduler, &lane[i].context);
    int line = __INT_MAX__;
    for (uint i = 0; i < count; ++i)
      if (lane[i].state == Fiber::Exchanges) line = min(line, lane[i].line);
    if (line == __INT_MAX__) return;
    running.active = 0;
    __builtin_memset(running.seen, 0, sizeof running.seen);
    for (uint i = 0; i < count; ++i)
      if (lane[i].state == Fiber::Exchanges && lane[i].line == line) {
        running.active |= 1u << i, lane[i].state = Fiber::Runs;
        __builtin_memcpy(running.seen[i], lane[i].given, sizeof lane[i].given);
      }
  }
}

/// Calls `body` with the number of each thread of a group.
template <typename Body> void runGroup(uint count, Body body) {
  running.closure = &body;
  running.body = [](void *closure, uint index) { (*(Body *)closure)(index); };
  for (uint i = 0; i < count; ++i) {
    Fiber &fiber = running.fibers[i];
    fiber.state = Fiber::Runs, fiber.isDiscarded = false;
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
    makecontext(&fiber.context, +[] { running.body(running.closure, running.current), waitAs(Fiber::Done); }, 0);
  }
  for (bool anyWaits = true; anyWaits;) {
    for (uint first = 0; first < count; first += 32) runLanes(first, min(32u, count - first));
    anyWaits = false;
    for (uint i = 0; i < count; ++i)
      if (running.fibers[i].state == Fiber::WaitsForGroup) running.fibers[i].state = Fiber::Runs, anyWaits = true;
  }
}

inline uint ownLane() { return running.current % 32; }
template <typename T> void exchange(T value, int line) {
  Fiber &fiber = running.fibers[running.current];
  __builtin_memcpy(fiber.given, &value, sizeof value);
  fiber.line = line;
  waitAs(Fiber::Exchanges);
}
template <typename T> T valueOf(uint lane) { return *(T *)running.seen[lane % 32]; }
#define AT int line = __builtin_LINE()

enum class mem_flags { mem_none, mem_device, mem_threadgroup, mem_texture = 4 };
enum thread_scope { thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };
inline mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }
inline void threadgroup_barrier(mem_flags) { waitAs(Fiber::WaitsForGroup); }
inline void simdgroup_barrier(mem_flags, AT) { exchange(0, line); }
inline void atomic_thread_fence(mem_flags, memory_order, thread_scope) {}

/// SIMD-groups exchange neither flags nor 64-bit integers.
template <typename T>
concept Exchangeable = (Scalar<T> && sizeof(T) < 8 && !__is_same(T, bool)) || sizeof(Lane<T>) < 8;

/// Combines the active lanes among `width` that are below `end`, as a tree.
template <typename T> T combineLanes(uint width, uint end, int identity, auto combine) {
  uint first = ownLane() & -width;
  T value[32];
  bool has[32];
  for (uint i = 0; i < width; ++i)
    value[i] = valueOf<T>(first + i), has[i] = i < end && running.active >> (first + i) & 1;
  for (uint step = width / 2; step; step /= 2)
    for (uint i = 0; i < step; ++i)
      if (has[i + step]) value[i] = has[i] ? T(combine(value[i], value[i + step])) : value[i + step], has[i] = true;
  return has[0] ? value[0] : identity ? T(T{} + 1) : T{};
}
#define COMBINES(group, width, name, end, identity, result)                                        \
  template <Exchangeable T> T group##_##name(T value, AT) {                                        \
    exchange(value, line);                                                                         \
    return combineLanes<T>(width, end, identity, [](T a, T b) { return result; });                 \
  }
#define MOVES(group, width, name, source)                                                          \
  template <Exchangeable T> T group##_##name(T value, ushort by, AT) {                             \
    exchange(value, line);                                                                         \
    uint own = ownLane() % width;                                                                  \
    return valueOf<T>((ownLane() & -width) + (source) % width);                                    \
  }
#define GROUP(group, width)                                                                        \
  COMBINES(group, width, sum, width, 0, a + b) COMBINES(group, width, product, width, 1, a * b)    \
  COMBINES(group, width, min, width, 0, min(a, b)) COMBINES(group, width, max, width, 0, max(a, b)) \
  COMBINES(group, width, and, width, 0, a & b) COMBINES(group, width, or, width, 0, a | b)         \
  COMBINES(group, width, xor, width, 0, a ^ b)                                                     \
  COMBINES(group, width, prefix_inclusive_sum, ownLane() % width + 1, 0, a + b)                    \
  COMBINES(group, width, prefix_exclusive_sum, ownLane() % width, 0, a + b)                        \
  COMBINES(group, width, prefix_inclusive_product, ownLane() % width + 1, 1, a * b)                \
  COMBINES(group, width, prefix_exclusive_product, ownLane() % width, 1, a * b)                    \
  MOVES(group, width, broadcast, by) MOVES(group, width, shuffle, by)                              \
  MOVES(group, width, shuffle_xor, own ^ by)                                                       \
  MOVES(group, width, shuffle_up, own < by ? own : own - by)                                       \
  MOVES(group, width, shuffle_down, own + by < width ? own + by : own)                             \
  MOVES(group, width, shuffle_rotate_up, own - by) MOVES(group, width, shuffle_rotate_down, own + by) \
  template <Exchangeable T> T group##_broadcast_first(T value, AT) {                               \
    exchange(value, line);                                                                         \
    return valueOf<T>((ownLane() & -width) + ctz(running.active >> (ownLane() & -width)));         \
  }                                                                                                \
  inline bool group##_any(bool vote, AT) { return group##_or(uint(vote), line); }                  \
  inline bool group##_all(bool vote, AT) { return group##_and(uint(vote), line); }
GROUP(simd, 32) GROUP(quad, 4)

struct simd_vote {
  using vote_t = ulong;
  vote_t bits;
  explicit operator vote_t() const { return bits; }
};
// SPIRV-Cross calls it from one helper, so its line says nothing of the caller's.
inline simd_vote simd_ballot(bool vote, AT) { return {simd_or(uint(vote) << ownLane(), line)}; }
inline bool simd_is_first(AT) { return simd_min(ownLane(), line) == ownLane(); }

/// A lane holds two neighbours in a row, as on Apple's GPUs.
template <typename T, int Rows, int Columns> struct simdgroup_matrix {
  T cells[2];
  T *thread_elements() { return cells; }
};
template <typename T, typename A, typename B, typename C>
void simdgroup_multiply_accumulate(simdgroup_matrix<T, 8, 8> &sum, simdgroup_matrix<A, 8, 8> a,
                                   simdgroup_matrix<B, 8, 8> b, simdgroup_matrix<C, 8, 8> c, AT) {
  exchange(float4{float(a.cells[0]), float(a.cells[1]), float(b.cells[0]), float(b.cells[1])}, line);
  auto rowOf = [](uint lane) { return (lane / 4 & 4) + lane / 2 % 4; };
  auto columnOf = [](uint lane) { return (lane / 4 & 2) * 2 + lane % 2 * 2; };
  float left[8][8], right[8][8];
  for (uint lane = 0; lane < 32; ++lane)
    for (uint cell = 0; cell < 2; ++cell) {
      left[rowOf(lane)][columnOf(lane) + cell] = valueOf<float4>(lane)[cell];
      right[rowOf(lane)][columnOf(lane) + cell] = valueOf<float4>(lane)[2 + cell];
    }
  for (uint cell = 0; cell < 2; ++cell) {
    float total = c.cells[cell];
    for (uint k = 0; k < 8; ++k)
      total = __builtin_fmaf(left[rowOf(ownLane())][k], right[k][columnOf(ownLane()) + cell], total);
    sum.cells[cell] = total;
  }
}

// A fragment's quad is a group of four.
inline void discard_fragment() { running.fibers[running.current].isDiscarded = true; }
inline bool simd_is_helper_thread() { return running.fibers[running.current].isDiscarded; }
inline uint get_num_samples() { return 1; }
template <typename T> T across(T value, uint bit, int line) {
  exchange(value, line);
  return valueOf<T>(ownLane() | bit) - valueOf<T>(ownLane() & ~bit);
}
template <typename T> T dfdx(T value, AT) { return across(value, 1, line); }
template <typename T> T dfdy(T value, AT) { return across(value, 2, line); }
template <typename T> T fwidth(T value, AT) { return abs(dfdx(value, line)) + abs(dfdy(value, line)); }

namespace interpolation { struct perspective; struct no_perspective; }
/// Only at the centre does it run.
template <typename T, typename> struct interpolant {
  T centre;
  T interpolate_at_center() const { return centre; }
  T interpolate_at_centroid() const, interpolate_at_sample(uint) const, interpolate_at_offset(float2) const;
};
