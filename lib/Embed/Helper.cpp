// Both sides of the talk with the helper program. A message is a list of
// strings, each after its length.
#include "AirDialect/Version.h"
#include "Embed/Parts.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air {

using Fields = std::vector<std::string>;

/// Starts every message, since the two sides must be of one release.
constexpr StringLiteral greeting = "air-opt " AIR_VERSION ":";

static std::string pack(ArrayRef<StringRef> fields) {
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
  Expected<Fields> answer = askHelper({bytes}, {});
  if (!answer)
    return answer.takeError();
  for (size_t index = 0; index + 1 < answer->size(); index += 2)
    listed.push_back(
        {(*answer)[index], *stages.insert((*answer)[index + 1]).first});
  return Error::success();
}

/// What the helper needs of the input to compile this entry.
Expected<std::string> Translator::extract(StringRef entry) const {
  if (!library || cantFail(identifyInput(bytes)) != InputKind::Metallib)
    return bytes.str();
  Expected<const Entry *> found = library->findEntry(entry);
  return found ? library->getBitcode(**found) : found.takeError();
}

Expected<Artifact> Translator::compileInHelper(const Translation &translation) {
  std::string module, vertexModule;
  if (Error error = extract(translation.entry).moveInto(module))
    return error;
  if (std::optional<StringRef> vertex = findFlag(translation, "link-vertex"))
    if (Error error =
            (translation.vertexLibrary ? translation.vertexLibrary : this)
                ->extract(*vertex)
                .moveInto(vertexModule))
      return error;
  SmallVector<StringRef> request = {module, vertexModule, translation.entry};
  append_range(request, translation.flags);
  Expected<Fields> answer = askHelper(request, translation);
  if (!answer)
    return answer.takeError();
  answer->resize(3);
  return Artifact{std::move((*answer)[0]), std::move((*answer)[1]),
                  std::move((*answer)[2])};
}

/// A request is an input alone, for its entries, or an input, a vertex
/// function's input, an entry and flags.
static Expected<std::string> answer(ArrayRef<std::string> request) {
  if (request.empty() || request.size() == 2)
    return makeError("the helper is air-opt {0}, and the library is not",
                     AIR_VERSION);
  // The entries of one module come one after another, each with all of it.
  static std::string bytes;
  static std::unique_ptr<Translator> input;
  if (!input || bytes != request[0]) {
    input.reset();
    bytes = request[0];
    if (Error error = Translator::open(bytes).moveInto(input))
      return error;
  }
  std::unique_ptr<Translator> vertexInput;
  if (request.size() == 1) {
    SmallVector<StringRef> fields = {""};
    for (const Entry &entry : input->getEntries())
      append_values(fields, entry.name, entry.stage);
    return pack(fields);
  }
  if (!request[1].empty())
    if (Error error = Translator::open(request[1]).moveInto(vertexInput))
      return error;
  Expected<Artifact> artifact = input->compile(
      {request[2], request.drop_front(3).vec(), vertexInput.get()});
  if (!artifact)
    return artifact.takeError();
  return pack(
      {"", artifact->code, artifact->reflection, artifact->diagnostics});
}

void Translator::serveAsHelper() {
  Worker::serve(STDIN_FILENO, [](StringRef message) {
    Expected<std::string> reply = answer(unpack(message).value_or(Fields()));
    return reply ? *reply : pack(StringRef(toString(reply.takeError())));
  });
}

} // namespace mlir::air
