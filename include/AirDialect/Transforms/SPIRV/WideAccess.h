// Builds the wide accesses that take the place of runs.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H
#define AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H

#include "AirDialect/Analysis/SPIRV/AccessRuns.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

/// SPIR-V cannot cast a pointer, so an access of another type goes through a
/// second variable on the same binding: a view.
class BufferViews {
public:
  explicit BufferViews(Operation *module);

  /// The variable that shows the binding of `variable` as a runtime array of
  /// `element`. It is added to the module if there is none.
  Operation *get(Operation *variable, Type element);
  const SymbolTable &getSymbols() const { return symbols; }

private:
  /// The set, the binding, the type and the variable's own decorations.
  using Key = std::tuple<Attribute, Attribute, Type, unsigned>;
  static Key getKey(Operation *variable, Type type);

  SymbolTable symbols;
  DenseMap<Key, Operation *> known;
};

/// The vectors that a run is made of, from its front, as far as there are any:
/// packed ones of MSL, or aligned ones of words.
SmallVector<AccessRun> cutIntoVectors(AccessRun run, bool isPacked);

/// A run with the alignment that it is to be accessed by. All of it is vectors.
struct WideRun {
  AccessRun run;
  bool testsAlignment = false;
};

class TrailingZeros;

/// Replaces runs of one module, at the place of the first load or the last
/// store.
class WideAccessBuilder {
public:
  WideAccessBuilder(Operation *module, ProgramOrder &order);
  ~WideAccessBuilder();

  /// The lanes at the front whose tests and addresses are known at the start of
  /// `anchor`.
  AccessRun takeMovable(const AccessRun &run,
                        const AccessRun::Lane &anchor) const;
  /// Whether `replace` can find the address of a run that needs no test.
  bool canAddress(const AccessRun &run) const;

  /// The run is certain, and has its alignment.
  void replace(RewriterBase &rewriter, const AccessRun &run);
  /// With one branch, at the first run's anchor, between the vectors of all and
  /// their accesses as they were. Only loads can be several runs.
  void replaceBehindTest(RewriterBase &rewriter, ArrayRef<WideRun> runs);

  /// Whether a lane of the run is replaced.
  bool isTouched(const AccessRun &run) const {
    return llvm::any_of(
        run.lanes, [&](const auto &lane) { return replaced.contains(&lane); });
  }
  /// Once dead code is gone: removes the guards that have nothing left to do.
  void eraseEmptyGuards();

  BufferViews views;

private:
  void replaceLanes(RewriterBase &rewriter, const AccessRun &run,
                    ValueRange loaded, unsigned position);

  ProgramOrder &order;
  bool isPacked, confinesLoads;
  std::unique_ptr<TrailingZeros> zeros;
  DenseSet<const AccessRun::Lane *> replaced;
  /// The arms that have lost an access, each with the values that take the
  /// place of its loads. Those are zero where the arm does not run.
  llvm::MapVector<Block *, SmallVector<Value, 1>> arms;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H
