// Bindings and specialization constants, and what reflection says of them.
#include "Conversion/Converter.h"

namespace mlir::air {

using spirv::Decoration;

constexpr unsigned bindableSamplers = 16, maxGroupThreads = 1024;

void Converter::declareGroupSize() {
  if (entry.getStage() != Stage::Kernel)
    return;
  Info size(context);
  const Size3 &fixed = options.groupSize;
  std::array<unsigned, 3> axes = fixed.value_or(std::array{1u, 1u, 1u});
  addMode(spirv::ExecutionMode::LocalSize,
          SmallVector<int32_t>(axes.begin(), axes.end()));
  uint64_t limit = entry.getMaxThreads().value_or(maxGroupThreads);
  if (fixed) {
    size.set("fixed", getI64ArrayAttr({axes[0], axes[1], axes[2]}));
    if (axes[0] * axes[1] * axes[2] > limit)
      refuse("--group-size is more than the kernel's limit of " + Twine(limit) +
             " threads");
  } else if (options.target == Target::WebGPU) {
    refuse(
        "WebGPU needs the threadgroup size at compile time: give --group-size");
  } else if (options.target != Target::Metal) {
    SmallVector<Attribute> names;
    for (StringRef axis : {"group_size_x", "group_size_y", "group_size_z"}) {
      auto symbol = addSpecConstant(axis, getI32IntegerAttr(1));
      groupSize.push_back(symbol);
      names.push_back(SymbolRefAttr::get(symbol));
    }
    OpBuilder builder = atModuleLevel();
    createWorkgroupSize(builder, loc, makeSymbol("group_size"), names);
    size.set("spec_ids", getI64ArrayAttr({0, 1, 2}));
  }
  nextSpecId = 3;

  uint64_t staticBytes = getStaticThreadgroupBytes(entry), perThread = 0;
  for (VariableOp variable : entry.getBody().getOps<VariableOp>())
    perThread += variable.getPerThread() ? variable.getSize() : 0;
  if (perThread && staticBytes < options.maxThreadgroupMemory)
    limit = std::min(limit,
                     (options.maxThreadgroupMemory - staticBytes) / perThread);
  reflection.set("group_size", size.set("max_threads", limit).getDictionary())
      .set("threadgroup_memory", Info(context)
                                     .set("static_bytes", staticBytes)
                                     .set("bytes_per_thread", perThread)
                                     .getDictionary());
}

void Converter::declareConstants(ArrayRef<Operation *> ops) {
  std::map<std::pair<unsigned, bool>, FunctionConstantOp> read;
  for (Operation *op : ops)
    if (auto open = dyn_cast<FunctionConstantOp>(op))
      read.try_emplace({open.getIndex(), open.getDefined()}, open);
  std::map<unsigned, Info> reflected;
  nextSpecId = 3;
  for (auto [key, open] : read) {
    if (options.constants.contains(open.getConstantName().str()) ||
        options.constants.contains(std::to_string(key.first)))
      refuse("--constant must be given when AIR is imported, and '" +
             open.getConstantName() + "' was not");
    Info &info = reflected.try_emplace(key.first, context).first->second;
    info.set("name", open.getConstantName())
        .set("index", key.first)
        .set("type_name", open.getTypeName())
        .flag("required", open.getRequired());
    if (open.getDefined()) {
      info.set("defined_spec_id", nextSpecId);
      specConstants[key] = {addSpecConstant(
          (open.getConstantName() + "_defined").str(), getI32IntegerAttr(0))};
      continue;
    }
    Type element = getElementTypeOrSelf(open.getType());
    SmallVector<int64_t> ids;
    while (ids.size() < getLanes(open.getType())) {
      ids.push_back(nextSpecId);
      specConstants[key].push_back(
          addSpecConstant(open.getConstantName(), getZeroAttr(element)));
    }
    info.set("spec_ids", getI64ArrayAttr(ids))
        .set("spec_type", element.isF32()         ? "f32"
                          : element.isInteger(64) ? "u64"
                                                  : "u32");
  }
  reflection.set("constants",
                 SmallVector<Info>(llvm::make_second_range(reflected)));
}

/// As VkSamplerCreateInfo.
static Info describeSampler(SamplerOp op, bool isInteger) {
  static constexpr StringLiteral addressModes[] = {
      "CLAMP_TO_BORDER", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"};
  static constexpr StringLiteral comparisons[] = {
      "NEVER", "LESS",      "LESS_OR_EQUAL", "GREATER", "GREATER_OR_EQUAL",
      "EQUAL", "NOT_EQUAL", "ALWAYS"};
  static constexpr StringLiteral filters[] = {"NEAREST", "LINEAR", "CUBIC_EXT"};
  static constexpr StringLiteral borders[] = {"TRANSPARENT_BLACK",
                                              "OPAQUE_BLACK", "OPAQUE_WHITE"};
  static constexpr StringLiteral reductions[] = {"WEIGHTED_AVERAGE", "MIN",
                                                 "MAX"};
  SamplerStateAttr state = op.getState();
  Info info(op.getContext());
  // One past the list is another name for the first: border, and never.
  auto name = [&](StringRef key, StringRef prefix,
                  ArrayRef<StringLiteral> names, auto given) {
    auto value = unsigned(given);
    info.set(key, (prefix + names[value < names.size() ? value : 0]).str());
  };
  auto real = [&](StringRef key, double value) {
    info.set(key, Builder(op).getF64FloatAttr(value));
  };
  name("magFilter", "VK_FILTER_", filters, state.getMagFilter());
  name("minFilter", "VK_FILTER_", filters, state.getMinFilter());
  name("mipmapMode", "VK_SAMPLER_MIPMAP_MODE_", filters,
       state.getMipFilter() == MipFilter::Linear);
  for (auto [axis, key] : llvm::enumerate(
           std::array{"addressModeU", "addressModeV", "addressModeW"}))
    name(key, "VK_SAMPLER_ADDRESS_MODE_", addressModes,
         state.getAddressMode(axis));
  name("compareOp", "VK_COMPARE_OP_", comparisons, state.getComparison());
  name("borderColor",
       isInteger ? "VK_BORDER_COLOR_INT_" : "VK_BORDER_COLOR_FLOAT_", borders,
       state.getBorderColor());
  name("reductionMode", "VK_SAMPLER_REDUCTION_MODE_", reductions,
       state.getReduction());
  // Without mipmaps a quarter still tells minification from magnification.
  bool hasLevels = state.getMipFilter() != MipFilter::None;
  real("minLod", hasLevels ? state.getMinLod() : 0);
  real("maxLod", hasLevels ? state.getMaxLod() : 0.25);
  real("mipLodBias", state.getLodBias());
  return info.set("maxAnisotropy", state.getMaxAnisotropy());
}

Converter::Resource &Converter::getResource(Value root) {
  Resource *&resource = resourceOf[root];
  if (!resource)
    resource = &resources.emplace_back(context);
  return *resource;
}

static void describeTexture(Info &info, TextureType type) {
  bool isDepth = type.getTexel() == Texel::Depth;
  info.set("shape", stringifyShape(type.getShape()))
      .flag("depth", isDepth)
      .set("texel", stringifyTexel(isDepth ? Texel::Float : type.getTexel()))
      .set("access", stringifyAccess(type.getAccess()));
}

/// The first write to a buffer, or the outermost loop around it.
static Operation *findFirstWrite(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    if (auto access = MemoryAccess::of(op);
        access && access->writes() &&
        isBufferSpace(getSpace(access->getPointer()))) {
      while (auto loop = op->getParentOfType<LoopOp>())
        op = loop;
      return op;
    }
  return nullptr;
}

/// Metal's sampler compares only when it is asked to, and its border suits any
/// texture. Vulkan needs a sampler for each such use.
void Converter::declareSampler(TextureOp op, Value root) {
  auto fixed = root.getDefiningOp<SamplerOp>();
  // The other targets tell a bound sampler's uses apart themselves.
  if (!fixed && !isVulkan())
    return;
  Texel texel = op.getTexture().getType().getTexel();
  bool compares = bool(op.getReference());
  bool isInteger = isVulkan() && (texel == Texel::Int || texel == Texel::Uint);
  Resource *&known =
      samplers[{fixed ? nullptr : root, fixed ? fixed.getState() : nullptr,
                2 * compares + isInteger}];
  if (!known && fixed) {
    unsigned number = constexprSamplers++;
    known = &resources.emplace_back(context);
    known->info.set("kind", "sampler")
        .set("name", "constexpr_sampler_" + std::to_string(number))
        .set("slot", bindableSamplers + number)
        .flag("pixel_coordinates", fixed.getState().getPixelCoordinates())
        .set("state", describeSampler(fixed, isInteger)
                          .flag("compareEnable", compares)
                          .getDictionary());
  } else if (!known) {
    known = &getResource(root);
    if (Info first = known->info; first.has("compares")) {
      known = &resources.emplace_back(context);
      known->info = first;
      known->isSecond = true;
    }
    known->info.flag("compares", compares).flag("integer_border", isInteger);
  }
  samplerOf[op] = known;
}

void Converter::declareResources(ArrayRef<Operation *> ops) {
  for (Value argument : entry.getArguments()) {
    Info info = Info::of(argument);
    if (auto texture = dyn_cast<TextureType>(argument.getType()))
      describeTexture(info, texture);
    if (info.is("sampler"))
      info.flag("pixel_coordinates", options.pixelSamplers.contains(
                                         info.number("slot").value_or(-1)));
    if (isReference(argument.getType()) || info.is("color_input"))
      getResource(argument).info = info;
    writesBuffers |= info.has("written");
    // Even an address that is only compared must be filled in by the host.
    if (info.has("has_address"))
      module.setAddressingModel(
          spirv::AddressingModel::PhysicalStorageBuffer64);
  }

  bool usesSubgroups = false, usesAddresses = false;
  Operation *firstWrite = findFirstWrite(ops);
  writesBuffers |= firstWrite != nullptr;
  bool isLate = false;
  for (Operation *op : ops) {
    isLate |= op == firstWrite;
    usesSubgroups |= needsSimdGroup(op);
    if (isa<BarrierOp, FenceOp>(op)) {
      uint64_t flags = op->getAttrOfType<IntegerAttr>("flags").getInt();
      // WebGPU's barriers order a group's own accesses without more ado.
      auto fence = dyn_cast<FenceOp>(op);
      sharesDeviceMemory |=
          flags & 1 && (options.target != Target::WebGPU ||
                        (fence && fence.getScope() == Scope::Device));
      sharesTextures |= flags & 4;
    }
    usesAddresses |= isa<AddressZeroOp>(op);
    if (auto access = MemoryAccess::of(op)) {
      if (Resource *resource = resourceOf.lookup(access->getPointer())) {
        resource->isReadLate |= isLate;
        resource->isCoherent |=
            op->hasAttr("coherent") || op->hasAttr("is_volatile");
      }
    }
    auto texture = dyn_cast<TextureOp>(op);
    if (!texture)
      continue;
    Resource *resource =
        resourceOf.lookup(splitResolved(texture.getTexture()).first);
    Value sampler = texture.getSampler()
                        ? splitResolved(texture.getSampler()).first
                        : nullptr;
    if (!resource || (texture.getSampler() && !sampler))
      return refuse(
          "a texture or sampler is not resolved; --lower-air does that");
    TextureVerb verb = texture.getVerb();
    resource->hasAtomics |= verb == TextureVerb::Atomic;
    if (verb == TextureVerb::Write || verb == TextureVerb::Atomic)
      resource->info.flag("written");
    if (verb <= TextureVerb::Atomic && verb != TextureVerb::Write)
      resource->info.flag("read");
    if (sampler)
      declareSampler(texture, sampler);
  }
  // Drivers take an address and a descriptor never to alias.
  if (usesAddresses && writesBuffers && !options.noAlias &&
      options.buffers != Buffers::Addresses) {
    sharesDeviceMemory = true;
    for (Resource &resource : resources)
      resource.isCoherent |= resource.info.text("address_space") == "device";
  }
  reflectedResources = resources.size();
  for (auto [index, resource] : llvm::enumerate(resources))
    resource.index = index;
  assignBindings();

  if (usesSubgroups || entry.has(Guarantee::EmulatedSimd)) {
    Info simd(context);
    simd.set("mode", usesSubgroups ? "native" : "emulated");
    if (usesSubgroups)
      simd.set("subgroup_size", options.subgroupSize);
    if (usesSubgroups && options.subgroupSize < 32)
      refuse("subgroups of fewer than 32 lanes need --emulate-simd-groups");
    reflection.set("simd", simd.getDictionary());
  }
}

void Converter::assignBindings() {
  struct Range {
    StringRef kind;
    int64_t base, size;
  };
  Range ranges[] = {{"buffer", 0, 32},
                    {"texture", 32, 128},
                    {"sampler", 160, 32},
                    {"color_input", 192, 8}};
  int64_t overflow = 0, freeBufferSlot = 30;
  for (Range &range : ranges) {
    auto moved = options.bindingBases.find(range.kind.split('_').first.str());
    if (moved != options.bindingBases.end())
      range.base = moved->second;
    overflow = std::max(overflow, range.base + range.size);
  }
  unsigned set =
      options.descriptorSet.value_or(entry.getStage() == Stage::Fragment);
  std::map<int64_t, StringRef> kindAt;
  for (Resource &resource : resources) {
    Info &info = resource.info;
    if (info.is("threadgroup_buffer") || info.has("absent"))
      continue;
    const Range *range = llvm::find_if(
        ranges, [&](const Range &row) { return info.is(row.kind); });
    std::optional<int64_t> slot = info.number("slot");
    bool fits =
        range != std::end(ranges) && !resource.isSecond && slot &&
        *slot < range->size &&
        (!info.is("sampler") || info.has("state") || *slot < bindableSamplers);
    int64_t binding = fits ? range->base + *slot : overflow++;
    info.set("set", set).set("binding", binding);
    StringRef other =
        kindAt.try_emplace(binding, info.text("kind")).first->second;
    if (!info.is(other))
      refuse("--binding-base puts a " + other + " and a " + info.text("kind") +
             " on binding " + Twine(binding));
    // In Metal the tables are buffers like any other.
    if (range == std::end(ranges) && options.target == Target::Metal) {
      while (kindAt.contains(ranges[0].base + freeBufferSlot) &&
             freeBufferSlot > 0)
        --freeBufferSlot;
      info.set("slot", freeBufferSlot--);
    }
  }
}

spirv::GlobalVariableOp Converter::bind(Resource &resource, Type type,
                                        spirv::StorageClass storage) {
  Info &info = resource.info;
  auto global = addGlobal(info.text("name"), type, storage);
  global->setAttr(resourceAttrName, getI64IntegerAttr(resource.index));
  if (info.has("binding")) {
    decorate(global, Decoration::DescriptorSet, *info.number("set"));
    decorate(global, Decoration::Binding, *info.number("binding"));
  }
  info.flag("used");
  return global;
}

/// Without what only the passes needed.
static Info reflectMembers(Info info) {
  std::vector<Info> members = info.list("members");
  for (Info &member : members)
    member = reflectMembers(member);
  if (!members.empty())
    info.set("members", members);
  return info.erase("type");
}

void Converter::reflectResources() {
  SmallVector<Info> reflected;
  for (unsigned index : llvm::seq(reflectedResources)) {
    Info info = reflectMembers(resources[index].info)
                    .erase("absent")
                    .erase("escapes")
                    .erase("has_address");
    for (StringRef key : {"used", "read", "written"})
      info.flag(key, info.has(key));
    reflected.push_back(info);
  }
  reflection.set("resources", reflected);
}

} // namespace mlir::air
