// A function's control flow as the statements that WGSL has. The merges give
// the structure, whether they are regions or `spirv.mlir.header` ops.
#ifndef AIR_SPIRV_WGSL_STATEMENTS_H
#define AIR_SPIRV_WGSL_STATEMENTS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum Kind {
    /// `op`, which may also return or kill.
    Instruction,
    /// Gives the arguments of `block` the `values`, all at once.
    Assign,
    /// `op` is the branch. The bodies are for true and for false.
    If,
    /// `op` is the switch. Each body has its `labels`; the default is last.
    Switch,
    /// The bodies are the loop's own and its `continuing`, which may be empty.
    Loop,
    /// Of the innermost loop.
    Break,
    Continue,
    /// Of the innermost switch.
    EndCase
  };

  Kind kind;
  Operation *op = nullptr;
  Block *block = nullptr;
  ValueRange values;
  std::vector<Statements> bodies;
  std::vector<SmallVector<uint32_t, 1>> labels;
  /// WGSL's `break` cannot leave a loop from a switch or from `continuing`.
  /// Such a break sets a flag, and this marks it, its switches and its loop.
  bool usesFlag = false;
};

/// Fails, after an error, for what has no such structure or nests too deeply.
FailureOr<Statements> getStatements(spirv::FuncOp function);

/// What the result of a selection or loop stands for; any other value itself.
Value skipMerges(Value value);

} // namespace mlir::air

#endif // AIR_SPIRV_WGSL_STATEMENTS_H
