#include "Container/VaryingKeys.h"
#include "Container/Metallib.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Bitcode/LLVMBitCodes.h"
#include "llvm/Bitstream/BitstreamReader.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace mlir::air {

/// How far the key of a varying is behind this word of its node; 0 if the word
/// is not the stage's role of a varying.
static size_t getKeyDistance(std::optional<StringRef> word, StringRef stage) {
  if (stage == "mesh")
    return word == "air.mesh_vertex_data" || word == "air.mesh_primitive_data"
               ? 2
               : 0;
  return word ==
         (stage == "vertex" ? "air.vertex_output" : "air.fragment_input");
}

/// `has` tells whether the varying's node has a word.
static std::string nameInterpolation(StringRef stage,
                                     function_ref<bool(StringRef)> has) {
  if (stage != "fragment")
    return "";
  if (has("air.flat"))
    return "flat";
  return std::string(has("air.centroid") ? "centroid"
                     : has("air.sample") ? "sample"
                                         : "center") +
         (has("air.no_perspective") ? "_no_perspective" : "_perspective");
}

/// Those of a mesh lie some levels down, in its type.
static void addKeys(const MDNode &node, StringRef stage, unsigned levels,
                    KeyList &keys) {
  ArrayRef<MDOperand> operands = node.operands();
  auto has = [&](StringRef word) {
    return any_of(operands, [&](const MDOperand &operand) {
      return operand && operand.equalsStr(word);
    });
  };
  for (auto [at, operand] : enumerate(operands)) {
    if (auto *word = dyn_cast_or_null<MDString>(operand))
      if (size_t distance = getKeyDistance(word->getString(), stage);
          distance && at + distance < operands.size())
        if (auto *key = dyn_cast_or_null<MDString>(operands[at + distance]))
          return keys.push_back(
              {key->getString().str(), nameInterpolation(stage, has)});
    bool isInType = levels < 3 || (at && operands[at - 1] &&
                                   operands[at - 1].equalsStr("air.mesh"));
    if (auto *inner = dyn_cast_or_null<MDNode>(operand);
        inner && levels && isInType && (levels != 2 || at < 3))
      addKeys(*inner, stage, levels - 1, keys);
  }
}

std::vector<KeyList> listVaryingKeys(const Module &module, StringRef stage) {
  std::vector<KeyList> lists;
  NamedMDNode *entries = module.getNamedMetadata(("air." + stage).str());
  if (!entries)
    return lists;
  // An entry is its function, its outputs and its inputs.
  unsigned position = stage == "vertex" ? 1 : 2;
  SmallPtrSet<MDNode *, 8> seen;
  for (MDNode *entry : entries->operands()) {
    auto *ports = position < entry->getNumOperands()
                      ? dyn_cast_or_null<MDNode>(entry->getOperand(position))
                      : nullptr;
    if (!ports || !seen.insert(ports).second)
      continue;
    lists.emplace_back();
    for (const MDOperand &operand : ports->operands())
      if (auto *port = dyn_cast_or_null<MDNode>(operand))
        addKeys(*port, stage, stage == "mesh" ? 3 : 0, lists.back());
  }
  return lists;
}

namespace {
/// Reads the strings and plain nodes of a module's metadata.
class Scanner {
public:
  explicit Scanner(StringRef bitcode) : cursor(bitcode) {}

  /// Returns false if the bitcode is damaged, or has no metadata.
  bool read();
  std::vector<KeyList> findLists(StringRef stage) const;

private:
  bool enter(unsigned block);
  bool readTypes();
  void addNode(unsigned code, ArrayRef<uint64_t> record);
  bool readStrings(ArrayRef<uint64_t> record, StringRef blob);
  bool readRecord(unsigned abbreviation);
  ArrayRef<uint64_t> getOperands(size_t node) const {
    return ArrayRef(operands).slice(nodes[node].first, nodes[node].count);
  }

  struct Node {
    uint64_t id;
    size_t first, count;
  };

  BitstreamCursor cursor;
  std::optional<uint64_t> metadataType;
  /// By the number that an operand has for them; 0 is null.
  std::vector<std::optional<StringRef>> strings{1};
  BumpPtrAllocator oldStrings;
  std::vector<Node> nodes;
  SmallVector<uint64_t, 0> operands;
};
} // namespace

/// Skips to the next block of this kind in the current one.
bool Scanner::enter(unsigned block) {
  while (auto next = expectedToOptional(cursor.advance())) {
    if (next->Kind == BitstreamEntry::Record) {
      // Unlike reading, skipping trusts a damaged abbreviation.
      SmallVector<uint64_t, 32> record;
      if (!expectedToOptional(cursor.readRecord(next->ID, record)))
        return false;
    } else if (next->Kind != BitstreamEntry::SubBlock) {
      return false;
    } else if (next->ID == block) {
      return !errorToBool(cursor.EnterSubBlock(block));
    } else if (next->ID == bitc::TYPE_BLOCK_ID_NEW
                   ? !readTypes()
                   : errorToBool(cursor.SkipBlock())) {
      return false;
    }
  }
  return false;
}

bool Scanner::readTypes() {
  if (errorToBool(cursor.EnterSubBlock(bitc::TYPE_BLOCK_ID_NEW)))
    return false;
  uint64_t type = 0;
  while (auto next = expectedToOptional(cursor.advanceSkippingSubblocks())) {
    if (next->Kind != BitstreamEntry::Record)
      return next->Kind == BitstreamEntry::EndBlock;
    SmallVector<uint64_t, 32> record;
    std::optional<unsigned> code =
        expectedToOptional(cursor.readRecord(next->ID, record));
    if (!code)
      return false;
    if (code == bitc::TYPE_CODE_METADATA)
      metadataType = type;
    type +=
        code != bitc::TYPE_CODE_NUMENTRY && code != bitc::TYPE_CODE_STRUCT_NAME;
  }
  return false;
}

void Scanner::addNode(unsigned code, ArrayRef<uint64_t> record) {
  size_t first = operands.size();
  if (code == bitc::METADATA_NODE || code == bitc::METADATA_DISTINCT_NODE)
    operands.append(record.begin(), record.end());
  // AIR 1.x gives each operand a type, and counts from zero.
  if (code == bitc::METADATA_OLD_NODE)
    for (size_t at = 0; at + 1 < record.size(); at += 2)
      operands.push_back(record[at] == metadataType ? record[at + 1] + 1 : 0);
  if (operands.size() > first)
    nodes.push_back({strings.size(), first, operands.size() - first});
  strings.emplace_back();
}

/// The blob is the lengths, as a bit stream, and then the characters.
bool Scanner::readStrings(ArrayRef<uint64_t> record, StringRef blob) {
  if (record.size() != 2 || record[1] > blob.size())
    return false;
  SimpleBitstreamCursor lengths(blob.take_front(record[1]));
  StringRef characters = blob.drop_front(record[1]);
  for (uint64_t left = record[0]; left; --left) {
    std::optional<uint32_t> length = expectedToOptional(lengths.ReadVBR(6));
    if (!length || *length > characters.size())
      return false;
    strings.emplace_back(characters.take_front(*length));
    characters = characters.drop_front(*length);
  }
  return true;
}

bool Scanner::readRecord(unsigned abbreviation) {
  SmallVector<uint64_t, 32> record;
  StringRef blob;
  std::optional<unsigned> code =
      expectedToOptional(cursor.readRecord(abbreviation, record, &blob));
  if (!code)
    return false;
  if (is_contained({bitc::METADATA_NAME, bitc::METADATA_NAMED_NODE,
                    bitc::METADATA_KIND, bitc::METADATA_GLOBAL_DECL_ATTACHMENT,
                    bitc::METADATA_INDEX, bitc::METADATA_INDEX_OFFSET},
                   *code))
    return true;
  if (code == bitc::METADATA_STRINGS)
    return readStrings(record, blob);
  if (code == bitc::METADATA_STRING_OLD) {
    strings.emplace_back(
        StringRef(std::string(record.begin(), record.end())).copy(oldStrings));
    return true;
  }
  addNode(*code, record);
  return true;
}

bool Scanner::read() {
  constexpr unsigned magicBits = 32;
  if (!expectedToOptional(cursor.Read(magicBits)) ||
      !enter(bitc::MODULE_BLOCK_ID) || !enter(bitc::METADATA_BLOCK_ID))
    return false;
  while (auto next = expectedToOptional(cursor.advanceSkippingSubblocks())) {
    if (next->Kind != BitstreamEntry::Record)
      return next->Kind == BitstreamEntry::EndBlock;
    if (!readRecord(next->ID))
      return false;
  }
  return false;
}

/// A function's list is whatever node has the nodes of varyings as operands.
std::vector<KeyList> Scanner::findLists(StringRef stage) const {
  auto getString = [&](uint64_t id) {
    return id < strings.size() ? strings[id] : std::nullopt;
  };
  std::vector<std::optional<StringRef>> keys(strings.size());
  DenseMap<uint64_t, std::string> interpolations;
  for (auto [index, node] : enumerate(nodes)) {
    ArrayRef<uint64_t> fields = getOperands(index);
    for (size_t at = 0; at < fields.size() && !keys[node.id]; ++at)
      if (size_t distance = getKeyDistance(getString(fields[at]), stage);
          distance && at + distance < fields.size())
        keys[node.id] = getString(fields[at + distance]);
    if (keys[node.id])
      interpolations[node.id] = nameInterpolation(stage, [&](StringRef word) {
        return is_contained(map_range(fields, getString), word);
      });
  }
  std::vector<KeyList> lists;
  for (size_t index : seq(nodes.size())) {
    KeyList list;
    SmallDenseSet<const char *> seen;
    for (uint64_t id : getOperands(index))
      if (id < keys.size() && keys[id] && seen.insert(keys[id]->data()).second)
        list.push_back({keys[id]->str(), interpolations[id]});
    if (!list.empty())
      lists.push_back(std::move(list));
  }
  // A mesh's vertices and its primitives share the locations.
  for (; stage == "mesh" && lists.size() > 1; lists.pop_back())
    append_range(lists.front(), lists.back());
  return lists;
}

std::vector<KeyList> scanVaryingKeys(StringRef bitcode, StringRef stage) {
  Scanner scanner(expectedToOptional(unwrapBitcode(bitcode)).value_or(""));
  return scanner.read() ? scanner.findLists(stage) : std::vector<KeyList>();
}

/// A key, and the indices of the lists that it is in.
using Membership = std::pair<StringRef, SmallVector<unsigned>>;

/// Gives each key the lowest location that is free in all of its lists.
/// Returns how many locations that takes.
static unsigned fitInOrder(ArrayRef<Membership> keys, size_t listCount,
                           VaryingLocations &locations) {
  std::vector<BitVector> taken(listCount);
  unsigned count = 0;
  for (const auto &[key, lists] : keys) {
    BitVector barred(count + 1);
    for (unsigned list : lists)
      barred |= taken[list];
    unsigned location = barred.find_first_unset();
    locations.emplace(key, SharedVarying{location});
    count = std::max(count, location + 1);
    for (unsigned list : lists) {
      taken[list].resize(std::max<size_t>(taken[list].size(), location + 1));
      taken[list].set(location);
    }
  }
  return count;
}

VaryingLocations numberVaryings(ArrayRef<KeyList> lists) {
  MapVector<StringRef, SmallVector<unsigned>> memberships;
  for (auto [index, list] : enumerate(lists))
    for (const VaryingKey &varying : list)
      memberships[varying.key].push_back(index);
  auto keys = memberships.takeVector();
  VaryingLocations asDeclared, commonestFirst;
  unsigned count = fitInOrder(keys, lists.size(), asDeclared);
  sort(keys, [](const Membership &a, const Membership &b) {
    return std::pair(b.second.size(), a.first) <
           std::pair(a.second.size(), b.first);
  });
  VaryingLocations &chosen =
      fitInOrder(keys, lists.size(), commonestFirst) < count ? commonestFirst
                                                             : asDeclared;
  for (const KeyList &list : lists)
    for (const auto &[key, read] : list)
      if (std::string &known = chosen[key].interpolation;
          !read.empty() && read != known)
        known = known.empty() ? read : "mixed";
  return chosen;
}

} // namespace mlir::air
