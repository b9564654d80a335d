// A helper is copied path by path: each branch becomes a selection whose arms
// run to the return. So the caller's block stays whole, an early return is like
// any other, and along one path the helper's variables are plain values:
//
//   uint word(uint i) {           %x = spirv.mlir.selection {
//     if (i >= n) return 0;   =>    %i >= %n ? 0 : load words[%i]
//     return words[i];            }
//   }
#include "AirDialect/Transforms/SPIRV/InlineHelpers.h"
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

/// A call grows into at most so many ops, from so many calls deep.
constexpr unsigned maxOps = 160, maxDepth = 8;

static bool isMarker(Operation *op) {
  return isa<LabelOp, HeaderOp>(op) || isNonSemantic(op);
}

/// Whether the pointer is only loaded and passed on as a whole, or stored to if
/// it is a variable.
static bool isUsedWhole(Value pointer) {
  return llvm::all_of(pointer.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<spirv::LoadOp, spirv::FunctionCallOp>(user) || isMarker(user) ||
           (isa<spirv::StoreOp>(user) && use.getOperandNumber() == 0 &&
            pointer.getDefiningOp());
  });
}

bool Helpers::addPaths(Block &block, Size &size, unsigned depth) {
  for (Operation &op : block) {
    if (isMarker(&op))
      continue;
    Size own{1, isBufferAccess(&op)};
    if (auto call = dyn_cast<spirv::FunctionCallOp>(op)) {
      std::optional<Size> callee =
          measure(symbols.lookup(call.getCalleeAttr().getAttr()), depth + 1);
      if (!callee)
        return false;
      own = *callee;
    } else if (isa<spirv::VariableOp>(op)
                   ? !isUsedWhole(op.getResult(0))
                   : !isPureInstruction(&op) &&
                         !isa<spirv::LoadOp, spirv::StoreOp, spirv::BranchOp,
                              spirv::BranchConditionalOp, spirv::ReturnOp,
                              spirv::ReturnValueOp>(op)) {
      return false;
    }
    size = {size.ops + own.ops, size.accesses + own.accesses};
    // A loop ends here too.
    if (size.ops > maxOps)
      return false;
  }
  return llvm::all_of(block.getSuccessors(), [&](Block *next) {
    return addPaths(*next, size, depth);
  });
}

std::optional<Helpers::Size> Helpers::measure(Operation *symbol,
                                              unsigned depth) {
  auto function = dyn_cast_or_null<spirv::FuncOp>(symbol);
  if (!function || function.isExternal() || depth > maxDepth)
    return std::nullopt;
  if (auto [known, isNew] = sizes.try_emplace(function); !isNew)
    return known->second;
  auto isPlain = [](Value value) {
    Type type = value.getType();
    return isOwnMemory(value) ? isUsedWhole(value)
                              : type.isInteger(1) || getPlainSize(type);
  };
  Size size;
  if (bitEnumContainsAny(function.getFunctionControl(),
                         spirv::FunctionControl::DontInline) ||
      !llvm::all_of(function.getArguments(), isPlain) ||
      llvm::any_of(function.getResultTypes(),
                   llvm::IsaPred<spirv::PointerType>) ||
      !addPaths(function.front(), size, depth))
    return std::nullopt;
  return sizes[function] = size;
}

Operation *Helpers::getCallee(Operation *op) {
  auto call = dyn_cast<spirv::FunctionCallOp>(op);
  Operation *function =
      call ? symbols.lookup(call.getCalleeAttr().getAttr()) : nullptr;
  return isHelper(function) ? function : nullptr;
}

unsigned Helpers::countAccesses(Operation *op) {
  Operation *callee = getCallee(op);
  return callee ? measure(callee)->accesses : isBufferAccess(op);
}

namespace {

/// What one path through helpers has computed.
struct Path {
  IRMapping values;
  /// What each variable of a helper holds, by the original.
  DenseMap<Value, Value> variables;
};

class Inliner {
public:
  Inliner(OpBuilder &builder, Helpers &helpers)
      : builder(builder), helpers(helpers) {}

  SmallVector<Value> inlineCall(Operation *call, Path path) {
    Operation *callee = helpers.getCallee(call);
    helpers.noteInlined(callee);
    return follow(callee->getRegion(0).front(), call->getOperands(),
                  std::move(path));
  }

private:
  /// Copies what runs from `block` on, and gives what the function returns.
  SmallVector<Value> follow(Block &block, ValueRange arguments, Path path);
  SmallVector<Value> part(spirv::BranchConditionalOp branch, const Path &path);

  OpBuilder &builder;
  Helpers &helpers;
};

} // namespace

static SmallVector<Value> lookUp(ValueRange values, const Path &path) {
  return llvm::map_to_vector(
      values, [&](Value value) { return path.values.lookupOrDefault(value); });
}

SmallVector<Value> Inliner::part(spirv::BranchConditionalOp branch,
                                 const Path &path) {
  SelectionBuilder selection(
      builder, branch.getLoc(),
      branch->getParentOfType<spirv::FuncOp>().getResultTypes());
  Block *ifTrue = selection.addArm(), *ifFalse = selection.addArm();
  spirv::BranchConditionalOp::create(
      builder, branch.getLoc(),
      path.values.lookupOrDefault(branch.getCondition()), ifTrue, {}, ifFalse,
      {});
  selection.fillArm(ifTrue, [&] {
    return follow(*branch.getTrueBlock(), branch.getTrueBlockArguments(), path);
  });
  selection.fillArm(ifFalse, [&] {
    return follow(*branch.getFalseBlock(), branch.getFalseBlockArguments(),
                  path);
  });
  return selection.finish();
}

SmallVector<Value> Inliner::follow(Block &block, ValueRange arguments,
                                   Path path) {
  path.values.map(block.getArguments(), lookUp(arguments, path));
  for (Operation &op : block.without_terminator()) {
    if (isMarker(&op))
      continue;
    SmallVector<Value> operands = lookUp(op.getOperands(), path);
    auto held = isa<spirv::LoadOp, spirv::StoreOp>(op)
                    ? path.variables.find(operands[0])
                    : path.variables.end();
    if (auto variable = dyn_cast<spirv::VariableOp>(op))
      path.variables[variable] = operands.empty() ? Value() : operands[0];
    else if (isa<spirv::FunctionCallOp>(op))
      path.values.map(op.getResults(), inlineCall(&op, path));
    else if (held == path.variables.end())
      builder.clone(op, path.values);
    else if (isa<spirv::StoreOp>(op))
      held->second = operands[1];
    else
      path.values.map(op.getResult(0),
                      held->second
                          ? held->second
                          : spirv::UndefOp::create(builder, op.getLoc(),
                                                   op.getResult(0).getType()));
  }
  if (auto branch = dyn_cast<spirv::BranchOp>(block.back()))
    return follow(*branch.getTarget(), branch.getTargetOperands(),
                  std::move(path));
  if (auto branch = dyn_cast<spirv::BranchConditionalOp>(block.back()))
    return part(branch, path);
  return lookUp(block.back().getOperands(), path);
}

namespace {
struct InlineHelper : OpRewritePattern<spirv::FunctionCallOp> {
  InlineHelper(MLIRContext *context, Helpers &helpers)
      : OpRewritePattern(context), helpers(helpers) {}

  LogicalResult matchAndRewrite(spirv::FunctionCallOp op,
                                PatternRewriter &rewriter) const override {
    if (!helpers.getCallee(op))
      return rewriter.notifyMatchFailure(op, "its function is no small helper");
    rewriter.setInsertionPoint(op);
    rewriter.replaceOp(op, Inliner(rewriter, helpers).inlineCall(op, Path()));
    return success();
  }

  Helpers &helpers;
};
} // namespace

void populateInlineHelperPatterns(RewritePatternSet &patterns,
                                  Helpers &helpers) {
  addPattern<InlineHelper>(patterns, "inline-helper", patterns.getContext(),
                           helpers);
}

} // namespace mlir::air
