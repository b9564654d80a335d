#version 450
// Breaks and continues from nested constructs, fall-through, early returns and calls.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { int values[]; };

struct Pair { int low; int high[2]; };
const Pair pairs[2] = Pair[](Pair(1, int[](2, 3)), Pair(4, int[](5, 6)));
int calls = 0;

int collatz(int n, out int peak) {
  calls++;
  peak = n;
  for (int steps = 0;; steps++) {
    if (n <= 1) return steps;
    if (steps > 50) break;
    if ((n & 1) == 0) { n /= 2; continue; }
    n = 3 * n + 1;
    peak = max(peak, n);
  }
  return -1;
}

int pick(int n) {
  int sum = 0;
  do {
    switch (n % 5) {
    case 0: sum += 1;
    case 1: sum += 2; break;
    case 2: if (sum > 4) continue; sum += 3; break;
    case -3: return 7;
    default: sum = sum > 2 && n > 9 ? sum * 2 : sum + pairs[n & 1].high[sum & 1];
    }
    sum++;
  } while (--n > 20);
  if (sum > 5) return sum; else return -sum;
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  int peak;
  int steps = collatz(values[i] & 63, peak);
  while (true) { steps += 2; break; }
  values[i] = steps * 1000 + peak + pick(values[i] & 31) + calls + values.length();
}
