// The buffers in which the host tells a module about its other buffers.
#ifndef AIR_TRANSFORMS_UTILS_MEMORY_BUFFERTABLE_H
#define AIR_TRANSFORMS_UTILS_MEMORY_BUFFERTABLE_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

class BufferTable {
public:
  explicit BufferTable(Emitter &emitter);

  Term getAddress(Value buffer);
  Term getLength(Value buffer);
  Term getBaseOffset(Value buffer) { return read(buffer, 16, e.getI32Type()); }
  /// Whether `bytes` at an address lie in one of the host's address ranges.
  Term isInRanges(Term address, unsigned bytes);
  /// The start and the length of the first range, which is 0 if there is none.
  std::pair<Term, Term> getFirstRange();

private:
  Term read(Value buffer, unsigned field, Type type);
  Value getArgument(StringRef kind);

  Emitter &e;
  /// A Metal host binds no table.
  bool isMetal;
  Value firstRange;
  DenseMap<std::pair<Value, unsigned>, Value> fields;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_MEMORY_BUFFERTABLE_H
