// Spells the reflection file. Only this knows its own keys, which
// docs/host-interface.md explains. A key that does not apply is left out.
#include "Target/Reflection/ReflectionFile.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"

namespace mlir::air {

namespace json = llvm::json;

template <typename T>
static void add(json::Object &object, StringLiteral key,
                const std::optional<T> &value) {
  if (!value)
    return;
  if constexpr (std::is_enum_v<T>)
    object[key] = stringifyEnum(*value);
  else if constexpr (std::is_same_v<T, std::string>)
    object[key] = toUTF8(*value);
  else
    object[key] = *value;
}

static void addIfTrue(json::Object &object, StringLiteral key, bool value) {
  if (value)
    object[key] = true;
}

template <typename Range, typename Describe>
static json::Array listOf(const Range &range, Describe describe) {
  json::Array list;
  for (const auto &item : range)
    list.push_back(describe(item));
  return list;
}

static void addDeclared(json::Object &object, DeclaredAttr declared) {
  if (!declared)
    return;
  if (!declared.getName().empty())
    object["name"] = toUTF8(declared.getName());
  if (!declared.getTypeName().empty())
    object["type_name"] = toUTF8(declared.getTypeName());
  if (GateAttr gate = declared.getGate())
    object["gate"] =
        json::Object{{"name", toUTF8(gate.getName())},
                     {"constants", listOf(gate.getConstants(), toUTF8)}};
}

//===-- Samplers, as VkSamplerCreateInfo ----------------------------------===//

/// `names` are in the order of Vulkan's numbers; the last stands for the rest.
static std::string spell(StringRef prefix, uint32_t number,
                         ArrayRef<StringRef> names) {
  return (prefix + (number < names.size() ? names[number] : names.back()))
      .str();
}

static json::Object describeState(const Resource &sampler) {
  AirSamplerState state = getVulkanState(sampler);
  auto filter = [](uint32_t number) {
    return spell("VK_FILTER_", number, {"NEAREST", "LINEAR", "CUBIC_EXT"});
  };
  auto address = [](uint32_t number) {
    return spell(
        "VK_SAMPLER_ADDRESS_MODE_", number,
        {"REPEAT", "MIRRORED_REPEAT", "CLAMP_TO_EDGE", "CLAMP_TO_BORDER"});
  };
  return json::Object{
      {"magFilter", filter(state.magFilter)},
      {"minFilter", filter(state.minFilter)},
      {"mipmapMode", spell("VK_SAMPLER_MIPMAP_MODE_", state.mipmapMode,
                           {"NEAREST", "LINEAR"})},
      {"addressModeU", address(state.addressModeU)},
      {"addressModeV", address(state.addressModeV)},
      {"addressModeW", address(state.addressModeW)},
      {"mipLodBias", state.mipLodBias},
      {"maxAnisotropy", state.maxAnisotropy},
      {"compareEnable", state.compareEnable},
      {"compareOp", spell("VK_COMPARE_OP_", state.compareOp,
                          {"NEVER", "LESS", "EQUAL", "LESS_OR_EQUAL", "GREATER",
                           "NOT_EQUAL", "GREATER_OR_EQUAL", "ALWAYS"})},
      {"minLod", state.minLod},
      {"maxLod", state.maxLod},
      {"borderColor",
       spell(state.borderColor % 2 ? "VK_BORDER_COLOR_INT_"
                                   : "VK_BORDER_COLOR_FLOAT_",
             state.borderColor / 2,
             {"TRANSPARENT_BLACK", "OPAQUE_BLACK", "OPAQUE_WHITE"})},
      {"reductionMode", spell("VK_SAMPLER_REDUCTION_MODE_", state.reductionMode,
                              {"WEIGHTED_AVERAGE", "MIN", "MAX"})}};
}

//===-- Resources ---------------------------------------------------------===//

static json::Object describeMember(MemberAttr member) {
  json::Object object{{"name", toUTF8(member.getName())},
                      {"type_name", toUTF8(member.getTypeName())},
                      {"offset", member.getOffset()},
                      {"size", member.getSize()}};
  add(object, "count", member.getCount());
  add(object, "id", member.getId());
  add(object, "kind", member.getKind());
  if (StridesAttr strides = member.getStrides()) {
    add(object, "stride", strides.getArray());
    add(object, "matrix_stride", strides.getMatrix());
    addIfTrue(object, "row_major", strides.getRowMajor());
  }
  if (!member.getMembers().empty() || member.getEmptyStruct())
    object["members"] = listOf(member.getMembers(), describeMember);
  return object;
}

/// The keys that a resource and each of its bindings have.
static json::Object describeDescriptor(const Resource &resource) {
  json::Object object{{"kind", stringifyEnum(resource.kind)}};
  add(object, "set", resource.set);
  add(object, "binding", resource.binding);
  add(object, "descriptor", resource.descriptor);
  add(object, "count", resource.count);
  add(object, "access", resource.access);
  add(object, "shape", resource.shape);
  if (resource.shape)
    object["depth"] = resource.depth;
  add(object, "texel", resource.texel);
  add(object, "format", resource.format);
  return object;
}

static json::Object describeBinding(const Binding &binding) {
  json::Object object = describeDescriptor(binding.descriptor);
  add(object, "element", binding.element);
  add(object, "layers_spec_id", binding.layersSpecId);
  add(object, "texels_spec_id", binding.texelsSpecId);
  add(object, "copy_of_attachment", binding.attachment);
  addIfTrue(object, "comparison", binding.comparison);
  return object;
}

static void addBuffer(json::Object &object, const Resource &resource) {
  add(object, "address_space", resource.addressSpace);
  add(object, "table_index", resource.tableIndex);
  add(object, "reachable_bytes", resource.reachableBytes);
  add(object, "spec_id", resource.specId);
  add(object, "element_size", resource.elementSize);
  if (resource.data) {
    object["size"] = resource.data.getSize();
    object["data"] = llvm::encodeBase64(resource.data.getRawData());
  }
  if (LayoutAttr layout = resource.layout) {
    add(object, "size", layout.getSize());
    add(object, "type_size", layout.getTypeSize());
    add(object, "type_align", layout.getTypeAlign());
    if (!layout.getMembers().empty())
      object["members"] = listOf(layout.getMembers(), describeMember);
  }
}

static void addHandle(json::Object &object, const Resource &resource) {
  add(object, "levels", resource.levels);
  addIfTrue(object, "heap", resource.heap);
  if (EmbeddedAttr embedded = resource.embedded)
    object["embedded"] = json::Object{{"buffer", embedded.getBuffer()},
                                      {"offset", embedded.getOffset()},
                                      {"id", embedded.getId()}};
  if (resource.state) {
    object["state"] = describeState(resource);
  } else if (resource.compares) {
    object["compares"] = *resource.compares;
    object["integer_border"] = resource.integerBorder;
  }
  if (!resource.hostStates.empty())
    object["states"] = listOf(resource.hostStates, [](HostStateAttr state) {
      json::Object row{{"spec_id", state.getSpecId()}};
      add(row, "element", state.getElement());
      return row;
    });
}

static json::Object describeResource(const Resource &resource,
                                     const ResourceDetails &details,
                                     bool isFromAir) {
  json::Object object = describeDescriptor(resource);
  addDeclared(object, resource.declared);
  add(object, "slot", resource.slot);
  object["used"] = resource.used;
  object["read"] = resource.read;
  object["written"] = resource.written;
  addBuffer(object, resource);
  addHandle(object, resource);
  if (isFromAir && resource.kind == ResourceKind::Sampler)
    object["pixel_coordinates"] = resource.pixelCoordinates;
  // SPIR-V's names are given even where they were stripped.
  if (!isFromAir) {
    object.try_emplace("name", "");
    if (resource.layout && resource.layout.getTypeSize())
      object.try_emplace("type_name", "");
  }
  if (details.bindings)
    object["bindings"] = listOf(*details.bindings, describeBinding);
  add(object, "sampler_slot", details.samplerSlot);
  add(object, "atomic_buffer_slot", details.atomicBufferSlot);
  add(object, "argument_buffer", details.argumentBuffer);
  return object;
}

static void addResources(json::Object &object, const ReflectionFile &file) {
  json::Array resources;
  for (auto [resource, details] : llvm::zip_equal(file.resources, file.details))
    resources.push_back(describeResource(resource, details, file.isFromAir()));
  object["resources"] = std::move(resources);
  object["push_constants"] = listOf(file.pushConstants, [&](MemberAttr member) {
    json::Object pushed = describeMember(member);
    // Those of AIR are not declared in any source.
    if (file.isFromAir())
      pushed.erase("type_name");
    return pushed;
  });
}

/// As --shared-layout takes it.
static std::string describeLayout(SharedLayoutAttr layout) {
  auto describe = [](PlacementAttr place) -> std::string {
    return llvm::formatv("{0}={1}.{2}", place.getKey(), place.getSet(),
                         place.getBinding());
  };
  return toUTF8(
      llvm::join(llvm::map_range(layout.getPlacements(), describe), ","));
}

//===-- Constants, inputs and outputs -------------------------------------===//

static json::Object describeConstant(FunctionConstantAttr constant) {
  json::Object object{{"name", toUTF8(constant.getName())},
                      {"index", constant.getIndex()},
                      {"type_name", toUTF8(constant.getTypeName())},
                      {"required", constant.getRequired()}};
  if (!constant.getSpecIds().empty())
    object["spec_ids"] = json::Array(constant.getSpecIds());
  add(object, "spec_type", constant.getSpecType());
  add(object, "defined_spec_id", constant.getDefinedSpecId());
  return object;
}

static json::Object describePort(const ReflectedPort &port) {
  json::Object object{{"kind", port.kind}};
  addDeclared(object, port.declared);
  addIfTrue(object, "absent", port.declared && port.declared.getAbsent());
  add(object, "name", port.name);
  add(object, "type_name", port.typeName);
  add(object, "builtin", port.builtin);
  add(object, "key", port.key);
  add(object, "component_type", port.componentType);
  add(object, "components", port.components);
  add(object, "location", port.location);
  add(object, "index", port.index);
  add(object, "interpolation", port.interpolation);
  add(object, "used", port.used);
  addIfTrue(object, "per_primitive", port.perPrimitive);
  addIfTrue(object, "per_point", port.perPoint);
  if (port.role) {
    addIfTrue(object, "invariant", port.role.getInvariant());
    addIfTrue(object, "post_depth_coverage", port.role.getPostDepthCoverage());
    add(object, "depth_qualifier", port.role.getDepthQualifier());
  }
  return object;
}

static void addInterface(json::Object &object, const ReflectionFile &file) {
  object["constants"] = listOf(file.constants, describeConstant);
  object["stage"] = file.getStageName();
  object["inputs"] = listOf(file.inputPorts, describePort);
  object["outputs"] = listOf(file.outputPorts, describePort);
  if (file.foreign)
    object["entry_points"] = listOf(file.foreign->entryPoints, [](auto entry) {
      return json::Object{{"name", toUTF8(entry.first)},
                          {"stage", getStageName(entry.second)}};
    });
}

//===-- The file ----------------------------------------------------------===//

static void addThreads(json::Object &object, const Reflection &reflection) {
  if (GroupSizeAttr size = reflection.groupSize) {
    json::Object group;
    if (!size.getFixed().empty())
      group["fixed"] = json::Array(size.getFixed());
    if (!size.getSpecIds().empty())
      group["spec_ids"] = json::Array(size.getSpecIds());
    add(group, "max_threads", size.getMaxThreads());
    object["group_size"] = std::move(group);
  }
  if (ThreadgroupMemoryAttr memory = reflection.threadgroupMemory)
    object["threadgroup_memory"] =
        json::Object{{"static_bytes", memory.getStaticBytes()},
                     {"bytes_per_thread", memory.getBytesPerThread()}};
  if (reflection.simd) {
    std::optional<unsigned> size = reflection.simd.getSubgroupSize();
    json::Object simd{{"mode", size ? "native" : "emulated"}};
    add(simd, "subgroup_size", size);
    object["simd"] = std::move(simd);
  }
}

static void addStages(json::Object &object, const Reflection &reflection) {
  if (MeshAttr mesh = reflection.mesh)
    object["mesh"] =
        json::Object{{"topology", stringifyEnum(mesh.getTopology())},
                     {"max_vertices", mesh.getMaxVertices()},
                     {"max_primitives", mesh.getMaxPrimitives()}};
  if (PatchAttr patch = reflection.patch) {
    json::Object described{{"domain", stringifyEnum(patch.getDomain())}};
    add(described, "control_points", patch.getControlPoints());
    object["patch"] = std::move(described);
  }
  add(object, "payload_size", reflection.payloadSize);
  if (!reflection.intersectionFunctions.empty())
    object["intersection_functions"] =
        listOf(reflection.intersectionFunctions, toUTF8);
}

std::string ReflectionFile::toJSON() const {
  json::Object object{{"version", 1}, {"target", getName(target)}};
  add(object, "entry_point", entryPoint);
  if (isFromAir() || foreign || mslVersion)
    object["name"] = toUTF8(name);
  if (isFromAir() || foreign)
    addInterface(object, *this);
  if (isRecorded)
    addResources(object, *this);
  addThreads(object, *this);
  addStages(object, *this);
  addIfTrue(object, "early_fragment_tests", earlyFragmentTests);
  add(object, "effect", effect);
  add(object, "tensor_layout", tensorLayout);
  if (needs) {
    object["capabilities"] = needs->capabilities;
    object["extensions"] = listOf(needs->extensions, toUTF8);
    object["features"] = json::Array(needs->features);
  }

  // For Metal.
  add(object, "fast_math", fastMath);
  add(object, "msl_version", mslVersion);
  add(object, "push_constant_slot", pushConstantSlot);
  add(object, "buffer_sizes_slot", bufferSizesSlot);

  // For WebGPU.
  if (sharedLayout)
    object["layout"] = describeLayout(sharedLayout);
  add(object, "layer_spec_id", layerSpecId);
  add(object, "viewport_spec_id", viewportSpecId);
  add(object, "view_spec_id", viewSpecId);
  if (webGPU)
    object["webgpu"] = json::Object(*webGPU);
  return llvm::formatv("{0:2}\n", json::Value(std::move(object)));
}

} // namespace mlir::air
