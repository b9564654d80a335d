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

void chooseFileNames(MutableArrayRef<IndexRow> rows, StringRef extension,
                     bool reflects) {
  constexpr size_t maxLength = 200;
  StringMap<unsigned> taken{{"index", 1}};
  for (IndexRow &row : rows) {
    // An input that cannot be opened takes no name from an entry.
    if (!row.reason.empty())
      continue;
    std::string name = row.name.substr(0, maxLength);
    std::ranges::replace_if(
        name, [](char c) { return !isAlnum(c) && c != '-' && c != '.'; }, '_');
    if (name.empty() || name[0] == '.' || name[0] == '-')
      name.insert(0, "_");
    if (unsigned count = taken[StringRef(name).lower()]++)
      name += "~" + std::to_string(count + 1);
    row.code.name = name + extension.str();
    if (reflects)
      row.reflection.name = name + ".json";
  }
}

static std::string toJSON(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static std::string printIndex(ArrayRef<IndexRow> rows) {
  std::string index;
  raw_string_ostream stream(index);
  json::OStream json(stream, 2);
  auto add = [&](StringRef key, StringRef text) {
    if (!text.empty())
      json.attribute(key, toJSON(text));
  };
  json.object([&] {
    json.attribute("version", 1);
    json.attributeArray("entries", [&] {
      for (const IndexRow &row : rows)
        json.object([&] {
          json.attribute("name", toJSON(row.name));
          add("stage", row.stage);
          add("input", row.input);
          if (!row.reason.empty())
            return add("reason", row.reason);
          add("file", row.code.name);
          add("file_hash", row.code.hash);
          add("reflection", row.reflection.name);
          add("reflection_hash", row.reflection.hash);
          add("diagnostics", row.diagnostics);
        });
    });
  });
  return index + "\n";
}

static std::optional<std::vector<IndexRow>> parseIndex(StringRef bytes) {
  std::optional<std::string> text = expectedToOptional(decodeText(bytes));
  std::optional<json::Value> index =
      expectedToOptional(json::parse(text.value_or("")));
  const json::Object *top = index ? index->getAsObject() : nullptr;
  if (!top || !top->getInteger("version") || !top->getArray("entries"))
    return std::nullopt;
  std::vector<IndexRow> rows;
  for (const json::Value &entry : *top->getArray("entries")) {
    const json::Object *row = entry.getAsObject();
    if (!row)
      return std::nullopt;
    auto get = [&](StringRef key) {
      return row->getString(key).value_or("").str();
    };
    rows.push_back({.name = get("name"),
                    .input = get("input"),
                    .code = {get("file"), get("file_hash")},
                    .reflection = {get("reflection"), get("reflection_hash")}});
  }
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
  if (std::error_code code = sys::fs::remove(index))
    return makeError("cannot remove '{0}': {1}", getIndexPath(),
                     code.message());
  return Error::success();
}

void Folder::clearEarlierFiles(ArrayRef<IndexRow> rows,
                               ArrayRef<std::string> inputs) {
  StringSet<> written, refusedFiles, refusedNames, unreadInputs;
  SetVector<StringRef> stale;
  for (const IndexRow &row : rows) {
    for (const OutputFile *file : {&row.code, &row.reflection})
      (row.reason.empty() ? written : refusedFiles).insert(file->name);
    if (row.reason.empty())
      continue;
    if (row.code.name.empty())
      unreadInputs.insert(toJSON(row.input));
    else
      refusedNames.insert(toJSON(row.name + "/" + row.input));
    stale.insert_range(ArrayRef<StringRef>{row.code.name, row.reflection.name});
  }
  std::set<sys::fs::UniqueID> inputFiles;
  for (const std::string &input : inputs)
    if (sys::fs::UniqueID id; !sys::fs::getUniqueID(input, id))
      inputFiles.insert(id);
  auto isOurs = [&](const OutputFile &file) {
    sys::fs::file_status status;
    if (sys::fs::status(getPath(file.name), status, /*follow=*/false) ||
        !sys::fs::is_regular_file(status) ||
        inputFiles.contains(status.getUniqueID()))
      return false;
    auto content = MemoryBuffer::getFile(getPath(file.name));
    return content && hashContent((*content)->getBuffer()) == file.hash;
  };

  for (const IndexRow &row : earlier)
    for (const OutputFile *file : {&row.code, &row.reflection}) {
      if (file->name.empty() || sys::path::has_parent_path(file->name) ||
          written.contains(file->name))
        continue;
      stale.insert(file->name);
      if ((refusedFiles.contains(file->name) ||
           refusedNames.contains(row.name + "/" + row.input) ||
           unreadInputs.contains(row.input)) &&
          isOurs(*file))
        (void)sys::fs::remove(getPath(file->name));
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
}

Error Folder::finish(ArrayRef<IndexRow> rows, ArrayRef<std::string> inputs) {
  clearEarlierFiles(rows, inputs);
  return writeFiles({{getIndexPath(), printIndex(rows)}});
}

} // namespace mlir::air
