// Shuffles, and Apple's layout of an 8x8 matrix: a lane holds two neighbouring
// cells of a row.
#ifndef AIRDIALECT_DIALECT_LANES_H
#define AIRDIALECT_DIALECT_LANES_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

inline Term getMatrixRow(Term lane) {
  return (lane >> 1 & 3) | (lane >> 2 & 4);
}
/// Of the first cell.
inline Term getMatrixColumn(Term lane) {
  return (lane << 1 & 2) | (lane >> 1 & 4);
}

// A lane's number has bits that give its row and bits that give its columns.
constexpr unsigned matrixRowBits = 0b10110, matrixColumnBits = 0b01001;
constexpr unsigned getRowBits(unsigned row) {
  return (row & 3) << 1 | (row & 4) << 2;
}
constexpr unsigned getColumnBits(unsigned column) {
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
