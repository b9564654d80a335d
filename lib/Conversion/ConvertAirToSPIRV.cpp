// An entry becomes a spirv.module in four steps. Its input is checked; what
// depends on the entry as a whole is declared (Module/); patterns convert its
// ops where they stand (Patterns/); and, if none is left, its body and its
// functions move to the module.
//
//   air.entry kernel @k(%out: !air.ptr<device> {air.role = #air.buffer<...>}) {
//     air.store %x, %out[%i : i32] align 4 : !air.ptr<device>, f32
//
// becomes
//
//   spirv.GlobalVariable @out bind(0, 0) : !spirv.ptr<..., StorageBuffer>
//   spirv.func @main() "None" {
//     %word = spirv.AccessChain %out[%zero, %i]
//     spirv.Store "StorageBuffer" %word, %x : f32
#include "AirDialect/Conversion/AirToSPIRV.h"
#include "AirDialect/Conversion/Module/ExecutionModes.h"
#include "AirDialect/Conversion/Passes.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Conversion/Preparation.h"
#include "Conversion/Stages.h"
#include "Transforms/Air/KeepRoundTrips.h"
#include "Transforms/Utils/Numbers/Expansion.h"
#include "Transforms/Utils/Textures/TexturePatterns.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/Iterators.h"

namespace mlir::air {

#define GEN_PASS_DEF_CONVERTAIRTOSPIRV
#include "AirDialect/Conversion/Passes.h.inc"

static bool hasSPIRVElements(Type type, bool keepsBFloats) {
  Type element = getElementTypeOrSelf(type);
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::is_contained({1u, 8u, 16u, 32u, 64u}, integer.getWidth());
  return keepsBFloats || !element.isBF16();
}

AirToSPIRVTypeConverter::AirToSPIRVTypeConverter(bool keepsBFloats) {
  addConversion([=](Type type) -> Type {
    if (!hasSPIRVElements(type, keepsBFloats))
      return nullptr;
    type = standInForBFloats(type);
    if (getLanes(type) <= maxVectorLanes)
      return type;
    return spirv::ArrayType::get(getElementTypeOrSelf(type), getLanes(type));
  });
  addConversion([](TileType tile) -> Type {
    return spirv::CooperativeMatrixType::get(
        tile.getElement(), tile.getRows(), tile.getColumns(),
        spirv::Scope::Subgroup, spirv::CooperativeMatrixUseKHR(tile.getUse()));
  });
}

LogicalResult ConversionState::declare(ArrayRef<Operation *> ops) {
  return failure(failed(specConstants.declareGroupSize()) ||
                 failed(specConstants.declareFunctionConstants(ops)) ||
                 failed(resources.declare(ops)) ||
                 failed(interface.declare(ops)) ||
                 failed(declareExecutionModes(module, interface, ops)));
}

//===-- Before the conversion ---------------------------------------------===//

bool hasNoTexturesToGuard(EntryOp entry) {
  return !needsTextureGuards(entry) || listOpsOf<TextureOp>(entry).empty();
}

/// Passes in another order must not leave a shader that is believed safe.
static LogicalResult checkSafety(EntryOp entry, const Options &options) {
  if (!isLimited(entry))
    return emitError(entry.getLoc(), "--max-iterations needs --limit-loops");
  if (!hasNoTexturesToGuard(entry))
    return emitError(entry.getLoc(),
                     "--guard-bounds must come before --lower-textures");
  for (Value argument : entry.getArguments())
    if (auto buffer = getRole<BufferAttr>(argument);
        buffer && !argument.use_empty() &&
        options.unboundBuffers.contains(buffer.getSlot()))
      return emitError(entry.getLoc(), "--unbound-buffer must be given before "
                                       "--resolve-pointers");
  return success();
}

/// The flag of the pass that has yet to rewrite the op, if there is one.
static StringRef findMissingPass(Operation *op, bool keepsBFloats) {
  if (auto access = MemoryAccess::of(op)) {
    if (!splitResolved(access->getPointer()).first || isReference(access->type))
      return "resolve-pointers";
    if (isa<AtomicOp>(op) && getSpace(access->getPointer()) == Space::Thread)
      return "lower-private-atomics";
    if (!access->word || !isRoot(access->getPointer()))
      return "alias-raw-words";
  }
  if (auto texture = dyn_cast<TextureOp>(op); texture && !isResolved(texture))
    return "resolve-pointers";
  if (isa<MatrixMultiplyOp>(op))
    return "expand-matrices";
  if (isa<TilePackOp, TileUnpackOp>(op))
    return "stage-tiles";
  if (auto function = dyn_cast<FunctionOp>(op))
    return llvm::any_of(function.getBody().getArgumentTypes(), isReference)
               ? "resolve-pointers"
               : "";
  for (Value result : op->getResults()) {
    if (isReference(result.getType()) && isMerge(result))
      return "resolve-pointers";
    if (!hasSPIRVElements(result.getType(), keepsBFloats))
      return "legalize-types";
  }
  return "";
}

static LogicalResult checkLowered(const Pass &pass, EntryOp entry,
                                  ArrayRef<Operation *> ops) {
  bool keepsBFloats = Options::of(entry).keepsBFloats();
  for (Operation *op : ops)
    if (StringRef missing = findMissingPass(op, keepsBFloats); !missing.empty())
      return emitNeedsPass(pass, op, missing);
  for (Value argument : entry.getArguments())
    if (getRole<BuiltinRoleAttr>(argument) && !argument.use_empty())
      return emitNeedsPass(pass, entry, "expand-builtins");
  if (!hasGatheredOutputs(entry))
    return emitNeedsPass(pass, entry, "gather-mesh-outputs");
  if (!isInterlocked(entry))
    return emitNeedsPass(pass, entry, "interlock-accesses");
  if (needsRoundTripsKept(entry))
    return emitNeedsPass(pass, entry, "keep-round-trips");
  if (needsDriverWorkarounds(entry))
    return emitNeedsPass(pass, entry, "work-around-drivers");
  return success();
}

//===-- Legality ----------------------------------------------------------===//

/// Whether the op gives a pointer or handle, which has no value in SPIR-V.
static bool namesResource(Operation *op) {
  return op->getNumResults() == 1 && isReference(op->getResult(0).getType());
}

static bool hasReadItsInputs(EntryOp entry) {
  return llvm::all_of(entry.getArguments(), [](Value argument) {
    return argument.use_empty() || !isReadAtTop(argument);
  });
}

/// Erases the names that are no longer used, and refuses the first op that no
/// pattern has converted.
static LogicalResult checkConverted(ConversionState &state) {
  Operation *left = nullptr, *cast = nullptr;
  state.entry->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op == state.entry ||
        isa_and_nonnull<spirv::SPIRVDialect>(op->getDialect()))
      return;
    if (!namesResource(op) && !isa<UnrealizedConversionCastOp>(op))
      left = op;
    else if (op->use_empty())
      op->erase();
    else
      cast = op;
  });
  if (!left && !llvm::all_of(state.entry.getArguments(),
                             [](Value value) { return value.use_empty(); }))
    left = state.entry;
  if (!left && cast)
    return emitError(cast->getLoc(),
                     "a value is used with a type that it lacks in SPIR-V");
  if (!left)
    return success();
  if (auto reason = state.refusals.find(left); reason != state.refusals.end())
    return emitError(left->getLoc(), reason->second);
  return emitError(left->getLoc(), "no pattern converts '")
         << left->getName().getStringRef() << "' to SPIR-V";
}

//===-- The pass ----------------------------------------------------------===//

static LogicalResult convertOps(const Pass &pass, ConversionState &state) {
  MLIRContext *context = state.entry.getContext();
  RewritePatternSet patterns(context);
  populateArithmeticToSPIRVPatterns(patterns, state);
  populateConstantToSPIRVPatterns(patterns, state);
  populateControlFlowToSPIRVPatterns(patterns, state);
  populateFunctionToSPIRVPatterns(patterns, state);
  populateMemoryToSPIRVPatterns(patterns, state);
  populateRayQueryToSPIRVPatterns(patterns, state);
  populateSimdToSPIRVPatterns(patterns, state);
  populateStageInterfaceToSPIRVPatterns(patterns, state);
  if (state.options.has(Capability::MetalTextures))
    populateMetalCallToSPIRVPatterns(patterns, state);
  else
    populateTextureToSPIRVPatterns(patterns, state);
  populateTileToSPIRVPatterns(patterns, state);

  // No op is illegal, since the driver could not say why one is left.
  ConversionTarget target(*context);
  target.addLegalDialect<spirv::SPIRVDialect>();
  target.addDynamicallyLegalOp<EntryOp>(hasReadItsInputs);

  ConversionConfig config;
  config.allowPatternRollback = false;
  config.buildMaterializations = false;
  // What a division by zero or a float gives is not for a folder to say.
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(
      state.entry, target,
      freezePatterns(pass, state.entry, std::move(patterns)), config);
}

namespace {
struct ConvertAirToSPIRV
    : EntryPass<impl::ConvertAirToSPIRVBase<ConvertAirToSPIRV>> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerSPIRVExtras(registry);
  }

  LogicalResult runOnEntry(EntryOp entry) override {
    air::Options options = air::Options::of(entry);
    if (failed(requireStructured(*this, entry)) ||
        failed(checkStage(entry, options)) ||
        failed(checkSafety(entry, options)))
      return failure();
    SmallVector<Operation *> ops = listOps(entry);
    if (failed(checkInstructionCount(entry, ops.size())) ||
        failed(checkLowered(*this, entry, ops)))
      return failure();
    ConversionState state(entry, options);
    if (failed(state.declare(ops)) || failed(convertOps(*this, state)) ||
        failed(checkConverted(state)))
      return failure();
    getOperation()->setAttr(
        loweredForAttrName,
        StringAttr::get(&getContext(), air::getName(options.target)));
    return state.module.finish();
  }
};
} // namespace

} // namespace mlir::air
