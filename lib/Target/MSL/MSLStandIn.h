// MSL with the name, slots, types, function constants and builtins of the
// original. SPIRV-Cross writes the structs and the bodies; the variables of the
// interface are hidden from it, and declared here.
#ifndef AIR_TARGET_MSL_MSLSTANDIN_H
#define AIR_TARGET_MSL_MSLSTANDIN_H

#include "SPIRV/MetalInterface.h"
#include "Target/MSL/MSLCompiler.h"

namespace mlir::air {

/// A compiler whose output can take the place of the Metal function that
/// `module` was lowered from.
class StandIn : public MSLCompiler {
public:
  StandIn(const SPIRVBinary &binary, const MSLHints &hints,
          spirv::ModuleOp module, const Reflection &reflection);

private:
  using SPIRType = cross::SPIRType;

  /// A variable that belongs to a resource.
  struct View {
    const Resource *resource = nullptr;
    /// Of the handle, or of what a buffer holds, as the source has it.
    std::string spelling;
    bool isReference = false;
  };
  struct Buffer {
    std::string addressSpace;
    /// The first is the parameter, and the others are casts of it.
    SmallVector<Id> views;
    /// The variable that stands for its address, if that is used.
    Id address = 0;
  };
  /// A member of a stage's struct, or a parameter that is no resource.
  struct Field {
    Id variable = 0;
    std::string type, name, attributes, bounds;
  };

  void emit_header() override;
  void emit_instruction(const cross::Instruction &instruction) override;
  void emit_glsl_op(uint32_t type, uint32_t id, uint32_t opcode,
                    const uint32_t *operands, uint32_t count) override;
  void replace_illegal_names() override;
  void emit_function_prototype(cross::SPIRFunction &function,
                               const cross::Bitset &flags) override;
  void emit_entry_point_declarations() override;
  void emit_fixup() override;
  void emit_struct_member(const SPIRType &type, uint32_t memberType,
                          uint32_t index, const std::string &qualifier,
                          uint32_t offset) override;
  std::string constant_expression_vector(const cross::SPIRConstant &constant,
                                         uint32_t column) override;
  std::string to_member_reference(uint32_t base, const SPIRType &type,
                                  uint32_t index, bool isResolved) override;
  std::string type_to_glsl(const SPIRType &type, uint32_t id = 0) override;
  void prepare_access_chain_for_scalar_access(std::string &, const SPIRType &,
                                              spv::StorageClass,
                                              bool &) override {}
  std::string getAddressSpace(Id pointer) override;
  void emitFence(spv::Scope scope, uint32_t semantics);

  // StandInResources.cpp
  void addResource(spirv::GlobalVariableOp variable, Id id,
                   const Resource &resource);
  void addBuffer(spirv::GlobalVariableOp variable, Id id,
                 const Resource &resource);
  const SPIRType &getElementType(Id view);
  /// The type of a view, a handle or an address as a parameter.
  std::string getParameterType(Id id);
  bool needsMayAlias() const;
  void declareResources(SmallVectorImpl<std::string> &parameters);
  void emitCalleePrototype(cross::SPIRFunction &function);

  // StandInConstants.cpp
  /// Gives the name that the constant is declared with.
  std::string declareConstant(FunctionConstantAttr constant);
  void addConstant(FunctionConstantAttr constant,
                   const DenseMap<uint64_t, Id> &specIds);
  /// What a gate adds to the attributes of an argument.
  std::string addGate(DeclaredAttr declared);

  // StandInStages.cpp
  void addStageVariables(spirv::ModuleOp module);
  Field describePort(StagePortAttr port, Id variable, bool isInput);
  void addMember(SmallVectorImpl<Field> &members, Field field, StringRef owner);
  void addColorInput(Id id, const Resource &resource);
  std::string getStructName(StringRef suffix) const;
  void emitStageStruct(ArrayRef<Field> members, StringRef suffix);
  void emitEntryPrototype(cross::SPIRFunction &function);

  const Reflection &reflection;
  bool limitsThreads;
  llvm::MapVector<const Resource *, Buffer> buffers;
  llvm::MapVector<Id, View> views;
  DenseMap<const Resource *, std::string> gates;
  SmallVector<std::pair<Id, GateAttr>> readWriteTextures;
  /// The types of the views that are raw words, other than bytes.
  std::set<std::string> wordTypes;

  SmallVector<Field> inputs, outputs, builtins;
  /// Arrays of one in SPIR-V that are scalars in MSL.
  DenseSet<Id> scalars;
  DenseSet<Id> interpolants;

  std::set<std::string> constantNames;
  std::map<unsigned, std::string> constantsByIndex;
  DenseMap<Attribute, std::string> gateNames;
  SmallVector<std::string> constantDeclarations;
  DenseMap<Id, std::string> constantValues;
};

cross::MSLConstexprSampler getConstexprSampler(const Resource &resource);

} // namespace mlir::air

#endif // AIR_TARGET_MSL_MSLSTANDIN_H
