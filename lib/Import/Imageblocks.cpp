// Per-pixel memory. An explicit imageblock is a buffer of structs, row after
// row, and an implicit one is the render targets as storage images:
//
//   block.data(p)->depth         ->   imageblock[(tile * size + p).y * width +
//   ...] block.read(p).albedo         ->   target 1 read at tile * size + p
//
// A fragment function reaches its own pixel of either, in raster order.
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Limits.h"
#include "Import/Importer.h"
#include "air-c/AirReflection.h"

namespace mlir::air {

void Importer::declareImageblock(const Node &node) {
  int64_t bytes =
      node.number(node.after("air.imageblock_data_size")).value_or(0);
  if (bytes <= 0 || uint64_t(bytes) > limits::valueScalars ||
      (imageblock && bytes != imageblockStride))
    refuse("malformed metadata: the size of the imageblock is wrong");
  if (imageblock)
    return;
  imageblockStride = bytes;
  imageblock = addHiddenBuffer(
      AIR_SLOT_IMAGEBLOCK, "imageblock", Access::ReadWrite,
      LayoutAttr::get(e.getContext(), {}, bytes, {},
                      readLayout(node, e.getContext()).getMembers()));
}

Term Importer::getTileSize() {
  if (const Size3 &size = options.tileSize)
    return e.mapLanes(2, [&](unsigned axis) { return e.i32((*size)[axis]); });
  return e.builtin(Builtin::dispatch_threads_per_threadgroup, 2);
}

/// Of a fragment its own, and of a tile function the one at this place.
Term Importer::getPixel(Value inTile) {
  if (!inTile)
    return e.term<BuiltinOp>(withLanes(e.getF32Type(), 2), Builtin::position)
        .toInteger(32, /*isSigned=*/false);
  Term size = getTileSize();
  return e.builtin(Builtin::threadgroup_position_in_grid, 2) * size + inTile;
}

/// A fragment's; null with one sample.
Value Importer::getSample() {
  if (options.sampleCount == 1)
    return nullptr;
  // As an argument it also says that the function runs for each sample.
  for (auto [port, argument] :
       llvm::zip(inputPorts, e.entry.front().getArguments()))
    if (auto role = dyn_cast<BuiltinRoleAttr>(port.role);
        role && role.getBuiltin() == Builtin::sample_id &&
        argument.getType().isInteger(32))
      return argument;
  Value sample =
      addArgument({e.getI32Type(),
                   BuiltinRoleAttr::get(e.getContext(), Builtin::sample_id)});
  declareArguments();
  return sample;
}

/// From a rate and an index. Each sample counts as a colour of its own.
Value Importer::nextSample(Call &call) {
  int64_t rate = call.nextConstant();
  Term index = call.nextInteger();
  if (rate < 0 || rate > 2 || (rate == 0 && options.sampleCount > 1))
    refuse(
        "an access of a multisample imageblock must name a colour or a sample");
  return options.sampleCount > 1 ? Value(index) : nullptr;
}

Value Importer::locatePixel(Term pixel, Value sample) {
  Term row = pixel[1], width = row;
  if (e.entry.getStage() == Stage::Fragment) {
    width = e.builtin(Builtin::imageblock_width);
  } else {
    Term groups = e.builtin(Builtin::threadgroups_per_grid, 3),
         size = getTileSize();
    width = groups[0] * size[0];
    row = row + e.builtin(Builtin::threadgroup_position_in_grid, 3)[2] *
                    groups[1] * size[1];
  }
  Term index = row * width + pixel[0];
  return e.offset(imageblock,
                  sample ? index * options.sampleCount + sample : index,
                  imageblockStride);
}

/// Gives the value that is read, unless one is `written`.
Value Importer::accessTarget(unsigned slot, StringRef typeName, Type type,
                             Term pixel, Value sample, Value written) {
  MLIRContext *context = e.getContext();
  auto role = ColorInputAttr::get(context, slot);
  StringRef kind = getFormatKind(role, options);
  if (kind == "none")
    return e.zero(type);
  Type element = getElementTypeOrSelf(type);
  bool isFloat = isa<FloatType>(element),
       isSigned = kind.empty() ? isSignedName(typeName) : kind == "int";
  if (isReference(type) || getBits(type) > 32 || getLanes(type) > 4 ||
      (!kind.empty() && isFloat == kind.ends_with("int")))
    refuse("colour {0} is a {1}, which its format cannot hold", slot, typeName);
  auto image =
      TextureType::get(context, sample ? Shape::D2Multisample : Shape::D2,
                       isFloat    ? Texel::Float
                       : isSigned ? Texel::Int
                                  : Texel::Uint,
                       Access::ReadWrite);
  Value &target = targets[slot];
  if (!target) {
    target = addArgument(
        {image, role,
         DeclaredAttr::get(context, "color" + std::to_string(slot), typeName)});
    declareArguments();
  }
  if (target.getType() != image)
    refuse("colour {0} is accessed as two kinds of number", slot);
  Type lane = isFloat ? Type(e.getF32Type()) : e.getI32Type();
  Values inputs;
  if (written)
    inputs = {writeFormat(convertNumber(e(written), isSigned, lane, isSigned),
                          kind.empty() ? "float" : kind)};
  Value texel =
      e.make<TextureOp>(written ? nullptr : withLanes(lane, 4),
                        written ? TextureVerb::Write : TextureVerb::Read,
                        target, Value(), Value(pixel), Value(), Value(),
                        Value(), Value(), sample, Value(), ValueRange(), inputs,
                        IntegerAttr(), CombineAttr())
          .getResult();
  if (written)
    return nullptr;
  Term read = readFormat(e(texel), kind, element);
  return e.mapLanes(getLanes(type),
                    [&](unsigned index) { return read[index]; });
}

//===-- Fragment functions ------------------------------------------------===//

static unsigned getAlignment(int64_t stride, uint64_t offset) {
  return llvm::MinAlign(16, stride | offset);
}

bool Importer::importImageblockInput(const Node &node,
                                     llvm::Argument &parameter) {
  Stage stage = e.entry.getStage();
  Values &leaves = values[&parameter];
  if (node.role() == "imageblock" && stage == Stage::Kernel) {
    if (node.has("implicit"))
      implicitMembers = node.child(node.after("air.struct_type_info"));
    else
      declareImageblock(node);
    for (const Leaf &leaf : getLeaves(parameter.getType()))
      leaves.push_back(e.zero(convert(leaf.type)));
  } else if (node.role() == "imageblock_data" && stage == Stage::Fragment) {
    declareImageblock(node);
    e.entry.setRasterOrder(true);
    Value sample = getSample(), own = locatePixel(getPixel(nullptr), sample);
    for (const Leaf &leaf : getLeaves(parameter.getType()))
      leaves.push_back(e.load(convert(leaf.type), e.offset(own, leaf.offset),
                              getAlignment(imageblockStride, leaf.offset)));
  } else if (node.role() == "render_target" && stage == Stage::Fragment &&
             options.fetch == Fetch::Interlock && !parameter.use_empty()) {
    e.entry.setRasterOrder(true);
    Value sample = getSample();
    leaves = {accessTarget(getNumber(node, node.afterRole()).value_or(0),
                           node.typeName(), convert(parameter.getType()),
                           getPixel(nullptr), sample)};
  } else {
    values.erase(&parameter);
    return false;
  }
  return true;
}

bool Importer::isStoredOutput(const Node &node) {
  if (e.entry.getStage() != Stage::Fragment)
    return false;
  if (node.role() != "render_target" || options.fetch != Fetch::Interlock)
    return node.role() == "imageblock_data";
  return llvm::any_of(source.inputs, [&](const Node &input) {
    uint64_t index = input.number(0).value_or(-1);
    return input.role() == "render_target" &&
           !readDeclared(input).getAbsent() &&
           index < source.function->arg_size() &&
           !source.function->getArg(index)->use_empty() &&
           getNumber(input, input.afterRole()) ==
               getNumber(node, node.afterRole());
  });
}

void Importer::storeOutput(const Node &node, llvm::Type *field,
                           ValueRange leaves) {
  e.entry.setRasterOrder(true);
  Value sample = getSample();
  Term pixel = getPixel(nullptr);
  if (node.role() == "render_target") {
    if (getNumber(node, node.afterRole() + 1).value_or(0) || leaves.size() != 1)
      refuse("--fetch=interlock does not blend, and so has no second source");
    accessTarget(getNumber(node, node.afterRole()).value_or(0), node.typeName(),
                 leaves[0].getType(), pixel, sample, leaves[0]);
    return;
  }
  declareImageblock(node);
  Value own = locatePixel(pixel, sample);
  for (auto [leaf, value] : llvm::zip(getLeaves(field), leaves))
    e.store(value, e.offset(own, leaf.offset),
            getAlignment(imageblockStride, leaf.offset));
}

/// A store cannot wait for tests that come after the function.
void Importer::checkStoredOutputs() {
  if (storedOutputs.empty())
    return;
  bool decidesTests =
      llvm::any_of(llvm::seq(e.entry.getNumResults()), [&](unsigned index) {
        return getResultRole<BuiltinRoleAttr>(e.entry, index);
      });
  if (decidesTests || (!e.entry.getEarlyFragmentTests() &&
                       !listOpsOf<DiscardOp>(e.entry).empty()))
    refuse("a function that writes {0} is not supported if it sets its depth, "
           "stencil or coverage, or discards without early_fragment_tests",
           imageblock ? "an imageblock" : "a target under --fetch=interlock");
  e.entry.setEarlyFragmentTests(true);
}

//===-- Tile functions ----------------------------------------------------===//

static Term nextPlace(Call &call) {
  Term place = call.nextInteger();
  if (getLanes(place.getType()) != 2)
    call.malformed();
  return place;
}

/// Runs `store` for each sample of a mask.
static void forEachSample(Term mask, unsigned count,
                          function_ref<void(Value)> store) {
  Emitter &e = mask.getEmitter();
  for (unsigned sample : llvm::seq(count))
    e.when((mask & (1 << sample)).ne(0),
           [&] { store(count > 1 ? Value(e.i32(sample)) : nullptr); });
}

Imported Importer::importImplicitAccess(Call &call) {
  Value written = call.stem == "store" ? Value(call.next()) : nullptr;
  int64_t slot = call.nextConstant();
  // A member's type, its name and the key come before its number.
  StringRef typeName;
  for (unsigned at = 2; at < implicitMembers.size(); ++at)
    if (implicitMembers.text(at) == "air.render_target" &&
        implicitMembers.number(at + 1) == slot)
      typeName = implicitMembers.text(at - 2);
  if (typeName.empty() || slot < 0 || slot > 7)
    refuse("malformed metadata: the imageblock has no colour {0}", slot);
  Type type = written ? written.getType() : call.resultType();
  Term pixel = getPixel(nextPlace(call));
  if (written && call.name.contains(".mask.")) {
    forEachSample(call.nextInteger(), options.sampleCount, [&](Value sample) {
      accessTarget(slot, typeName, type, pixel, sample, written);
    });
    return Values();
  }
  Value read =
      accessTarget(slot, typeName, type, pixel, nextSample(call), written);
  return written ? Values() : Values{read};
}

Imported Importer::importImageblockCall(Call &call) {
  if (e.entry.getStage() != Stage::Kernel)
    return std::nullopt;
  StringRef stem = call.stem;
  auto narrow = [&](Term value) {
    return Values{value.resize(getBits(call.resultType()))};
  };
  if (stem == "get_imageblock_width" || stem == "get_imageblock_height")
    return narrow(getTileSize()[stem.ends_with("height")]);
  if (stem == "get_imageblock_samples" || stem == "get_imageblock_num_colors")
    return narrow(e.i32(options.sampleCount));
  if (stem == "get_color_coverage_mask") {
    nextPlace(call);
    return narrow(e.i32(1) << (call.nextInteger() & 7));
  }
  if ((stem == "load" || stem == "store") &&
      call.name.contains(".implicit_imageblock."))
    return importImplicitAccess(call);
  if (!imageblock)
    return std::nullopt;
  if (stem == "imageblock_data") {
    Term pixel = getPixel(nextPlace(call));
    return Values{locatePixel(pixel, nextSample(call))};
  }
  if (!call.name.starts_with("air.store.imageblock.mask."))
    return std::nullopt;
  // The pointer leads to the first sample.
  Term value = call.next(), first = call.nextPointer(),
       mask = call.nextInteger();
  unsigned align = getAlignment(imageblockStride, call.nextConstant());
  forEachSample(mask, options.sampleCount, [&](Value sample) {
    e.store(value, sample ? e.offset(first, sample, imageblockStride) : first,
            align);
  });
  return Values();
}

} // namespace mlir::air
