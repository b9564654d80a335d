// air-opt's flags, without llvm::cl, whose state belongs to the whole process.
#include "Embed/Parts.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air {

static std::pair<StringRef, StringRef> splitFlag(StringRef flag) {
  return flag.ltrim('-').split('=');
}

std::optional<StringRef> findFlag(const Translation &translation,
                                  StringRef name) {
  for (StringRef flag : reverse(translation.flags))
    if (splitFlag(flag).first == name)
      return splitFlag(flag).second;
  return std::nullopt;
}

static Error setOutput(StringRef name, OutputKind &output) {
  auto names =
      map_range(outputFormats, [](const OutputFormat &format) -> StringRef {
        return format.name;
      });
  if (!is_contained(names, name))
    return makeError("--emit: expected one of {0}, not '{1}'",
                     join(names, ", "), name);
  output = OutputKind(std::distance(names.begin(), find(names, name)));
  return Error::success();
}

Expected<Request> Translator::getRequest(const Translation &translation) {
  Request request;
  request.report = {translation.countsStatistics, translation.remarksFilter};
  auto apply = [&](StringRef flag) -> Error {
    auto [name, value] = splitFlag(flag);
    if (name == "emit")
      return setOutput(value, request.output);
    if (name == "link-vertex")
      return (translation.vertexLibrary ? translation.vertexLibrary : this)
          ->select(value)
          .moveInto(request.linkedVertex);
    if (name == "device-profile" && !value.ltrim().starts_with("{"))
      return makeError("--device-profile: a library reads no file; give the "
                       "profile's text");
    return request.apply(flag);
  };
  for (StringRef flag : translation.flags)
    if (Error error = apply(flag))
      return error;
  Expected<std::vector<Translator *>> linked = listLinked(translation);
  if (!linked)
    return linked.takeError();
  for (Translator *other : *linked)
    request.libraries.emplace_back(
        [other](StringRef name) { return other->findDefinition(name); });
  request.userSettings = request.options.getSettings().size();
  return request;
}

} // namespace mlir::air
