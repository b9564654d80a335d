// The WGSL writer's parts. Each only prints: the passes of --fit-wgsl have
// decided. After an error they carry on, and the text is dropped.
#ifndef AIR_TARGET_WGSL_WRITER_H
#define AIR_TARGET_WGSL_WRITER_H

#include "SPIRV/TypeDescriber.h"
#include "SPIRV/WGSL/Constants.h"
#include "SPIRV/WGSL/Layouts.h"
#include "SPIRV/WGSL/Statements.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::air::wgsl {

/// Gives out identifiers that are as near as can be to those that are asked
/// for.
class Names {
public:
  /// A member hides nothing, so it may be called as a builtin is.
  explicit Names(bool areMembers = false) : areMembers(areMembers) {}
  std::string take(StringRef wanted, StringRef otherwise);

private:
  bool areMembers;
  /// With the last suffix that was tried for each.
  llvm::StringMap<unsigned> taken;
};

/// Spells types and constants, and declares a struct when it is first named.
class Declarations {
public:
  explicit Declarations(spirv::ModuleOp module)
      : module(module), symbols(module), describer(module), layouts(module) {}

  std::string spell(Type type, bool isAtomic = false);
  /// With `as`, an integer has that type's sign.
  std::string spell(Attribute constant, Type type, Type as = {});
  StringRef getMember(spirv::StructType type, unsigned index);
  /// Whether the struct starts with a word that SPIR-V's lacks.
  bool hasPadding(spirv::StructType type);
  /// What a variable holds: of a block that is one array, that array.
  Type getContent(spirv::GlobalVariableOp variable) const;
  /// The name of a function or constant, or the reference to a variable.
  std::string getName(Operation *symbol);
  /// Reports the first error only, at `current`.
  std::string fail(const Twine &message);

  spirv::ModuleOp module;
  SymbolTable symbols;
  Names names;
  DenseMap<Operation *, std::string> references;
  std::string structs;
  Operation *current = module;
  bool failed = false, hasDerivatives = false;

private:
  std::string spellNew(Type type, bool isAtomic);
  std::string declareStruct(spirv::StructType type, bool isAtomic);
  std::string spellScalars(Type type, ArrayRef<ConstantScalar> &rest);

  TypeDescriber describer;
  WGSLLayouts layouts;
  DenseMap<Type, std::string> types[2];
  DenseMap<Type, std::vector<std::string>> members;
};

/// How the values of a function are written.
class Values {
public:
  enum Form {
    /// Spelled out at each use: a constant, a pointer, a handle, or a pure
    /// value with one use nearby.
    Inline,
    Let,
    /// A `var` that is declared earlier: a block's argument, or a value that is
    /// used outside the braces that it is made in.
    Var
  };

  explicit Values(const Statements &body);
  Form getForm(Value value) const;
  /// The `var`s to declare in front of a statement.
  ArrayRef<Value> getDeclared(const Statement &statement) const;

private:
  DenseMap<Value, Form> forms;
  DenseMap<const Statement *, SmallVector<Value>> declared;
};

/// Whether the op's result has no WGSL value, or is one that needs no name.
bool isAlwaysInline(Operation *op);

/// Spells the values of one function.
class Expressions {
public:
  Expressions(Declarations &declarations, const Values &values)
      : declarations(declarations), values(values) {}

  /// Its name or its expression. Of a pointer, the reference.
  std::string get(Value value);
  /// Cast to have the sign of `like`, if both are integers.
  std::string get(Value value, Type like);
  std::string getName(Value value);
  /// For a value that SPIR-V does not have.
  std::string makeName() { return "v" + std::to_string(count++); }
  /// The expression that the op computes, or the call that it is.
  std::string compute(Operation *op);
  /// Casts `text`, which has the sign of `like`, to the op's result.
  std::string toResult(const std::string &text, Type like, Operation *op);
  /// Follows constant indices into a value of `type`.
  std::string getPath(Type type, ArrayRef<uint32_t> indices);

  Declarations &declarations;
  const Values &values;
  const Type unsignedWord =
                 IntegerType::get(declarations.module.getContext(), 32),
             signedWord = IntegerType::get(declarations.module.getContext(), 32,
                                           IntegerType::Signed);

private:
  std::string getChain(Operation *op);
  std::string getShuffle(Operation *op);
  std::string getCall(spirv::FunctionCallOp call);
  std::string getAtomic(Operation *op);

  DenseMap<Value, std::string> names;
  unsigned count = 0;
};

/// An instruction that is one operator or one call of a builtin function.
std::string spellInstruction(Operation *op, Expressions &expressions);
std::string spellImageInstruction(Operation *op, Expressions &expressions);

/// `type` with the sign of `like`, if both are integers or vectors of them.
Type withSignOf(Type type, Type like);

/// What an entry function has beyond a plain one.
struct EntrySignature {
  std::string attributes, parameters;
  /// The private variable that it returns, and its type.
  std::string outputs, outputType;
};

std::string writeFunction(spirv::FuncOp function, Declarations &declarations,
                          const EntrySignature *entry);

} // namespace mlir::air::wgsl

#endif // AIR_TARGET_WGSL_WRITER_H
