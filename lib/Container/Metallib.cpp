#include "Container/Metallib.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Container/Archive.h"

#include "llvm/BinaryFormat/MachO.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace llvm::support::endian;

namespace mlir::air {

constexpr size_t headerSize = 88;
constexpr size_t wrapperSize = 20;
constexpr uint32_t airCpuType = 0x01000017;

static std::optional<StringRef> slice(StringRef bytes, uint64_t offset,
                                      uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    return std::nullopt;
  return bytes.substr(offset, size);
}

bool isFatFile(StringRef bytes) {
  return bytes.starts_with("\xCA\xFE\xBA\xBE") ||
         bytes.starts_with("\xCB\xFE\xBA\xBE") ||
         bytes.starts_with("\xCA\xFE\xBA\xBF");
}

bool isFatProgram(StringRef bytes) {
  return isFatFile(bytes) && bytes.size() >= 12 &&
         is_contained({MachO::CPU_TYPE_X86, MachO::CPU_TYPE_ARM},
                      read32be(bytes.data() + 8) & ~MachO::CPU_ARCH_MASK);
}

StringRef matchMetallib(StringRef bytes) {
  // Programs are full of names such as "MTLBuffer".
  if (bytes.size() < headerSize || read64le(bytes.data() + 24) != headerSize)
    return "";
  return bytes.take_front(read64le(bytes.data() + 16));
}

bool isBitcodeWrapper(StringRef bytes) {
  return bytes.starts_with("\xDE\xC0\x17\x0B");
}

static Expected<StringRef> findAirSlice(StringRef bytes) {
  bool wide = bytes[3] == '\xBF';
  uint64_t recordSize = wide ? 32 : 20;
  std::optional<StringRef> records;
  if (bytes.size() >= 8)
    records = slice(bytes, 8, read32be(bytes.data() + 4) * recordSize);
  if (!records)
    return makeError("truncated fat file: its slice list is cut short");
  for (size_t at = 0; at < records->size(); at += recordSize) {
    const char *record = records->data() + at;
    if (read32be(record) != airCpuType)
      continue;
    auto air = wide ? slice(bytes, read64be(record + 8), read64be(record + 16))
                    : slice(bytes, read32be(record + 8), read32be(record + 12));
    if (!air)
      return makeError("truncated fat file: its AIR slice is cut short");
    if (!air->starts_with("MTLB"))
      return makeError("corrupt fat file: its AIR slice is not a metallib");
    return *air;
  }
  return makeError("the fat file has no AIR slice, only native code");
}

Expected<StringRef> unwrapBitcode(StringRef module) {
  if (!isBitcodeWrapper(module))
    return module;
  if (module.size() >= wrapperSize)
    if (auto stream = slice(module, read32le(module.data() + 8),
                            read32le(module.data() + 12)))
      return *stream;
  return makeError("truncated bitcode: it is shorter than its wrapper says");
}

/// Old libraries have no size tag; there the wrapper tells, padded to 16.
static StringRef findModule(StringRef section, uint64_t offset,
                            std::optional<uint64_t> size) {
  if (size)
    return slice(section, offset, *size).value_or("");
  auto wrapper = slice(section, offset, wrapperSize);
  if (!wrapper || !isBitcodeWrapper(*wrapper))
    return "";
  uint64_t end =
      uint64_t(read32le(wrapper->data() + 8)) + read32le(wrapper->data() + 12);
  return section.substr(offset, alignTo(end, 16));
}

/// Gives false if the list is damaged.
static bool forEachTag(StringRef tags,
                       function_ref<void(StringRef, StringRef)> visit) {
  while (!tags.starts_with("ENDT")) {
    auto payload = tags.size() < 6 ? std::nullopt
                                   : slice(tags, 6, read16le(tags.data() + 4));
    if (!payload)
      return false;
    visit(tags.take_front(4), *payload);
    tags = tags.drop_front(6 + payload->size());
  }
  return true;
}

static std::optional<Entry> readFunction(StringRef tags, StringRef bitcode) {
  static constexpr StringLiteral stages[] = {
      "vertex", "fragment",     "kernel", "export", "visible",
      "ci",     "intersection", "mesh",   "object"};
  Entry entry;
  entry.stage = "unknown";
  std::optional<uint64_t> offset, size;
  bool isWhole = forEachTag(tags, [&](StringRef tag, StringRef payload) {
    if (tag == "NAME")
      entry.name = payload.split('\0').first;
    else if (tag == "HASH")
      entry.hash = payload;
    else if (tag == "MDSZ" && payload.size() == 8)
      size = read64le(payload.data());
    else if (tag == "OFFT" && payload.size() == 24)
      offset = read64le(payload.data() + 16);
    else if (tag == "TYPE" && payload.size() == 1 &&
             uint8_t(payload.front()) < std::size(stages))
      entry.stage = stages[uint8_t(payload.front())];
  });
  if (!isWhole || entry.name.empty() || !offset)
    return std::nullopt;
  // Its hash may be that of the same module with its symbols in another order.
  if (entry.stage == "ci")
    entry.hash = "";
  entry.module = findModule(bitcode, *offset, size);
  return entry;
}

Expected<std::vector<Entry>> readMetallib(StringRef bytes) {
  if (isFatFile(bytes))
    if (Error error = findAirSlice(bytes).moveInto(bytes))
      return error;
  if (bytes.size() < headerSize)
    return makeError("truncated metallib: its header is cut short");
  auto field = [&](size_t at) { return read64le(bytes.data() + at); };
  if (field(16) > bytes.size())
    return makeError("truncated metallib: it has {0} of its {1} bytes",
                     bytes.size(), field(16));
  auto bitcode = slice(bytes, field(72), field(80));
  auto count = slice(bytes, field(24), 4);
  auto list = slice(bytes, field(24) + 4, field(32));
  if (!bitcode || !count || !list)
    return makeError("corrupt metallib: a section lies outside the file");

  std::vector<Entry> entries;
  if (read32le(count->data()) > limits::entries)
    return makeError("the metallib claims more than the limit of {0} entries",
                     limits::entries);
  entries.reserve(std::min<size_t>(read32le(count->data()), list->size() / 48));
  for (uint32_t index = 0; index < read32le(count->data()); ++index) {
    uint32_t size = list->size() < 4 ? 0 : read32le(list->data());
    std::optional<Entry> entry;
    if (size >= 4 && size <= list->size())
      entry = readFunction(list->slice(4, size), *bitcode);
    if (!entry)
      return makeError("corrupt metallib: function record {0} is damaged",
                       index);
    entries.push_back(std::move(*entry));
    list = list->drop_front(size);
  }
  return entries;
}

/// The archives of the section that the header's extension names:
///
///   u32 count, link options, [working folder]
///   u32 size, "SARC", u32 length, id, a bzip2 tar file, "ENDT"; ...
Error readEmbeddedSources(StringRef bytes, Unpacker &unpacker,
                          std::vector<SourceFile> &files) {
  if (isFatFile(bytes))
    if (Error error = findAirSlice(bytes).moveInto(bytes))
      return error;
  auto field = [&](size_t at) { return read64le(bytes.data() + at); };
  uint64_t extension = field(24) + 4 + field(32);
  std::optional<StringRef> section;
  unsigned strings = 0;
  if (extension < field(40))
    forEachTag(bytes.substr(extension), [&](StringRef tag, StringRef place) {
      if ((tag != "HSRC" && tag != "HSRD") || place.size() != 16)
        return;
      strings = tag == "HSRD" ? 2 : 1;
      section =
          slice(bytes, read64le(place.data()), read64le(place.data() + 8));
    });
  if (!strings)
    return Error::success();
  auto damaged = [] {
    return makeError("corrupt metallib: its embedded sources are damaged");
  };
  if (!section || section->size() < 4)
    return damaged();
  StringRef rest = section->drop_front(4);
  while (strings--)
    rest = rest.split('\0').second;
  for (uint32_t left = read32le(section->data()); left; --left) {
    if (rest.size() < 12 || rest.substr(4, 4) != "SARC")
      return damaged();
    std::optional<StringRef> payload =
        slice(rest, 12, read32le(rest.data() + 8));
    if (!payload)
      return damaged();
    auto [id, tar] = payload->split('\0');
    if (Error error = unpacker.unpack(
            tar, [](StringRef, StringRef) { return true; },
            [&](StringRef path, Unpacker::Content content) {
              files.push_back({"", id.str(), path.str()});
              return std::move(content).moveInto(files.back().content);
            }))
      return error;
    rest = rest.substr(12 + payload->size() + strlen("ENDT"));
  }
  return Error::success();
}

} // namespace mlir::air
