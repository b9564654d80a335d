// A library that is made of the metallibs of a bundle.
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Container/Archive.h"
#include "Container/Bundle.h"
#include "Container/Metallib.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air {

struct Library::Part {
  Bundle::Metallib found;
  Library library;
};

Expected<Library> Library::ofBundle(Expected<Bundle> bundle) {
  if (!bundle)
    return bundle.takeError();
  Library whole = of({});
  whole.warnings = std::move(bundle->warnings);
  StringMap<unsigned> taken;
  // Null where two libraries differ.
  MapVector<StringRef, const Entry *> definitions;
  for (Bundle::Metallib &found : bundle->metallibs) {
    // An archive may hold one path twice.
    if (unsigned count = taken[found.place]++)
      found.place += "~" + utostr(count + 1);
    Expected<Library> library = open({found.bytes, found.place});
    if (!library) {
      whole.warnings.push_back(found.place + ": " +
                               toString(library.takeError()));
      continue;
    }
    Part &part = *whole.parts.emplace_back(
        std::make_shared<Part>(Part{std::move(found), std::move(*library)}));
    if (whole.entries.size() + part.library.entries.size() > limits::entries)
      return makeError("it has more than the limit of {0} entries",
                       limits::entries);
    for (Entry entry : part.library.entries) {
      entry.place = part.found.place;
      entry.owner = &part.library;
      whole.entries.push_back(std::move(entry));
    }
    for (const Entry &entry : part.library.definitions)
      if (const Entry *&first =
              definitions.try_emplace(entry.name, &entry).first->second;
          first && first->module != entry.module)
        first = nullptr;
  }
  if (whole.parts.empty() && !whole.warnings.empty())
    return makeError("{0}", join(whole.warnings, "; "));
  if (whole.parts.empty())
    return makeError("it holds no metallib; a program without one may compile "
                     "its shaders from source as it runs");
  for (const Entry *entry : make_second_range(definitions))
    if (entry)
      whole.definitions.push_back(*entry);
  return whole;
}

Expected<Library> Library::openFolder(StringRef path) {
  return ofBundle(Bundle::searchFolder(path));
}

Expected<std::vector<SourceFile>> Library::readSources() const {
  std::vector<SourceFile> files;
  Unpacker unpacker(limits::sourceBytes);
  if (!metallib.empty())
    if (Error error = readEmbeddedSources(metallib, unpacker, files))
      return error;
  for (const std::shared_ptr<Part> &part : parts) {
    size_t first = files.size();
    if (Error error =
            part->library.metallib.empty()
                ? Error::success()
                : readEmbeddedSources(part->found.bytes, unpacker, files))
      return makeError("{0}: {1}", part->found.place,
                       toString(std::move(error)));
    for (SourceFile &file : drop_begin(files, first))
      file.place = part->found.place;
  }
  return files;
}

} // namespace mlir::air
