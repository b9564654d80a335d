// The SPIR-V reader's parts: module-level declarations, and function bodies.
#ifndef AIR_TARGET_SPIRV_READER_H
#define AIR_TARGET_SPIRV_READER_H

#include "SPIRV/Queries.h"

#include <spirv-tools/libspirv.h>

namespace mlir::air::reader {

using Id = uint32_t;

/// Ends reading; `readSPIRV` catches it.
struct Refusal {
  std::string message;
};
[[noreturn]] void refuse(const Twine &message);

/// An instruction, split into operands by the grammar.
struct Parsed {
  const grammar::Instruction *grammar;
  ArrayRef<uint32_t> words;
  /// Those after the type and the result.
  ArrayRef<spv_parsed_operand_t> operands;
  Id type, result;

  spv::Op getOpcode() const { return grammar->opcode; }
  uint32_t getWord(unsigned index) const { return getWords(index).front(); }
  ArrayRef<uint32_t> getWords(unsigned index) const;
  StringRef getString(unsigned index) const;
  APInt getNumber(unsigned index, unsigned width) const;
  bool isId(unsigned index) const;
};

class ModuleReader {
public:
  /// `fingerprint` keeps this module's structs apart from those of others that
  /// the context has seen.
  ModuleReader(ArrayRef<Parsed> instructions, Id bound, uint64_t fingerprint,
               spirv::ModuleOp module);
  void read();

  const Parsed &getDefinition(Id id) const;
  Type getType(Id id);
  /// The value of a scalar or vector constant, which needs no symbol; or null.
  TypedAttr getPlainConstant(Id id) const { return constants.lookup(id); }
  FlatSymbolRefAttr getSymbol(Id id);
  Operation *getSymbolOp(Id id) const { return symbolOps.lookup(id); }
  StringRef getName(Id id) const { return names.lookup(id); }
  NamedAttrList getDecorations(Id id);

  OpBuilder builder;

private:
  /// The operands of `instruction` from `first` on are the decoration's.
  struct Decoration {
    const Parsed *instruction;
    unsigned first;
    std::optional<uint32_t> member;

    uint32_t getKind() const { return instruction->getWord(first); }
  };

  void collect(const Parsed &instruction);
  void applyGroup(const Parsed &instruction);
  ArrayRef<Decoration> findDecorations(Id id) const;
  Attribute getValue(const Decoration &decoration, Type integerType);
  unsigned getStride(Id id) const;
  Type readType(const Parsed &type);
  Type getPart(const Parsed &type, unsigned operand);
  Type readImage(const Parsed &type);
  Type readArray(const Parsed &type);
  Type readStruct(const Parsed &type);
  void describeType(const Parsed &type);
  TypedAttr readScalar(const Parsed &constant);
  TypedAttr readPlainConstant(const Parsed &constant);
  Attribute getArgument(Id id);
  void readGlobal(const Parsed &instruction);
  void readVariable(const Parsed &variable);
  void readEntryPoint(const Parsed &entry);
  void readDeclaration(const Parsed &instruction);
  void define(Id id, Operation *symbol);

  ArrayRef<Parsed> instructions;
  /// Numbers the symbols of instructions that have no <id>.
  Id nextFreeId;
  uint64_t fingerprint;
  spirv::ModuleOp module;
  Location loc;
  unsigned typeDepth = 0;
  DenseMap<Id, const Parsed *> definitions;
  DenseMap<Id, StringRef> names;
  DenseMap<Id, std::map<uint32_t, StringRef>> memberNames;
  DenseMap<Id, SmallVector<Decoration, 2>> decorations;
  DenseMap<Id, SmallVector<StringRef, 1>> entryNames;
  DenseSet<std::pair<Id, uint32_t>> entryKinds;
  DenseMap<Id, Type> types;
  DenseMap<Type, unsigned> pointerStrides;
  DenseMap<Id, TypedAttr> constants;
  DenseMap<Id, FlatSymbolRefAttr> symbols;
  DenseMap<Id, Operation *> symbolOps;
  DenseSet<StringRef> takenNames;
};

/// Fills in a function from the instructions between OpFunction and
/// OpFunctionEnd.
void readFunctionBody(ModuleReader &module, spirv::FuncOp function,
                      ArrayRef<Parsed> body);

} // namespace mlir::air::reader

#endif // AIR_TARGET_SPIRV_READER_H
