// Apple's layout of an 8x8 matrix: a lane holds two neighbouring cells of a
// row.
#ifndef AIR_DIALECT_MATRIX_H
#define AIR_DIALECT_MATRIX_H

#include "Dialect/Emitter.h"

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

} // namespace mlir::air

#endif // AIR_DIALECT_MATRIX_H
