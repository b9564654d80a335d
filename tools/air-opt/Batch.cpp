#include "Batch.h"
#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace mlir::air {

Expected<std::vector<Source>>
selectSources(ArrayRef<std::unique_ptr<InputFile>> files,
              ArrayRef<std::string> globs) {
  // Whether each has matched. A name stands for itself, whatever is in it.
  StringMap<bool> matched;
  std::vector<std::pair<StringRef, GlobPattern>> patterns;
  for (const std::string &glob : globs) {
    matched[glob];
    if (glob.find_first_of("*?[{") != std::string::npos)
      if (auto pattern = expectedToOptional(
              GlobPattern::create(glob, /*MaxSubPatterns=*/1024)))
        patterns.emplace_back(glob, std::move(*pattern));
  }
  std::vector<Source> sources;
  for (const auto &file : files) {
    if (!file->library) {
      sources.push_back({*file->buffer});
      continue;
    }
    for (const Entry &entry : file->library->getEntries()) {
      bool isChosen = globs.empty();
      if (auto exact = matched.find(entry.name); exact != matched.end())
        isChosen = exact->second = true;
      for (const auto &[glob, pattern] : patterns)
        if (pattern.match(entry.name))
          isChosen = matched[glob] = true;
      if (isChosen)
        sources.push_back({*file->buffer, &*file->library, &entry});
    }
  }
  for (const std::string &glob : globs)
    if (!matched[glob])
      return makeError("no entry matches '{0}' (--list shows the entries)",
                       glob);
  return sources;
}

static StringRef getName(const Source &source) {
  return source.entry ? source.entry->name
                      : sys::path::stem(source.buffer.getBufferIdentifier());
}

/// Names that stay in the folder, and differ even where case does not count.
static std::vector<std::string> chooseFileNames(ArrayRef<Source> sources) {
  constexpr size_t maxLength = 200;
  StringMap<unsigned> taken{{"index", 1}};
  std::vector<std::string> names;
  for (const Source &source : sources) {
    std::string name = getName(source).take_front(maxLength).str();
    std::ranges::replace_if(
        name, [](char c) { return !isAlnum(c) && c != '-' && c != '.'; }, '_');
    if (name.empty() || name[0] == '.' || name[0] == '-')
      name.insert(0, "_");
    if (unsigned count = taken[StringRef(name).lower()]++)
      name += "~" + std::to_string(count + 1);
    names.push_back(name);
  }
  return names;
}

static std::string toJSON(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static void printSummary(ArrayRef<std::string> reasons) {
  MapVector<StringRef, unsigned> counts;
  for (StringRef reason : reasons)
    if (!reason.empty())
      ++counts[reason];
  auto rows = counts.takeVector();
  sort(rows, [](auto a, auto b) {
    return std::pair(b.second, a.first) < std::pair(a.second, b.first);
  });
  for (auto [reason, count] : rows)
    errs() << formatv("{0,7}  {1}\n", count, reason);
}

Error compileBatch(ArrayRef<Source> sources, const Request &request,
                   StringRef folder, unsigned jobs) {
  if (std::error_code code = sys::fs::create_directories(folder))
    return makeError("cannot create '{0}': {1}", folder, code.message());
  static constexpr StringLiteral extensions[] = {".mlir", ".spv", ".metal",
                                                 ".air"};
  StringRef extension = extensions[int(request.output)];
  bool reflects =
      request.output == OutputKind::SPIRV || request.output == OutputKind::MSL;
  std::vector<std::string> names = chooseFileNames(sources),
                           reasons(sources.size()), warnings(sources.size());
  auto getPath = [&](const Twine &name) { return (folder + "/" + name).str(); };

  // An answer is '+' and the warnings, or '-' and the reason.
  Compiler compiler;
  auto compile = [&](size_t index) -> std::string {
    Expected<Artifact> artifact = compiler.compile(sources[index], request);
    Error error = artifact.takeError();
    if (!error) {
      std::pair<std::string, StringRef> files[] = {
          {getPath(names[index] + extension), artifact->code},
          {getPath(names[index] + ".json"), artifact->reflection}};
      error = writeFiles(ArrayRef(files).take_front(1 + reflects));
    }
    if (!error)
      return "+" + artifact->diagnostics;
    return "-" + toString(handleErrors(
                     std::move(error), [](const CompileError &refusal) {
                       return makeError("{0}", refusal.reason);
                     }));
  };
  size_t done = 0, refused = 0;
  bool showsProgress = errs().is_displayed();
  auto collect = [&](size_t index, Expected<std::string> answer) {
    std::string text = answer ? *answer : "-" + toString(answer.takeError());
    (text[0] == '+' ? warnings : reasons)[index] =
        text == "-" ? "refused" : text.substr(1);
    refused += text[0] == '-';
    if (showsProgress)
      errs() << formatv("\r{0} of {1}, {2} refused", ++done, sources.size(),
                        refused);
  };
  if (Error error = Worker::runAll(sources.size(), jobs, compile, collect))
    return error;
  if (showsProgress)
    errs() << "\r\033[K";

  std::string index;
  raw_string_ostream stream(index);
  json::OStream json(stream, 2);
  json.object([&] {
    json.attribute("version", 1);
    json.attributeArray("entries", [&] {
      for (auto [source, name, reason, warning] :
           zip(sources, names, reasons, warnings))
        json.object([&] {
          json.attribute("name", toJSON(getName(source)));
          if (source.entry)
            json.attribute("stage", source.entry->stage);
          if (sources.front().buffer != sources.back().buffer)
            json.attribute("input",
                           toJSON(source.buffer.getBufferIdentifier()));
          if (!reason.empty())
            return json.attribute("reason", toJSON(reason));
          json.attribute("file", name + extension.str());
          if (reflects)
            json.attribute("reflection", name + ".json");
          if (!warning.empty())
            json.attribute("diagnostics", toJSON(warning));
        });
    });
  });
  stream << "\n";
  printSummary(reasons);
  if (Error error = writeFiles({{getPath("index.json"), index}}))
    return error;
  if (refused)
    return makeError("{0} of {1} were refused; {2} says which", refused,
                     sources.size(), getPath("index.json"));
  return Error::success();
}

} // namespace mlir::air
