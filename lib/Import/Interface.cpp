// The arguments and results of an entry, from its metadata.
#include "AirDialect/Limits.h"
#include "Dialect/Info.h"
#include "Import/Importer.h"

namespace mlir::air {

std::optional<int64_t> Importer::getNumber(const Node &node,
                                           unsigned position) {
  std::optional<int64_t> number = node.number(position);
  if (llvm::GlobalVariable *global = node.global(position)) {
    Probe probe = prepared.probes.lookup(global);
    if (!probe.value)
      throw Refusal{("the slot or size of '" + node.name() + "' is open").str(),
                    probe.dependsOn};
    number = probe.value;
  }
  if (number && uint64_t(*number) > limits::resources)
    refuse("the slot or size of '{0}' is past the limit of {1}", node.name(),
           limits::resources);
  return number;
}

Info Importer::describe(const Node &node) {
  Info info(e.getContext());
  if (!node.name().empty())
    info.set("name", node.name());
  if (!node.typeName().empty())
    info.set("type_name", node.typeName());
  if (llvm::GlobalVariable *global = node.gate().global(0)) {
    Probe probe = prepared.probes.lookup(global);
    SmallVector<StringRef> names(probe.dependsOn.begin(),
                                 probe.dependsOn.end());
    if (probe.value == 0)
      info.flag("absent");
    else if (!probe.value)
      info.set("gate", Info(e.getContext())
                           .set("name", node.gate().text(2))
                           .set("constants", e.getStrArrayAttr(names))
                           .getDictionary());
  }
  return info;
}

static ConstantNames getGateConstants(const Info &info) {
  ConstantNames names;
  if (auto gate = dyn_cast_or_null<DictionaryAttr>(info.get("gate")))
    for (Attribute name : gate.getAs<ArrayAttr>("constants"))
      names.insert(cast<StringAttr>(name).str());
  return names;
}

/// Stage inputs and outputs have no dummy that a host could bind.
static void requireDecided(const Info &info) {
  if (info.has("gate"))
    throw Refusal{("whether '" + info.text("name") + "' exists is open").str(),
                  getGateConstants(info)};
}

Value Importer::addArgument(Type type, const Info &info) {
  if (argumentAttrs.size() >= limits::resources)
    refuse("more than the limit of {0} arguments", limits::resources);
  argumentAttrs.push_back(upgradeInfo(info.getDictionary()));
  return e.entry.front().addArgument(type, e.loc);
}

/// The type that stands for `type` in the interface.
static Type widen(Type type, const Info &info) {
  if (isReference(type) || getBits(type) > 32)
    refuse("the stage input or output '{0}' must be made of numbers of at most "
           "32 bits",
           info.text("name"));
  Builder builder(type.getContext());
  if (type.isInteger(1) && info.is("builtin"))
    return type;
  return withElement(type, getElementTypeOrSelf(type).isInteger()
                               ? Type(builder.getI32Type())
                               : builder.getF32Type());
}

static bool isSignedName(StringRef typeName) {
  typeName.consume_front("packed_");
  return !typeName.starts_with("u") && !typeName.starts_with("bool");
}

static SmallVector<Info> readMembers(const Node &list, MLIRContext *context,
                                     unsigned depth, uint64_t &count) {
  SmallVector<Info> members;
  for (unsigned at = 0; at < list.size();) {
    if (depth > limits::nesting || ++count > limits::resources)
      refuse("a struct is past the limit of {0} members or {1} levels",
             limits::resources, limits::nesting);
    Info member(context);
    if (list.text(at) == "air.struct_type_info") {
      member.set("members",
                 readMembers(list.child(at + 1), context, depth + 1, count));
      at += 2;
    }
    if (!list.number(at) || !list.number(at + 1) || !list.number(at + 2))
      refuse("malformed metadata: a struct member has no offset or size");
    member.set("offset", *list.number(at))
        .set("size", *list.number(at + 1))
        .set("type_name", list.text(at + 3))
        .set("name", list.text(at + 4));
    if (int64_t length = *list.number(at + 2))
      member.set("count", length);
    // Keys follow, up to the next member.
    for (at += 5;
         !list.text(at).empty() && list.text(at) != "air.struct_type_info";
         at += 2) {
      Node argument = list.child(at + 1);
      if (list.text(at) == "air.raster_order_group" ||
          argument.has("air.raster_order_group"))
        refuse("raster order groups are not supported");
      if (list.text(at) != "air.indirect_argument")
        continue;
      unsigned location = argument.after("air.location_index");
      if (auto id =
              argument.size() ? argument.number(location) : list.number(at + 1))
        member.set("id", *id);
      StringRef role = argument.role();
      if (role == "texture" || role == "sampler") {
        // metal::array is one member of the whole array's size.
        int64_t handles = std::max<int64_t>(*member.number("size") / 8, 1) *
                          member.number("count").value_or(1);
        if (handles > 1)
          member.set("count", handles).set("size", 8);
        member.set("kind", role).erase("members");
        if (auto type = parseTextureType(member.text("type_name"), context))
          member.set("type", TypeAttr::get(*type));
      } else if (!role.empty() && !member.has("members")) {
        member.set("kind", role == "indirect_constant" ? "constant" : "buffer");
      }
    }
    members.push_back(member);
  }
  return members;
}

static void describeBuffer(const Node &node, Space space, Info &info) {
  bool isShared = space == Space::Threadgroup;
  info.set("kind", isShared ? "threadgroup_buffer" : "buffer");
  StringRef access = node.oneOf({"air.read", "air.write", "air.read_write"});
  if (!isShared)
    info.set("address_space", stringifySpace(space))
        .set("access", access.empty() ? "read_write" : access);
  for (auto [key, airKey] : {std::pair{"size", "air.buffer_size"},
                             {"type_size", "air.arg_type_size"},
                             {"type_align", "air.arg_type_align_size"}})
    if (auto number = node.number(node.after(airKey)); number >= 0)
      info.set(key, *number);
  uint64_t count = 0;
  if (Node list = node.child(node.after("air.struct_type_info")); list.size())
    info.set("members",
             readMembers(list, info.getDictionary().getContext(), 0, count));
}

void Importer::importResource(const Node &node, llvm::Argument &parameter,
                              Info info) {
  unsigned location = node.after("air.location_index");
  bool isAbsent = info.has("absent");
  // The slot of what does not exist may be anything.
  if (isAbsent && !node.number(location))
    return;
  std::optional<int64_t> slot = getNumber(node, location);
  int64_t count =
      std::max<int64_t>(getNumber(node, location + 1).value_or(1), 1);
  if (!slot)
    refuse("malformed metadata: '{0}' has no slot", node.name());
  info.set("slot", *slot);
  SmallVector<Leaf, 2> leaves = getLeaves(parameter.getType());
  if (leaves.empty())
    refuse("malformed metadata: '{0}' is empty", node.name());
  Type declared = convert(leaves[0].type);
  StringRef role = node.role();
  if (role == "constant") {
    // A value that the host passes in a buffer.
    describeBuffer(node, Space::Constant, info);
    Value buffer =
        addArgument(PointerType::get(e.getContext(), Space::Constant), info);
    Values &parts = values[&parameter];
    for (const Leaf &leaf : leaves)
      parts.push_back(e.load(convert(leaf.type), e.offset(buffer, leaf.offset),
                             llvm::MinAlign(16, leaf.offset)));
    return;
  }
  if (!isa<PointerType>(declared))
    refuse("malformed metadata: '{0}' is no pointer", node.name());
  Space space = cast<PointerType>(declared).getSpace();
  // An array comes as its elements, or as a pointer to them.
  bool isIndirect = !parameter.getType()->isAggregateType() &&
                    (count > 1 || space == Space::Thread ||
                     node.typeName().starts_with("array"));

  Values elements;
  Value first;
  if (role == "texture" || role == "sampler") {
    Type type = SamplerType::get(e.getContext());
    if (role == "texture") {
      auto texture = parseTextureType(node.typeName(), e.getContext());
      if (!texture)
        refuse("the texture type '{0}' is not supported", node.typeName());
      auto access = symbolizeAccess(node.oneOf(
          {"air.sample", "air.read", "air.write", "air.read_write"}));
      type = TextureType::get(e.getContext(), texture->getShape(),
                              texture->getTexel(),
                              access.value_or(texture->getAccess()));
    }
    if (count > 1 || isIndirect)
      info.set("count", count);
    first = addArgument(type, info.set("kind", role));
    markHandle(first, type);
    for (int64_t index : llvm::seq(count))
      elements.push_back(e.offset(first, index));
  } else {
    if (isIndirect)
      space = symbolizeSpace(
                  node.number(node.after("air.address_space")).value_or(1))
                  .value_or(Space::Device);
    describeBuffer(node, space, info);
    for (int64_t index : llvm::seq(count))
      elements.push_back(addArgument(PointerType::get(e.getContext(), space),
                                     info.set("slot", *slot + index)));
  }
  if (isAbsent)
    return;
  if (!isIndirect) {
    if (elements.size() != leaves.size())
      refuse("malformed metadata: the length of '{0}' is wrong", node.name());
    values[&parameter] = elements;
    return;
  }
  Space home = cast<PointerType>(declared).getSpace();
  if (home == Space::Device)
    home = Space::Constant;
  Value array = e.variable(home, 8 * count);
  for (auto [index, element] : llvm::enumerate(elements))
    e.store(element, e.offset(array, 8 * index), 8);
  if (first)
    handleArrays[array] = first;
  values[&parameter] = {array};
}

Value Importer::importStageIn(const Node &node, Type type) {
  int64_t attribute =
      getNumber(node, node.after("air.location_index")).value_or(0);
  auto given = options.stageIn.find(std::to_string(attribute));
  if (given == options.stageIn.end())
    refuse("a kernel's stage_in needs its layout: give "
           "--stage-in={0}=SLOT:FORMAT:OFFSET:STRIDE for '{1}'",
           attribute, node.name());
  SmallVector<StringRef> parts;
  StringRef(given->second).split(parts, ':');
  parts.resize(std::max<size_t>(parts.size(), 5), "x");
  StringRef format = parts[1], step = parts[4];
  bool isNormalized = format.consume_back("_normalized");
  unsigned lanes = 1, slot, offset, stride;
  if (!format.empty() && format.back() >= '2' && format.back() <= '4') {
    lanes = format.back() - '0';
    format = format.drop_back();
  }
  bool isSigned = !format.consume_front("u");
  Type element = llvm::StringSwitch<Type>(format)
                     .Case("char", e.getI8Type())
                     .Case("short", e.getI16Type())
                     .Case("int", e.getI32Type())
                     .Case("half", e.getF16Type())
                     .Case("float", e.getF32Type())
                     .Default(nullptr);
  if (parts.size() > 5 || !element || parts[0].getAsInteger(10, slot) ||
      parts[2].getAsInteger(10, offset) || parts[3].getAsInteger(10, stride) ||
      !llvm::is_contained({"x", "y", "group_x", "group_y", "constant"}, step))
    refuse("--stage-in: expected SLOT:FORMAT:OFFSET:STRIDE[:STEP], not '{0}'",
           given->second);

  Value buffer;
  for (auto [argument, attrs] :
       llvm::zip(e.entry.getArguments(), argumentAttrs))
    if (auto role = attrs.getAs<BufferAttr>(roleAttrName);
        role && role.getSlot() == slot &&
        !(attrs.contains(declaredAttrName) &&
          attrs.getAs<DeclaredAttr>(declaredAttrName).getAbsent()))
      buffer = argument;
  if (!buffer)
    buffer = addArgument(PointerType::get(e.getContext(), Space::Device),
                         Info(e.getContext())
                             .set("kind", "buffer")
                             .set("name", "stage_in_" + std::to_string(slot))
                             .set("slot", slot)
                             .set("address_space", "device")
                             .set("access", "read"));
  Value pointer = e.offset(buffer, offset);
  if (step != "constant")
    pointer = e.offset(pointer,
                       e.builtin(step.starts_with("group")
                                     ? Builtin::threadgroup_position_in_grid
                                     : Builtin::thread_position_in_grid,
                                 2)[step.ends_with("y")],
                       stride);
  Term fetched = e.load(withLanes(element, lanes), pointer,
                        llvm::MinAlign(16, offset | stride));
  if (isNormalized && !fetched.isFloat())
    fetched = (fetched.toF32(isSigned) *
               (1 / (std::ldexp(1, fetched.bits() - isSigned) - 1)))
                  .max(-1);
  fetched = convertNumber(fetched, isSigned, getElementTypeOrSelf(type),
                          isSignedName(node.typeName()));
  return e.mapLanes(getLanes(type), [&](unsigned lane) {
    return lane < lanes
               ? fetched[lane]
               : e.constant(getElementTypeOrSelf(type), int(lane == 3));
  });
}

/// The type of an interpolant, which only its name and its uses tell.
static Type getInterpolantType(llvm::Argument &parameter, Importer &importer) {
  for (llvm::User *user : parameter.users())
    if (isa<llvm::CallInst>(user) && user->getType()->isFPOrFPVectorTy())
      return importer.convert(user->getType());
  return nullptr;
}

void Importer::importInput(const Node &node, llvm::Argument &parameter) {
  Info info = describe(node);
  StringRef role = node.role();
  if (info.has("absent"))
    for (const Leaf &leaf : getLeaves(parameter.getType()))
      values[&parameter].push_back(e.zero(convert(leaf.type)));
  if (llvm::is_contained(
          {"buffer", "indirect_buffer", "constant", "texture", "sampler"},
          role)) {
    checkKeys(node);
    return importResource(node, parameter, info);
  }
  if (info.has("absent"))
    return;
  if (StringRef feature = getRefusedFeature(role); !feature.empty()) {
    unsupported[&parameter] = {(feature + " are not supported").str(),
                               getGateConstants(info)};
    return;
  }

  checkKeys(node);
  bool isInterpolant = node.has("air.interpolation_function");
  Type type = isInterpolant ? getInterpolantType(parameter, *this)
                            : convert(parameter.getType());
  if (!type)
    return;
  if (role == "stage_in") {
    requireDecided(info);
    if (!parameter.use_empty())
      values[&parameter] = {importStageIn(node, type)};
    return;
  }
  if (role == "vertex_input") {
    requireDecided(info);
    info.set("kind", "attribute")
        .set("location",
             getNumber(node, node.after("air.location_index")).value_or(0));
  } else if (role == "fragment_input") {
    requireDecided(info);
    StringRef site = node.oneOf({"air.centroid", "air.sample"});
    info.set("kind", "varying").set("key", node.text(node.afterRole()));
    info.set("interpolation",
             node.has("air.flat") || getElementTypeOrSelf(type).isInteger()
                 ? "flat"
                 : (site.empty() ? "center" : site.str()) +
                       (node.has("air.no_perspective") ? "_no_perspective"
                                                       : "_perspective"));
  } else if (role == "render_target") {
    info.set("kind", "color_input")
        .set("slot", getNumber(node, node.afterRole()).value_or(0));
  } else {
    info.set("kind", "builtin").set("builtin", role);
    if (role == "barycentric_coord" && node.has("air.no_perspective"))
      info.set("interpolation", "center_no_perspective");
    if (StringRef site = node.oneOf({"air.centroid", "air.sample"});
        !site.empty() && !parameter.use_empty())
      refuse("'{0}' at the {1} is not supported", role, site);
    if (node.has("air.post_depth_coverage"))
      info.flag("post_depth_coverage");
  }
  Term input = e(addArgument(widen(type, info), info));
  Type element = getElementTypeOrSelf(type);
  if (isInterpolant)
    values[&parameter] = {input};
  else
    values[&parameter] = {input.isFloat() ? input.toFloat(element)
                                          : input.resize(getBits(element))};
}

void Importer::importInputs() {
  // Buffers first: stage_in may be fetched from one of them.
  std::vector<Node> inputs;
  for (bool isStageIn : {false, true})
    llvm::copy_if(source.inputs, std::back_inserter(inputs),
                  [&](const Node &node) {
                    return (node.role() == "stage_in") == isStageIn;
                  });
  for (const Node &node : inputs) {
    uint64_t index = node.number(0).value_or(-1);
    if (index >= source.function->arg_size() ||
        values.contains(source.function->getArg(index)))
      refuse("malformed metadata: an input names no parameter of its own");
    importInput(node, *source.function->getArg(index));
  }
  e.entry.setType(e.getFunctionType(e.entry.front().getArgumentTypes(),
                                    e.entry.getResultTypes()));
  e.entry.setAllArgAttrs(argumentAttrs);

  // Two textures that may exist in turn cannot share one binding.
  std::map<std::pair<StringRef, int64_t>, Value> taken;
  for (Value argument : e.entry.getArguments()) {
    Info info = Info::of(argument);
    if (!isHandle(argument.getType()) || info.has("absent"))
      continue;
    auto [other, isNew] =
        taken.try_emplace({info.text("kind"), *info.number("slot")}, argument);
    if (!isNew && other->second.getType() != argument.getType()) {
      requireDecided(info);
      requireDecided(Info::of(other->second));
    }
  }
}

void Importer::importOutputs() {
  llvm::Type *returned = source.function->getReturnType();
  ArrayRef<llvm::Type *> fields =
      returned->isStructTy() ? returned->subtypes()
                             : ArrayRef(&returned, !returned->isVoidTy());
  if (fields.size() != source.outputs.size())
    refuse("malformed metadata: the outputs do not match the returned type");
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  unsigned firstLeaf = 0;
  for (auto [node, field] : llvm::zip(source.outputs, fields)) {
    SmallVector<Leaf, 2> leaves = getLeaves(field);
    unsigned first = std::exchange(firstLeaf, firstLeaf + leaves.size());
    Info info = describe(node);
    StringRef role = node.role();
    if (info.has("absent") || leaves.empty())
      continue;
    requireDecided(info);
    if (StringRef feature = getRefusedFeature(role); !feature.empty())
      refuse("{0} are not supported", feature);
    checkKeys(node);
    if (role == "vertex_output") {
      info.set("kind", "varying").set("key", node.text(node.afterRole()));
    } else if (role == "render_target") {
      info.set("kind", "color")
          .set("location", getNumber(node, node.afterRole()).value_or(0))
          .set("index", getNumber(node, node.afterRole() + 1).value_or(0));
    } else {
      info.set("kind", "builtin").set("builtin", role);
      if (node.has("air.invariant"))
        info.flag("invariant");
      if (StringRef bound = node.oneOf({"air.less", "air.greater"});
          !bound.empty())
        info.set("depth_qualifier", bound);
    }
    Type type = convert(leaves[0].type);
    if (leaves.size() > 1 && (isa<VectorType>(type) || !field->isArrayTy()))
      refuse("the output '{0}' is a struct or matrix", node.name());
    type = widen(type, info);
    types.push_back(leaves.size() > 1 ? withLanes(type, leaves.size()) : type);
    attributes.push_back(upgradeInfo(info.getDictionary()));
    outputLeaves.emplace_back(first, leaves.size());
  }
  e.entry.setType(e.getFunctionType({}, types));
  e.entry.setAllResultAttrs(attributes);
}

void Importer::importReturn(llvm::Value *value) {
  Values leaves = value ? getAll(value) : Values(), results;
  for (auto [index, type] : llvm::enumerate(e.entry.getResultTypes())) {
    auto [first, count] = outputLeaves[index];
    if (!value) {
      results.push_back(e.zero(type));
      continue;
    }
    Term output = e.compose(ArrayRef(leaves).slice(first, count));
    bool isSigned =
        output.bits() > 1 &&
        isSignedName(Info::ofResult(e.entry, index).text("type_name"));
    results.push_back(
        convertNumber(output, isSigned, getElementTypeOrSelf(type), isSigned));
  }
  e.make<ReturnOp>(results);
}

} // namespace mlir::air
