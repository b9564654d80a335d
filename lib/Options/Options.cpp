#include "AirDialect/Options.h"
#include "AirDialect/Error.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Operation.h"

using llvm::Error;

namespace mlir::air {

constexpr StringLiteral targetNames[] = {"vulkan1.1", "vulkan1.2", "vulkan1.3",
                                         "metal", "webgpu"};
constexpr StringLiteral bufferNames[] = {"views", "words", "addresses"};
constexpr StringLiteral featureNames[] = {"int8",
                                          "int16",
                                          "int64",
                                          "float16",
                                          "storage8",
                                          "storage16",
                                          "buffer-addresses",
                                          "float-atomics",
                                          "int64-atomics",
                                          "float-controls",
                                          "half-rounding"};

StringRef getName(Target target) { return targetNames[int(target)]; }
StringRef getName(Feature feature) { return featureNames[int(feature)]; }

// Each `parse` returns what it expected if the text is not that.
using Complaint = std::optional<std::string>;

template <typename Enum>
static Complaint parseEnum(StringRef text, ArrayRef<StringLiteral> names,
                           Enum &value) {
  const StringLiteral *found = llvm::find(names, text);
  if (found == names.end())
    return "one of " + llvm::join(names, ", ");
  value = Enum(found - names.begin());
  return std::nullopt;
}

static Complaint parse(StringRef text, Target &value) {
  return parseEnum(text, targetNames, value);
}
static Complaint parse(StringRef text, Buffers &value) {
  return parseEnum(text, bufferNames, value);
}
static Complaint parse(StringRef text, Feature &value) {
  return parseEnum(text, featureNames, value);
}
static Complaint parse(StringRef text, std::string &value) {
  value = text;
  return text.empty() ? Complaint("a value") : std::nullopt;
}
static Complaint parse(StringRef text, unsigned &value) {
  return text.getAsInteger(10, value) ? Complaint("a number") : std::nullopt;
}
static Complaint parse(StringRef text, OptionalNumber &value) {
  return parse(text, value.emplace());
}
static Complaint parse(StringRef text, bool &value) {
  value = text.empty() || text == "true" || text == "1";
  if (value || text == "false" || text == "0")
    return std::nullopt;
  return "true or false";
}

static Complaint parse(StringRef text, Size3 &value) {
  value = {1, 1, 1};
  unsigned axis = 0;
  for (StringRef part : llvm::split(text, ','))
    if (axis > 2 || parse(part, (*value)[axis]) || (*value)[axis++] == 0)
      return "one to three positive numbers";
  return std::nullopt;
}

template <typename T>
static Complaint parse(StringRef text, std::set<T> &values) {
  for (StringRef part : llvm::split(text, ',')) {
    T value;
    if (Complaint complaint = parse(part, value))
      return complaint;
    values.insert(value);
  }
  return std::nullopt;
}

template <typename Key, typename T>
static Complaint parse(StringRef text, std::map<Key, T> &values) {
  if (!text.contains('='))
    return "KEY=VALUE";
  auto [keyText, valueText] = text.rsplit('=');
  Key key;
  if (Complaint complaint = parse(keyText, key))
    return *complaint + " before the '='";
  if (Complaint complaint = parse(valueText, values[key]))
    return *complaint + " after the '='";
  return std::nullopt;
}

static Complaint checkRanges(const Options &options) {
  if (!llvm::isPowerOf2_32(options.subgroupSize) || options.subgroupSize > 128)
    return "a power of two up to 128";
  if (!llvm::isPowerOf2_32(options.bufferOffsetAlignment))
    return "a power of two";
  if (const Size3 &size = options.groupSize)
    if (double((*size)[0]) * (*size)[1] * (*size)[2] > 1024)
      return "at most 1024 threads";
  for (const auto &[kind, base] : options.bindingBases)
    if (!llvm::is_contained({"buffer", "texture", "sampler", "color"}, kind))
      return "buffer, texture, sampler or color before the '='";
  return std::nullopt;
}

ArrayRef<OptionInfo> Options::describe() {
  using namespace applies;
  static constexpr OptionInfo rows[] = {
#define AIR_OPTION(Type, field, initial, flag, where, valueName, help)         \
  {flag, valueName, help, where},
#include "AirDialect/Options.def"
#include "AirDialect/SPIRV/Options.def"
#undef AIR_OPTION
  };
  return rows;
}

static std::optional<Complaint> apply(Options &options, StringRef name,
                                      StringRef value) {
#define AIR_OPTION(Type, field, initial, flag, ...)                            \
  if (name == flag)                                                            \
    return parse(value, options.field);
#include "AirDialect/Options.def"
#include "AirDialect/SPIRV/Options.def"
#undef AIR_OPTION
  return std::nullopt;
}

Error Options::set(StringRef setting) {
  auto [name, value] = setting.split('=');
  Options changed = *this;
  std::optional<Complaint> result = apply(changed, name, value);
  if (!result)
    return makeError("unknown option '{0}'", name);
  if (Complaint complaint = *result ? *result : checkRanges(changed))
    return makeError("--{0}: expected {1}, not '{2}'", name, *complaint, value);
  *this = std::move(changed);
  settings.push_back(setting.str());
  return Error::success();
}

bool Options::has(Feature feature) const {
  if (target == Target::WebGPU || disabledFeatures.contains(feature))
    return false;
  if (feature == Feature::BufferAddresses || feature == Feature::Int64Atomics)
    return target != Target::Metal && has(Feature::Int64);
  if (feature == Feature::Storage8)
    return has(Feature::Int8);
  if (feature == Feature::Storage16 || feature == Feature::Float16)
    return has(Feature::Int16);
  return true;
}

Options Options::of(Operation *op) {
  Options options;
  while (op && !op->hasAttr(attributeName))
    op = op->getParentOp();
  // The dialect's verifier has checked the settings.
  if (auto list = op ? op->getAttrOfType<ArrayAttr>(attributeName) : nullptr)
    for (StringRef setting : list.getAsValueRange<StringAttr>()) {
      auto [name, value] = setting.split('=');
      apply(options, name, value);
      options.settings.push_back(setting.str());
    }
  // WebGPU has neither addresses nor two variables on one binding.
  if (options.target == Target::WebGPU)
    options.buffers = Buffers::Words;
  return options;
}

void Options::addTo(Operation *module) const {
  Options stored = of(module);
  llvm::SetVector<StringRef> all(llvm::from_range, stored.settings);
  for (StringRef setting : settings) {
    all.remove(setting);
    all.insert(setting);
  }
  if (!all.empty())
    module->setAttr(attributeName,
                    Builder(module).getStrArrayAttr(all.getArrayRef()));
}

} // namespace mlir::air
