// SPIRV-Cross's MSL back end, with its known faults mended.
#ifndef AIR_TARGET_MSL_MSLCOMPILER_H
#define AIR_TARGET_MSL_MSLCOMPILER_H

#include "Target/Reflection/ReflectionFile.h"
#include "Target/SPIRV/Writer.h"

#include <spirv_cross/spirv_msl.hpp>

namespace mlir::air {

namespace cross = SPIRV_CROSS_NAMESPACE;

inline bool isIdentifierCharacter(char c) {
  return llvm::isAlnum(c) || c == '_';
}

/// Where SPIRV-Cross gives up, it throws a `cross::CompilerError`.
class MSLCompiler : public cross::CompilerMSL {
public:
  MSLCompiler(const SPIRVBinary &binary, const MSLHints &hints);

  /// The slot of the buffer that holds other buffers' sizes, if there is one.
  std::optional<uint32_t> getBufferSizesSlot() const;
  /// Whether a value that is an array is ever assigned, which C++ cannot do.
  bool assignsArrays();
  bool hasImageAtomics();

protected:
  void emit_instruction(const cross::Instruction &instruction) override;
  void emit_glsl_op(uint32_t type, uint32_t id, uint32_t opcode,
                    const uint32_t *operands, uint32_t count) override;
  void replace_illegal_names() override;
  std::string constant_expression_vector(const cross::SPIRConstant &constant,
                                         uint32_t column) override;
  /// Whether MSL can have `name`, unchanged, at file scope.
  static bool isPlainName(StringRef name);
  /// Whether a struct's member can.
  static bool isMemberName(StringRef name);
  /// The qualifiers of what a pointer into a buffer points to.
  virtual std::string getAddressSpace(Id pointer);

  const MSLHints &hints;

private:
  bool emitLoad(Id type, Id id, Id pointer, ArrayRef<uint32_t> flags);
  bool emitStore(Id pointer, Id value, ArrayRef<uint32_t> flags);
  bool emitPackedLoad(Id type, Id id, Id element);
  bool emitAtomic(spv::Op opcode, ArrayRef<uint32_t> words);
  bool holdsAddress(const cross::SPIRType &type);
  void emitCopy(const std::string &to, const cross::SPIRType &toType,
                const std::string &from, const cross::SPIRType &fromType);
  void emitCall(const MSLHints::Call &call, ArrayRef<Id> inputs);
  std::string readPacked(Id pointer, const cross::SPIRType &vector,
                         unsigned lane);
  void writePacked(Id pointer, Id vector, unsigned lane);
  std::string getPackedPlace(Id pointer, const cross::SPIRType &vector,
                             unsigned lane);
  std::string getVolatilePlace(Id pointer, const cross::SPIRType &type,
                               ArrayRef<uint32_t> flags);
  bool isUnderAligned(Id pointer, const cross::SPIRType &type,
                      ArrayRef<uint32_t> flags);

  /// For the element of a packed access: its pointer, or the stored vector.
  DenseMap<Id, Id> packedOperands;
};

} // namespace mlir::air

#endif // AIR_TARGET_MSL_MSLCOMPILER_H
