// Follows resources from their variables to their uses, for the patterns that
// change how they are bound. Between the two lie access chains, loads, copies
// and calls. A pattern sees none of those, but only a use and its origin:
//
//   %0 = addressof @textures             use of %3 by the sample:
//   %1 = AccessChain %0[%i]                path    = @textures[%i]
//   %3 = OpSampledImage(Load %1, ...)      sampler = @linear
//   OpImageSampleImplicitLod(%3, ...)
//
// It edits the origin, and the chain to the use is then built anew.
#ifndef AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCES_H
#define AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCES_H

#include "AirDialect/Reflection.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

#include <deque>

namespace mlir::air {

/// A variable, and the indices of an access chain into it.
struct Path {
  spirv::GlobalVariableOp variable;
  /// An IntegerAttr, or a value that is only known at run time.
  SmallVector<OpFoldResult, 2> indices;
};

/// What a handle, or a pointer into a resource, stands for.
struct Origin {
  Path path;
  /// The sampler that an image was joined with; otherwise without a variable.
  Path sampler;
  bool isNonUniform = false;
};

/// An operand that does something with a resource, such as a sample or a load.
struct ResourceUse : Origin {
  /// Null once the op is erased.
  Operation *op;
  unsigned operand;
};

/// The resources of one spirv.module, while a pass edits them. It listens to
/// the rewriter, so that uses stay right when ops are replaced.
///
/// A function that takes resources is first copied for each set of them that
/// it is called with, so that no handle is a parameter. Debug information,
/// which would name what is gone, is dropped.
class Resources : public RewriterBase::Listener {
public:
  using Populate = function_ref<void(RewritePatternSet &, Resources &)>;

  /// Runs `edit` on each spirv.module, and makes the IR follow.
  static LogicalResult edit(ModuleOp module,
                            function_ref<LogicalResult(Resources &)> edit);
  /// The same, for a pass that only applies patterns.
  static LogicalResult rewrite(const Pass &pass, ModuleOp module,
                               Populate populate);
  /// Tries the patterns on each variable, and then on the op of each use.
  LogicalResult applyPatterns(const Pass &pass, Populate populate);
  /// For a pattern: an error that fails the pass.
  InFlightDiagnostic refuse(Location loc);

  /// The variables that have a binding, and the push constants.
  SmallVector<spirv::GlobalVariableOp> getVariables();
  /// The uses that were found with the variable, as their path or sampler.
  SmallVector<ResourceUse *> getUsesOf(spirv::GlobalVariableOp variable) const;
  /// The uses among the operands of `op`.
  SmallVector<ResourceUse *, 1> getUsesBy(Operation *op) const;
  /// For an op that a pattern has made.
  void addUse(ResourceUse use);

  /// A variable like `from`, of another type. With a `part` other than "" it
  /// has the next free binding of the set.
  spirv::GlobalVariableOp derive(spirv::GlobalVariableOp from, Type pointee,
                                 StringRef part = "");
  uint32_t takeBinding(uint32_t set);
  /// Has a variable erased at the end, when no use may refer to it.
  void retire(spirv::GlobalVariableOp variable);
  /// Retires `from`, and gives `to` the uses that it has at the end.
  void replace(spirv::GlobalVariableOp from, spirv::GlobalVariableOp to);
  /// The variable that has replaced `variable`, or itself.
  spirv::GlobalVariableOp getLatest(spirv::GlobalVariableOp variable) const;
  /// SET.BINDING of the variable's resource before any pass moved it, or
  /// "push".
  std::string getOriginalBinding(spirv::GlobalVariableOp variable) const;

  spirv::ModuleOp module;
  /// It is stored at the end.
  Reflection reflection;
  std::deque<ResourceUse> uses;

private:
  using UseList = SmallVector<ResourceUse *, 1>;

  explicit Resources(spirv::ModuleOp module);
  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  void notifyOperationErased(Operation *op) override;
  LogicalResult analyze();
  LogicalResult visit(Operation *op);
  bool forward(Operation *op);
  LogicalResult specialize(spirv::FunctionCallOp call);
  spirv::FuncOp copyFunction(spirv::FuncOp callee, spirv::FunctionCallOp call);
  LogicalResult commit();

  SymbolTable symbols;
  DenseMap<Value, Origin> origins;
  /// The ops that only carry a resource along, in order.
  llvm::SetVector<Operation *> carriers;
  DenseMap<Operation *, UseList> usesByVariable, usesByOp;
  DenseMap<Value, UseList> usesByIndex;
  SmallVector<spirv::FuncOp> pending;
  std::map<SmallVector<const void *>, spirv::FuncOp> copies;
  size_t copiedOps = 0;
  std::map<uint32_t, uint32_t> freeBindings;
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> partBindings;
  DenseMap<Operation *, spirv::GlobalVariableOp> replacements;
  llvm::SetVector<Operation *> retired;
  bool isRefused = false;
};

/// The base of patterns on the variable of a resource.
class ResourcePattern : public OpRewritePattern<spirv::GlobalVariableOp> {
public:
  explicit ResourcePattern(Resources &resources)
      : OpRewritePattern(resources.module.getContext()), resources(resources) {}

protected:
  Resources &resources;
};

/// The base of patterns on an op that uses a resource.
class ResourceUsePattern : public RewritePattern {
public:
  explicit ResourceUsePattern(Resources &resources)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1,
                       resources.module.getContext()),
        resources(resources) {}

  /// As `matchAndRewrite`, for one of the op's uses.
  virtual LogicalResult rewriteUse(ResourceUse &use,
                                   PatternRewriter &rewriter) const = 0;
  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final;

protected:
  Resources &resources;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCES_H
