#version 450
// Each thread walks 80-byte records, in the shape that a console translator leaves: every word has
// its own chain of signed adds, a cast, a shift and a cast back, from a base that a uniform holds.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Records { uint words[]; } records;
layout(binding = 1) writeonly buffer Sums { uint words[]; } sums;
layout(binding = 2) uniform Arguments { int base; uint mask; uint steps; } arguments;

#define WORD(byte) records.words[int(uint(arguments.base + record * 80 + byte) >> 2)]
#define MIX(byte) sum = sum * 31u + (WORD(byte) ^ WORD(byte + 4)) + (WORD(byte + 12) ^ WORD(byte + 8))

uint mixRecord(int record, uint sum) {
  MIX(0); MIX(16); MIX(32); MIX(48); MIX(64);
  return sum;
}

void main() {
  uint thread = gl_GlobalInvocationID.x, sum = 0;
  for (uint step = 0; step < arguments.steps; step++)
    sum = mixRecord(int((thread * 2654435761u + step * 40503u) & arguments.mask), sum);
  sums.words[thread] = sum;
}
