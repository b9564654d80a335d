// Describes SPIR-V's types and variables in the terms of reflection.
#ifndef AIR_SPIRV_TYPEDESCRIBER_H
#define AIR_SPIRV_TYPEDESCRIBER_H

#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

class TypeDescriber {
public:
  explicit TypeDescriber(spirv::ModuleOp module);

  /// The name that MSL has for the type, or the module for a struct.
  std::string getName(Type type) const;
  /// The members of a struct with explicit layout.
  SmallVector<MemberAttr> getMembers(spirv::StructType type) const;
  /// The bytes that a struct with explicit layout reaches, without its runtime
  /// array.
  uint64_t getSize(spirv::StructType type) const;
  /// The kind, descriptor, binding and shape of a variable that has a binding.
  Resource describeDescriptor(spirv::GlobalVariableOp variable) const;
  StringRef getMemberName(spirv::StructType type, unsigned index) const;

private:
  uint64_t getMemberSize(spirv::StructType type, unsigned index) const;
  SmallVector<MemberAttr> getMembers(spirv::StructType type,
                                     unsigned &budget) const;

  spirv::ModuleOp module;
  DenseMap<Type, TypeInfoOp> infos;
  mutable DenseMap<Type, uint64_t> sizes;
};

Texel getComponentType(Type scalar);
/// None for `Unknown`.
std::optional<StorageFormat> getStorageFormat(spirv::ImageFormat format);
spirv::ImageFormat getImageFormat(StorageFormat format);

} // namespace mlir::air

#endif // AIR_SPIRV_TYPEDESCRIBER_H
