// What is done to the LLVM module before it is walked. LLVM's own optimizers
// exploit the undefined behaviour that our passes define, so few of them run.
#ifndef AIR_IMPORT_PREPARE_H
#define AIR_IMPORT_PREPARE_H

#include "AirDialect/Options.h"
#include "Import/Metadata.h"

namespace mlir::air {

struct OpenConstant {
  FunctionConstant declaration;
  bool isDefinedTest;
};

/// The value that the module's initializers leave in a global of the metadata.
struct Probe {
  std::optional<int64_t> value;
  ConstantNames dependsOn;
  /// For the Metal target: whether an open value is not zero, as `GateAttr` has
  /// it.
  std::string condition;
  std::vector<FunctionConstant> reads;
};

struct PreparedEntry {
  /// A call of one of these functions reads a constant that stays open.
  llvm::DenseMap<const llvm::Function *, OpenConstant> openConstants;
  llvm::DenseMap<const llvm::GlobalVariable *, Probe> probes;
  /// What the entry calls, each after the functions that it calls itself.
  std::vector<llvm::Function *> functions;
  /// The globals that are variables of each thread, which functions share.
  llvm::DenseSet<const llvm::GlobalVariable *> variables;
  /// Keys of `--constant` that name no constant of the module.
  std::vector<std::string> unknownConstants;

  /// The open constants that decide a value, or whether an instruction runs.
  ConstantNames findConstantsBehind(llvm::Value *value) const;
  ConstantNames findConstantsGuarding(llvm::Instruction &instruction) const;
};

/// Leaves the entry and the functions that are not inlined, with the given
/// constants folded and as much thread memory in values as unrolling allows.
PreparedEntry prepareEntry(const EntryNode &entry, const Options &options);

/// Whether a value that open constants give is not zero, in MSL. Empty if it
/// takes more than a short expression of integers.
std::string spellCondition(llvm::Value *value, const PreparedEntry &entry,
                           std::vector<FunctionConstant> &reads);

/// Moves the variables to the first block, and refuses any that is too large.
void gatherVariables(llvm::Function &function);
/// Turns variables into values. Returns whether any variable is left.
bool promoteVariables(llvm::Function &function);

/// Folds what is constant and drops what is dead, and no more.
void foldConstants(llvm::Function &function);
/// The result of the instruction for these operands, if that is defined.
llvm::Constant *evaluate(llvm::Instruction &instruction,
                         llvm::ArrayRef<llvm::Constant *> operands);
bool isUnsafeDivision(unsigned opcode, llvm::Value *divisor);

/// Unrolls the innermost loops that are worth it. Returns whether it did any.
/// With `joinsProducts`, so is a short one over matrix products.
bool unrollLoops(llvm::Function &function, bool joinsProducts);

constexpr int64_t smallArrayBytes = 128;
/// Turns run-time indices of small thread arrays into selects. Returns whether
/// it changed any.
bool selectArrayElements(llvm::Function &function);

/// Whether this is a variable whose lifetime markers must stay until
/// `shareVariables` removes them.
bool isWorthSharing(const llvm::Value *value);
void shareVariables(llvm::Function &function);

bool containsPointer(llvm::Type *type);
/// The Metal feature behind an unsupported role or intrinsic, or empty.
StringRef getRefusedFeature(StringRef name);
/// Whether an intrinsic, by its name after "air.", takes what only the entry's
/// interface gives.
bool needsInterface(StringRef name);

/// Removes the calls that write to Metal's log, which no other API has.
/// Returns whether there were any.
bool dropLogging(llvm::Module &module);
/// Leaves no vector of pointers.
void splitPointerVectors(llvm::Function &function);

constexpr unsigned matrixLanes = 64;
/// The instructions and variables whose <64 x T> values need two lanes only.
llvm::DenseSet<const llvm::Value *> findMatrices(llvm::Function &function);

} // namespace mlir::air

#endif // AIR_IMPORT_PREPARE_H
