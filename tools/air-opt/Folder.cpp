#include "Folder.h"
#include "AirDialect/CommandLine.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace mlir::air {

std::string hashContent(StringRef content) {
  return utohexstr(xxh3_64bits(content), /*LowerCase=*/true, /*Width=*/16);
}

std::string toFileName(StringRef text) {
  constexpr size_t maxLength = 200;
  std::string name = text.take_front(maxLength).str();
  std::ranges::replace_if(
      name, [](char c) { return !isAlnum(c) && c != '-' && c != '.'; }, '_');
  if (name.empty() || name[0] == '.' || name[0] == '-')
    name.insert(0, "_");
  return name;
}

void chooseFileNames(MutableArrayRef<IndexRow> rows, StringRef extension,
                     bool reflects) {
  StringMap<unsigned> taken{{"index", 1}};
  for (IndexRow &row : rows) {
    // An input that cannot be opened takes no name from an entry.
    if (!row.reason.empty())
      continue;
    std::string name = toFileName(row.name);
    if (unsigned count = taken[StringRef(name).lower()]++)
      name += "~" + std::to_string(count + 1);
    row.code.name = name + extension.str();
    if (reflects)
      row.reflection.name = name + ".json";
  }
}

static std::string printIndex(StringRef soleInput, ArrayRef<IndexRow> rows,
                              ArrayRef<IndexRow> kept) {
  std::string index;
  raw_string_ostream stream(index);
  json::OStream json(stream, 2);
  auto add = [&](StringRef key, StringRef text) {
    if (!text.empty())
      json.attribute(key, toUTF8(text));
  };
  auto addRows = [&](StringRef key, ArrayRef<IndexRow> list) {
    json.attributeArray(key, [&] {
      for (const IndexRow &row : list)
        json.object([&] {
          json.attribute("name", toUTF8(row.name));
          add("stage", row.stage);
          add("input", row.input);
          add("found_in", row.place);
          if (!row.reason.empty())
            return add("reason", row.reason);
          add("file", row.code.name);
          add("file_hash", row.code.hash);
          add("reflection", row.reflection.name);
          add("reflection_hash", row.reflection.hash);
          add("diagnostics", row.diagnostics);
        });
    });
  };
  json.object([&] {
    json.attribute("version", 1);
    add("input", soleInput);
    addRows("entries", rows);
    if (!kept.empty())
      addRows("kept", kept);
  });
  return index + "\n";
}

static bool fromJSON(const json::Value &value, IndexRow &row, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.mapOptional("name", row.name) &&
         object.mapOptional("input", row.input) &&
         object.mapOptional("file", row.code.name) &&
         object.mapOptional("file_hash", row.code.hash) &&
         object.mapOptional("reflection", row.reflection.name) &&
         object.mapOptional("reflection_hash", row.reflection.hash);
}

static std::optional<std::vector<IndexRow>> parseIndex(StringRef bytes) {
  std::optional<std::string> text = expectedToOptional(decodeText(bytes));
  json::Value index =
      expectedToOptional(json::parse(text.value_or(""))).value_or(nullptr);
  json::Path::Root root;
  json::ObjectMapper object(index, root);
  int version;
  std::string soleInput;
  std::vector<IndexRow> rows, kept;
  if (!object || !object.map("version", version) ||
      !object.map("entries", rows) || !object.mapOptional("kept", kept) ||
      !object.mapOptional("input", soleInput))
    return std::nullopt;
  append_range(rows, kept);
  for (IndexRow &row : rows)
    if (row.input.empty())
      row.input = soleInput;
  return rows;
}

std::string Folder::getPath(StringRef name) const {
  return (path + "/" + name).str();
}

Error Folder::begin() {
  if (std::error_code code = sys::fs::create_directories(path))
    return makeError("cannot create '{0}': {1}", path, code.message());
  SmallString<128> index;
  if (sys::fs::real_path(getIndexPath(), index) ||
      !sys::fs::is_regular_file(index))
    return Error::success();
  auto file = MemoryBuffer::getFile(index);
  if (!file)
    return makeError("cannot read '{0}': {1}", getIndexPath(),
                     file.getError().message());
  std::optional<std::vector<IndexRow>> rows = parseIndex((*file)->getBuffer());
  if (!rows && (*file)->getBufferSize())
    return makeError("'{0}' is not air-opt's, and would be replaced",
                     getIndexPath());
  if (rows)
    earlier = std::move(*rows);
  if (sys::fs::file_status status; !sys::fs::status(index, status))
    earlierTime = status.getLastModificationTime();
  if (std::error_code code = sys::fs::remove(index))
    return makeError("cannot remove '{0}': {1}", getIndexPath(),
                     code.message());
  return Error::success();
}

void Folder::clearEarlierFiles(ArrayRef<IndexRow> rows,
                               ArrayRef<std::string> inputs) {
  StringSet<> written, refusedFiles;
  std::vector<std::string> unreadInputs;
  StringMap<std::vector<std::string>> inputsByRefusedName;
  SetVector<StringRef> stale;
  for (const IndexRow &row : rows) {
    for (const OutputFile *file : {&row.code, &row.reflection})
      (row.reason.empty() ? written : refusedFiles).insert(file->name);
    if (row.reason.empty())
      continue;
    if (row.code.name.empty())
      unreadInputs.push_back(row.input);
    else
      inputsByRefusedName[toUTF8(row.name)].push_back(
          row.input.empty() ? soleInput : row.input);
    stale.insert_range(ArrayRef<StringRef>{row.code.name, row.reflection.name});
  }
  std::set<sys::fs::UniqueID> inputFiles;
  for (const std::string &input : inputs)
    if (sys::fs::UniqueID id; !sys::fs::getUniqueID(input, id))
      inputFiles.insert(id);
  auto isOurs = [&](OutputFile &file) {
    sys::fs::file_status status;
    if (sys::fs::status(getPath(file.name), status, /*follow=*/false) ||
        !sys::fs::is_regular_file(status) ||
        inputFiles.contains(status.getUniqueID()))
      return false;
    auto content = MemoryBuffer::getFile(getPath(file.name));
    if (!content)
      return false;
    std::string hash = hashContent((*content)->getBuffer());
    // An index is written after its files, so it vouches for no newer one.
    if (file.hash.empty() && status.getLastModificationTime() <= earlierTime)
      file.hash = hash;
    return hash == file.hash;
  };
  // A row that names no input may be from any.
  auto isFrom = [](const IndexRow &row, ArrayRef<std::string> paths) {
    return any_of(paths, [&](const std::string &input) {
      return row.input.empty() || row.input == toUTF8(input) ||
             sys::fs::equivalent(row.input, input);
    });
  };

  std::vector<IndexRow> kept;
  for (IndexRow &row : earlier) {
    bool isRefused = isFrom(row, unreadInputs) ||
                     isFrom(row, inputsByRefusedName.lookup(row.name));
    IndexRow rest{.name = row.name, .input = row.input};
    for (auto [file, left] : {std::pair(&row.code, &rest.code),
                              {&row.reflection, &rest.reflection}}) {
      if (file->name.empty() || sys::path::has_parent_path(file->name) ||
          written.contains(file->name))
        continue;
      stale.insert(file->name);
      if (!isOurs(*file))
        continue;
      if (isRefused || refusedFiles.contains(file->name))
        (void)sys::fs::remove(getPath(file->name));
      else
        *left = *file;
    }
    if (!rest.code.name.empty() || !rest.reflection.name.empty())
      kept.push_back(std::move(rest));
  }

  stale.remove_if([&](StringRef name) {
    return name.empty() || !sys::fs::exists(getPath(name));
  });
  constexpr size_t maxNamed = 20;
  if (!stale.empty())
    errs() << formatv("air-opt: warning: left in '{0}', but not from this run: "
                      "{1}{2}\n",
                      path,
                      join(stale.getArrayRef().take_front(maxNamed), ", "),
                      stale.size() > maxNamed
                          ? " and " + utostr(stale.size() - maxNamed) + " more"
                          : "");
  earlier = std::move(kept);
}

Error Folder::finish(ArrayRef<IndexRow> rows, ArrayRef<std::string> inputs) {
  clearEarlierFiles(rows, inputs);
  return writeFiles({{getIndexPath(), printIndex(soleInput, rows, earlier)}});
}

} // namespace mlir::air
