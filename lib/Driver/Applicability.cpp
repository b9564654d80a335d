#include "Driver/Applicability.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Passes.h"
#include "AirDialect/Reflection.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Container/Node.h"
#include "SPIRV/Queries.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::air {

using namespace applies;

static unsigned findInput(const Source &source, ModuleOp module) {
  return source.entry                          ? OnAir
         : !module.getOps<EntryOp>().empty()   ? OnAirDialect
         : module->hasAttr(loweredForAttrName) ? OnLowered
                                               : OnSPIRV;
}

static unsigned findStages(ModuleOp module) {
  unsigned stages = 0;
  for (EntryOp entry : module.getOps<EntryOp>())
    stages |= (hasThreadgroups(entry.getStage()) ? InKernel : Anywhere) |
              (entry.getStage() == Stage::Fragment ? InFragment : Anywhere) |
              (givesVaryings(entry.getStage()) || entry.getPatch() ? InVertex
                                                                   : Anywhere);
  using enum spirv::ExecutionModel;
  for (auto lowered : module.getOps<spirv::ModuleOp>())
    if (spirv::EntryPointOp entry = getChosenEntryPoint(lowered).first)
      stages |= entry.getExecutionModel() == GLCompute  ? InKernel
                : entry.getExecutionModel() == Vertex   ? InVertex
                : entry.getExecutionModel() == Fragment ? InFragment
                                                        : Anywhere;
  return stages;
}

static unsigned findSituation(const Source &source, const Request &request,
                              ModuleOp module, const Options &options) {
  unsigned situation = findInput(source, module) | findStages(module);
  // The options of a pipeline are also the vertex function's.
  if (request.linkedVertex && (situation & InFragment))
    situation |=
        InVertex | (request.linkedVertex->entry &&
                            request.linkedVertex->entry->stage == "mesh"
                        ? InKernel
                        : Anywhere);
  situation |= !options.has(Capability::Descriptors) ? ForMetal
               : options.has(Capability::FullSPIRV)  ? ForVulkan
                                                     : ForWebGPU | Fitting;
  // Printed IR keeps its options for the steps that are still to come.
  bool continues = request.output == OutputKind::MLIR;
  if (continues && !options.isGiven("target"))
    situation |= Targets;
  if (continues || !request.passes.empty() || request.runsReproducer)
    situation |= Passes;
  if ((situation & OnSPIRV) && (situation & Fitting))
    situation |= OnFittedSPIRV;
  return situation & Lowering ? situation | Fusion : situation;
}

/// Ends a sentence that starts with the flag; empty if the option applies.
static std::string findObstacle(unsigned where, unsigned situation,
                                Target target) {
  auto misses = [&](unsigned group) {
    return (where & group) && !(where & group & situation);
  };
  if (misses(Inputs))
    return !(where & OnAir) ? "is for SPIR-V input, and this is from AIR"
           : situation & OnSPIRV
               ? "shapes the lowering of AIR, and this input is SPIR-V already"
           : where & OnAirDialect
               ? "shapes the lowering of AIR, and this input is lowered already"
               : "acts when AIR is imported, and this input is MLIR already";
  if (misses(Stages))
    return std::string("has no effect on ") +
           (situation & InKernel     ? "a kernel"
            : situation & InFragment ? "a fragment function"
            : situation & InVertex   ? "a vertex function"
                                     : "this stage");
  if (misses(Targets))
    return ("has no effect with --target=" + getName(target)).str();
  return misses(Passes) ? "has no effect, since no pass that reads it runs"
                        : "";
}

static LogicalResult
reportObstacles(const Request &request, ArrayRef<std::string> stored,
                Location loc,
                function_ref<std::string(unsigned where)> findObstacleOf) {
  llvm::StringSet<> known(llvm::from_range, stored), given;
  for (StringRef setting :
       request.options.getSettings().take_front(request.userSettings))
    if (!known.contains(setting))
      given.insert(setting.split('=').first);
  for (const OptionInfo &option : Options::describe()) {
    std::string obstacle =
        given.contains(option.flag) ? findObstacleOf(option.applies) : "";
    if (obstacle.empty())
      continue;
    StringRef dashes = option.flag[1] ? "--" : "-";
    if (option.applies & Safety)
      return emitError(loc, dashes) << option.flag << " " << obstacle;
    emitWarning(loc, dashes) << option.flag << " " << obstacle;
  }
  return success();
}

static Options getUserOptions(const Request &request) {
  Options given;
  for (StringRef setting :
       request.options.getSettings().take_front(request.userSettings))
    cantFail(given.set(setting));
  return given;
}

void warnOfMissingAttributes(const Request &request, const llvm::Module &air,
                             StringRef entry, Location loc) {
  NamedValues given = request.options.stageIn;
  if (given.empty())
    return;
  llvm::Function *function = air.getFunction(entry);
  Node kernel = function ? Node::find(*function, "air.kernel") : Node();
  if (!kernel)
    return;
  for (Node input : kernel.child(2).children())
    if (std::optional<uint64_t> index =
            input.unsignedNumber(input.after("air.location_index"));
        index && input.has("air.stage_in"))
      given.erase(std::to_string(*index));
  for (const std::string &attribute : llvm::make_first_range(given))
    emitWarning(loc, "--stage-in: the entry has no attribute ") << attribute;
}

void warnOfMissingBindings(const Request &request, ModuleOp module) {
  auto lowered = module.getOps<spirv::ModuleOp>();
  if (lowered.empty() || (request.options.storageFormats.empty() &&
                          request.options.mslBindings.empty() &&
                          request.options.interpolations.empty()))
    return;
  Options given = getUserOptions(request);
  // Elsewhere the whole option is warned of.
  if (request.output != OutputKind::MSL || module->hasAttr(loweredForAttrName))
    given.mslBindings.clear();
  Reflection reflection = Reflection::of(*lowered.begin());
  if (!reflection.pushConstants.empty())
    given.mslBindings.erase("push");
  for (const Resource &resource : reflection.resources) {
    if (!resource.set || !resource.binding)
      continue;
    std::string set = std::to_string(*resource.set),
                binding = std::to_string(*resource.binding);
    std::string both = llvm::formatv("{0}.{1}", set, binding);
    given.mslBindings.erase(set);
    given.mslBindings.erase(both);
    std::erase_if(given.storageFormats, [&](const auto &setting) {
      return (setting.first == binding || setting.first == both) &&
             resource.format &&
             stringifyEnum(*resource.format) == setting.second;
    });
  }
  if (Options::of(module).has(Capability::FullSPIRV) ||
      !(findStages(module) & InVertex))
    given.interpolations.clear();
  for (auto variable : (*lowered.begin()).getOps<spirv::GlobalVariableOp>())
    if (variable.storageClass() == spirv::StorageClass::Output)
      given.interpolations.erase(variable.getLocation().value_or(UINT32_MAX));
  for (unsigned location : llvm::make_first_range(given.interpolations))
    emitWarning(module.getLoc(), "--interpolation: no output has the location ")
        << location;
  for (const std::string &key : llvm::make_first_range(given.storageFormats))
    emitWarning(module.getLoc(),
                "--storage-format: no storage texture at binding ")
        << key << " takes the format";
  for (const std::string &key : llvm::make_first_range(given.mslBindings))
    emitWarning(module.getLoc(), "--msl-binding: the module has nothing at ")
        << key;
}

void warnOfMissingPatterns(const Request &request, ModuleOp module) {
  // Printed IR keeps the option for the passes that are still to come.
  if (request.output == OutputKind::MLIR && request.passes.empty())
    return;
  Labels given = getUserOptions(request).disabledPatterns;
  if (auto met = module->getAttrOfType<ArrayAttr>(disabledPatternsAttrName))
    for (Attribute label : met)
      if (auto text = dyn_cast<StringAttr>(label))
        given.erase(text.str());
  for (const std::string &label : given)
    emitWarning(module.getLoc(),
                "--disable-pattern: no pass had a use for a pattern labelled ")
        << label;
}

static void warnOfMissingSlots(const Request &request, EntryOp entry) {
  Options given = getUserOptions(request);
  // Elsewhere the whole option is warned of.
  bool isBound = Options::of(entry).has(Capability::Descriptors),
       isKernel = entry.getStage() == Stage::Kernel;
  if (!hasThreadgroups(entry.getStage()))
    given.threadgroupMemory.clear();
  if (!isBound)
    given.pixelSamplers.clear();
  // The options of a pipeline are also the vertex function's.
  if (!isBound || isKernel || request.linkedVertex)
    given.varyingLocations.clear();
  for (unsigned index : llvm::seq(entry.getNumResults()))
    if (auto varying = getResultRole<VaryingAttr>(entry, index))
      given.varyingLocations.erase(varying.getKey().str());
  for (Value argument : entry.getArguments()) {
    if (auto buffer = getRole<BufferAttr>(argument))
      for (Slots *slots : {&given.unboundBuffers, &given.sharedBuffers})
        slots->erase(buffer.getSlot());
    if (auto shared = getRole<ThreadgroupBufferAttr>(argument))
      given.threadgroupMemory.erase(shared.getSlot());
    if (auto handle = getRole<HandleAttr>(argument);
        handle && isa<SamplerType>(argument.getType()))
      given.pixelSamplers.erase(handle.getSlot());
    if (auto varying = getRole<VaryingAttr>(argument))
      given.varyingLocations.erase(varying.getKey().str());
  }
  for (unsigned slot : given.pixelSamplers)
    emitWarning(entry.getLoc(), "--pixel-sampler: the entry has no sampler ")
        << slot;
  for (const std::string &key : llvm::make_first_range(given.varyingLocations))
    emitWarning(entry.getLoc(),
                "--varying: the entry has no varying with the key ")
        << key;
  for (unsigned slot : given.sharedBuffers)
    emitWarning(entry.getLoc(), "--share-binding: the entry has no buffer ")
        << slot;
  for (unsigned slot : given.unboundBuffers)
    emitWarning(entry.getLoc(), "--unbound-buffer: the entry has no buffer ")
        << slot;
  for (unsigned slot : llvm::make_first_range(given.threadgroupMemory))
    emitWarning(entry.getLoc(),
                "--threadgroup-memory: the entry has no threadgroup buffer ")
        << slot;
}

LogicalResult checkApplicability(const Source &source, const Request &request,
                                 ModuleOp module,
                                 ArrayRef<std::string> stored) {
  Options options = Options::of(module);
  unsigned situation = findSituation(source, request, module, options);
  if (!source.entry && !request.libraries.empty() && !request.linkedVertex)
    emitWarning(module.getLoc(), "--link-library ")
        << findObstacle(OnAir, situation, options.target);
  for (EntryOp entry : module.getOps<EntryOp>())
    warnOfMissingSlots(request, entry);
  return reportObstacles(request, stored, module.getLoc(), [&](unsigned where) {
    return findObstacle(where, situation, options.target);
  });
}

LogicalResult checkNothingApplies(const Request &request, Location loc) {
  std::string reason =
      ("--emit=" + getFormat(request.output).name + ", which changes nothing")
          .str();
  if (!request.passes.empty() || request.runsReproducer)
    return emitError(loc, "no pass or guard can run with ") << reason;
  if (request.linkedVertex)
    emitWarning(loc, "--link-vertex has no effect with ") << reason;
  return reportObstacles(request, {}, loc, [&](unsigned) {
    return "has no effect with " + reason;
  });
}

} // namespace mlir::air
