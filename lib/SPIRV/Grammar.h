// The SPIR-V grammar, as tables generated from SPIRV-Headers.
#ifndef AIR_SPIRV_GRAMMAR_H
#define AIR_SPIRV_GRAMMAR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <spirv/unified1/spirv.hpp>

namespace mlir::air::grammar {

enum class Kind : uint8_t {
#define GET_KINDS
#include "AirDialect/SPIRV/Grammar.inc"
#undef GET_KINDS
};

enum class Category : uint8_t { BitEnum, ValueEnum, Id, Literal, Composite };

struct OperandInfo {
  Kind kind;
  bool repeats;
};

/// Version 1.`minor`, as a module's header has it.
constexpr uint32_t version(unsigned minor) { return 0x10000 | minor << 8; }

struct Availability {
  /// The first version that does not need the extension.
  uint32_t coreVersion;
  /// Any one of these is enough. Of a capability: those that it implies.
  ArrayRef<spv::Capability> capabilities;
  StringLiteral extension;
};

struct Enumerant {
  StringLiteral name;
  uint32_t value;
  ArrayRef<OperandInfo> parameters;
  Availability availability;
};

struct Instruction {
  /// "OpIAdd" or, in GLSL.std.450, "GL.NMin".
  StringLiteral name;
  StringLiteral family;
  spv::Op opcode;
  /// The number in GLSL.std.450, or zero.
  uint32_t extended;
  bool hasType, hasResult;
  /// Those after the type and the result.
  ArrayRef<OperandInfo> operands;
  Availability availability;
};

Category getCategory(Kind kind);

// Each of these returns null for what the grammar lacks.
const Instruction *findInstruction(StringRef name);
const Instruction *findInstruction(spv::Op opcode);
const Instruction *findGLInstruction(uint32_t number);
const Enumerant *findEnumerant(Kind kind, uint32_t value);
const Enumerant *findEnumerant(Kind kind, StringRef name);

/// Upstream's name for an instruction's op, whether or not that op exists.
std::string getUpstreamName(const Instruction &instruction);
const Instruction *findByUpstreamName(StringRef opName);

/// The attribute that stands for a decoration, and the reverse.
StringRef getDecorationAttrName(uint32_t decoration);
const Enumerant *findDecoration(StringRef attrName);

} // namespace mlir::air::grammar

#endif // AIR_SPIRV_GRAMMAR_H
