// WebGPU has no literal for infinity or NaN, so a constant that holds one is
// built from bits when the shader runs:
//
//   (1.0, infinity)   =>   (bitcast(0x3f800000), bitcast(0x7f800000))
#include "AirDialect/Transforms/Patterns.h"
#include "SPIRV/WGSL/Constants.h"
#include "Transforms/Utils/SPIRV/WebGPUInstructions.h"

namespace mlir::air {

static Value buildScalar(OpBuilder &builder, Location loc,
                         const ConstantScalar &scalar) {
  if (scalar.overridable)
    return createReference(builder, loc, scalar.overridable);
  if (!isa<FloatType>(scalar.type))
    return createConstantInt(builder, loc, scalar.type, scalar.bits);
  Value bits =
      createConstantInt(builder, loc, builder.getI32Type(), scalar.bits);
  if (!scalar.type.isF16())
    return createBitcast(builder, loc, bits, scalar.type);
  return spirv::CompositeExtractOp::create(
      builder, loc,
      createBitcast(builder, loc, bits, VectorType::get(2, scalar.type)), 0);
}

static Value buildFromBits(OpBuilder &builder, Location loc,
                           spirv::ModuleOp module, Type type,
                           ArrayRef<ConstantScalar> &rest) {
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!composite)
    return buildScalar(builder, loc, rest.consume_front());
  SmallVector<Value> parts;
  for (unsigned index : llvm::seq(countParts(module, composite)))
    parts.push_back(buildFromBits(builder, loc, module,
                                  composite.getElementType(index), rest));
  return createInst(builder, loc, "OpCompositeConstruct", type, parts);
}

namespace {

struct ConstantFromBits : RewritePattern {
  ConstantFromBits(MLIRContext *context, StringRef root,
                   const SymbolTable &symbols)
      : RewritePattern(root, /*benefit=*/1, context), symbols(symbols) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    auto variable = dyn_cast<spirv::GlobalVariableOp>(op);
    Type type =
        variable ? getPointee(variable.getType()) : op->getResult(0).getType();
    Attribute value =
        variable ? getInitializer(variable) : getConstant(op->getResult(0));
    if (!value || getElementTypeOrSelf(stripArrays(type)).isInteger())
      return rewriter.notifyMatchFailure(op, "it has no floats");
    auto scalars = getScalars(value, type, symbols);
    if (failed(scalars) ||
        llvm::all_of(*scalars, std::mem_fn(&ConstantScalar::isFinite)))
      return rewriter.notifyMatchFailure(op, "WebGPU has literals for it");

    Location loc = op->getLoc();
    auto module = cast<spirv::ModuleOp>(symbols.getOp());
    rewriter.setInsertionPoint(op);
    auto build = [&] {
      ArrayRef<ConstantScalar> rest = *scalars;
      return buildFromBits(rewriter, loc, module, type, rest);
    };
    if (!variable) {
      Value built = build();
      storeInsteadOfInitializing(rewriter, op->getResult(0));
      rewriter.replaceOp(op, built);
      return success();
    }
    variable.removeInitializerAttr();
    variable->removeAttr(initializerAttrName);
    for (auto entry : module.getOps<spirv::EntryPointOp>()) {
      rewriter.setInsertionPointToStart(
          &symbols.lookup<spirv::FuncOp>(entry.getFn()).front());
      Value built = build();
      spirv::StoreOp::create(rewriter, loc,
                             createReference(rewriter, loc, variable), built);
    }
    return success();
  }

  /// A variable's initializer must be a constant.
  static void storeInsteadOfInitializing(RewriterBase &rewriter, Value value) {
    for (Operation *user : llvm::to_vector(value.getUsers()))
      if (getOpcode(user) == spv::OpVariable) {
        user->eraseOperand(0);
        rewriter.setInsertionPointAfter(user);
        spirv::StoreOp::create(rewriter, user->getLoc(), user->getResult(0),
                               value);
      }
  }

  const SymbolTable &symbols;
};

} // namespace

void populateNonFiniteConstantPatterns(RewritePatternSet &patterns,
                                       const SymbolTable &symbols) {
  for (StringRef root :
       {spirv::ConstantOp::getOperationName(), ValueOfOp::getOperationName(),
        spirv::ReferenceOfOp::getOperationName(),
        spirv::GlobalVariableOp::getOperationName()})
    addPattern<ConstantFromBits>(patterns, "non-finite-constant",
                                 patterns.getContext(), root, symbols);
}

void dropNonFiniteGlobals(spirv::ModuleOp module, SymbolTable &symbols) {
  auto isDropped = [&](GlobalInstOp global) {
    if (!global.getType())
      return false;
    auto scalars =
        getScalars(FlatSymbolRefAttr::get(global), *global.getType(), symbols);
    return succeeded(scalars) &&
           !llvm::all_of(*scalars, std::mem_fn(&ConstantScalar::isFinite));
  };
  for (GlobalInstOp global :
       llvm::filter_to_vector(module.getOps<GlobalInstOp>(), isDropped))
    symbols.erase(global);
}

} // namespace mlir::air
