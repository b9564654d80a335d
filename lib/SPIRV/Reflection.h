// The reflection attribute of a spirv.module, as JSON that passes can edit.
#ifndef AIR_SPIRV_REFLECTION_H
#define AIR_SPIRV_REFLECTION_H

#include "SPIRV/Queries.h"

#include "llvm/Support/JSON.h"

namespace mlir::air {

namespace json = llvm::json;

json::Object getReflection(spirv::ModuleOp module);
void setReflection(spirv::ModuleOp module, json::Object reflection);

/// The entry of `resources` that a variable belongs to, or null.
json::Object *findResource(json::Object &reflection, Operation *variable);
/// Appends to `resources`, and makes the variable belong to the new entry.
void addResource(json::Object &reflection, Operation *variable,
                 json::Object resource);

/// `text` with what is not UTF-8 replaced, as JSON needs it.
std::string toUTF8(StringRef text);

/// Describes types in the terms of the reflection file.
class TypeDescriber {
public:
  explicit TypeDescriber(spirv::ModuleOp module);

  /// The name that MSL has for the type, or the module for a struct.
  std::string getName(Type type) const;
  /// The `members` of a struct with explicit layout.
  json::Array getMembers(spirv::StructType type) const;
  /// The bytes that a struct with explicit layout reaches, without its runtime
  /// array.
  uint64_t getSize(spirv::StructType type) const;
  /// The kind, descriptor, binding and shape of a variable that has a binding.
  json::Object describeDescriptor(spirv::GlobalVariableOp variable) const;
  StringRef getMemberName(spirv::StructType type, unsigned index) const;

private:
  uint64_t getMemberSize(spirv::StructType type, unsigned index) const;
  json::Array getMembers(spirv::StructType type, unsigned &budget) const;

  spirv::ModuleOp module;
  DenseMap<Type, TypeInfoOp> infos;
  mutable DenseMap<Type, uint64_t> sizes;
};

/// "float", "int" or "uint".
StringRef getComponentName(Type scalar);
/// The name that GLSL has for the format.
std::string getFormatName(spirv::ImageFormat format);

} // namespace mlir::air

#endif // AIR_SPIRV_REFLECTION_H
