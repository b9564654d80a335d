// Both sides of the talk with the helper program. A message is a list of
// strings, each after its length.
#include "AirDialect/Version.h"
#include "Embed/Parts.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <deque>

using namespace llvm;

namespace mlir::air {

/// Starts every message, since the two sides must be of one release.
constexpr StringLiteral greeting = "air-opt " AIR_VERSION ":";

std::string pack(ArrayRef<StringRef> fields) {
  std::string message = greeting.str();
  for (StringRef field : fields)
    message.append(utostr(field.size()) + ":").append(field);
  return message;
}

static std::optional<Fields> unpack(StringRef message) {
  Fields fields;
  if (!message.consume_front(greeting))
    return std::nullopt;
  for (size_t size; !message.empty(); message = message.drop_front(size)) {
    if (message.consumeInteger(10, size) || !message.consume_front(":") ||
        size > message.size())
      return std::nullopt;
    fields.emplace_back(message.take_front(size));
  }
  return fields;
}

/// The first field of an answer is its error, or empty.
Expected<Fields> Translator::askHelper(ArrayRef<StringRef> request,
                                       const Translation &limits) {
  std::unique_ptr<Slot> slot = takeSlot();
  if (!slot->helper)
    slot->helper.emplace(Fields{helper, "--helper"});
  if (Error error = slot->helper->send(pack(request)))
    return error;
  while ((limits.deadline || limits.isCancelled) &&
         !slot->helper->isReady(pollMilliseconds))
    if (Error error = checkLimits(limits))
      return error;
  Expected<std::string> message = slot->helper->receive();
  if (!message)
    return message.takeError();
  std::optional<Fields> answer = unpack(*message);
  if (!answer || answer->empty())
    return makeError("'{0}' is not air-opt {1}", helper, AIR_VERSION);
  putSlot(std::move(slot));
  if (!answer->front().empty())
    return makeError("{0}", answer->front());
  answer->erase(answer->begin());
  return *answer;
}

Error Translator::listInHelper() {
  Expected<Fields> answer = askHelper({"list", bytes, ""}, {});
  if (!answer)
    return answer.takeError();
  for (size_t index = 0; index + 1 < answer->size(); index += 2)
    listed.push_back(
        {(*answer)[index], *stages.insert((*answer)[index + 1]).first});
  return Error::success();
}

static std::string packLocations(const VaryingLocations &locations) {
  Fields fields;
  for (const auto &[key, shared] : locations)
    append_values(fields, key, utostr(shared.location), shared.interpolation);
  return pack(SmallVector<StringRef>(fields.begin(), fields.end()));
}

Error Translator::Excerpt::open() {
  if (Error error = Translator::open(module).moveInto(translator))
    return error;
  std::optional<Fields> fields = unpack(varyings);
  if (!fields || !translator->library)
    return Error::success();
  VaryingLocations locations;
  for (size_t index = 0; index + 2 < fields->size(); index += 3) {
    SharedVarying &shared = locations[(*fields)[index]];
    shared.interpolation = (*fields)[index + 2];
    if (!to_integer((*fields)[index + 1], shared.location))
      return makeError("the helper's message is damaged");
  }
  translator->library->setVaryingLocations(std::move(locations));
  return Error::success();
}

Expected<Translator::Excerpt> Translator::extract(StringRef entry) const {
  if (!library || !library->isMetallib())
    return Excerpt{.module = bytes.str(), .entry = entry.str()};
  Expected<const Entry *> found = library->findEntry(entry);
  if (!found)
    return found.takeError();
  Excerpt excerpt{.entry = (*found)->name,
                  .owner = &library->getOwner(**found)};
  if (Error error = library->getBitcode(**found).moveInto(excerpt.module))
    return error;
  excerpt.varyings =
      packLocations(excerpt.owner->getVaryingLocationsOf(excerpt.module));
  return excerpt;
}

Expected<Source> Translator::selectInHelper(StringRef entry) {
  if (std::lock_guard guard(lock); rewritten.contains(entry.str()))
    return rewritten[entry.str()]->select();
  Expected<Excerpt> original = extract(entry);
  if (!original)
    return original.takeError();
  Expected<Fields> answer = askHelper(
      {"rewrite", original->module, original->varyings, original->entry}, {});
  if (!answer)
    return answer.takeError();
  answer->resize(2);
  auto excerpt = std::make_unique<Excerpt>(Excerpt{
      std::move((*answer)[0]), std::move((*answer)[1]), original->entry});
  if (Error error = excerpt->open())
    return error;
  std::lock_guard guard(lock);
  return rewritten.try_emplace(entry.str(), std::move(excerpt))
      .first->second->select();
}

Expected<Artifact> Translator::compileInHelper(const Translation &translation) {
  Excerpt main, vertex;
  if (Error error = extract(translation.entry).moveInto(main))
    return error;
  std::vector<std::string> flags = translation.flags;
  if (std::optional<StringRef> name = findFlag(translation, "link-vertex")) {
    if (Error error =
            (translation.vertexLibrary ? translation.vertexLibrary : this)
                ->extract(*name)
                .moveInto(vertex))
      return error;
    // The excerpt knows no places.
    for (std::string &flag : flags)
      if (StringRef(flag).ltrim('-').starts_with("link-vertex="))
        flag = "link-vertex=" + vertex.entry;
  }
  Expected<std::vector<Translator *>> linked = listLinked(translation);
  if (!linked)
    return linked.takeError();
  Fields libraries;
  for (Translator *other : *linked)
    // A single module goes whole as it is.
    if (other != this || library)
      libraries.push_back(
          other->packDefinitions(other == this ? main.owner : nullptr));
  std::string packed =
      pack(SmallVector<StringRef>(libraries.begin(), libraries.end()));
  SmallVector<StringRef> request = {"compile",  main.module,   main.varyings,
                                    main.entry, vertex.module, vertex.varyings};
  append_values(request, translation.countsStatistics ? "count" : "",
                translation.remarksFilter, packed);
  append_range(request, flags);
  Expected<Fields> answer = askHelper(request, translation);
  if (!answer)
    return answer.takeError();
  answer->resize(std::max<size_t>(answer->size(), 4));
  Expected<Report> report = Report::parse((*answer)[3]);
  if (!report)
    return report.takeError();
  return Artifact{std::move((*answer)[0]), std::move((*answer)[1]),
                  std::move((*answer)[2]),
                  ArrayRef(*answer).drop_front(4).vec(), std::move(*report)};
}

static Expected<std::string> rewrite(Translator &input, StringRef entry) {
  Expected<Source> source = input.select(entry);
  if (!source)
    return source.takeError();
  if (!source->entry)
    return makeError("the module of '{0}' is not AIR", entry);
  Expected<std::string> bitcode =
      source->library->rewriteModule(*source->entry);
  if (!bitcode)
    return bitcode.takeError();
  return pack(
      {"", *bitcode,
       packLocations(source->library->getVaryingLocationsOf(*bitcode))});
}

/// The answer has no field if the library does not define the name.
static Expected<std::string> define(const std::optional<Library> &library,
                                    StringRef name) {
  const Entry *entry = library ? library->findDefinition(name) : nullptr;
  if (!entry)
    return pack(StringRef());
  Expected<std::string> bitcode = library->rewriteModule(*entry);
  if (!bitcode)
    return bitcode.takeError();
  return pack({"", *bitcode});
}

Expected<std::string>
Translator::compileForHost(ArrayRef<std::string> request) {
  Excerpt vertex{request[4], request[5]};
  if (!vertex.module.empty())
    if (Error error = vertex.open())
      return error;
  std::deque<Fields> contents;
  std::vector<std::unique_ptr<Translator>> libraries;
  std::vector<Translator *> linked;
  for (const std::string &packed : unpack(request[8]).value_or(Fields())) {
    contents.push_back(unpack(packed).value_or(Fields()));
    if (Error error =
            openDefinitions(contents.back()).moveInto(libraries.emplace_back()))
      return error;
    linked.push_back(libraries.back().get());
  }
  Expected<Artifact> artifact =
      compile({.entry = request[3],
               .flags = request.drop_front(9).vec(),
               .vertexLibrary = vertex.translator.get(),
               .linkLibraries = linked,
               .countsStatistics = !request[6].empty(),
               .remarksFilter = request[7]});
  if (!artifact)
    return artifact.takeError();
  std::string report = artifact->report.serialize();
  SmallVector<StringRef> fields = {"", artifact->code, artifact->reflection,
                                   artifact->diagnostics, report};
  append_range(fields, artifact->warnings);
  return pack(fields);
}

/// A request is a verb and an excerpt. "rewrite" and "define" add a name, and
/// "compile" an entry, a vertex function's excerpt, what to report, the
/// libraries to link and flags.
Expected<std::string> Translator::answer(ArrayRef<std::string> request) {
  StringRef verb = request.empty() ? "" : StringRef(request[0]);
  if (request.size() < StringSwitch<size_t>(verb)
                           .Case("list", 3)
                           .Case("rewrite", 4)
                           .Case("define", 4)
                           .Case("compile", 9)
                           .Default(SIZE_MAX))
    return makeError("the helper is air-opt {0}, and the library is not",
                     AIR_VERSION);
  // The entries of one module come one after another, each with all of it.
  static Excerpt main;
  if (!main.translator || main.module != request[1] ||
      main.varyings != request[2]) {
    main.translator.reset();
    main = {request[1], request[2]};
    if (Error error = main.open())
      return error;
  }
  if (verb == "list") {
    SmallVector<StringRef> fields = {""};
    for (const Entry &entry : main.translator->getEntries())
      append_values(fields, entry.name, entry.stage);
    return pack(fields);
  }
  if (verb == "rewrite")
    return rewrite(*main.translator, request[3]);
  if (verb == "define")
    return define(main.translator->library, request[3]);
  return main.translator->compileForHost(request);
}

void Translator::serveAsHelper() {
  // A terminal sends Ctrl-C to the host too, which decides what it ends.
  std::signal(SIGINT, SIG_IGN);
  Worker::serve(STDIN_FILENO, [](StringRef message) {
    Expected<std::string> reply = answer(unpack(message).value_or(Fields()));
    return reply ? *reply : pack(StringRef(toString(reply.takeError())));
  });
}

} // namespace mlir::air
