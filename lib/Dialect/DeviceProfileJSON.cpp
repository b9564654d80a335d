// Khronos's profile schema. A file has blocks of "capabilities", and "profiles"
// that list blocks and other profiles. A device has all that its profile lists,
// but of a nested list, only one block. One fact may stand in several of
// Vulkan's structures, so they are told by their members' names.
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/VersionTuple.h"

using namespace llvm;

namespace mlir::air {

using Names = DeviceProfile::Names;
using Number = uint32_t DeviceProfile::*;

constexpr std::pair<StringLiteral, Number> numbers[] = {
#define AIR_DEVICE_LIMIT(structure, name, least) {#name, &DeviceProfile::name},
#include "AirDialect/DeviceLimits.def"
#undef AIR_DEVICE_LIMIT
};
constexpr Number masks[] = {&DeviceProfile::requiredSubgroupSizeStages,
                            &DeviceProfile::supportedStages,
                            &DeviceProfile::supportedOperations};

/// In the order of their bits.
constexpr StringLiteral stageNames[] = {"VERTEX",
                                        "TESSELLATION_CONTROL",
                                        "TESSELLATION_EVALUATION",
                                        "GEOMETRY",
                                        "FRAGMENT",
                                        "COMPUTE"};
constexpr StringLiteral operationNames[] = {
    "BASIC",     "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE",
    "CLUSTERED", "QUAD"};

/// What a device has that has both, or of which only one of the two is known.
static void combine(DeviceProfile &into, const DeviceProfile &other,
                    bool hasBoth) {
  for (Names DeviceProfile::*names :
       {&DeviceProfile::features, &DeviceProfile::vertexFormats,
        &DeviceProfile::storageFormats})
    if (hasBoth)
      (into.*names).insert((other.*names).begin(), (other.*names).end());
    else
      std::erase_if(into.*names, [&](const std::string &name) {
        return !(other.*names).contains(name);
      });
  if (hasBoth)
    into.matrixShapes.insert(other.matrixShapes.begin(),
                             other.matrixShapes.end());
  else
    std::erase_if(into.matrixShapes, [&](const MatrixShape &shape) {
      return !other.matrixShapes.contains(shape);
    });
  for (Number number : make_second_range(numbers)) {
    uint32_t a = into.*number, b = other.*number;
    into.*number = is_contained(masks, number) ? (hasBoth ? a | b : a & b)
                   : hasBoth                   ? std::max(a, b)
                                               : std::min(a, b);
    // This is no limit: neither of two sizes can be relied on.
    if (!hasBoth && number == &DeviceProfile::subgroupSize && a != b)
      into.subgroupSize = 1;
  }
}

/// A profile need not list the formats that Vulkan demands.
static void addDemandedFormats(DeviceProfile &profile) {
  auto add = [](Names &names, StringRef layouts, StringRef kinds) {
    for (StringRef layout : split(layouts, ' '))
      for (StringRef kind : split(kinds, ' '))
        names.insert(("VK_FORMAT_" + layout + "_" + kind).str());
  };
  Names &vertex = profile.vertexFormats, &storage = profile.storageFormats;
  add(vertex, "R8 R8G8 R8G8B8A8", "UNORM SNORM UINT SINT");
  add(vertex, "R16 R16G16 R16G16B16A16", "UNORM SNORM UINT SINT SFLOAT");
  add(vertex, "R32 R32G32 R32G32B32 R32G32B32A32", "UINT SINT SFLOAT");
  add(vertex, "B8G8R8A8", "UNORM");
  add(vertex, "A2B10G10R10", "UNORM_PACK32");
  add(storage, "R8G8B8A8", "UNORM SNORM UINT SINT");
  add(storage, "R16G16B16A16 R32 R32G32 R32G32B32A32", "UINT SINT SFLOAT");
}

namespace {
/// Keeps the first complaint, and goes on as if the value were empty.
class ProfileReader {
public:
  Expected<DeviceProfile> read(const json::Value &file, StringRef name);

private:
  struct Node {
    const json::Value *value;
    std::string key, path;

    Node operator[](StringRef name) const {
      const json::Object *object = value ? value->getAsObject() : nullptr;
      return {object ? object->get(name) : nullptr, name.str(),
              (path.empty() ? "" : path + ".") + name.str()};
    }
  };

  void complain(const Node &node, const Twine &expected) {
    if (complaint.empty())
      complaint = (node.path + ": expected " + expected).str();
  }
  std::vector<Node> getMembers(const Node &node);
  std::vector<Node> getElements(const Node &node);
  StringRef getString(const Node &node);
  uint32_t getNumber(const Node &node);
  uint32_t getMask(const Node &node, StringRef prefix,
                   ArrayRef<StringLiteral> names);
  void addName(const Node &node, StringRef name, Names &names);
  void readFlag(const Node &node, DeviceProfile &out);
  void readProperty(StringRef structure, const Node &node, DeviceProfile &out);
  void readMatrixShape(const Node &row, DeviceProfile &out);
  void readFormat(const Node &format, DeviceProfile &out);
  DeviceProfile readBlock(const Node &reference);
  void readProfile(const Node &profile, DeviceProfile &out);

  Node root;
  Names visited;
  std::string complaint;
};
} // namespace

/// Sorted, so that the first complaint is always the same.
std::vector<ProfileReader::Node> ProfileReader::getMembers(const Node &node) {
  std::vector<Node> members;
  if (const auto *object = node.value ? node.value->getAsObject() : nullptr)
    for (const auto &member : *object)
      members.push_back(node[member.first]);
  else if (node.value)
    complain(node, "an object");
  std::ranges::sort(members, {}, &Node::key);
  return members;
}

std::vector<ProfileReader::Node> ProfileReader::getElements(const Node &node) {
  std::vector<Node> elements;
  if (const auto *array = node.value ? node.value->getAsArray() : nullptr)
    for (auto [index, element] : enumerate(*array))
      elements.push_back({&element, "", node.path + "[" + utostr(index) + "]"});
  else if (node.value)
    complain(node, "a list");
  return elements;
}

StringRef ProfileReader::getString(const Node &node) {
  auto text = node.value ? node.value->getAsString() : std::nullopt;
  if (!text)
    complain(node, "a string");
  return text.value_or("");
}

uint32_t ProfileReader::getNumber(const Node &node) {
  auto number = node.value ? node.value->getAsInteger() : std::nullopt;
  if (!number || !isUInt<32>(*number))
    complain(node, "a whole number from 0 to 4294967295");
  return number.value_or(0);
}

uint32_t ProfileReader::getMask(const Node &node, StringRef prefix,
                                ArrayRef<StringLiteral> names) {
  uint32_t bits = 0, groups = 0;
  for (const Node &element : getElements(node)) {
    StringRef name = getString(element);
    if (!name.consume_front(prefix))
      complain(element, "a name that starts with " + prefix);
    name.consume_back("_BIT");
    if (const auto *found = find(names, name); found != names.end())
      bits |= 1 << (found - names.begin());
    groups |= name == "ALL" ? 0x3f : name == "ALL_GRAPHICS" ? 0x1f : 0;
  }
  // Reports list a group of stages as soon as one of them is there.
  return bits ? bits : groups;
}

void ProfileReader::addName(const Node &node, StringRef name, Names &names) {
  if (name.empty() ||
      !all_of(name, [](char each) { return isAlnum(each) || each == '_'; }) ||
      is_contained(make_first_range(numbers), name))
    complain(node, "one of Vulkan's names as its key");
  names.emplace(name);
}

void ProfileReader::readFlag(const Node &node, DeviceProfile &out) {
  std::optional<bool> flag = node.value->getAsBoolean();
  if (!flag)
    complain(node, "true or false");
  else if (*flag)
    addName(node, node.key, out.features);
}

void ProfileReader::readProperty(StringRef structure, const Node &node,
                                 DeviceProfile &out) {
  StringRef key = node.key;
  bool isOfSubgroups = structure == "VkPhysicalDeviceSubgroupProperties";
  if (key == "limits") {
    for (const Node &limit : getMembers(node))
      if (limit.key != "limits")
        readProperty(structure, limit, out);
  } else if (key == "maxComputeWorkGroupSize") {
    std::vector<Node> axes = getElements(node);
    if (axes.size() != 3)
      return complain(node, "three numbers");
    out.maxComputeWorkGroupSizeX = getNumber(axes[0]);
    out.maxComputeWorkGroupSizeY = getNumber(axes[1]);
    out.maxComputeWorkGroupSizeZ = getNumber(axes[2]);
  } else if (key == "requiredSubgroupSizeStages") {
    out.requiredSubgroupSizeStages =
        getMask(node, "VK_SHADER_STAGE_", stageNames);
  } else if (key ==
             (isOfSubgroups ? "supportedStages" : "subgroupSupportedStages")) {
    out.supportedStages |= getMask(node, "VK_SHADER_STAGE_", stageNames);
  } else if (key == (isOfSubgroups ? "supportedOperations"
                                   : "subgroupSupportedOperations")) {
    out.supportedOperations |=
        getMask(node, "VK_SUBGROUP_FEATURE_", operationNames);
  } else if (key == "roundingModeIndependence" ||
             key == "denormBehaviorIndependence") {
    if (!getString(node).contains("_NONE"))
      out.features.emplace(key);
  } else if (key.starts_with("shader") && key.drop_back(2).ends_with("Float")) {
    readFlag(node, out);
  } else if (const auto *row = find_if(
                 numbers, [&](const auto &row) { return row.first == key; });
             row != std::end(numbers) && !is_contained(masks, row->second)) {
    uint32_t number = out.*row->second = getNumber(node);
    if (key.ends_with("ubgroupSize") &&
        (!isPowerOf2_32(number) || number > 128))
      complain(node, "a power of two up to 128");
  }
}

/// Rows of other scopes and types are of no use here.
void ProfileReader::readMatrixShape(const Node &row, DeviceProfile &out) {
  auto getType = [&](StringRef key) {
    return StringSwitch<std::optional<MatrixShape::Element>>(
               getString(row[key]))
        .Case("VK_COMPONENT_TYPE_FLOAT16_KHR", MatrixShape::Half)
        .Case("VK_COMPONENT_TYPE_BFLOAT16_KHR", MatrixShape::Bfloat)
        .Case("VK_COMPONENT_TYPE_FLOAT32_KHR", MatrixShape::Float)
        .Default(std::nullopt);
  };
  MatrixShape shape{getNumber(row["MSize"]), getNumber(row["NSize"]),
                    getNumber(row["KSize"])};
  std::optional<MatrixShape::Element> operands = getType("AType");
  if (!operands || getType("BType") != operands ||
      getType("CType") != MatrixShape::Float ||
      getType("ResultType") != MatrixShape::Float ||
      getString(row["scope"]) != "VK_SCOPE_SUBGROUP_KHR")
    return;
  shape.operands = *operands;
  out.matrixShapes.insert(shape);
}

void ProfileReader::readFormat(const Node &format, DeviceProfile &out) {
  if (!StringRef(format.key).starts_with("VK_FORMAT_"))
    complain(format, "a key that starts with VK_FORMAT_");
  for (const Node &structure : getMembers(format))
    for (const Node &list : getMembers(structure))
      if (list.key == "bufferFeatures" || list.key == "optimalTilingFeatures")
        for (const Node &element : getElements(list)) {
          StringRef use = getString(element);
          use.consume_front("VK_FORMAT_FEATURE_");
          use.consume_front("2_");
          use.consume_back("_KHR");
          if (use == "VERTEX_BUFFER_BIT")
            addName(format, format.key, out.vertexFormats);
          if (use == "STORAGE_IMAGE_BIT" || use == "STORAGE_TEXEL_BUFFER_BIT")
            addName(format, format.key, out.storageFormats);
        }
}

/// Numbers that the block does not give are zero.
DeviceProfile ProfileReader::readBlock(const Node &reference) {
  DeviceProfile out;
  for (Number number : make_second_range(numbers))
    out.*number = 0;
  Node block = root["capabilities"][getString(reference)];
  if (!block.value)
    complain(reference, "the name of one of the file's capabilities");
  getMembers(block);
  for (const Node &extension : getMembers(block["extensions"]))
    addName(extension, extension.key, out.features);
  for (const Node &structure : getMembers(block["features"]))
    // These have members of the same names as the ones that count.
    if (structure.key != "VkPhysicalDeviceBufferDeviceAddressFeaturesEXT" &&
        structure.key != "VkPhysicalDeviceBufferAddressFeaturesEXT" &&
        structure.key != "VkPhysicalDeviceMeshShaderFeaturesNV")
      for (const Node &feature : getMembers(structure))
        readFlag(feature, out);
  for (const Node &structure : getMembers(block["properties"]))
    // The schema has no place for these, which Vulkan gives as a list.
    if (structure.key == "VkCooperativeMatrixPropertiesKHR")
      for (const Node &row : getElements(structure))
        readMatrixShape(row, out);
    else
      for (const Node &property : getMembers(structure))
        readProperty(structure.key, property, out);
  for (const Node &format : getMembers(block["formats"]))
    readFormat(format, out);
  return out;
}

void ProfileReader::readProfile(const Node &profile, DeviceProfile &out) {
  Node version = profile["api-version"], blocks = profile["capabilities"];
  VersionTuple parsed;
  if (parsed.tryParse(getString(version)) || parsed.getMajor() != 1 ||
      parsed < VersionTuple(1, 1))
    complain(version, "Vulkan 1.1 or later, as in \"1.3.204\"");
  out.minorVersion = std::max(out.minorVersion, parsed.getMinor().value_or(0));
  if (!blocks.value)
    complain(blocks, "a list");
  for (const Node &item : getElements(blocks)) {
    std::vector<Node> choices =
        item.value->getAsArray() ? getElements(item) : std::vector{item};
    if (choices.empty())
      return complain(item, "at least one alternative");
    DeviceProfile common = readBlock(choices.front());
    for (const Node &choice : drop_begin(choices))
      combine(common, readBlock(choice), /*hasBoth=*/false);
    combine(out, common, /*hasBoth=*/true);
  }
}

Expected<DeviceProfile> ProfileReader::read(const json::Value &file,
                                            StringRef name) {
  root = {&file};
  Node profiles = root["profiles"];
  std::vector<Node> all = getMembers(profiles);
  if (all.empty())
    return makeError("profiles: expected an object with a profile, as "
                     "'vulkaninfo --json' writes");
  if (name.empty() && all.size() == 1)
    name = all.front().key;
  if (!profiles[name].value)
    return makeError("profiles: choose one with FILE#NAME, of {0}",
                     join(map_range(all, std::mem_fn(&Node::key)), ", "));
  DeviceProfile out;
  for (Number number : make_second_range(numbers))
    if (!is_contained(masks, number))
      out.*number = 0;
  for (std::vector<Node> pending{profiles[name]}; !pending.empty();) {
    Node profile = std::move(pending.back());
    pending.pop_back();
    if (!visited.insert(profile.key).second)
      continue;
    readProfile(profile, out);
    for (const Node &base : getElements(profile["profiles"])) {
      pending.push_back(profiles[getString(base)]);
      if (!pending.back().value)
        complain(base, "the name of one of the file's profiles");
    }
  }
  if (!complaint.empty())
    return makeError("{0}", complaint);
  // What a profile says counts, even if it is less than Vulkan promises.
  const DeviceProfile promised;
  for (Number number : make_second_range(numbers))
    if (!(out.*number))
      out.*number = promised.*number;
  addDemandedFormats(out);
  return out;
}

/// LLVM's parser recurses without a limit.
static bool isTooDeep(StringRef text) {
  constexpr int deepest = 64;
  int depth = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size() && depth <= deepest; ++at)
    if (text[at] == '"')
      inString = !inString;
    else if (inString)
      at += text[at] == '\\';
    else
      depth += (text[at] == '{' || text[at] == '[') -
               (text[at] == '}' || text[at] == ']');
  return depth > deepest;
}

Expected<DeviceProfile> DeviceProfile::fromJSON(StringRef text,
                                                StringRef name) {
  text.consume_front("\xEF\xBB\xBF");
  if (isTooDeep(text))
    return makeError("it is nested more deeply than any profile");
  Expected<json::Value> file = json::parse(text);
  if (!file)
    return makeError("it is not JSON: {0}", toString(file.takeError()));
  return ProfileReader().read(*file, name);
}

} // namespace mlir::air
