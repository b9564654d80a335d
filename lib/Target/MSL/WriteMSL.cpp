// Hands SPIR-V words to SPIRV-Cross, and reflects the slots that it chose.
#include "Target/MSL/MSLStandIn.h"

#include "llvm/Support/VersionTuple.h"

namespace mlir::air {

/// SPIRV-Cross recurses once for each block, with up to 4 KB a level.
constexpr unsigned maxBlocks = 20'000;
/// It sorts all the variables of a loop again for each of them.
constexpr unsigned maxPhis = 10'000;

[[noreturn]] static void refuse(const Twine &message) {
  throw cross::CompilerError(message.str());
}

// These two can only be asked of the words.

static void checkSize(const SPIRVBinary &binary) {
  unsigned blocks = 0, phis = 0;
  for (size_t at = 5; at < binary.words.size(); at += binary.words[at] >> 16) {
    uint32_t opcode = binary.words[at] & 0xffff;
    blocks = opcode == spv::OpFunction ? 0 : blocks + (opcode == spv::OpLabel);
    if (blocks > maxBlocks)
      refuse("a function has more than " + Twine(maxBlocks) + " blocks");
    phis = opcode == spv::OpPhi ? phis + 1 : 0;
    if (phis > maxPhis)
      refuse("more than " + Twine(maxPhis) + " values meet in one block");
  }
}

/// SPIRV-Cross prints these as in GLSL, which Metal's compiler will reject.
static void checkCapabilities(const SPIRVBinary &binary) {
  for (StringRef capability : binary.capabilities)
    if (llvm::is_contained({"Float64", "Groups", "SubgroupBallotKHR",
                            "SubgroupVoteKHR", "ShaderClockKHR", "DotProduct",
                            "FragmentMaskAMD", "TransformFeedback"},
                           capability))
      refuse("it has nothing for the capability " + capability);
}

static llvm::VersionTuple chooseVersion(spirv::ModuleOp module,
                                        const Options &options) {
  llvm::VersionTuple version;
  if (options.mslVersion.empty())
    return isFromAir(module) ? findNeededVersion(module).preferred
                             : llvm::VersionTuple(2, 3);
  if (version.tryParse(options.mslVersion) || version.getMajor() == 0 ||
      version.getMajor() > 9 || version.getMinor() > 9)
    refuse("--msl-version: expected a version such as 2.3, not '" +
           options.mslVersion + "'");
  return version;
}

static void configure(MSLCompiler &compiler, const Options &options,
                      llvm::VersionTuple version, bool isFromAir) {
  cross::CompilerMSL::Options msl;
  msl.set_msl_version(version.getMajor(), version.getMinor().value_or(0));
  msl.platform = options.mslIos ? msl.iOS : msl.macOS;
  msl.ios_use_simdgroup_functions = msl.supports_msl_version(2, 2);
  msl.ios_support_base_vertex_instance = true;
  msl.argument_buffers = options.mslArgumentBuffers && !isFromAir;
  msl.argument_buffers_tier = decltype(msl)::ArgumentBuffersTier::Tier2;
  msl.texture_buffer_native = options.mslNativeTextureBuffers || isFromAir;
  msl.pad_fragment_output_components = options.mslPadFragmentOutputs;
  // With the stage's outputs hidden, SPIRV-Cross would add a position of its
  // own.
  msl.use_framebuffer_fetch_subpasses = msl.disable_rasterization = isFromAir;
  msl.force_native_arrays = isFromAir && !compiler.assignsArrays();
  compiler.set_msl_options(msl);
}

using BindingMap =
    std::map<std::pair<uint32_t, uint32_t>, cross::MSLResourceBinding>;

static BindingMap parseBindings(const Options &options) {
  BindingMap bindings;
  for (const auto &[key, value] : options.mslBindings) {
    cross::MSLResourceBinding entry;
    auto [set, binding] = StringRef(key).split('.');
    auto [slot, sampler] = StringRef(value).split(',');
    entry.desc_set = cross::kPushConstDescSet;
    entry.binding = key == "push" ? cross::kPushConstBinding
                                  : cross::kArgumentBufferBinding;
    if ((key != "push" && set.getAsInteger(10, entry.desc_set)) ||
        (!binding.empty() && binding.getAsInteger(10, entry.binding)) ||
        slot.getAsInteger(10, entry.msl_buffer) ||
        (sampler.empty() ? slot : sampler).getAsInteger(10, entry.msl_sampler))
      refuse("--msl-binding: expected SET.BINDING=SLOT[,SAMPLER], not '" + key +
             "=" + value + "'");
    entry.msl_texture = entry.msl_buffer;
    if (sampler.empty() && options.mslArgumentBuffers)
      entry.count = 1; // Marks that a sampler's [[id]] is still to be chosen.
    bindings[{entry.desc_set, entry.binding}] = entry;
  }
  return bindings;
}

/// Applies --msl-binding. What it leaves out comes after what it names, where
/// SPIRV-Cross would start from zero again.
static void bind(MSLCompiler &compiler, const Options &options,
                 const Reflection &reflection) {
  BindingMap bindings = parseBindings(options);
  if (bindings.empty())
    return;
  // The next free slot of each kind, or the next free [[id]] of each set.
  std::map<std::string, uint32_t> next;
  auto place = [&](StringRef kind, uint32_t set, uint32_t &slot, uint32_t count,
                   bool isGiven) {
    uint32_t &free =
        next[options.mslArgumentBuffers && set != cross::kPushConstDescSet
                 ? std::to_string(set)
                 : kind.str()];
    if (!isGiven)
      slot = free;
    free = std::max(free, slot + count);
  };
  BindingMap given = bindings;
  for (bool placesGiven : {true, false}) {
    for (const Resource &resource : reflection.resources) {
      uint32_t set = resource.set.value_or(0);
      std::pair<uint32_t, uint32_t> key(set, resource.binding.value_or(0));
      bool isGiven = given.contains(key);
      if (!isGiven && (placesGiven || !resource.used))
        continue;
      cross::MSLResourceBinding &entry = bindings[key];
      std::tie(entry.desc_set, entry.binding) = key;
      uint32_t count = std::max<int64_t>(resource.count.value_or(1), 1);
      bool isCombined = resource.descriptor == Descriptor::CombinedImageSampler;
      if (resource.kind == ResourceKind::Sampler)
        place("sampler", set, entry.msl_sampler, count, isGiven);
      else if (resource.kind == ResourceKind::Texture ||
               resource.kind == ResourceKind::ColorInput)
        place("texture", set, entry.msl_texture, count, isGiven);
      else
        place("buffer", set, entry.msl_buffer, count, isGiven);
      // An image with atomics has a buffer behind it.
      if (!placesGiven && resource.descriptor == Descriptor::StorageImage &&
          compiler.hasImageAtomics())
        place("buffer", set, entry.msl_buffer, 1, /*isGiven=*/false);
      bool hasSampler = isGiven && !entry.count;
      if (isCombined && (hasSampler || !placesGiven))
        place("sampler", set, entry.msl_sampler, count, hasSampler);
    }
    std::pair push(cross::kPushConstDescSet, cross::kPushConstBinding);
    if (given.contains(push) || (!placesGiven && !options.mslArgumentBuffers)) {
      std::tie(bindings[push].desc_set, bindings[push].binding) = push;
      place("buffer", push.first, bindings[push].msl_buffer, 1,
            given.contains(push));
    }
  }
  for (cross::MSLResourceBinding entry : llvm::make_second_range(bindings)) {
    entry.stage = compiler.get_execution_model();
    entry.count = 0;
    compiler.add_msl_resource_binding(entry);
  }
}

static void reflectSlots(MSLCompiler &compiler, spirv::ModuleOp module,
                         const MSLHints &hints, ReflectionFile &reflection) {
  Options options = Options::of(module);
  BindingMap given = parseBindings(options);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    Id id = hints.symbols.lookup(variable.getSymNameAttr());
    uint32_t slot = compiler.get_automatic_msl_resource_binding(id);
    if (slot == UINT32_MAX)
      continue;
    if (variable.storageClass() == spirv::StorageClass::PushConstant)
      reflection.pushConstantSlot = slot;
    Resource *resource = reflection.findResource(variable);
    if (!resource)
      continue;
    ResourceDetails &details = reflection.getDetails(*resource);
    bool isCombined = resource->descriptor == Descriptor::CombinedImageSampler;
    bool isSampler =
        getOpaqueInstruction(stripArrays(getPointee(variable.getType())));
    (isCombined && isSampler ? details.samplerSlot : resource->slot) = slot;
    uint32_t second = compiler.get_automatic_msl_resource_binding_secondary(id);
    if (second != UINT32_MAX)
      (isCombined ? details.samplerSlot : details.atomicBufferSlot) = second;
    if (!options.mslArgumentBuffers)
      continue;
    uint32_t set = variable.getDescriptorSet().value_or(0);
    auto moved = given.find({set, cross::kArgumentBufferBinding});
    details.argumentBuffer =
        moved == given.end() ? set : moved->second.msl_buffer;
  }
  reflection.bufferSizesSlot = compiler.getBufferSizesSlot();
}

static ShaderSource translate(spirv::ModuleOp module, const SPIRVBinary &binary,
                              const MSLHints &hints) {
  auto [entry, name] = getChosenEntryPoint(module);
  assert(entry && "--check-for-msl refuses a module without one");
  checkSize(binary);
  Options options = Options::of(module);
  auto reflection = ReflectionFile::of(module);
  bool isFromAir = reflection.isFromAir();
  if (!isFromAir)
    checkCapabilities(binary);
  llvm::VersionTuple version = chooseVersion(module, options);
  reflection.target = Target::Metal;
  reflection.mslVersion = version.getAsString();
  if (!isFromAir)
    reflection.name = name;

  std::unique_ptr<MSLCompiler> compiler =
      isFromAir ? std::make_unique<StandIn>(binary, hints, module, reflection)
                : std::make_unique<MSLCompiler>(binary, hints);
  auto model = spv::ExecutionModel(entry.getExecutionModel());
  compiler->set_entry_point(name.str(), model);
  configure(*compiler, options, version, isFromAir);
  if (!isFromAir)
    bind(*compiler, options, reflection);
  std::string text = compiler->compile();
  if (isFromAir) {
    reflection.entryPoint = reflection.name;
  } else {
    reflection.entryPoint =
        compiler->get_cleansed_entry_point_name(name.str(), model);
    reflectSlots(*compiler, module, hints, reflection);
  }
  return {std::move(text), {reflection.toJSON(), reflection.toTyped()}};
}

FailureOr<ShaderSource> writeMSL(ModuleOp module) {
  MSLHints hints;
  FailureOr<SPIRVBinary> binary = writeSPIRV(module, &hints);
  if (failed(binary) || (!Options::of(module).noValidate &&
                         failed(validateSPIRV(module, *binary))))
    return failure();
  std::optional<ShaderSource> source;
  std::string reason;
  try {
    source = translate(getSPIRVModule(module), *binary, hints);
  } catch (const std::exception &error) {
    reason = error.what();
  }
  if (!source)
    return emitError(module.getLoc(), "no MSL: ")
           << StringRef(reason).rtrim('.');
  return std::move(*source);
}

} // namespace mlir::air
