#version 450
// The loop over 80-byte records as a console translator writes it: each word by its own address,
// from a base offset that only the host knows.
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Out { uint sums[]; };
layout(binding = 1) readonly buffer Records { uint words[]; };
layout(binding = 2) uniform Sizes { int count; int mask; int base; };

#define WORD(n) words[int(uint(record + 4 * (n)) >> 2)]
#define FOUR(n) WORD(n) + WORD(n + 1) + WORD(n + 2) + WORD(n + 3)

void main() {
  uint sum = 0;
  for (int i = 0; i < count; i++) {
    int record = base + 80 * ((int(gl_GlobalInvocationID.x) + 97 * i) & mask);
    sum += FOUR(0) + FOUR(4) + FOUR(8) + FOUR(12) + FOUR(16);
  }
  sums[gl_GlobalInvocationID.x] = sum;
}
