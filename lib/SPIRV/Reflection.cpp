#include "SPIRV/Reflection.h"

namespace mlir::air {

std::string toUTF8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static json::Value toJSON(Attribute attr) {
  return TypeSwitch<Attribute, json::Value>(attr)
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case([](IntegerAttr number) { return number.getValue().getSExtValue(); })
      .Case([](FloatAttr number) {
        // JSON has no infinity.
        double limit = std::numeric_limits<float>::max();
        return std::fmin(std::fmax(number.getValueAsDouble(), -limit), limit);
      })
      .Case([](StringAttr text) { return toUTF8(text); })
      .Case([](ArrayAttr list) {
        return json::Array(llvm::map_range(list, toJSON));
      })
      .Case([](DictionaryAttr dictionary) {
        json::Object object;
        for (NamedAttribute entry : dictionary)
          object[toUTF8(entry.getName())] = toJSON(entry.getValue());
        return object;
      })
      .Default([](Attribute) { return nullptr; });
}

static Attribute toAttribute(const json::Value &value, Builder &builder) {
  if (const json::Object *object = value.getAsObject()) {
    NamedAttrList entries;
    for (const auto &[key, entry] : *object)
      entries.append(StringRef(key), toAttribute(entry, builder));
    return builder.getDictionaryAttr(entries);
  }
  if (const json::Array *array = value.getAsArray())
    return builder.getArrayAttr(llvm::map_to_vector(
        *array, [&](auto &entry) { return toAttribute(entry, builder); }));
  if (std::optional<StringRef> text = value.getAsString())
    return builder.getStringAttr(*text);
  if (std::optional<bool> flag = value.getAsBoolean())
    return builder.getBoolAttr(*flag);
  if (std::optional<int64_t> number = value.getAsInteger())
    return builder.getI64IntegerAttr(*number);
  if (std::optional<double> number = value.getAsNumber())
    return builder.getF64FloatAttr(*number);
  return builder.getUnitAttr();
}

json::Object getReflection(spirv::ModuleOp module) {
  if (auto known = module->getAttrOfType<DictionaryAttr>(reflectionAttrName))
    return std::move(*toJSON(known).getAsObject());
  return {};
}

void setReflection(spirv::ModuleOp module, json::Object reflection) {
  Builder builder(module);
  module->setAttr(reflectionAttrName,
                  toAttribute(std::move(reflection), builder));
}

json::Object *findResource(json::Object &reflection, Operation *variable) {
  json::Array *resources = reflection.getArray("resources");
  auto index = variable->getAttrOfType<IntegerAttr>(resourceAttrName);
  if (!resources || !index || index.getValue().uge(resources->size()))
    return nullptr;
  return (*resources)[index.getValue().getZExtValue()].getAsObject();
}

void addResource(json::Object &reflection, Operation *variable,
                 json::Object resource) {
  if (!reflection.getArray("resources"))
    reflection["resources"] = json::Array();
  json::Array &resources = *reflection.getArray("resources");
  variable->setAttr(resourceAttrName,
                    Builder(variable).getI64IntegerAttr(resources.size()));
  resources.push_back(std::move(resource));
}

StringRef getComponentName(Type scalar) {
  return isa<FloatType>(scalar)     ? "float"
         : scalar.isSignedInteger() ? "int"
                                    : "uint";
}

std::string getFormatName(spirv::ImageFormat format) {
  if (format == spirv::ImageFormat::R11fG11fB10f)
    return "r11f_g11f_b10f";
  StringRef name = spirv::stringifyImageFormat(format);
  if (name.consume_back("Snorm"))
    return name.lower() + "_snorm";
  return name.consume_front("Rgb10") ? "rgb10_" + name.lower() : name.lower();
}

TypeDescriber::TypeDescriber(spirv::ModuleOp module) : module(module) {
  for (TypeInfoOp info : module.getOps<TypeInfoOp>())
    infos[info.getType()] = info;
}

std::string TypeDescriber::getName(Type type) const {
  type = stripArrays(type);
  if (auto vector = dyn_cast<VectorType>(type))
    return getName(vector.getElementType()) +
           std::to_string(vector.getNumElements());
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return llvm::formatv("{0}{1}x{2}", getName(matrix.getElementType()),
                         matrix.getNumColumns(), matrix.getNumRows());
  if (isa<FloatType>(type))
    return type.isF16() ? "half" : type.isF32() ? "float" : "double";
  if (type.isInteger(1))
    return "bool";
  if (type.isInteger())
    return std::string(type.isSignedInteger() ? "" : "u") +
           (type.isInteger(8)    ? "char"
            : type.isInteger(16) ? "short"
            : type.isInteger(32) ? "int"
                                 : "long");
  TypeInfoOp info = infos.lookup(type);
  return toUTF8(info ? info.getTypeName().value_or("") : "");
}

StringRef TypeDescriber::getMemberName(spirv::StructType type,
                                       unsigned index) const {
  TypeInfoOp info = infos.lookup(type);
  ArrayAttr names = info ? info.getMemberNamesAttr() : nullptr;
  return names && index < names.size()
             ? cast<StringAttr>(names[index]).getValue()
             : "";
}

uint64_t TypeDescriber::getMemberSize(spirv::StructType parent,
                                      unsigned index) const {
  Type type = parent.getElementType(index);
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return uint64_t(array.getArrayStride()) *
           getArrayLength(module, array).value_or(0);
  if (auto nested = dyn_cast<spirv::StructType>(type))
    return getSize(nested);
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return uint64_t(getMatrixStride(parent, index)) *
           (getMemberDecoration(parent, index, spirv::Decoration::RowMajor)
                ? matrix.getNumRows()
                : matrix.getNumColumns());
  return getPlainSize(type);
}

uint64_t TypeDescriber::getSize(spirv::StructType type) const {
  if (auto known = sizes.find(type); known != sizes.end())
    return known->second;
  uint64_t size = 0;
  if (type.hasOffset())
    for (unsigned index : llvm::seq(type.getNumElements()))
      size = std::max(size,
                      type.getMemberOffset(index) + getMemberSize(type, index));
  return sizes[type] = size;
}

json::Array TypeDescriber::getMembers(spirv::StructType type,
                                      unsigned &budget) const {
  json::Array members;
  if (!type.hasOffset())
    return members;
  for (auto [index, memberType] : llvm::enumerate(type.getElementTypes())) {
    json::Object member{{"name", toUTF8(getMemberName(type, index))},
                        {"type_name", getName(memberType)},
                        {"offset", type.getMemberOffset(index)},
                        {"size", getMemberSize(type, index)}};
    if (auto array = dyn_cast<spirv::ArrayType>(memberType))
      member["count"] = getArrayLength(module, array).value_or(0);
    else if (getArrayElement(memberType))
      member["count"] = 0;
    if (unsigned stride = getArrayStride(memberType))
      member["stride"] = stride;
    if (unsigned stride = getMatrixStride(type, index))
      member["matrix_stride"] = stride;
    if (getMemberDecoration(type, index, spirv::Decoration::RowMajor))
      member["row_major"] = true;
    auto nested = dyn_cast<spirv::StructType>(stripArrays(memberType));
    if (nested && budget > nested.getNumElements()) {
      budget -= nested.getNumElements();
      member["members"] = getMembers(nested, budget);
    }
    members.push_back(std::move(member));
  }
  return members;
}

json::Array TypeDescriber::getMembers(spirv::StructType type) const {
  // Structs that share members spell out to exponentially many.
  unsigned budget = 1 << 16;
  return getMembers(type, budget);
}

static void describeImage(spirv::ImageType image, json::Object &resource) {
  static constexpr const char *shapes[] = {"1d", "2d",     "3d", "cube",
                                           "2d", "buffer", "2d"};
  std::string shape = shapes[unsigned(image.getDim()) % std::size(shapes)];
  if (image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled)
    shape += "_ms";
  if (image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed)
    shape += "_array";
  bool isInput = image.getDim() == spirv::Dim::SubpassData;
  bool isBuffer = image.getDim() == spirv::Dim::Buffer;
  resource["kind"] = isInput ? "color_input" : "texture";
  resource["descriptor"] =
      isInput ? "input_attachment"
      : isStorageImage(image)
          ? (isBuffer ? "storage_texel_buffer" : "storage_image")
          : (isBuffer ? "uniform_texel_buffer" : "sampled_image");
  resource["shape"] = shape;
  resource["depth"] = image.getDepthInfo() == spirv::ImageDepthInfo::IsDepth;
  resource["texel"] = getComponentName(image.getElementType());
  if (image.getImageFormat() != spirv::ImageFormat::Unknown)
    resource["format"] = getFormatName(image.getImageFormat());
}

static StringRef getDeclaredAccess(spirv::GlobalVariableOp variable) {
  return isDecoratedThroughout(variable, spirv::Decoration::NonWritable)
             ? "read"
         : isDecoratedThroughout(variable, spirv::Decoration::NonReadable)
             ? "write"
             : "read_write";
}

json::Object
TypeDescriber::describeDescriptor(spirv::GlobalVariableOp variable) const {
  json::Object resource{{"set", variable.getDescriptorSet().value_or(0)},
                        {"binding", variable.getBinding().value_or(0)}};
  Type type = getPointee(variable.getType());
  uint64_t count = 1;
  for (; getArrayElement(type); type = getArrayElement(type)) {
    auto array = dyn_cast<spirv::ArrayType>(type);
    count *= array ? getArrayLength(module, array).value_or(0) : 0;
    resource["count"] = count;
  }
  if (spirv::ImageType image = getImageType(type)) {
    describeImage(image, resource);
    resource["access"] =
        isStorageImage(image) ? getDeclaredAccess(variable) : "sample";
    if (type != image && image.getDim() != spirv::Dim::Buffer)
      resource["descriptor"] = "combined_image_sampler";
  } else if (getOpaqueInstruction(type)) {
    resource["kind"] = resource["descriptor"] =
        isHandleType(type) ? "sampler" : "acceleration_structure";
  } else {
    bool isStorage = isStorageBuffer(variable.getType());
    resource["kind"] = "buffer";
    resource["descriptor"] = isStorage ? "storage_buffer" : "uniform_buffer";
    resource["access"] = isStorage ? getDeclaredAccess(variable) : "read";
  }
  return resource;
}

} // namespace mlir::air
