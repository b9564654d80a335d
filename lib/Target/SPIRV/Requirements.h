// The capabilities, extensions and Vulkan features that a module needs.
#ifndef AIR_TARGET_SPIRV_REQUIREMENTS_H
#define AIR_TARGET_SPIRV_REQUIREMENTS_H

#include "AirDialect/SPIRV/Target.h"
#include "SPIRV/Queries.h"

#include <set>

namespace mlir::air {

/// Is told of everything that the writer writes. Most needs are in the grammar;
/// the rest depend on types.
class Requirements {
public:
  Requirements(spirv::ModuleOp module, uint32_t version);

  void add(const grammar::Availability &availability);
  /// Adds an enumerator, or each bit of a mask.
  void add(grammar::Kind kind, uint32_t value);
  void addExtension(StringRef name) { extensions.insert(name); }
  void addType(Type type);
  void addVariable(spirv::GlobalVariableOp variable);
  void addInstruction(Operation *op, const grammar::Instruction &instruction);

  /// Fills in the binary's lists, and returns the capabilities to declare.
  std::set<spv::Capability> finish(SPIRVBinary &binary);

private:
  void need(spv::Capability capability) { capabilities.insert(capability); }
  void addImage(spirv::ImageType image);
  void addNarrowStorage(spirv::PointerType pointer);
  void addAtomic(Operation *op, spv::Op opcode);
  void addDescriptorIndexing(Operation *chain);
  unsigned getNarrowWidths(Type type);
  void chooseCapabilities();
  void takeDeclared(ArrayAttr declared);

  spirv::ModuleOp module;
  uint32_t version;
  /// The feature that stores need in this module's stages, if any.
  StringRef storeFeature;
  llvm::SetVector<const grammar::Availability *> pending;
  DenseMap<Type, unsigned> narrowWidths;
  std::set<spv::Capability> capabilities;
  std::set<StringRef> extensions;
  std::set<std::string> features;
};

} // namespace mlir::air

#endif // AIR_TARGET_SPIRV_REQUIREMENTS_H
