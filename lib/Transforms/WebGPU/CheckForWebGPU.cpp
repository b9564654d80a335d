// --check-for-webgpu. It refuses the first op that WebGPU cannot take: one that
// no pass replaces, or one whose pass or pattern has not run. wgpu would accept
// many of the latter, and silently compute something else.
#include "AirDialect/Analysis/SPIRV/Switches.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/WebGPUInstructions.h"

namespace mlir::air {

#define GEN_PASS_DEF_CHECKFORWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static InFlightDiagnostic refuse(Operation *op, const Twine &feature) {
  return emitError(op->getLoc(), "WebGPU has no ") << feature;
}

/// Refuses what the pass with this flag should have replaced.
static LogicalResult refuseLeftOver(Operation *op, const Twine &feature,
                                    StringRef pass) {
  InFlightDiagnostic error = refuse(op, feature);
  error.attachNote() << "--" << pass << " replaces it";
  return error;
}

static LogicalResult checkTexture(spirv::GlobalVariableOp variable, Type type) {
  spirv::ImageType image = getImageType(type);
  if (image != type)
    return refuseLeftOver(variable, "combined image samplers",
                          "split-combined-samplers");
  if (!isStorageImage(image))
    return success();
  if (image.getDim() == spirv::Dim::Cube)
    return refuseLeftOver(variable, "storage cubes", "storage-cubes-to-arrays");
  if (image.getImageFormat() == spirv::ImageFormat::Unknown)
    return refuseLeftOver(variable, "storage textures without a format",
                          "set-storage-formats");
  return success();
}

static LogicalResult checkVariable(spirv::GlobalVariableOp variable) {
  using enum spirv::StorageClass;
  if (Type type = getPointee(variable.getType());
      variable.getBinding() && getImageType(type))
    return checkTexture(variable, type);
  if (variable.storageClass() == PushConstant)
    return refuseLeftOver(variable, "push constants",
                          "push-constants-to-uniform");
  if (variable.storageClass() == Workgroup &&
      (variable.getInitializer() || variable->hasAttr(initializerAttrName)))
    return refuse(variable, "initializers of workgroup variables");
  if (variable.storageClass() == UniformConstant &&
      !isHandleType(stripArrays(getPointee(variable.getType()))))
    return refuse(variable, "uniforms that are neither blocks nor handles");
  if (variable.storageClass() != Input && variable.storageClass() != Output)
    return success();
  std::optional<spirv::BuiltIn> builtin = getBuiltIn(variable);
  if (builtin == spirv::BuiltIn::CullDistance)
    return refuse(variable, "cull distances");
  if (builtin == spirv::BuiltIn::ClipDistance && !Options::of(variable).wgsl)
    return refuse(variable, "clip distances but in WGSL, with "
                            "--webgpu-feature=clip-distances");
  if (builtin == spirv::BuiltIn::VertexId ||
      builtin == spirv::BuiltIn::InstanceId)
    return refuse(variable, "builtins of OpenGL");
  if (getDecorationNumber(variable, spirv::Decoration::Component) > 0u)
    return refuse(variable,
                  "inputs or outputs with a component, which share a location");
  if (!builtin && !getPlainSize(getPointee(variable.getType())))
    return refuseLeftOver(
        variable, "inputs or outputs that are blocks, arrays or matrices",
        "flatten-interface");
  return success();
}

static LogicalResult checkMode(spirv::ExecutionModeOp op) {
  using enum spirv::ExecutionMode;
  if (llvm::is_contained({OriginLowerLeft, PixelCenterInteger},
                         op.getExecutionMode()))
    return refuse(op,
                  stringifyEnum(op.getExecutionMode()) + ", which is OpenGL's");
  return success();
}

/// Several entry points may each have their own variable for a binding.
static LogicalResult checkBindings(spirv::ModuleOp module) {
  if (!llvm::hasSingleElement(module.getOps<spirv::EntryPointOp>()))
    return success();
  std::set<std::pair<uint32_t, uint32_t>> taken;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (std::optional<uint32_t> binding = variable.getBinding())
      if (!taken.emplace(variable.getDescriptorSet().value_or(0), *binding)
               .second)
        return refuse(variable, "two kinds of resource on one binding, as on ")
               << variable.getDescriptorSet().value_or(0) << "." << *binding;
  return success();
}

static LogicalResult checkDepthComparison(Operation *op) {
  uint32_t mask = getImageOperands(op);
  if (mask & (spv::ImageOperandsBiasMask | spv::ImageOperandsGradMask))
    return refuse(op, "depth comparison with a bias or gradients");
  if ((mask & spv::ImageOperandsLodMask) && op->getNumOperands() > 3 &&
      !matchPattern(op->getOperand(3), m_AnyZeroFloat()))
    return refuse(op, "depth comparison at a level other than the constant 0");
  return success();
}

static LogicalResult checkAtomicExtreme(Operation *op, bool isSigned) {
  if (op->getNumResults() &&
      isSigned != op->getResult(0).getType().isSignedInteger())
    return refuse(
        op, "atomic minimum or maximum whose signedness is not its buffer's, "
            "but in WGSL");
  return success();
}

/// What no pass replaces.
static LogicalResult checkFeatures(Operation *op, spv::Op opcode) {
  switch (opcode) {
  case spv::OpImageQueryLod:
    return refuse(op, "query for the level of detail");
  case spv::OpImageTexelPointer:
    return refuse(op, "atomics on textures");
  case spv::OpImageSampleDrefImplicitLod:
  case spv::OpImageSampleDrefExplicitLod:
  case spv::OpImageSampleProjDrefImplicitLod:
  case spv::OpImageSampleProjDrefExplicitLod:
  case spv::OpImageDrefGather:
    return checkDepthComparison(op);
  case spv::OpImageSampleImplicitLod:
  case spv::OpImageSampleExplicitLod:
    if (op->getNumResults() &&
        getElementTypeOrSelf(op->getResult(0)).isInteger())
      return refuseLeftOver(op, "samples of integer textures",
                            "fetch-integer-textures");
    return success();
  case spv::OpAtomicSMin:
  case spv::OpAtomicSMax:
    return checkAtomicExtreme(op, /*isSigned=*/true);
  case spv::OpAtomicUMin:
  case spv::OpAtomicUMax:
    return checkAtomicExtreme(op, /*isSigned=*/false);
  case spv::OpExtInst:
    if (auto generic = dyn_cast<InstOp>(op); generic && generic.getSet())
      return refuse(op, "instructions of " + *generic.getSet());
    return success();
  default:
    if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op))
      return checkMode(mode);
    auto variable = dyn_cast<spirv::GlobalVariableOp>(op);
    return variable ? checkVariable(variable) : success();
  }
}

/// Whether --fit-instructions-to-webgpu replaces every use of the instruction.
static bool isAlwaysReplaced(const grammar::Instruction &instruction) {
  return llvm::is_contained({spv::OpSMod, spv::OpIAddCarry, spv::OpISubBorrow,
                             spv::OpUMulExtended, spv::OpSMulExtended,
                             spv::OpFUnordEqual, spv::OpFUnordNotEqual,
                             spv::OpFUnordLessThan, spv::OpFUnordLessThanEqual,
                             spv::OpFUnordGreaterThan,
                             spv::OpFUnordGreaterThanEqual, spv::OpCopyLogical,
                             spv::OpQuantizeToF16, spv::OpTerminateInvocation,
                             spv::OpSourceContinued},
                            instruction.opcode) ||
         llvm::is_contained({GLSLstd450Modf, GLSLstd450ModfStruct},
                            GLSLstd450(instruction.extended));
}

static LogicalResult checkInstruction(Operation *op,
                                      const grammar::Instruction &instruction,
                                      bool isForWGSL) {
  constexpr StringLiteral pass = "fit-instructions-to-webgpu";
  if (instruction.opcode == spv::OpIsNan || instruction.opcode == spv::OpIsInf)
    return refuseLeftOver(op, instruction.name, "expand-nan-inf-tests");
  // Of a float of another width, the writer refuses the type.
  bool isFrexp = llvm::is_contained({GLSLstd450Frexp, GLSLstd450FrexpStruct},
                                    GLSLstd450(instruction.extended)) &&
                 op->getNumOperands() &&
                 getElementTypeOrSelf(op->getOperand(0)).isF32();
  if (isFrexp || isAlwaysReplaced(instruction))
    return refuseLeftOver(op, instruction.name, pass);
  if (instruction.opcode == spv::OpImageFetch &&
      (getImageOperands(op) & imageOffsetMasks))
    return refuseLeftOver(op, "fetch with an offset", pass);
  if (selectsComposites(op))
    return refuseLeftOver(op, "selection of composites", pass);
  if (!isForWGSL && instruction.opcode == spv::OpDemoteToHelperInvocation)
    return refuseLeftOver(op, instruction.name, pass);
  if (!isForWGSL && hasWrongSignedness(op))
    return refuseLeftOver(
        op, instruction.name + " on integers of the other signedness", pass);
  if (auto constant = dyn_cast<spirv::ConstantOp>(op);
      constant && isNonFinite(constant))
    return refuseLeftOver(op, "literal for infinity or NaN", pass);
  return success();
}

static LogicalResult checkControlFlow(Operation *op,
                                      const SwitchAnalysis &switches) {
  constexpr StringLiteral pass = "fit-control-flow-to-webgpu";
  if (const IrregularSwitch *shape = switches.lookup(op))
    return shape->cases.empty()
               ? refuse(op, "switch of this shape")
               : refuseLeftOver(op, "switch of this shape", pass);
  if (llvm::any_of(op->getOpOperands(), isFarPointer))
    return refuseLeftOver(op, "pointer or handle from another block", pass);
  return success();
}

static LogicalResult check(spirv::ModuleOp module,
                           const SwitchAnalysis &switches) {
  using enum spirv::ExecutionModel;
  for (auto entry : module.getOps<spirv::EntryPointOp>())
    if (!llvm::is_contained({Vertex, Fragment, GLCompute},
                            entry.getExecutionModel()))
      return refuse(entry, stringifyEnum(entry.getExecutionModel()) + " stage");
  bool isForWGSL = Options::of(module).wgsl;
  WalkResult result = module.walk([&](Operation *op) {
    countStatistic("checked-ops");
    const grammar::Instruction *instruction = getInstruction(op);
    spv::Op opcode = instruction ? instruction->opcode : spv::OpNop;
    if (!isForWGSL && opcode == spv::OpAtomicCompareExchange &&
        !op->use_empty())
      return WalkResult(
          refuse(op, "compare-and-swap whose result is used but in WGSL"));
    if (failed(checkFeatures(op, opcode)) ||
        (instruction &&
         failed(checkInstruction(op, *instruction, isForWGSL))) ||
        failed(checkControlFlow(op, switches)))
      return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? failure() : checkBindings(module);
}

namespace {

struct CheckForWebGPU : impl::CheckForWebGPUBase<CheckForWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(check(module, getChildAnalysis<SwitchAnalysis>(module))))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace mlir::air
