#include "Driver/NamedPasses.h"
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Error.h"
#include "AirDialect/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "Conversion/Preparation.h"

#include "mlir/Pass/PassRegistry.h"

using llvm::Error;

namespace mlir::air {

static const PassRegistryEntry *findPass(StringRef name) {
  registerPasses();
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

static bool isPipelineFlag(StringRef name) {
  return name == "pass-pipeline" || name == "p";
}

bool Request::isPassFlag(StringRef name) {
  return isPipelineFlag(name) || findPass(name);
}

Error Request::apply(StringRef flag) {
  flag = flag.ltrim('-');
  auto [name, value] = flag.split('=');
  if (isPassFlag(name)) {
    passes.push_back({isPipelineFlag(name) ? "" : name.str(), value.str()});
    return Error::success();
  }
  if (name != "device-profile")
    return options.set(flag);
  SharedProfile profile;
  if (Error error = DeviceProfile::load(value).moveInto(profile))
    return makeError("--device-profile: {0}", toString(std::move(error)));
  return options.set("device-profile=" + profile->print());
}

bool Request::guardsBounds() const {
  return llvm::any_of(passes, [](const NamedPass &pass) {
    StringRef options = pass.options;
    return pass.name == "guard-bounds" ||
           ((pass.name.empty() || pass.name == "lower-air") &&
            options.contains("guard-bounds") &&
            !options.contains("guard-bounds=false"));
  });
}

namespace {
/// `pass` refuses an entry that `earlier` has not prepared, or gives what a
/// device may get wrong.
struct Prerequisite {
  StringLiteral pass, earlier;
  /// Null if the input does not show it.
  bool (*isPrepared)(EntryOp) = nullptr;
};
} // namespace

static bool hasNoMatrices(EntryOp entry) {
  return listOpsOf<MatrixMultiplyOp>(entry).empty();
}

static bool hasNothingToStage(EntryOp entry) {
  return listOpsOf<TilePackOp, TileUnpackOp>(entry).empty();
}

static bool hasResolvedHandles(EntryOp entry) {
  return llvm::all_of(listOpsOf<TextureOp>(entry), [](Operation *op) {
    return isResolved(cast<TextureOp>(op));
  });
}

static bool hasNoNarrowing(EntryOp entry) {
  return listOpsOf<arith::TruncFOp>(entry).empty();
}

static bool hasNoUnboundBuffers(EntryOp entry) {
  return Options::of(entry).unboundBuffers.empty();
}

static bool hasNoNullAccess(EntryOp entry) {
  if (!hasNoUnboundBuffers(entry))
    return false;
  PointerAnalysis analysis(entry);
  return llvm::none_of(listOps(entry), [&](Operation *op) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    return access && analysis.getPointerOf(op).has(NullRoot) &&
           !isGuardedAgainstNull(*access);
  });
}

static bool hasNothingToEmulate(EntryOp entry) {
  return !needsSimdEmulation(entry);
}

static bool hasNoGuestAddresses(EntryOp entry) {
  return !Options::of(entry).guestAddresses ||
         entry.has(Guarantee::TranslatedAddresses);
}

static bool hasNothingToShare(EntryOp entry) {
  Options options = Options::of(entry);
  return !options.getDevice() && options.sharedBuffers.empty();
}

template <Guarantee Wanted>
static bool has(EntryOp entry) {
  return entry.has(Wanted);
}

/// The rows of one pass are in the order of the default pipeline.
constexpr Prerequisite prerequisites[] = {
    {"alias-raw-words", "resolve-pointers", isResolved},
    {"alias-raw-words", "translate-guest-addresses", hasNoGuestAddresses},
    {"alias-raw-words", "share-bindings", hasNothingToShare},
    {"use-declared-types", "resolve-pointers", isResolved},
    {"find-counted-loops", "structurize", isStructured},
    {"converge-barriers", "structurize", isStructured},
    {"converge-barriers", "limit-loops", isLimited},
    {"convert-air-to-spirv", "interlock-accesses", isInterlocked},
    {"convert-air-to-spirv", "lower-textures", hasNoTexturesToGuard},
    {"convert-air-to-spirv", "keep-round-trips",
     has<Guarantee::KeptRoundTrips>},
    {"convert-air-to-spirv", "expand-builtins"},
    {"convert-air-to-spirv", "work-around-drivers",
     has<Guarantee::AvoidedDriverFaults>},
    {"defer-discards", "resolve-pointers", isResolved},
    {"pair-barriers", "structurize", isStructured},
    {"share-bindings", "resolve-pointers", isResolved},
    {"translate-guest-addresses", "resolve-pointers", isResolved},
    {"emulate-simd-groups", "structurize", isStructured},
    {"emulate-simd-groups", "limit-loops", isLimited},
    {"emulate-simd-groups", "expand-matrices", hasNoMatrices},
    {"emulate-simd-groups", "keep-lockstep", has<Guarantee::KeptLockstep>},
    {"expand-builtins", "structurize", isStructured},
    {"expand-builtins", "emulate-simd-groups", hasNothingToEmulate},
    {"expand-matrices", "structurize", isStructured},
    {"fit-instructions-to-webgpu", "fit-interface-to-webgpu"},
    {"fit-instructions-to-webgpu", "fit-types-to-webgpu"},
    {"fit-instructions-to-webgpu", "declare-coordinate-types"},
    {"gather-mesh-outputs", "structurize", isStructured},
    {"interlock-accesses", "structurize", isStructured},
    {"interlock-accesses", "resolve-pointers", isResolved},
    {"join-matrices", "structurize", isStructured},
    {"join-matrices", "resolve-pointers", isResolved},
    {"keep-lockstep", "structurize", isStructured},
    {"keep-lockstep", "resolve-pointers", isResolved},
    {"keep-lockstep", "stage-tiles", hasNothingToStage},
    {"keep-round-trips", "structurize", isStructured},
    {"legalize-types", "structurize", isStructured},
    {"legalize-types", "keep-round-trips", hasNoNarrowing},
    {"lift-constant-data", "resolve-pointers", isResolved},
    {"limit-driver-inlining", "structurize", isStructured},
    {"limit-loops", "structurize", isStructured},
    {"lower-textures", "resolve-pointers", hasResolvedHandles},
    {"neutralize-null-chains", "null-unbound-buffers", hasNoUnboundBuffers},
    {"outline-accesses", "structurize", isStructured},
    {"outline-math", "structurize", isStructured},
    {"print-uniformity", "structurize", isStructured},
    {"print-word-layout", "resolve-pointers", isResolved},
    {"resolve-pointers", "structurize", isStructured},
    {"resolve-pointers", "gather-mesh-outputs", hasGatheredOutputs},
    {"resolve-pointers", "null-unbound-buffers", hasNoUnboundBuffers},
    {"resolve-pointers", "neutralize-null-chains", hasNoNullAccess},
    {"specialize-calls", "structurize", isStructured},
    {"work-around-drivers", "structurize", isStructured},
    {"work-around-drivers", "resolve-pointers", isResolved}};

static Error addPipeline(StringRef text, OpPassManager &manager) {
  text = text.trim();
  if (text.ends_with(")") && text.consume_front("builtin.module("))
    text = text.drop_back();
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (failed(parsePassPipeline(text, manager, stream)))
    return makeError("--pass-pipeline: {0}", StringRef(complaint).trim());
  return Error::success();
}

static Error addPass(StringRef name, StringRef options,
                     OpPassManager &manager) {
  std::string complaint;
  if (succeeded(findPass(name)->addToPipeline(manager, options,
                                              [&](const Twine &message) {
                                                complaint += message.str();
                                                return failure();
                                              })))
    return Error::success();
  return makeError("--{0}: cannot take '{1}': {2}", name, options,
                   StringRef(complaint).trim());
}

static void addPrerequisites(StringRef name, ModuleOp module,
                             OpPassManager &manager) {
  for (const Prerequisite &row : prerequisites) {
    auto isEarlier = [&](Pass &pass) {
      return pass.getArgument() == row.earlier;
    };
    if (row.pass != name || llvm::any_of(manager.getPasses(), isEarlier) ||
        (row.isPrepared &&
         llvm::all_of(module.getOps<EntryOp>(), row.isPrepared)))
      continue;
    addPrerequisites(row.earlier, module, manager);
    emitRemark(module.getLoc(), "--")
        << name << " needs --" << row.earlier << " first, so that runs too";
    cantFail(addPass(row.earlier, "", manager));
  }
}

Error addNamedPasses(ArrayRef<NamedPass> passes, ModuleOp module,
                     OpPassManager &manager) {
  registerPasses();
  for (const auto &[name, options] : passes) {
    addPrerequisites(name, module, manager);
    if (Error error = name.empty() ? addPipeline(options, manager)
                                   : addPass(name, options, manager))
      return error;
  }
  return Error::success();
}

} // namespace mlir::air
