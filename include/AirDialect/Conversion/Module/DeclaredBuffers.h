// For MSL: the buffers that keep the types which their source declares.
#ifndef AIRDIALECT_CONVERSION_MODULE_DECLAREDBUFFERS_H
#define AIRDIALECT_CONVERSION_MODULE_DECLAREDBUFFERS_H

#include "AirDialect/Conversion/Module/BoundResources.h"

namespace mlir::air {

struct DeclaredType;

class DeclaredBuffers {
public:
  DeclaredBuffers(ModuleBuilder &module, BoundResources &resources);
  ~DeclaredBuffers();

  /// Null if the argument has none.
  const DeclaredType *getType(Value argument);
  /// A pointer to a block around that type. A threadgroup buffer has no block.
  Value getVariable(Value argument);

private:
  struct Buffer;
  Buffer &get(Value argument);
  Type convert(const DeclaredType &type);
  Type convertStruct(const DeclaredType &type);

  ModuleBuilder &module;
  BoundResources &resources;
  DenseMap<Value, std::unique_ptr<Buffer>> buffers;
  DenseMap<const DeclaredType *, std::string> structNames;
  DenseSet<Type> described;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_DECLAREDBUFFERS_H
