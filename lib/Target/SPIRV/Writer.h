// The SPIR-V writer's parts: module-level declarations, and function bodies.
#ifndef AIR_TARGET_SPIRV_WRITER_H
#define AIR_TARGET_SPIRV_WRITER_H

#include "Target/SPIRV/Requirements.h"

namespace mlir::air {

using Id = uint32_t;
using Words = SmallVector<uint32_t, 16>;
using Section = std::vector<uint32_t>;

void appendString(Words &words, StringRef text);

/// What the MSL writer must know of the words that it is given.
struct MSLHints {
  DenseMap<StringAttr, Id> symbols;
  /// A packed load is written as a load of one element and a splat of that, a
  /// packed store as an extraction of one element and a store. These are the
  /// <id>s of such elements, each with its lane.
  DenseMap<Id, unsigned> packedLanes;
  /// A call of Metal's library is written as a non-semantic instruction with
  /// its inputs, and then a copy of zeros that stands for its result.
  struct Call {
    MetalOp op;
    Id type = 0, result = 0;
  };
  /// By the <id> of that instruction, and of the result.
  DenseMap<Id, Call> calls;
  DenseMap<Id, ArrayAttr> memberSpellings;
  /// Loads and calls that need no variable of their own.
  DenseSet<Id> movable;
};

/// Whether the op's one use is part of a statement that follows, with nothing
/// in between that writes.
bool canMoveToUse(Operation *op);

/// With `hints`, packed accesses are allowed.
FailureOr<SPIRVBinary> writeSPIRV(ModuleOp module, MSLHints *hints);

/// Gives out <id>s, and declares types, constants and symbols when they are
/// first asked for. After an error it carries on, and the words are dropped.
class Declarations {
public:
  Declarations(spirv::ModuleOp module, uint32_t version);

  Id newId() { return bound++; }
  Id getType(Type type);
  Id getConstant(Attribute value, Type type);
  Id getConstant(uint32_t value);
  Id getUndef(Type type);
  Id getSymbol(StringAttr name);
  Id getExtendedSet(StringRef name);
  /// The OpString of a source file.
  Id getFile(StringAttr name);
  Operation *lookUp(StringAttr name) const { return symbolOps.lookup(name); }

  void emit(Section &section, spv::Op opcode, ArrayRef<uint32_t> operands);
  void addName(Id id, StringRef name);
  /// Writes the name and the decorations among `attributes`.
  void annotate(Id id, ArrayRef<NamedAttribute> attributes);
  /// Reports the first error only, at `current`.
  void fail(const Twine &message);

  spirv::ModuleOp module;
  const Options options = Options::of(module);
  const uint32_t version;
  Requirements requirements;
  Operation *current;
  bool failed = false;
  Id bound = 1;
  Section imports, modes, sources, names, processes, annotations, globals;
  DenseMap<StringAttr, Id> symbols;
  DenseMap<Id, ArrayAttr> memberSpellings;

private:
  Id intern(spv::Op opcode, Id type, ArrayRef<uint32_t> operands);
  Id declareType(Type type);
  Id declareArray(Type element, Id length, unsigned stride);
  Id declareStruct(spirv::StructType type);
  Id declarePointer(spirv::PointerType type);
  void describeType(Id id, TypeInfoOp info);
  Id declareConstant(Attribute value, Type type);
  Id declareScalar(const APInt &bits, Type type);
  Id declareElements(DenseElementsAttr elements, int64_t &next, Type type);
  void declareVariable(Id id, spirv::GlobalVariableOp variable);
  void declareSpecConstant(Id id, spirv::SpecConstantOp constant);
  void declareGlobal(Id id, GlobalInstOp global);
  void appendArgument(Words &words, Attribute argument);
  void addDecoration(Id id, std::optional<uint32_t> member,
                     const grammar::Enumerant &decoration, Attribute value);
  void addDecoration(Id id, std::optional<uint32_t> member, uint32_t decoration,
                     Attribute value);

  Builder builder;
  DenseMap<StringAttr, Operation *> symbolOps;
  DenseMap<Type, TypeInfoOp> typeInfos;
  DenseMap<Type, Id> types;
  DenseMap<StringAttr, Id> files;
  DenseMap<std::pair<Attribute, Type>, Id> constants;
  llvm::StringMap<Id> interned, extendedSets;
  DenseSet<Type> blocks;
  /// Pointers that a struct uses before their pointee can be declared.
  SmallVector<spirv::PointerType> forwardPointers;
  unsigned openStructs = 0;
};

/// Writes a function to `code`, and returns the symbols that it refers to.
SmallVector<StringAttr> writeFunction(spirv::FuncOp function,
                                      Declarations &declarations, Section &code,
                                      MSLHints *hints);

} // namespace mlir::air

#endif // AIR_TARGET_SPIRV_WRITER_H
