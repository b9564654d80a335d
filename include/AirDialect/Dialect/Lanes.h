// Shuffles, and how Apple's GPUs lay a matrix across the lanes of a SIMD-group.
#ifndef AIRDIALECT_DIALECT_LANES_H
#define AIRDIALECT_DIALECT_LANES_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

constexpr unsigned simdLanes = 32;

/// Of a lane's first cell in an 8x8 matrix. The lane is a number or a Term.
template <typename Lane>
Lane getMatrixRow(Lane lane) {
  return (lane >> 1 & 3) | (lane >> 2 & 4);
}
template <typename Lane>
Lane getMatrixColumn(Lane lane) {
  return (lane << 1 & 2) | (lane >> 1 & 4);
}

/// Where a lane's cells, its slots, lie in a square matrix. An even slot and
/// the next are always neighbours in a row.
struct LaneLayout {
  /// `cells` is the type of what a lane holds.
  LaneLayout(Type cells, bool isSplit)
      : slots(getLanes(cells)), order(slots == 2 ? 8 : 16),
        run(order == 16 && !isSplit ? 4 : 2) {}
  bool operator==(const LaneLayout &) const = default;

  /// Of a lane's first slot.
  template <typename Lane>
  Lane getFirstColumn(Lane lane) const {
    return getMatrixColumn(lane) * (run / 2);
  }
  /// How far a slot lies from the first.
  unsigned getRowStep(unsigned slot) const { return slot / 4 * 8; }
  unsigned getColumnStep(unsigned slot) const {
    return slot % run + slot % 4 / run * 8;
  }

  /// `run` cells of a row are neighbours.
  unsigned slots, order, run;
};

// A lane's number has bits that give its row and bits that give its columns.
constexpr unsigned matrixRowBits = 0b10110, matrixColumnBits = 0b01001;
template <typename Number>
Number getRowBits(Number row) {
  return (row & 3) << 1 | (row & 4) << 2;
}
template <typename Number>
Number getColumnBits(Number column) {
  return (column & 2) >> 1 | (column & 4) << 1;
}

/// A value of any type from each of these lanes, word by word.
inline Values shuffleWords(Term value, ValueRange lanes, bool allActive = false,
                           bool quad = false) {
  Emitter &e = value.getEmitter();
  Type type = value.getType();
  Type word = getElementTypeOrSelf(type).isF32() ? Type(e.getF32Type())
                                                 : e.getI32Type();
  SmallVector<Values> words(lanes.size());
  for (unsigned bit = 0; bit < 8 * getBytes(type); bit += 32) {
    auto shuffle =
        e.make<ShuffleOp>(SmallVector<Type>(lanes.size(), word),
                          e.assemble(value, word, bit), lanes, allActive, quad);
    for (auto [parts, result] : llvm::zip(words, shuffle.getResults()))
      parts.push_back(result);
  }
  Values results;
  for (const Values &parts : words)
    results.push_back(e.assemble(parts, type));
  return results;
}

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_LANES_H
