// Version 0.1 kept the interface and reflection in dictionaries, math functions
// and builtins in strings, and what passes had done in markers on the entry.
//
//   %a: i32 {air.info = {kind = "builtin", builtin = "vertex_id"}}
//     ==>   %a: i32 {air.role = #air.builtin<vertex_id>}
#include "Driver/Upgrade.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Reflection.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::air {

namespace {
/// Reads a dictionary of version 0.1, in which anything may be missing.
struct Fields {
  bool has(StringRef key) const { return all.contains(key); }
  StringRef text(StringRef key) const {
    auto value = all.getAs<StringAttr>(key);
    return value ? value.getValue() : "";
  }
  std::optional<int64_t> number(StringRef key) const {
    auto value = all.getAs<IntegerAttr>(key);
    return value ? value.getValue().trySExtValue() : std::nullopt;
  }
  unsigned numberOrZero(StringRef key) const { return number(key).value_or(0); }
  std::optional<bool> flag(StringRef key) const {
    auto value = all.getAs<BoolAttr>(key);
    return value ? std::optional(value.getValue()) : std::nullopt;
  }
  bool is(StringRef key) const { return flag(key).value_or(false); }
  double real(StringRef key) const {
    auto value = all.getAs<FloatAttr>(key);
    return value ? value.getValueAsDouble() : number(key).value_or(0);
  }
  std::optional<Fields> child(StringRef key) const {
    auto value = all.getAs<DictionaryAttr>(key);
    return value ? std::optional(Fields{value}) : std::nullopt;
  }
  SmallVector<Fields, 0> children(StringRef key) const {
    return llvm::map_to_vector<0>(
        list<DictionaryAttr>(key),
        [](DictionaryAttr item) { return Fields{item}; });
  }
  SmallVector<unsigned> numbers(StringRef key) const {
    return llvm::map_to_vector(list<IntegerAttr>(key), [](IntegerAttr item) {
      return unsigned(item.getValue().getLimitedValue());
    });
  }
  template <typename Element>
  SmallVector<Element> list(StringRef key) const {
    SmallVector<Element> items;
    if (auto array = all.getAs<ArrayAttr>(key))
      for (Attribute item : array)
        if (auto element = dyn_cast<Element>(item))
          items.push_back(element);
    return items;
  }

  DictionaryAttr all;
  MLIRContext *context = all.getContext();
};
} // namespace

//===-- Spelling ----------------------------------------------------------===//

template <typename Enum>
static bool names(StringRef text) {
  return symbolizeEnum<Enum>(text).has_value();
}

static bool isOneOf(StringRef text, StringRef prefix,
                    std::initializer_list<StringRef> endings) {
  return text.consume_front(prefix) && llvm::is_contained(endings, text);
}

/// Whether `text` may be the value of `key` in a dictionary under `owner`. A
/// port's kind and builtin make its role, which the verifier asks for.
static bool isKnown(StringRef owner, StringRef key, StringRef text) {
  if (key == "kind" && owner == "resources")
    return names<ResourceKind>(text);
  if (key == "kind" && owner == "members")
    return names<MemberKind>(text);
  if (key.starts_with("addressMode"))
    return isOneOf(
        text, "VK_SAMPLER_ADDRESS_MODE_",
        {"CLAMP_TO_BORDER", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"});
  return StringSwitch<bool>(key)
      .Case("access", names<Access>(text))
      .Case("address_space", names<Space>(text))
      .Case("depth_qualifier", names<DepthQualifier>(text))
      .Case("descriptor", names<Descriptor>(text))
      .Case("features", names<DeviceFeature>(text))
      .Case("format", names<StorageFormat>(text))
      .Case("interpolation", names<Interpolation>(text))
      .Case("shape", names<Shape>(text))
      .Case("spec_type", names<SpecType>(text))
      .Case("stage", names<Stage>(text))
      .Cases({"texel", "component_type"}, names<Texel>(text))
      .Cases({"magFilter", "minFilter"},
             isOneOf(text, "VK_FILTER_", {"NEAREST", "LINEAR", "CUBIC_EXT"}))
      .Case("mipmapMode",
            isOneOf(text, "VK_SAMPLER_MIPMAP_MODE_", {"NEAREST", "LINEAR"}))
      .Case("compareOp",
            isOneOf(text, "VK_COMPARE_OP_",
                    {"NEVER", "LESS", "LESS_OR_EQUAL", "GREATER",
                     "GREATER_OR_EQUAL", "EQUAL", "NOT_EQUAL", "ALWAYS"}))
      .Case("borderColor",
            isOneOf(text, "VK_BORDER_COLOR_",
                    {"FLOAT_TRANSPARENT_BLACK", "FLOAT_OPAQUE_BLACK",
                     "FLOAT_OPAQUE_WHITE", "INT_TRANSPARENT_BLACK",
                     "INT_OPAQUE_BLACK", "INT_OPAQUE_WHITE"}))
      .Case("reductionMode", isOneOf(text, "VK_SAMPLER_REDUCTION_MODE_",
                                     {"WEIGHTED_AVERAGE", "MIN", "MAX"}))
      .Default(true);
}

/// The readers below take a word that they do not know for one that is missing.
static LogicalResult checkSpelling(Operation *op, Attribute value,
                                   StringRef key = "", StringRef owner = "") {
  if (auto text = dyn_cast_or_null<StringAttr>(value);
      text && !isKnown(owner, key, text))
    return emitError(op->getLoc(), "unknown ") << key << " " << text;
  if (auto items = dyn_cast_or_null<ArrayAttr>(value))
    for (Attribute item : items)
      if (failed(checkSpelling(op, item, key, owner)))
        return failure();
  if (auto fields = dyn_cast_or_null<DictionaryAttr>(value))
    for (NamedAttribute field : fields)
      if (failed(checkSpelling(op, field.getValue(), field.getName(), key)))
        return failure();
  return success();
}

//===-- The interface -----------------------------------------------------===//

static SmallVector<MemberAttr> readMembers(Fields owner,
                                           StringRef key = "members") {
  SmallVector<MemberAttr> members;
  for (Fields member : owner.children(key)) {
    auto kind = symbolizeMemberKind(member.text("kind"));
    auto type = member.all.getAs<TypeAttr>("type");
    StridesAttr strides;
    if (member.has("stride") || member.has("matrix_stride") ||
        member.has("row_major"))
      strides = StridesAttr::get(owner.context, member.number("stride"),
                                 member.number("matrix_stride"),
                                 member.is("row_major"));
    SmallVector<MemberAttr> inner = readMembers(member);
    members.push_back(MemberAttr::get(
        owner.context, member.text("name"), member.text("type_name"),
        member.number("offset").value_or(0), member.number("size").value_or(0),
        member.number("count"), member.number("id"), kind,
        type && kind == MemberKind::Texture
            ? dyn_cast<TextureType>(type.getValue())
            : nullptr,
        inner, strides, member.has("members") && inner.empty()));
  }
  return members;
}

static LayoutAttr readLayout(Fields info) {
  return LayoutAttr::get(info.context, info.number("size"),
                         info.number("type_size"), info.number("type_align"),
                         readMembers(info));
}

static EmbeddedAttr readEmbedded(Fields info) {
  std::optional<Fields> place = info.child("embedded");
  if (!place)
    return nullptr;
  return EmbeddedAttr::get(info.context, place->numberOrZero("buffer"),
                           place->number("offset").value_or(0),
                           place->number("id").value_or(0));
}

/// Null if the dictionary describes none.
static Attribute readRole(Fields info) {
  MLIRContext *context = info.context;
  StringRef kind = info.text("kind");
  unsigned slot = info.numberOrZero("slot");
  LayoutAttr layout = readLayout(info);
  auto quiet = [&] { return InFlightDiagnostic(); };
  if (info.has("heap"))
    return HeapAttr::get(context);
  if (std::optional<Table> table = symbolizeTable(kind))
    return TableRoleAttr::get(context, *table);
  if (kind == "varying")
    return VaryingAttr::get(context, info.text("key"),
                            symbolizeInterpolation(info.text("interpolation")),
                            info.number("location"));
  if (auto builtin = symbolizeBuiltin(info.text("builtin")))
    return BuiltinRoleAttr::getChecked(
        quiet, context,
        info.has("interpolation") ? Builtin::barycentric_coord_no_perspective
                                  : *builtin,
        info.has("invariant"), info.has("post_depth_coverage"),
        symbolizeDepthQualifier(info.text("depth_qualifier")));
  if (kind == "attribute" && info.number("location"))
    return VertexAttributeAttr::get(context, info.numberOrZero("location"));
  if (kind == "color" && info.number("location"))
    return ColorAttr::get(context, info.numberOrZero("location"),
                          info.numberOrZero("index"));
  if (!(info.number("slot") >= 0))
    return nullptr;
  if (kind == "buffer")
    return BufferAttr::getChecked(
        quiet, context, slot,
        symbolizeAccess(info.text("access")).value_or(Access::ReadWrite),
        layout, /*no_alias=*/false);
  if (kind == "threadgroup_buffer")
    return ThreadgroupBufferAttr::get(context, slot, layout);
  if (kind == "color_input")
    return ColorInputAttr::get(context, slot);
  if (kind != "texture" && kind != "sampler")
    return nullptr;
  return HandleAttr::getChecked(
      quiet, context, slot, std::optional<unsigned>(info.number("count")),
      std::optional<unsigned>(info.number("levels")), readEmbedded(info));
}

static DeclaredAttr readDeclared(Fields info) {
  GateAttr gate;
  if (auto dictionary = info.all.getAs<DictionaryAttr>("gate"))
    gate = GateAttr::get(info.context, Fields{dictionary}.text("name"),
                         Fields{dictionary}.list<StringAttr>("constants"),
                         /*condition=*/"", /*reads=*/{});
  return DeclaredAttr::get(info.context, info.text("name"),
                           info.text("type_name"), gate, info.has("absent"));
}

static UsageAttr readUsage(Fields info) {
  BufferUse uses = BufferUse::None;
  for (auto [use, key] : {std::pair{BufferUse::Used, "used"},
                          {BufferUse::Read, "read"},
                          {BufferUse::Written, "written"},
                          {BufferUse::Escapes, "escapes"},
                          {BufferUse::Address, "has_address"},
                          {BufferUse::Uniform, "descriptor"}})
    if (info.has(key))
      uses = uses | use;
  if (uses == BufferUse::None)
    return nullptr;
  return UsageAttr::get(info.context, uses, info.number("table_index"),
                        info.number("reachable_bytes"));
}

static DictionaryAttr upgradeInfo(DictionaryAttr dictionary) {
  Fields info{dictionary};
  Attribute role = readRole(info);
  if (!role)
    return DictionaryAttr::get(info.context);
  NamedAttrList all(Port{nullptr, role, readDeclared(info)}.getAttributes());
  if (UsageAttr usage = readUsage(info))
    all.set(usageAttrName, usage);
  return all.getDictionary(info.context);
}

static ArrayAttr upgradePorts(ArrayAttr ports) {
  SmallVector<Attribute> upgraded;
  for (auto port : ports.getAsRange<DictionaryAttr>()) {
    auto info = port.getAs<DictionaryAttr>("air.info");
    upgraded.push_back(info ? upgradeInfo(info) : port);
  }
  return ArrayAttr::get(ports.getContext(), upgraded);
}

//===-- Reflection, which was the JSON file as a dictionary ---------------===//

/// From VkSamplerCreateInfo's fields. Vulkan's names are mostly Metal's.
static SamplerStateAttr readState(Fields state, bool pixelCoordinates) {
  auto name = [&](StringRef key, StringRef after) {
    std::string text = state.text(key).split(after).second.lower();
    if (size_t at = text.find("_or_"); at != std::string::npos)
      text.erase(at, 3);
    return text;
  };
  auto mode = [&](StringRef key) {
    return symbolizeAddressMode(name(key, "MODE_"))
        .value_or(AddressMode::ClampToEdge);
  };
  auto filter = [&](StringRef key) {
    return symbolizeFilter(name(key, "FILTER_")).value_or(Filter::Bicubic);
  };
  std::string reduction = name("reductionMode", "MODE_") + "imum";
  auto mip = symbolizeMipFilter(name("mipmapMode", "MODE_"));
  if (mip == MipFilter::Nearest && state.real("minLod") == 0 &&
      state.real("maxLod") == 0.25)
    mip = MipFilter::None;
  StringRef border = state.text("borderColor");
  return SamplerStateAttr::getChecked(
      [] { return InFlightDiagnostic(); }, state.context, mode("addressModeU"),
      mode("addressModeV"), mode("addressModeW"), filter("magFilter"),
      filter("minFilter"), mip.value_or(MipFilter::None), pixelCoordinates,
      symbolizeComparison(name("compareOp", "OP_")).value_or(Comparison::Never),
      state.numberOrZero("maxAnisotropy"), Real(state.real("minLod")),
      Real(state.real("maxLod")), Real(state.real("mipLodBias")),
      symbolizeBorderColor(
          name("borderColor", border.contains("_INT_") ? "_INT_" : "_FLOAT_"))
          .value_or(BorderColor::TransparentBlack),
      symbolizeReduction(reduction).value_or(Reduction::WeightedAverage));
}

static Resource readResource(Fields info) {
  Resource resource{.kind = symbolizeResourceKind(info.text("kind"))
                                .value_or(ResourceKind::Buffer),
                    .declared = readDeclared(info),
                    .slot = info.number("slot"),
                    .used = info.is("used"),
                    .read = info.is("read"),
                    .written = info.is("written"),
                    .set = info.number("set"),
                    .binding = info.number("binding"),
                    .descriptor = symbolizeDescriptor(info.text("descriptor")),
                    .count = info.number("count"),
                    .access = symbolizeAccess(info.text("access")),
                    .addressSpace = symbolizeSpace(info.text("address_space")),
                    .layout = readLayout(info),
                    .tableIndex = info.number("table_index"),
                    .reachableBytes = info.number("reachable_bytes"),
                    .specId = info.number("spec_id"),
                    .elementSize = info.number("element_size"),
                    .embedded = readEmbedded(info),
                    .heap = info.is("heap"),
                    .shape = symbolizeShape(info.text("shape")),
                    .depth = info.is("depth"),
                    .texel = symbolizeTexel(info.text("texel")),
                    .format = symbolizeStorageFormat(info.text("format")),
                    .levels = info.number("levels"),
                    .pixelCoordinates = info.is("pixel_coordinates"),
                    .compares = info.flag("compares"),
                    .integerBorder = info.is("integer_border")};
  if (std::optional<Fields> state = info.child("state")) {
    resource.state = readState(*state, resource.pixelCoordinates);
    resource.compares = state->is("compareEnable");
    resource.integerBorder = state->text("borderColor").contains("_INT_");
  }
  for (Fields state : info.children("states"))
    resource.hostStates.push_back(HostStateAttr::get(
        info.context, state.numberOrZero("spec_id"), state.number("element")));
  return resource;
}

static SharedLayoutAttr readSharedLayout(Fields all) {
  SmallVector<PlacementAttr> placements;
  for (StringRef entry : llvm::split(all.text("layout"), ',')) {
    auto [key, place] = entry.split('=');
    unsigned set, binding;
    if (!place.split('.').first.getAsInteger(10, set) &&
        !place.split('.').second.getAsInteger(10, binding))
      placements.push_back(PlacementAttr::get(all.context, key, set, binding));
  }
  return all.has("layout") ? SharedLayoutAttr::get(all.context, placements)
                           : nullptr;
}

static LogicalResult upgradeReflection(Operation *module) {
  auto dictionary = module->getAttrOfType<DictionaryAttr>(reflectionAttrName);
  if (!dictionary)
    return success();
  if (failed(checkSpelling(module, dictionary)))
    return failure();
  Fields all{dictionary};
  MLIRContext *context = all.context;
  bool isValid = true;
  auto refuse = [&] {
    isValid = false;
    return module->emitError("in air.reflection: ");
  };
  Reflection reflection{.name = all.text("name").str(),
                        .stage = symbolizeStage(all.text("stage")),
                        .pushConstants = readMembers(all, "push_constants"),
                        .earlyFragmentTests = all.is("early_fragment_tests"),
                        .fastMath = all.flag("fast_math"),
                        .sharedLayout = readSharedLayout(all),
                        .layerSpecId = all.number("layer_spec_id"),
                        .viewportSpecId = all.number("viewport_spec_id")};
  for (Fields resource : all.children("resources"))
    reflection.resources.push_back(readResource(resource));
  for (Fields constant : all.children("constants"))
    reflection.constants.push_back(FunctionConstantAttr::getChecked(
        refuse, context, constant.text("name"), constant.numberOrZero("index"),
        constant.text("type_name"), constant.is("required"),
        ArrayRef<unsigned>(constant.numbers("spec_ids")),
        symbolizeSpecType(constant.text("spec_type")),
        std::optional<unsigned>(constant.number("defined_spec_id"))));
  for (auto [key, ports] : {std::pair{"inputs", &reflection.inputs},
                            {"outputs", &reflection.outputs}})
    for (Fields port : all.children(key))
      ports->push_back(StagePortAttr::getChecked(
          refuse, context, readRole(port), readDeclared(port),
          symbolizeTexel(port.text("component_type")).value_or(Texel::Float),
          port.numberOrZero("components"), port.flag("used")));
  if (std::optional<Fields> size = all.child("group_size"))
    reflection.groupSize = GroupSizeAttr::getChecked(
        refuse, context, ArrayRef<unsigned>(size->numbers("fixed")),
        ArrayRef<unsigned>(size->numbers("spec_ids")),
        std::optional<unsigned>(size->number("max_threads")));
  if (std::optional<Fields> memory = all.child("threadgroup_memory"))
    reflection.threadgroupMemory = ThreadgroupMemoryAttr::get(
        context, memory->number("static_bytes").value_or(0),
        memory->number("bytes_per_thread").value_or(0));
  if (std::optional<Fields> simd = all.child("simd"))
    reflection.simd = SimdAttr::get(context, simd->number("subgroup_size"));
  for (StringAttr name : all.list<StringAttr>("features"))
    if (std::optional<DeviceFeature> feature = symbolizeDeviceFeature(name))
      reflection.features.push_back(*feature);
  ReflectionAttr typed =
      isValid ? reflection.getChecked(module->getLoc()) : nullptr;
  if (typed)
    module->setAttr(reflectionAttrName, typed);
  return success(bool(typed));
}

//===-- Ops ---------------------------------------------------------------===//

/// The property that takes the place of an op's own, or a null value.
static std::pair<StringRef, Attribute> upgradeProperty(StringRef op, Fields old,
                                                       MLIRContext *context) {
  if (auto function = symbolizeMathFunction(old.text("function"));
      function && op == MathOp::getOperationName())
    return {"function", MathFunctionAttr::get(context, *function)};
  if (auto builtin = symbolizeBuiltin(old.text("builtin"));
      builtin && op == BuiltinOp::getOperationName())
    return {"builtin", BuiltinAttr::get(context, *builtin)};
  if (op == SamplerOp::getOperationName() && old.number("state"))
    return {"state",
            SamplerStateAttr::decode(context, *old.number("state"),
                                     old.number("extra_state").value_or(0))};
  return {};
}

std::string upgradeProperties(llvm::MemoryBufferRef text,
                              MLIRContext *context) {
  if (!text.getBuffer().contains("\"air.entry\"("))
    return text.getBuffer().str();
  // A context that knows no dialect takes any property.
  MLIRContext bare(MLIRContext::Threading::DISABLED);
  bare.allowUnregisteredDialects();
  ScopedDiagnosticHandler quiet(&bare, [](Diagnostic &) { return success(); });
  FallbackAsmResourceMap resources;
  auto module = parseSourceString<ModuleOp>(
      text.getBuffer(),
      ParserConfig(&bare, /*verifyAfterParse=*/false, &resources),
      text.getBufferIdentifier());
  if (!module)
    return text.getBuffer().str();

  module->walk([&](Operation *op) {
    auto old = dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
    if (!old || op->isRegistered())
      return;
    auto [name, value] =
        upgradeProperty(op->getName().getStringRef(), {old}, context);
    if (!value)
      return;
    NamedAttrList all(old);
    all.erase("extra_state");
    all.set(name, parseAttribute(llvm::to_string(value), &bare));
    (void)op->setPropertiesFromAttribute(all.getDictionary(&bare), nullptr);
  });

  // Its locations keep diagnostics at the lines of the original.
  AsmState state(*module,
                 OpPrintingFlags().enableDebugInfo().printGenericOpForm(),
                 nullptr, &resources);
  std::string upgraded;
  llvm::raw_string_ostream stream(upgraded);
  module.get()->print(stream, state);
  return upgraded;
}

constexpr std::pair<StringLiteral, Guarantee> markers[] = {
    {"air.guarded", Guarantee::GuardedMemory},
    {"air.converged", Guarantee::ConvergedBarriers},
    {"air.emulated", Guarantee::EmulatedSimd}};

LogicalResult upgrade(ModuleOp module) {
  for (Operation &op : module.getOps())
    if (failed(upgradeReflection(&op)))
      return failure();
  for (EntryOp entry : module.getOps<EntryOp>()) {
    if (failed(checkSpelling(entry, entry.getArgAttrsAttr())) ||
        failed(checkSpelling(entry, entry.getResAttrsAttr())))
      return failure();
    for (auto [marker, guarantee] : markers)
      if (entry->removeDiscardableAttr(marker))
        entry.add(guarantee);
    if (ArrayAttr ports = entry.getArgAttrsAttr())
      entry.setArgAttrsAttr(upgradePorts(ports));
    if (ArrayAttr ports = entry.getResAttrsAttr())
      entry.setResAttrsAttr(upgradePorts(ports));
  }
  return success();
}

} // namespace mlir::air
