// --list-sources and --extract-sources.
#include "AirDialect/Error.h"
#include "Folder.h"
#include "Inspect.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace mlir::air {

/// Each has the path `[PLACE/]ARCHIVE/PATH`, which stays in a folder.
static Expected<std::vector<SourceFile>> readSources(const InputFile &input) {
  StringRef name = input.buffer->getBufferIdentifier();
  if (!input.library)
    return makeError("{0}: only a metallib has embedded sources", name);
  Expected<std::vector<SourceFile>> files = input.library->readSources();
  if (!files)
    return makeError("{0}: {1}", name, toString(files.takeError()));
  if (files->empty())
    return makeError("{0}: no sources are embedded; Apple's compiler records "
                     "them with -frecord-sources",
                     name);
  StringMap<unsigned> taken;
  for (SourceFile &file : *files) {
    SmallVector<std::string> steps;
    if (!file.place.empty())
      steps.push_back(toFileName(file.place));
    steps.push_back(toFileName(file.archive));
    for (StringRef step : split(file.path, '/'))
      if (!step.empty() && step != ".")
        steps.push_back(toFileName(step));
    file.path = join(steps, "/");
    if (unsigned count = taken[StringRef(file.path).lower()]++)
      file.path += "~" + utostr(count + 1);
  }
  return files;
}

Error listSources(const InputFile &input, const std::string &output) {
  Expected<std::vector<SourceFile>> files = readSources(input);
  if (!files)
    return files.takeError();
  std::string text;
  for (const SourceFile &file : *files)
    text += formatv("{0} {1}\n", file.path, file.content.size());
  return writeFiles({{output, text}});
}

Error extractSources(const InputFile &input, StringRef folder) {
  Expected<std::vector<SourceFile>> files = readSources(input);
  if (!files)
    return files.takeError();
  std::vector<std::pair<std::string, StringRef>> writes;
  for (const SourceFile &file : *files) {
    for (StringRef inside = file.path; !inside.empty();
         inside = sys::path::parent_path(inside))
      if (sys::fs::is_symlink_file(folder + "/" + inside))
        return makeError(
            "'{0}/{1}' is a link, which may lead out of the folder", folder,
            inside);
    std::string path = (folder + "/" + file.path).str();
    // Extracted files are there to be edited.
    if (auto old = MemoryBuffer::getFile(path);
        old && (*old)->getBuffer() != file.content)
      return makeError("'{0}' has other content, and would be replaced", path);
    writes.emplace_back(path, file.content);
  }
  for (StringRef path : make_first_range(writes))
    if (std::error_code code =
            sys::fs::create_directories(sys::path::parent_path(path)))
      return makeError("cannot write '{0}': {1}", path, code.message());
  return writeFiles(writes);
}

} // namespace mlir::air
