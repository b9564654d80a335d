// How the functions of one input reach the compilation of another.
#include "Embed/Parts.h"

using namespace llvm;

namespace mlir::air {

Expected<std::vector<Translator *>>
Translator::listLinked(const Translation &translation) {
  std::vector<Translator *> linked;
  // A helper's excerpt has the entry alone.
  if (!helper.empty() && holdsAir())
    linked.push_back(this);
  for (Translator *other : translation.linkLibraries) {
    if (!other || !other->holdsAir())
      return makeError("a library to link must be a metallib or AIR");
    linked.push_back(other);
  }
  if (translation.vertexLibrary && translation.vertexLibrary->holdsAir())
    linked.push_back(translation.vertexLibrary);
  return linked;
}

Expected<Definition> Translator::findDefinition(StringRef name) {
  if (helper.empty())
    return library->getFinder()(name);
  // An excerpt has one intersection function.
  std::string inExcerpt = name.starts_with(intersectionPrefix)
                              ? (intersectionPrefix + "0").str()
                              : name.str();
  auto findIn = [&](const std::unique_ptr<Excerpt> &excerpt) {
    return excerpt ? excerpt->translator->findDefinition(inExcerpt)
                   : Definition();
  };
  if (std::lock_guard guard(lock); defined.contains(name.str()))
    return findIn(defined[name.str()]);
  std::string stored;
  if (library) {
    const Entry *entry = library->findDefinition(name);
    if (!entry)
      return Definition();
    if (Error error = library->getBitcode(*entry).moveInto(stored))
      return error;
  }
  Expected<Fields> answer =
      askHelper({"define", library ? StringRef(stored) : bytes, "",
                 library ? StringRef(inExcerpt) : name},
                {});
  if (!answer)
    return answer.takeError();
  std::unique_ptr<Excerpt> excerpt;
  if (!answer->empty()) {
    excerpt = std::make_unique<Excerpt>(Excerpt{std::move(answer->front())});
    if (Error error = excerpt->open())
      return error;
  }
  std::lock_guard guard(lock);
  return findIn(
      defined.try_emplace(name.str(), std::move(excerpt)).first->second);
}

/// A single module is one field. Of a metallib, whose kernels may take hundreds
/// of megabytes, each function that can be linked is its name, stage, module
/// and hash.
std::string Translator::packDefinitions(const Library *part) const {
  if (!library || !library->isMetallib())
    return pack(bytes);
  SmallVector<StringRef> fields;
  for (const Entry &entry : (part ? *part : *library).getDefinitions())
    append_values(fields, entry.name, entry.stage, entry.module, entry.hash);
  return pack(fields);
}

Expected<std::unique_ptr<Translator>>
Translator::openDefinitions(ArrayRef<std::string> fields) {
  if (fields.size() == 1)
    return open(fields[0]);
  std::vector<Entry> entries;
  for (; fields.size() >= 4; fields = fields.drop_front(4))
    entries.push_back({fields[0], fields[1], fields[2], fields[3]});
  std::unique_ptr<Translator> translator(new Translator);
  translator->library = Library::of(std::move(entries));
  return translator;
}

} // namespace mlir::air
