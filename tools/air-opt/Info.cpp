// --info. Workers describe the entries as JSON, and the text is made of that.
#include "AirDialect/Error.h"
#include "AirDialect/Import.h"
#include "AirDialect/Isolation.h"
#include "AirDialect/Text.h"
#include "Inspect.h"

using namespace llvm;

namespace mlir::air {

static Expected<json::Object> describe(const Source &source,
                                       Compiler &compiler) {
  LLVMContext context;
  auto module = source.library->loadModule(*source.entry, context);
  if (!module)
    return module.takeError();
  return describeEntry(**module, source.entry->name, &compiler.getContext());
}

namespace {
class TextPrinter {
public:
  explicit TextPrinter(raw_ostream &stream) : stream(stream) {}
  void printFunction(const json::Object &function);

private:
  void printArgument(const json::Object &argument, StringRef prefix);
  void printMembers(const json::Object &parent, unsigned depth);

  raw_ostream &stream;
  std::string heading;
};
} // namespace

/// The field as text, after a prefix; or nothing.
static std::string show(const json::Object &object, StringRef key,
                        StringRef prefix = "", StringRef suffix = "") {
  std::string text;
  raw_string_ostream stream(text);
  if (std::optional<StringRef> string = object.getString(key))
    stream << prefix << escapeText(*string) << suffix;
  else if (std::optional<int64_t> number = object.getInteger(key))
    stream << prefix << *number << suffix;
  return text;
}

static SmallVector<const json::Object *> list(const json::Object &object,
                                              StringRef key) {
  SmallVector<const json::Object *> items;
  if (const json::Array *array = object.getArray(key))
    for (const json::Value &item : *array)
      items.push_back(item.getAsObject());
  return items;
}

void TextPrinter::printMembers(const json::Object &parent, unsigned depth) {
  for (const json::Object *member : list(parent, "members")) {
    stream.indent(2 * depth)
        << show(*member, "offset", "+", " ") << show(*member, "type", "", " ")
        << (member->getBoolean("pointer") == true ? "*" : "")
        << show(*member, "name") << show(*member, "count", "[", "]")
        << show(*member, "id", " [[id(", ")]]") << '\n';
    printMembers(*member, depth + 1);
  }
}

void TextPrinter::printArgument(const json::Object &argument,
                                StringRef prefix) {
  stream << prefix << show(argument, "address_space", "", " ")
         << show(argument, "type") << show(argument, "name", " ")
         << show(argument, "role", " [[") << show(argument, "slot", "(", ")")
         << show(argument, "function_constant", ", function_constant(", ")")
         << "]]" << show(argument, "access", ", ")
         << show(argument, "count", ", ", " slots")
         << show(argument, "size", ", ", " bytes")
         << show(argument, "key", ", links as ") << '\n';
  printMembers(argument, 2);
}

void TextPrinter::printFunction(const json::Object &function) {
  std::string library = show(function, "input") +
                        show(function, "found_in", ": ") +
                        show(function, "platform", ": ") +
                        show(function, "air_version", ", AIR ") +
                        show(function, "language", ", ") +
                        show(function, "language_version", " ");
  if (library != heading)
    stream << (heading.empty() ? "" : "\n") << library << '\n';
  heading = library;
  stream << '\n'
         << show(function, "stage") << show(function, "name", " ") << '\n'
         << show(function, "error", "  error: ", "\n")
         << show(function, "refused", "  refused: ", "\n");
  for (const json::Object *argument : list(function, "arguments"))
    printArgument(*argument, "  ");
  for (const json::Object *output : list(function, "outputs"))
    printArgument(*output, "  -> ");
  for (const json::Object *constant : list(function, "function_constants"))
    stream << "  constant " << show(*constant, "type")
           << show(*constant, "name", " ")
           << show(*constant, "index", " [[function_constant(", ")]]")
           << (constant->getBoolean("required") == true ? ", required\n"
                                                        : "\n");
}

Error writeInfo(ArrayRef<Source> sources, InfoFormat format,
                const Request *request, unsigned jobs,
                const std::string &output) {
  for (const Source &source : sources)
    if (!source.entry)
      return makeError(
          "{0}: --info needs a metallib or AIR; --reflect describes SPIR-V",
          source.buffer.getBufferIdentifier());
  Compiler compiler;
  auto work = [&](size_t index) -> std::string {
    Expected<json::Object> function = describe(sources[index], compiler);
    if (!function)
      function =
          json::Object{{"error", toUTF8(toString(function.takeError()))}};
    else if (request)
      if (Error refusal =
              compiler.compile(sources[index], *request).takeError())
        (*function)["refused"] = toUTF8(getReason(std::move(refusal)));
    return formatv("{0}", json::Value(std::move(*function)));
  };
  std::vector<std::string> answers(sources.size());
  if (Error error = Worker::runAll(
          sources.size(), jobs, work,
          [&](size_t index, Expected<std::string> answer) {
            answers[index] =
                answer
                    ? *answer
                    : formatv(
                          "{0}",
                          json::Value(json::Object{
                              {"error", toUTF8(toString(answer.takeError()))}}))
                          .str();
          }))
    return error;

  std::string text;
  raw_string_ostream stream(text);
  size_t refused = 0, unread = 0;
  auto forEachFunction = [&](function_ref<void(const json::Value &)> print) {
    for (auto [source, answer] : zip(sources, answers)) {
      json::Value value = cantFail(json::parse(answer));
      json::Object &function = *value.getAsObject();
      function["name"] = toUTF8(source.entry->name);
      function["stage"] = source.entry->stage;
      function["input"] = toUTF8(source.buffer.getBufferIdentifier());
      if (!source.entry->place.empty())
        function["found_in"] = toUTF8(source.entry->place);
      refused += function.get("refused") != nullptr;
      unread += function.get("error") != nullptr;
      print(value);
    }
  };
  if (format == InfoFormat::Text) {
    TextPrinter printer(stream);
    forEachFunction([&](const json::Value &value) {
      printer.printFunction(*value.getAsObject());
    });
    if (request)
      stream << formatv("\n{0} of {1} are refused for {2}\n", refused + unread,
                        sources.size(), getName(request->options.target));
  } else {
    json::OStream json(stream, 2);
    json.object([&] {
      json.attribute("version", 1);
      if (request)
        json.attribute("target", getName(request->options.target));
      json.attributeArray("functions", [&] {
        forEachFunction([&](const json::Value &value) { json.value(value); });
      });
    });
    stream << '\n';
  }
  if (Error error = writeFiles({{output, text}}))
    return error;
  if (unread)
    return makeError("{0} of {1} entries cannot be read", unread,
                     sources.size());
  return Error::success();
}

} // namespace mlir::air
