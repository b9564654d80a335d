// The symbols and constants of the SPIR-V module that an entry becomes.
#ifndef AIRDIALECT_CONVERSION_MODULE_MODULEBUILDER_H
#define AIRDIALECT_CONVERSION_MODULE_MODULEBUILDER_H

#include "AirDialect/Dialect.h"
#include "AirDialect/Reflection.h"
#include "AirDialect/SPIRV/Extras.h"

namespace mlir::air {

/// SPIR-V's vectors have at most this many lanes.
constexpr unsigned maxVectorLanes = 4;

/// SPIRV-Cross knows no bfloat and Metal no double, so on the way to MSL an f64
/// stands for a bf16. Any other type stays.
Type standInForBFloats(Type type);
TypedAttr standInForBFloats(TypedAttr value);

/// Builds a `spirv.module` beside an entry. The values that
/// it gives are shared, and lie at the top of the entry until `finish`.
class ModuleBuilder {
public:
  ModuleBuilder(EntryOp entry, const Options &options);

  MLIRContext *getContext() const { return module->getContext(); }
  Operation *getOperation() const { return module; }
  /// Builds after the symbols that there are.
  OpBuilder atModuleLevel() const { return OpBuilder(function); }
  /// An identifier like `name` that no other symbol has.
  std::string makeSymbol(StringRef name);

  Operation *addGlobal(StringRef name, Type type, spirv::StorageClass storage);
  Value addLocal(Location loc, Type type);
  void addMode(spirv::ExecutionMode mode, ArrayRef<int32_t> values = {});
  void useDeviceAddresses();

  Value getPointer(Operation *global);
  /// That of a long vector is an array.
  Value getConstant(TypedAttr value);
  /// The number in each lane of `type`.
  Value getConstant(Type type, int64_t number);

  /// Stores the reflection, and erases the entry after moving its code to the
  /// module. No argument may still be in use.
  LogicalResult finish();

  EntryOp entry;
  const Options &options;
  /// Found while the entry still has its ops.
  unsigned threadgroupGranule;
  Reflection reflection;

private:
  OpBuilder atTop() { return OpBuilder::atBlockBegin(&entry.front()); }

  Operation *module, *function;
  llvm::StringMap<unsigned> symbols;
  DenseMap<Operation *, Value> pointers;
  DenseMap<Attribute, Value> constants;
  /// Spares the making of an attribute.
  DenseMap<std::pair<Type, int64_t>, Value> numbers;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_MODULEBUILDER_H
