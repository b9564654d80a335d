// What the host sets when it makes a pipeline.
#ifndef AIRDIALECT_CONVERSION_MODULE_SPECCONSTANTS_H
#define AIRDIALECT_CONVERSION_MODULE_SPECCONSTANTS_H

#include "AirDialect/Conversion/Module/ModuleBuilder.h"

namespace mlir::air {

/// Metal's limit, unless a kernel has its own.
constexpr unsigned maxGroupThreads = 1024;

/// The specialization constants. Ids 0 to 2 are for the threadgroup size; open
/// function constants follow by index, and then lengths as they are needed.
class SpecConstants {
public:
  explicit SpecConstants(ModuleBuilder &module) : module(module) {}

  LogicalResult declareGroupSize();
  LogicalResult declareFunctionConstants(ArrayRef<Operation *> ops);
  /// A number of elements, which is 1 until the host sets it, and its id.
  std::pair<Operation *, unsigned> addLength(StringRef name);

  /// One for each axis, or none if the size is not specialized.
  ArrayRef<Operation *> getGroupSize() const { return groupSize; }
  /// One for each lane of the op's result.
  ArrayRef<Operation *> getLanes(FunctionConstantOp op) const;

private:
  Operation *add(StringRef name, TypedAttr initial, unsigned id);
  void reflectGroupSize(uint64_t maxThreads);

  ModuleBuilder &module;
  unsigned nextId = 3;
  SmallVector<Operation *> groupSize;
  /// By the index, and whether it is the one that says "defined".
  std::map<std::pair<unsigned, bool>, SmallVector<Operation *>> lanes;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_SPECCONSTANTS_H
