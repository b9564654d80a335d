// Memory that has no descriptor.
#ifndef AIRDIALECT_CONVERSION_MODULE_VARIABLES_H
#define AIRDIALECT_CONVERSION_MODULE_VARIABLES_H

#include "AirDialect/Conversion/Module/BoundResources.h"
#include "AirDialect/Conversion/Module/SpecConstants.h"

namespace mlir::air {

/// The arrays of words behind each `air.variable` and threadgroup buffer.
class Variables {
public:
  Variables(ModuleBuilder &module, BoundResources &resources,
            SpecConstants &specConstants)
      : module(module), resources(resources), specConstants(specConstants) {}

  /// A pointer to the root's array, whose words are those that were first asked
  /// for. A long constant table is an array of rows of `1 << rowBits` words.
  Value getArray(Value root, Type word);
  static constexpr unsigned rowBits = 12;
  /// Of an entry that has a `payload_size`.
  Value getPayload();
  Value getRayQuery(unsigned number);

  /// The specialization constant that counts the words of a threadgroup buffer
  /// whose array is declared. Null if there is none.
  Operation *getLength(Value argument) const {
    return lengths.lookup(argument);
  }

private:
  Operation *padLength(Operation *length, Type word);
  Operation *addThreadgroupBuffer(Value argument, Type word);
  Operation *addThreadgroupVariable(VariableOp op, Type word);
  Operation *addTable(StringRef name, ArrayRef<int8_t> bytes, Type word);

  ModuleBuilder &module;
  BoundResources &resources;
  SpecConstants &specConstants;
  DenseMap<Value, Value> arrays;
  DenseMap<Value, Operation *> lengths;
  Operation *payload = nullptr;
  DenseMap<uint64_t, Operation *> rayQueries;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_VARIABLES_H
