// MLIR's clean-ups, in forms that are safe on both dialects. Like the originals,
// they run on any op.
include "mlir/Pass/PassBase.td"
include "mlir/Rewrite/PassUtil.td"

def Canonicalize : Pass<"canonicalize"> {
  let summary = "Fold operations and remove dead ones";
  let description = [{
    As `mlir-opt`'s pass, but safe before and after any other. It applies folders, and
    the canonical forms of the `air` dialect and of plugins' dialects. It leaves out
    the patterns of `cf` and `spirv`, and never merges blocks, since branches say where
    threads meet. It leaves out those of `arith`, which make operations that no target has.
  }];
  let options = [
    Option<"topDown", "top-down", "bool", "true", "Visit operations from the top down">,
    Option<"regionSimplify", "region-simplify", "::mlir::GreedySimplifyRegionLevel",
           "::mlir::GreedySimplifyRegionLevel::Normal", "What to do to the blocks of an entry", [{
      ::llvm::cl::values(
          clEnumValN(::mlir::GreedySimplifyRegionLevel::Disabled, "disabled", "Nothing"),
          clEnumValN(::mlir::GreedySimplifyRegionLevel::Normal, "normal",
                     "Remove dead arguments"),
          clEnumValN(::mlir::GreedySimplifyRegionLevel::Aggressive, "aggressive",
                     "The same as normal"))}]>,
    Option<"maxIterations", "max-iterations", "int64_t", "10", "The most rounds, or -1">,
    Option<"maxNumRewrites", "max-num-rewrites", "int64_t", "-1",
           "The most rewrites in a round, or -1">,
    Option<"testConvergence", "test-convergence", "bool", "false",
           "Fail if the last round still changes something">
  ] # RewritePassUtils.options;
}

def CSE : Pass<"cse"> {
  let summary = "Eliminate common subexpressions";
  let description = [{
    As `mlir-opt`'s pass, but safe before and after any other: it never merges two
    convergent operations that different threads may run.
  }];
}

def SymbolDCE : Pass<"symbol-dce"> {
  let summary = "Eliminate dead symbols";
  let description = [{
    As `mlir-opt`'s pass, it removes the private symbols that nothing uses. In a SPIR-V
    module with entry points, a function that is not exported counts as private. What the
    module's own attributes name, such as the workgroup size, counts as used.
  }];
}
