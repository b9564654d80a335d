// The parameters that the host binds: buffers, textures and samplers.
//
// An array of buffers becomes one argument for each slot, and an array of
// handles one argument with a count. AIR passes either kind as a struct of its
// elements, or as a pointer to them, for which a variable is filled:
//
//   array<texture2d<float>, 2> maps  ->  %maps {count = 2}
//                                        %array = air.variable 16
//                                        store %maps[0], %maps[1] in %array
#include "Import/Importer.h"

namespace mlir::air {

constexpr unsigned pointerBytes = 8;

Value Importer::addBuffer(const Node &node, DeclaredAttr declared, Space space,
                          unsigned slot, bool noAlias) {
  MLIRContext *context = e.getContext();
  if (space == Space::Thread)
    refuse("malformed metadata: the buffer '{0}' is in thread memory",
           node.name());
  if (space == Space::Threadgroup && !hasThreadgroups(e.entry.getStage()))
    refuse("the threadgroup memory of a tile, '{0}', is not supported in {1} "
           "functions",
           node.name(), source.stage);
  LayoutAttr content =
      readLayout(node, context, /*ordersTextures=*/e.entry.getRasterOrder());
  Access access =
      symbolizeAccess(node.oneOf({"air.read", "air.write", "air.read_write"}))
          .value_or(Access::ReadWrite);
  Attribute role = BufferAttr::get(context, slot, access, content, noAlias);
  if (space == Space::Threadgroup)
    role = ThreadgroupBufferAttr::get(context, slot, content);
  return addArgument({PointerType::get(context, space), role, declared});
}

Value Importer::addHiddenBuffer(unsigned slot, StringRef name, Access access,
                                LayoutAttr content) {
  MLIRContext *context = e.getContext();
  Value buffer =
      addArgument({PointerType::get(context, Space::Device),
                   BufferAttr::get(context, slot, access,
                                   content ? content : LayoutAttr::get(context),
                                   /*no_alias=*/false),
                   DeclaredAttr::get(context, name)});
  declareArguments();
  return buffer;
}

TextureType makeOrdered(TextureType type, StringRef name) {
  if (type.isStorage())
    return type;
  if (type.getAccess() == Access::Sample || type.getTexel() == Texel::Depth)
    refuse("a raster order group is not supported on '{0}', which is sampled "
           "or holds depths",
           name);
  return TextureType::get(type.getContext(), type.getShape(), type.getTexel(),
                          Access::ReadWrite);
}

/// The declared access outranks that in the name of the type.
static Type readHandleType(const Node &node, bool isOrdered,
                           MLIRContext *context) {
  if (node.role() == "sampler")
    return SamplerType::get(context);
  std::optional<TextureType> named = parseTextureType(node.typeName(), context);
  if (!named)
    refuse("the texture type '{0}' is not supported", node.typeName());
  std::optional<Access> access = symbolizeAccess(
      node.oneOf({"air.sample", "air.read", "air.write", "air.read_write"}));
  auto type = TextureType::get(context, named->getShape(), named->getTexel(),
                               access.value_or(named->getAccess()));
  return isOrdered ? makeOrdered(type, node.name()) : type;
}

/// A parameter that is a value, which the host passes in a buffer.
void Importer::importValue(Value buffer, llvm::Argument &parameter) {
  for (const Leaf &leaf : getLeaves(parameter.getType()))
    values[&parameter].push_back(e.load(convert(leaf.type),
                                        e.offset(buffer, leaf.offset),
                                        llvm::MinAlign(16, leaf.offset)));
}

Value Importer::storeInVariable(ValueRange elements, Space space) {
  Value array = e.variable(space == Space::Device ? Space::Constant : space,
                           pointerBytes * elements.size());
  for (auto [index, element] : llvm::enumerate(elements))
    e.store(element, e.offset(array, pointerBytes * index), pointerBytes);
  return array;
}

static bool isUnboundTexture(const Node &node, int64_t slot, int64_t count,
                             const Options &options) {
  if (node.role() != "texture")
    return false;
  int64_t unbound = llvm::count_if(options.unboundTextures, [&](int64_t each) {
    return each >= slot && each < slot + count;
  });
  if (unbound && unbound != count)
    refuse("--unbound-texture must name all the textures of '{0}', or none",
           node.name());
  return unbound;
}

void Importer::importResource(const Node &node, llvm::Argument &parameter,
                              DeclaredAttr declared) {
  unsigned location = node.after("air.location_index");
  // The slot of what does not exist may be anything.
  if (declared.getAbsent() && !node.number(location))
    return;
  std::optional<int64_t> slot = getNumber(node, location);
  int64_t count =
      std::max<int64_t>(getNumber(node, location + 1).value_or(1), 1);
  if (!slot)
    refuse("malformed metadata: '{0}' has no slot", node.name());
  SmallVector<Leaf, 2> leaves = getLeaves(parameter.getType());
  if (leaves.empty())
    refuse("malformed metadata: '{0}' is empty", node.name());
  auto pointer = dyn_cast<PointerType>(convert(leaves[0].type));
  if (node.role() == "constant")
    return importValue(
        addBuffer(node, declared, Space::Constant, *slot, /*noAlias=*/false),
        parameter);
  if (!pointer)
    refuse("malformed metadata: '{0}' is no pointer", node.name());
  bool pointsToArray = !parameter.getType()->isAggregateType() &&
                       (count > 1 || pointer.getSpace() == Space::Thread ||
                        node.typeName().starts_with("array"));

  Values elements;
  bool isHandle = node.role() == "texture" || node.role() == "sampler";
  if (isHandle) {
    bool isOrdered = e.entry.getRasterOrder() && !parameter.use_empty() &&
                     node.has("air.raster_order_group");
    Type type = readHandleType(node, isOrdered, e.getContext());
    auto role = HandleAttr::get(
        e.getContext(), *slot,
        count > 1 || pointsToArray ? OptionalNumber(count) : std::nullopt,
        /*levels=*/{}, /*embedded=*/{});
    Value first = addArgument({type, role, declared});
    markHandle(first, type);
    if (isUnboundTexture(node, *slot, count, options))
      first = e.zero(type);
    for (int64_t index : llvm::seq(count))
      elements.push_back(e.offset(first, index));
  } else {
    Space space = pointer.getSpace();
    if (pointsToArray)
      space = symbolizeSpace(
                  node.number(node.after("air.address_space")).value_or(1))
                  .value_or(Space::Device);
    // Of an array, the promise would be about the array of pointers.
    bool noAlias =
        !pointsToArray && count == 1 &&
        parameter.getAttributes().hasAttribute("air-buffer-no-alias");
    for (int64_t index : llvm::seq(count))
      elements.push_back(
          addBuffer(node, declared, space, *slot + index, noAlias));
  }
  if (declared.getAbsent())
    return;

  if (pointsToArray) {
    Value array = storeInVariable(elements, pointer.getSpace());
    if (isHandle)
      handleArrays[array] = elements.front();
    elements = {array};
  } else if (elements.size() != leaves.size()) {
    refuse("malformed metadata: the length of '{0}' is wrong", node.name());
  }
  values[&parameter] = elements;
}

} // namespace mlir::air
