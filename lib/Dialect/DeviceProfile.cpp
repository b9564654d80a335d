// The short form is "{vulkan1.3 shaderInt16 subgroupSize=32 vertex:R8_UINT
// matrix:16x8x16:f16}".
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace mlir::air {

constexpr StringLiteral formatPrefix = "VK_FORMAT_";

constexpr StringLiteral elementNames[] = {"f16", "bf16", "f32"};

std::optional<MatrixShape> MatrixShape::parse(StringRef text) {
  MatrixShape shape{};
  if (text.consumeInteger(10, shape.m) || !text.consume_front("x") ||
      text.consumeInteger(10, shape.n) || !text.consume_front("x") ||
      text.consumeInteger(10, shape.k) || !text.consume_front(":") ||
      !is_contained(elementNames, text))
    return std::nullopt;
  shape.operands = Element(find(elementNames, text) - elementNames);
  return shape;
}

std::string MatrixShape::print() const {
  return formatv("{0}x{1}x{2}:{3}", m, n, k, elementNames[operands]);
}

bool DeviceProfile::allowsSubgroupSize(unsigned lanes) const {
  constexpr uint32_t computeStage = 0x20;
  return lanes == subgroupSize ||
         (has("subgroupSizeControl") &&
          (requiredSubgroupSizeStages & computeStage) &&
          minSubgroupSize <= lanes && lanes <= maxSubgroupSize);
}

std::string DeviceProfile::print() const {
  std::string text = "{vulkan1." + utostr(minorVersion);
  raw_string_ostream stream(text);
#define AIR_DEVICE_LIMIT(structure, name, least)                               \
  if (name != (least))                                                         \
    stream << " " #name "=" << name;
#include "AirDialect/DeviceLimits.def"
#undef AIR_DEVICE_LIMIT
  for (StringRef name : features)
    stream << ' ' << name;
  for (StringRef name : vertexFormats)
    stream << " vertex:" << name.substr(formatPrefix.size());
  for (StringRef name : storageFormats)
    stream << " storage:" << name.substr(formatPrefix.size());
  for (const MatrixShape &shape : matrixShapes)
    stream << " matrix:" << shape.print();
  return text + '}';
}

static bool readWord(StringRef word, DeviceProfile &profile) {
  auto [key, number] = word.split('=');
#define AIR_DEVICE_LIMIT(structure, name, least)                               \
  if (key == #name)                                                            \
    return to_integer(number, profile.name, 10);
#include "AirDialect/DeviceLimits.def"
#undef AIR_DEVICE_LIMIT
  if (word.consume_front("vulkan1."))
    return to_integer(word, profile.minorVersion, 10) && profile.minorVersion;
  if (word.consume_front("matrix:")) {
    std::optional<MatrixShape> shape = MatrixShape::parse(word);
    if (shape)
      profile.matrixShapes.insert(*shape);
    return shape.has_value();
  }
  if (word.consume_front("vertex:"))
    profile.vertexFormats.insert((formatPrefix + word).str());
  else if (word.consume_front("storage:"))
    profile.storageFormats.insert((formatPrefix + word).str());
  else
    profile.features.emplace(word);
  return !word.empty() &&
         all_of(word, [](char each) { return isAlnum(each) || each == '_'; });
}

static Expected<DeviceProfile> readText(StringRef text, StringRef name) {
  if (!text.starts_with("{vulkan1."))
    return DeviceProfile::fromJSON(text, name);
  text = text.drop_front().rtrim();
  if (!text.consume_back("}"))
    return makeError("the short form ends with '}'");
  if (!name.empty())
    return makeError("the short form has no profile '{0}'", name);
  DeviceProfile profile;
  SmallVector<StringRef> words;
  SplitString(text, words);
  for (StringRef word : words)
    if (!readWord(word, profile))
      return makeError("'{0}': expected a feature, or a limit and its number",
                       word.take_front(80));
  return profile;
}

static Expected<DeviceProfile> readFile(StringRef argument) {
  constexpr uint64_t mostBytes = 64 << 20;
  auto [path, name] = sys::fs::exists(argument)
                          ? std::pair(argument, StringRef())
                          : argument.rsplit('#');
  sys::fs::file_status status;
  std::error_code failure = sys::fs::status(path, status);
  if (!failure && (status.type() == sys::fs::file_type::character_file ||
                   status.getSize() > mostBytes))
    return makeError("'{0}' is no file of at most 64 MB", path);
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return makeError("cannot read '{0}': {1}", path, file.getError().message());
  Expected<DeviceProfile> profile = readText((*file)->getBuffer(), name);
  if (!profile)
    return makeError("{0}: {1}", path, toString(profile.takeError()));
  return profile;
}

Expected<std::shared_ptr<const DeviceProfile>>
DeviceProfile::load(StringRef argument) {
  // Each pass reads the options from the module again.
  thread_local std::string lastText;
  thread_local std::shared_ptr<const DeviceProfile> last;
  if (last && argument == lastText)
    return last;
  bool isText = argument.ltrim().starts_with("{");
  Expected<DeviceProfile> read =
      isText ? readText(argument.ltrim(), "") : readFile(argument);
  if (!read)
    return read.takeError();
  auto profile = std::make_shared<const DeviceProfile>(std::move(*read));
  if (isText) {
    lastText = argument;
    last = profile;
  }
  return profile;
}

} // namespace mlir::air
