// Builtins, push constants, attributes, varyings and render targets.
#include "Conversion/Converter.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::StorageClass;

namespace {
struct BuiltinRow {
  StringLiteral name, vulkanName;
  /// As Vulkan declares it; 0 for an array of one.
  unsigned lanes;
  /// Initials of the stages that read it and, in capitals, that write it.
  StringLiteral stages;
};
} // namespace

constexpr BuiltinRow builtinRows[] = {
    {"global_id", "GlobalInvocationId", 3, "k"},
    {"group_id", "WorkgroupId", 3, "k"},
    {"group_count", "NumWorkgroups", 3, "k"},
    {"thread_position_in_threadgroup", "LocalInvocationId", 3, "k"},
    {"thread_index_in_threadgroup", "LocalInvocationIndex", 1, "k"},
    {"subgroup", "SubgroupId", 1, "k"},
    {"subgroup_lane", "SubgroupLocalInvocationId", 1, "kvf"},
    {"vertex_id", "VertexIndex", 1, "v"},
    {"instance_id", "InstanceIndex", 1, "v"},
    {"base_vertex", "BaseVertex", 1, "v"},
    {"base_instance", "BaseInstance", 1, "v"},
    {"amplification_id", "ViewIndex", 1, "vf"},
    {"position", "Position", 4, "V"},
    {"position", "FragCoord", 4, "f"},
    {"point_size", "PointSize", 1, "V"},
    {"clip_distance", "ClipDistance", 0, "V"},
    {"render_target_array_index", "Layer", 1, "Vf"},
    {"viewport_array_index", "ViewportIndex", 1, "Vf"},
    {"front_facing", "FrontFacing", 1, "f"},
    {"helper_thread", "HelperInvocation", 1, "f"},
    {"point_coord", "PointCoord", 2, "f"},
    {"primitive_id", "PrimitiveId", 1, "f"},
    {"barycentric_coord", "BaryCoordKHR", 3, "f"},
    {"barycentric_coord_no_perspective", "BaryCoordNoPerspKHR", 3, "f"},
    {"sample_id", "SampleId", 1, "f"},
    {"sample_mask_in", "SampleMask", 0, "f"},
    {"sample_mask", "SampleMask", 0, "F"},
    {"depth", "FragDepth", 1, "F"},
    {"stencil", "FragStencilRefEXT", 1, "F"}};

static const BuiltinRow *findBuiltin(StringRef name, Stage stage,
                                     bool isOutput) {
  char initial = stringifyStage(stage).front();
  for (const BuiltinRow &row : builtinRows)
    if (row.name == name &&
        row.stages.contains(isOutput ? llvm::toUpper(initial) : initial))
      return &row;
  return nullptr;
}

/// Each has its place, whether or not the others are read.
constexpr std::pair<StringLiteral, unsigned> pushConstantOffsets[] = {
    {"base_thread", 0},    {"base_group", 16},    {"grid_threads", 32},
    {"grid_groups", 48},   {"group_size", 64},    {"stage_in_origin", 80},
    {"stage_in_size", 96}, {"sample_count", 112}, {"view_count", 116}};

void Converter::declarePushConstants(ArrayRef<Operation *> ops) {
  llvm::StringMap<Type> read;
  for (Operation *op : ops)
    if (auto builtin = dyn_cast<BuiltinOp>(op))
      read[stringifyBuiltin(builtin.getBuiltin())] = builtin.getType();
  SmallVector<Type> members;
  SmallVector<uint32_t> offsets;
  SmallVector<Info> reflected;
  // The stages of a pipeline share the bytes, and each has slots of its own.
  // This one takes a place that only the other kind of pipeline has a use for.
  constexpr unsigned alphaOffsets[] = {/*kernel*/ 112, /*vertex*/ 0,
                                       /*fragment*/ 16};
  std::multimap<unsigned, StringRef> places{
      {alphaOffsets[int(entry.getStage())], "textures_without_alpha"}};
  for (auto [name, offset] : pushConstantOffsets)
    places.emplace(offset, name);
  for (auto [offset, name] : places)
    if (Type type = read.lookup(name)) {
      pushedNames.push_back(name);
      members.push_back(type);
      offsets.push_back(offset);
      reflected.push_back(Info(context)
                              .set("name", name)
                              .set("offset", offset)
                              .set("size", getBytes(type)));
    }
  reflection.set("push_constants", reflected);
  if (!members.empty())
    pushConstants =
        addGlobal("dispatch", spirv::StructType::get(members, offsets),
                  StorageClass::PushConstant);
}

Value Converter::readBuiltin(StringRef name, Type type) {
  auto load = [&](Value pointer) {
    return spirv::LoadOp::create(*this, loc, pointer);
  };
  if (auto *pushed = llvm::find(pushedNames, name); pushed != pushedNames.end())
    return load(
        spirv::AccessChainOp::create(*this, loc, addressOf(pushConstants),
                                     i32(pushed - pushedNames.begin())));
  if (name == "threads_per_threadgroup" && !groupSize.empty()) {
    Values axes;
    for (Operation *symbol : groupSize)
      axes.push_back(createReference(*this, loc, symbol));
    return compose(axes);
  }
  const BuiltinRow *row =
      findBuiltin(name, entry.getStage(), /*isOutput=*/false);
  // SPIRV-Cross would move the position to the sample, and drop the view.
  bool isMetalsOwn =
      options.target == Target::Metal &&
      (name == "position" || name.starts_with("amplification_") ||
       ((entry.getStage() == Stage::Kernel || !row) &&
        (name.contains("group") || name.contains("_grid"))));
  if (!row && !isMetalsOwn) {
    refuse("the builtin input '" + name + "' is not supported in " +
           stringifyStage(entry.getStage()) + " functions");
    return nullptr;
  }
  Type element = getElementTypeOrSelf(type);
  spirv::GlobalVariableOp &global = builtins[name];
  if (!global && isMetalsOwn) {
    global = addGlobal(name, type, StorageClass::Input);
    global->setAttr(builtinAttrName, getStringAttr(name));
  } else if (!global) {
    global = addGlobal(name,
                       row->lanes ? withLanes(element, row->lanes)
                                  : spirv::ArrayType::get(element, 1),
                       StorageClass::Input);
    decorate(global, Decoration::BuiltIn, getStringAttr(row->vulkanName));
    if (entry.getStage() == Stage::Fragment && row->lanes &&
        element.isInteger(32))
      decorate(global, Decoration::Flat);
  }
  Value pointer = addressOf(global);
  if (!isMetalsOwn && !row->lanes)
    pointer = spirv::AccessChainOp::create(*this, loc, pointer, i32(0));
  return resizeVector(load(pointer), getLanes(type));
}

/// Adds what reflection says of the type, and gives the type that SPIR-V needs:
/// Vulkan wants the sign to match the format's.
static Type describeType(Info &info, Type type) {
  StringRef name = info.text("type_name");
  name.consume_front("packed_");
  bool isFloat = getElementTypeOrSelf(type).isF32();
  bool isSigned =
      !isFloat && !name.starts_with("u") && !name.starts_with("bool");
  info.set("component_type", isFloat    ? "float"
                             : isSigned ? "int"
                                        : "uint")
      .set("components", getLanes(type));
  return isSigned ? withElement(type, IntegerType::get(type.getContext(), 32,
                                                       IntegerType::Signed))
                  : type;
}

void Converter::declareInputs() {
  SmallVector<Info> infos, reflected;
  for (Value argument : entry.getArguments())
    infos.push_back(Info::of(argument));
  auto locations = assignLocations(entry, infos, options);
  if (failed(locations)) {
    isRefused = true;
    return;
  }
  for (auto [argument, info, location] :
       llvm::zip(entry.getArguments(), infos, *locations)) {
    Type type = argument.getType();
    if (info.is("color_input") && !argument.use_empty())
      values[argument] = readColorInput(argument);
    if (isReference(type) || info.is("color_input"))
      continue;
    Type declared = describeType(info, type);
    if (location)
      info.set("location", *location);
    else if (info.is("varying"))
      info.erase("location");
    if (!info.is("builtin"))
      info.flag("used", !argument.use_empty());
    reflected.push_back(info);
    if (argument.use_empty())
      continue;
    if (getLanes(type) > 4)
      return refuse("the input '" + info.text("name") +
                    "' has more than four components");
    if (!info.number("location"))
      return refuse("the input '" + info.text("name") + "' has no location");
    auto global = varyings[argument] =
        addGlobal(info.text("name"), declared, StorageClass::Input);
    decorate(global, Decoration::Location, *info.number("location"));
    StringRef mode = info.text("interpolation");
    for (auto [word, decoration] :
         {std::pair{"flat", Decoration::Flat},
          {"centroid", Decoration::Centroid},
          {"sample", Decoration::Sample},
          {"no_perspective", Decoration::NoPerspective}})
      if (mode.contains(word))
        decorate(global, decoration);
    Value value = spirv::LoadOp::create(*this, loc, addressOf(global));
    values[argument] =
        declared == type ? value : emit("spirv.Bitcast", type, value);
  }
  reflection.set("inputs", reflected);
}

Value Converter::convertInterpolation(InterpolateOp op) {
  static constexpr StringLiteral names[] = {
      "InterpolateAtCentroid", "InterpolateAtSample", "InterpolateAtOffset"};
  Values operands{addressOf(varyings[op.getVarying()])};
  if (op.getWhere())
    operands.push_back(get(op.getWhere()));
  // To return to Metal's origin, SPIRV-Cross adds 7/16 where a half is due.
  if (options.target == Target::Metal && op.getWhere() &&
      isa<VectorType>(op.getWhere().getType())) {
    auto type = cast<VectorType>(operands[1].getType());
    Value rest = constant(DenseElementsAttr::get(type, 1.f / 16));
    operands[1] = emit("spirv.FAdd", type, {operands[1], rest});
  }
  return createGLInst(*this, loc, names[int(op.getSite())], op.getType(),
                      operands);
}

void Converter::writeBuiltin(const Info &info, Value value) {
  StringRef name = info.text("builtin");
  const BuiltinRow *row =
      findBuiltin(name, entry.getStage(), /*isOutput=*/true);
  if (!row)
    return refuse("the builtin output '" + name + "' is not supported in " +
                  stringifyStage(entry.getStage()) + " functions");
  Type type = value.getType();
  if (!row->lanes && !isa<spirv::ArrayType>(type))
    type = spirv::ArrayType::get(getElementTypeOrSelf(type), getLanes(type));
  if (name == "position" && options.flipY && getLanes(type) == 4) {
    Value y = emit("spirv.FNegate", getF32Type(), extract(value, 1));
    value =
        compose({extract(value, 0), y, extract(value, 2), extract(value, 3)});
  }
  auto global = addGlobal(name, type, StorageClass::Output);
  decorate(global, Decoration::BuiltIn, getStringAttr(row->vulkanName));
  if (info.has("invariant"))
    decorate(global, Decoration::Invariant);
  // By element, since MSL's sample mask is no array.
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    for (unsigned index : llvm::seq(array.getNumElements())) {
      Value place = spirv::AccessChainOp::create(*this, loc, addressOf(global),
                                                 i32(index));
      spirv::StoreOp::create(*this, loc, place, extract(value, index));
    }
  else
    spirv::StoreOp::create(*this, loc, addressOf(global), value);
  if (name == "depth")
    addMode(spirv::ExecutionMode::DepthReplacing);
  if (name == "stencil")
    addMode(spirv::ExecutionMode::StencilRefReplacingEXT);
  if (StringRef bound = info.text("depth_qualifier"); bound == "less")
    addMode(spirv::ExecutionMode::DepthLess);
  else if (bound == "greater")
    addMode(spirv::ExecutionMode::DepthGreater);
  else if (!bound.empty())
    refuse("the depth qualifier '" + bound + "' is not supported");
}

void Converter::writeOutputs(ValueRange results) {
  if (entry.getStage() == Stage::Fragment) {
    addMode(spirv::ExecutionMode::OriginUpperLeft);
    if (entry.getEarlyFragmentTests()) {
      addMode(spirv::ExecutionMode::EarlyFragmentTests);
      reflection.flag("early_fragment_tests");
    }
  }
  SmallVector<Info> infos;
  for (unsigned index : llvm::seq(entry.getNumResults()))
    infos.push_back(Info::ofResult(entry, index));
  constexpr StringLiteral layer = "render_target_array_index";
  bool amplifies = builtins.contains("amplification_id") ||
                   llvm::is_contained(pushedNames, "view_count");
  // Amplification is multiview, in which each view is a layer.
  if (amplifies && isVulkan() &&
      (builtins.contains(layer) || llvm::any_of(infos, [&](const Info &info) {
         return info.text("builtin") == layer;
       })))
    return refuse("Vulkan cannot combine vertex amplification with " + layer);
  auto locations = assignLocations(entry, infos, options);
  isRefused |= failed(locations);
  if (isRefused)
    return;
  bool hasPointSize = false;
  for (auto [value, type, info, location] :
       llvm::zip(results, entry.getResultTypes(), infos, *locations)) {
    Type declared = describeType(info, type);
    hasPointSize |= info.text("builtin") == "point_size";
    if (info.is("builtin")) {
      writeBuiltin(info, value);
      continue;
    }
    if (getLanes(type) > 4)
      return refuse("the output '" + info.text("name") +
                    "' has more than four components");
    if (location)
      info.set("location", *location);
    auto global = addGlobal(info.has("name") ? info.text("name") : "color",
                            declared, StorageClass::Output);
    decorate(global, Decoration::Location, info.number("location").value_or(0));
    if (info.number("index") > 0)
      decorate(global, Decoration::Index, *info.number("index"));
    if (location && !getElementTypeOrSelf(type).isF32())
      decorate(global, Decoration::Flat);
    spirv::StoreOp::create(
        *this, loc, addressOf(global),
        declared == type ? value : emit("spirv.Bitcast", declared, value));
  }
  // Vulkan draws no points without it.
  if (entry.getStage() == Stage::Vertex && !hasPointSize && !results.empty() &&
      isVulkan())
    writeBuiltin(Info(context).set("builtin", "point_size"),
                 constant(getF32Type(), 1));
  reflection.set("outputs", infos);
}

} // namespace mlir::air
