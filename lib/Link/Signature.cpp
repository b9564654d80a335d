#include "Link/Signature.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Container/Node.h"
#include "Link/Builder.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace llvm;

namespace mlir::air::link {

using Kind = Parameter::Kind;

constexpr StringLiteral floatImage = "texture2d<float, sample>",
                        halfImage = "texture2d<half, sample>";

Type *getStoredType(Type *type) {
  return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

/// Metal's name for a scalar or a vector; empty for other types. Only the sign
/// comes from the declared name, which for a flattened struct may be another's.
static std::string nameNumbers(Type *type, StringRef declared = "") {
  auto *vector = dyn_cast<FixedVectorType>(type);
  unsigned lanes = vector ? vector->getNumElements() : 1;
  Type *scalar = type->getScalarType();
  declared.consume_front("packed_");
  StringRef sign = declared.starts_with("u") ? "u" : "";
  std::string name = scalar->isFloatTy()       ? "float"
                     : scalar->isHalfTy()      ? "half"
                     : scalar->isBFloatTy()    ? "bfloat"
                     : scalar->isIntegerTy(1)  ? "bool"
                     : scalar->isIntegerTy(8)  ? sign.str() + "char"
                     : scalar->isIntegerTy(16) ? sign.str() + "short"
                     : scalar->isIntegerTy(32) ? sign.str() + "int"
                     : scalar->isIntegerTy(64) ? sign.str() + "long"
                                               : "";
  if (name.empty() || lanes > 4)
    return "";
  return lanes > 1 ? name + utostr(lanes) : name;
}

static bool isColor(Type *type) {
  return is_contained({"float4", "half4"}, nameNumbers(type));
}

static bool isPosition(Type *type) { return nameNumbers(type) == "float2"; }

static bool isPointerTo(Type *type, AddressSpace space) {
  return unwrap(type) == PointerType::get(type->getContext(), space);
}

static bool isPlainData(Type *type) {
  return type->isAggregateType()
             ? type->isSized() && all_of(type->subtypes(), isPlainData)
             : !nameNumbers(type).empty();
}

/// What the type alone tells; nothing if no host could give it.
static std::optional<Kind> classify(Type *type, StringRef typeName) {
  if (isPlainData(type))
    return Kind::Value;
  if (isPointerTo(type, Device) &&
      (typeName.starts_with("texture") || typeName.starts_with("depth")) &&
      typeName.contains('<'))
    return Kind::Texture;
  if (isPointerTo(type, ConstantSpace) && typeName == "sampler")
    return Kind::Sampler;
  if (type->isPointerTy() && !typeName.contains("function_table") &&
      (isPointerTo(type, Device) || isPointerTo(type, ConstantSpace)))
    return Kind::Buffer;
  return std::nullopt;
}

namespace {
/// A parameter, as the metadata describes it.
struct Input {
  Argument *argument;
  Node node;

  Type *getType() const { return argument->getType(); }
  StringRef getTypeName() const { return node.typeName(); }
  /// Without the suffix that a part of a struct has.
  std::string getName() const {
    StringRef name = node.name().empty() ? argument->getName() : node.name();
    name = name.split(".coerce").first;
    return name.empty() ? "argument" + utostr(argument->getArgNo())
                        : name.str();
  }
  Parameter as(Kind kind, StringRef typeName) const {
    return {kind, getName(), typeName.str(), getType(), argument};
  }
};

class Reader {
public:
  Reader(Function &function, Node row, const Options &options);

  Error readVisible(bool isStitchable);
  Error readCoreImage();
  Error place();

  Signature signature;

private:
  void add(Parameter parameter) {
    signature.parameters.push_back(std::move(parameter));
  }
  void addSource(StringRef typeName) {
    add({Kind::Texture, "source", typeName.str(),
         PointerType::get(function.getContext(), Device)});
  }
  Error addByType(const Input &input);
  bool startsWithLayer() const;
  bool fits(Effect effect) const;
  bool isSampler(size_t first) const;
  Error choosePixels();
  Error placeMember(Parameter &member);

  Function &function;
  Node row;
  const Options &options;
  std::vector<Input> inputs;
};
} // namespace

Reader::Reader(Function &function, Node row, const Options &options)
    : function(function), row(row), options(options) {
  for (Argument &argument : function.args())
    inputs.push_back({&argument, Node()});
  for (Node node : row.child(2).children())
    if (node.unsignedNumber(0).value_or(-1) < inputs.size())
      inputs[*node.unsignedNumber(0)].node = node;
}

Error Reader::addByType(const Input &input) {
  std::optional<Kind> kind = classify(input.getType(), input.getTypeName());
  if (!kind)
    return makeError("no host can give the parameter '{0}' ({1}), so the "
                     "function can only be linked to a shader that calls it",
                     input.getName(), to_string(*input.getType()));
  add(input.as(*kind, input.getTypeName()));
  return Error::success();
}

//===-- SwiftUI -----------------------------------------------------------===//

bool Reader::startsWithLayer() const {
  if (inputs.size() < 3 || !isPointerTo(inputs[1].getType(), Device))
    return false;
  auto *map = dyn_cast<ArrayType>(inputs[2].getType());
  return map && map->getNumElements() == 5 && isPosition(map->getElementType());
}

bool Reader::fits(Effect effect) const {
  if (inputs.empty() || !isPosition(inputs[0].getType()))
    return false;
  if (effect == Effect::Distortion)
    return isPosition(function.getReturnType());
  if (nameNumbers(function.getReturnType()) != "half4")
    return false;
  if (effect == Effect::Color)
    return inputs.size() > 1 && nameNumbers(inputs[1].getType()) == "half4";
  return startsWithLayer() == (effect == Effect::Layer);
}

Error Reader::readVisible(bool isStitchable) {
  if (!options.parameters.empty())
    return makeError("--parameter is for Core Image kernels");
  std::optional<Effect> &effect = signature.effect = options.effect;
  if (effect && !fits(*effect))
    return makeError("the function does not have the signature of a {0} effect",
                     stringifyEffect(*effect));
  for (Effect guess :
       {Effect::Color, Effect::Layer, Effect::Distortion, Effect::Fill})
    if (isStitchable && !effect && fits(guess))
      effect = guess;

  ArrayRef<Input> rest = inputs;
  if (effect == Effect::Distortion)
    addSource(halfImage);
  if (effect)
    add(rest.consume_front().as(Kind::Position, ""));
  if (effect == Effect::Color)
    add(rest.consume_front().as(Kind::Pixel, halfImage));
  if (effect == Effect::Layer) {
    add(rest.consume_front().as(Kind::Texture, halfImage));
    signature.parameters.back().name = "layer";
    add(rest.consume_front().as(Kind::LayerMap, ""));
  }
  for (const Input &input : rest)
    if (Error error = addByType(input))
      return error;

  Type *result = function.getReturnType();
  if (effect || result->isVoidTy())
    return Error::success();
  if (!isPlainData(result))
    return makeError("no host can take the result ({0}), so the function can "
                     "only be linked to a shader that calls it",
                     to_string(*result));
  Node output = row.child(1).child(0);
  add({Kind::Value, "result", output.typeName().str(), result});
  return Error::success();
}

//===-- Core Image --------------------------------------------------------===//

bool Reader::isSampler(size_t first) const {
  return first + 3 < inputs.size() &&
         inputs[first].node.has("air.ci_texture") &&
         isPointerTo(inputs[first].getType(), Device) &&
         inputs[first + 1].node.has("air.ci_sampler") &&
         inputs[first + 2].node.has("air.ci_pointer") &&
         isPosition(inputs[first + 3].getType());
}

/// `sample_t` is `float4`, so AIR does not tell an image from a colour.
Error Reader::choosePixels() {
  NamedValues choices = options.parameters;
  bool isLeading = signature.effect == Effect::ColorKernel;
  for (Parameter &parameter : signature.parameters) {
    if (parameter.kind != Kind::Value || !isColor(parameter.type)) {
      isLeading &= parameter.kind == Kind::Position;
      continue;
    }
    auto choice = choices.extract(parameter.name);
    if (choice && choice.mapped() != "image" && choice.mapped() != "value")
      return makeError("--parameter: expected image or value, not '{0}'",
                       choice.mapped());
    if (choice ? choice.mapped() == "image" : isLeading) {
      parameter.kind = Kind::Pixel;
      parameter.typeName = floatImage;
    }
  }
  if (choices.empty())
    return Error::success();
  return makeError("--parameter: the kernel has no float4 or half4 '{0}'",
                   choices.begin()->first);
}

Error Reader::readCoreImage() {
  if (options.effect)
    return makeError("--effect is for visible functions; a Core Image "
                     "kernel's signature tells its kind");
  Type *result = function.getReturnType();
  if (!isColor(result) && !isPosition(result))
    return makeError("a Core Image kernel must return a colour or a position, "
                     "not {0}",
                     to_string(*result));
  signature.effect = isColor(result) ? Effect::ColorKernel : Effect::WarpKernel;
  if (signature.effect == Effect::WarpKernel)
    addSource(floatImage);
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Input &input = inputs[index];
    if (isSampler(index)) {
      add(input.as(Kind::Texture, floatImage));
      for (Kind kind : {Kind::Private, Kind::Private, Kind::Position})
        add(inputs[++index].as(kind, ""));
      if (signature.effect == Effect::ColorKernel)
        signature.effect = Effect::GeneralKernel;
    } else if (isPosition(input.getType()) &&
               (input.node.name().ends_with(".coerce") ||
                input.argument->getName().ends_with(".coerce") ||
                input.getTypeName().ends_with("destination"))) {
      add(input.as(Kind::Position, ""));
    } else if (Error error = addByType(input)) {
      return error;
    }
  }
  add({Kind::Value, Signature::heightName.str(), "float",
       Type::getFloatTy(function.getContext())});
  return choosePixels();
}

//===-- Slots and offsets -------------------------------------------------===//

Error Reader::placeMember(Parameter &member) {
  const DataLayout &layout = function.getDataLayout();
  Type *stored = getStoredType(member.type), *element = unwrap(member.type);
  for (; element->isArrayTy(); element = unwrap(element->getArrayElementType()))
    member.count = SaturatingMultiply<uint64_t>(
        std::max<uint64_t>(member.count, 1), element->getArrayNumElements());
  member.typeName = nameNumbers(element, member.typeName);
  if (member.typeName.empty() || stored->isEmptyTy())
    return makeError("an effect's arguments are numbers, vectors and matrices, "
                     "and '{0}' is {1}",
                     member.name, to_string(*member.type));
  Align alignment = layout.getABITypeAlign(stored);
  member.offset = alignTo(signature.bytes, alignment);
  member.elementBytes = layout.getTypeAllocSize(getStoredType(element));
  signature.bytes = member.offset + layout.getTypeAllocSize(stored);
  signature.alignment = std::max(signature.alignment, alignment.value());
  return Error::success();
}

Error Reader::place() {
  unsigned buffers = signature.effect ? 1 : 0, textures = 0, samplers = 0;
  StringSet<> names;
  for (Parameter &parameter : signature.parameters) {
    if (parameter.kind >= Kind::Position)
      continue;
    // Two flattened structs may have members of one name.
    while (!names.insert(parameter.name).second)
      parameter.name += "_";
    if (parameter.kind != Kind::Value || !signature.effect)
      parameter.slot = parameter.isImage()               ? textures++
                       : parameter.kind == Kind::Sampler ? samplers++
                                                         : buffers++;
    else if (Error error = placeMember(parameter))
      return error;
  }
  signature.bytes = alignTo(signature.bytes, signature.alignment);
  return Error::success();
}

Expected<Signature> Signature::read(Function &function,
                                    const Options &options) {
  Node kernel = Node::find(function, "air.ci"),
       row = kernel ? kernel : Node::find(function, "air.visible");
  if (!row)
    return makeError("malformed metadata: the function is in neither "
                     "!air.visible nor !air.ci");
  if (!isSmall(function.getFunctionType()))
    return makeError("the function's parameters are past the limit of {0} "
                     "scalars or {1} levels",
                     limits::valueScalars, limits::nesting);
  Reader reader(function, row, options);
  if (Error error =
          kernel ? reader.readCoreImage()
                 : reader.readVisible(row.child(3).has("air.stitching_info")))
    return error;
  if (Error error = reader.place())
    return error;
  return std::move(reader.signature);
}

} // namespace mlir::air::link
