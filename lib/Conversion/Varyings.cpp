#include "Conversion/Varyings.h"

namespace mlir::air {

/// Vulkan and WebGPU both promise this many.
constexpr unsigned portableLocations = 16;

static FailureOr<SmallVector<std::optional<unsigned>>>
chooseLocations(EntryOp entry, ArrayRef<Info> infos, const Options &options) {
  const NamedNumbers &given = options.varyingLocations;
  unsigned next = 0;
  for (unsigned location : llvm::make_second_range(given))
    next = std::max(next, location + 1);
  SmallVector<std::optional<unsigned>> locations;
  for (const Info &info : infos) {
    auto found = given.find(info.text("key").str());
    if (!info.is("varying"))
      locations.emplace_back();
    else if (found != given.end())
      locations.push_back(found->second);
    else if (given.empty() && info.number("location"))
      locations.push_back(*info.number("location"));
    else if (given.empty() || entry.getStage() == Stage::Vertex)
      locations.push_back(next++);
    else if (entry.getArgument(locations.size()).use_empty())
      locations.emplace_back();
    else
      return emitError(entry.getLoc(), "the varying '")
             << info.text("name")
             << "' has no location: --varying lacks the key "
             << info.text("key");
  }
  return locations;
}

FailureOr<SmallVector<std::optional<unsigned>>>
assignLocations(EntryOp entry, ArrayRef<Info> infos, const Options &options) {
  auto locations = chooseLocations(entry, infos, options);
  if (failed(locations) || options.target == Target::Metal)
    return locations;
  const auto *last = llvm::max_element(*locations);
  if (last == locations->end() || last->value_or(0) < portableLocations)
    return locations;
  std::string message = llvm::formatv(
      "the varying '{0}' has location {1}, and a device may have only {2}; "
      "give both stages lower ones with --varying=KEY=LOCATION",
      infos[last - locations->begin()].text("name"), **last, portableLocations);
  if (options.target == Target::WebGPU)
    return emitError(entry.getLoc(), message);
  emitWarning(entry.getLoc(), message);
  return locations;
}

LogicalResult recordLocations(EntryOp entry, const Library &library) {
  if (entry.getStage() == Stage::Kernel ||
      !Options::of(entry).varyingLocations.empty())
    return success();
  bool isVertex = entry.getStage() == Stage::Vertex;
  SmallVector<DictionaryAttr> ports;
  isVertex ? entry.getAllResultAttrs(ports) : entry.getAllArgAttrs(ports);
  for (DictionaryAttr &port : ports) {
    auto varying = port.getAs<VaryingAttr>(roleAttrName);
    if (!varying)
      continue;
    const VaryingLocations &locations = library.getVaryingLocations();
    auto found = locations.find(varying.getKey());
    auto declared = port.getAs<DeclaredAttr>(declaredAttrName);
    if (found == locations.end())
      return emitError(entry.getLoc(), "the library has no location for '")
             << (declared ? declared.getName() : "")
             << "'; give one with --varying";
    port = Port{nullptr,
                VaryingAttr::get(entry.getContext(), varying.getKey(),
                                 varying.getInterpolation(), found->second),
                declared}
               .getAttributes();
  }
  isVertex ? entry.setAllResultAttrs(ports) : entry.setAllArgAttrs(ports);
  return success();
}

LogicalResult linkVaryings(EntryOp vertex, EntryOp fragment) {
  if (vertex.getStage() != Stage::Vertex)
    return emitError(fragment.getLoc(), "--link-vertex: '")
           << vertex.getSymName() << "' is no vertex function";
  Options options = Options::of(fragment), linked;
  SmallVector<Info> outputs;
  for (unsigned index : llvm::seq(vertex.getNumResults()))
    outputs.push_back(Info::ofResult(vertex, index));
  auto locations = *chooseLocations(vertex, outputs, options);
  for (Value argument : fragment.getArguments()) {
    Info input = Info::of(argument);
    // Metal does not mind one that is never read.
    if (!input.is("varying") || argument.use_empty())
      continue;
    // A generated key has the type in it, so a mistyped one is found by name.
    auto find = [&](StringRef field) {
      return llvm::find_if(outputs, [&](const Info &output) {
        return output.is("varying") && output.text(field) == input.text(field);
      });
    };
    Info *output = find("key");
    bool matches = output != outputs.end();
    if (!matches)
      output = find("name");
    if (output != outputs.end() &&
        output->text("type_name") != input.text("type_name"))
      return emitError(fragment.getLoc(), "the varying '")
             << input.text("name") << "' is a " << input.text("type_name")
             << ", but '" << vertex.getSymName() << "' writes a "
             << output->text("type_name");
    if (!matches)
      return emitError(fragment.getLoc(), "the varying '")
             << input.text("name") << "' is not written by '"
             << vertex.getSymName() << "'";
    if (llvm::Error error =
            linked.set(llvm::formatv("varying={0}={1}", input.text("key"),
                                     *locations[output - outputs.begin()])
                           .str()))
      return emitError(fragment.getLoc(), toString(std::move(error)));
  }
  linked.addTo(fragment->getParentOp());
  return success();
}

} // namespace mlir::air
