#include "Conversion/Varyings.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::air {

/// Vulkan and WebGPU both promise this many.
constexpr unsigned portableLocations = 16;

SmallVector<Port> getArgumentPorts(EntryOp entry) {
  return llvm::map_to_vector(entry.getArguments(), [](Value argument) {
    return Port{argument.getType(), getRole(argument), getDeclared(argument)};
  });
}

SmallVector<Port> getResultPorts(EntryOp entry) {
  SmallVector<Port> ports;
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes()))
    ports.push_back(
        {type, getResultRole(entry, index), getResultDeclared(entry, index)});
  return ports;
}

static VaryingAttr withLocation(VaryingAttr varying,
                                std::optional<unsigned> location) {
  return VaryingAttr::get(varying.getContext(), varying.getKey(),
                          varying.getInterpolation(), location,
                          varying.getPerPrimitive());
}

static LogicalResult chooseLocations(EntryOp entry, MutableArrayRef<Port> ports,
                                     const Options &options) {
  const NamedNumbers &given = options.varyingLocations;
  unsigned next = 0;
  for (unsigned location : llvm::make_second_range(given))
    next = std::max(next, location + 1);
  for (auto [index, port] : llvm::enumerate(ports)) {
    auto varying = dyn_cast<VaryingAttr>(port.role);
    if (!varying || (given.empty() && varying.getLocation()))
      continue;
    if (auto found = given.find(varying.getKey().str()); found != given.end())
      port.role = withLocation(varying, found->second);
    else if (givesVaryings(entry.getStage()) ||
             (given.empty() &&
              !(options.pruneVaryings && entry.getArgument(index).use_empty())))
      port.role = withLocation(varying, next++);
    else if (entry.getArgument(index).use_empty())
      port.role = withLocation(varying, std::nullopt);
    else
      return emitError(entry.getLoc(), "the varying '")
             << port.declared.getName()
             << "' has no location: --varying lacks the key "
             << varying.getKey();
  }
  return success();
}

/// Zero for what is no varying.
static unsigned getLocation(const Port &port) {
  auto varying = dyn_cast<VaryingAttr>(port.role);
  return varying ? varying.getLocation().value_or(0) : 0;
}

LogicalResult assignLocations(EntryOp entry, MutableArrayRef<Port> ports,
                              const Options &options) {
  if (failed(chooseLocations(entry, ports, options)))
    return failure();
  if (ports.empty() || !options.has(Capability::Descriptors))
    return success();
  const Port &last = *std::ranges::max_element(ports, {}, getLocation);
  if (getLocation(last) < portableLocations)
    return success();
  std::string message = llvm::formatv(
      "the varying '{0}' has location {1}, and a device may have only {2}; "
      "give both stages lower ones with --varying=KEY=LOCATION",
      last.declared.getName(), getLocation(last), portableLocations);
  if (!options.has(Capability::ManyVaryings))
    return emitError(entry.getLoc(), message);
  emitWarning(entry.getLoc(), message);
  return success();
}

/// An output, with the interpolation that its library's functions read it with.
static VaryingAttr interpolateAsRead(VaryingAttr output,
                                     const SharedVarying &shared, EntryOp entry,
                                     const Options &options) {
  if (shared.interpolation == "mixed" && options.interpolations.empty())
    emitWarning(entry.getLoc(), "fragment functions interpolate the varying ")
        << output.getKey()
        << " in several ways; WebGPU needs --interpolation to name one";
  return VaryingAttr::get(output.getContext(), output.getKey(),
                          symbolizeInterpolation(shared.interpolation),
                          output.getLocation(), output.getPerPrimitive());
}

LogicalResult recordLocations(EntryOp entry, const Library &library) {
  Options options = Options::of(entry);
  bool isVertex = givesVaryings(entry.getStage());
  bool numbers = options.varyingLocations.empty();
  bool interpolates = isVertex && !options.has(Capability::LateInterpolation);
  if (entry.getStage() == Stage::Kernel || (!numbers && !interpolates))
    return success();
  SmallVector<DictionaryAttr> ports;
  isVertex ? entry.getAllResultAttrs(ports) : entry.getAllArgAttrs(ports);
  for (DictionaryAttr &port : ports) {
    auto varying = port.getAs<VaryingAttr>(roleAttrName);
    if (!varying)
      continue;
    const VaryingLocations &locations = library.getVaryingLocations();
    auto found = locations.find(varying.getKey());
    auto declared = port.getAs<DeclaredAttr>(declaredAttrName);
    if (found == locations.end() && !numbers)
      continue;
    if (found == locations.end())
      return emitError(entry.getLoc(), "the library has no location for '")
             << (declared ? declared.getName() : "")
             << "'; give one with --varying";
    if (numbers)
      varying = withLocation(varying, found->second.location);
    if (interpolates)
      varying = interpolateAsRead(varying, found->second, entry, options);
    port = Port{nullptr, varying, declared}.getAttributes();
  }
  isVertex ? entry.setAllResultAttrs(ports) : entry.setAllArgAttrs(ports);
  return success();
}

static StringRef getKey(const Port &port) {
  return cast<VaryingAttr>(port.role).getKey();
}

/// The one among a vertex function's varyings that feeds `input`.
static FailureOr<Port> findSource(const Port &input, ArrayRef<Port> varyings,
                                  EntryOp vertex, Location loc) {
  const Port *output = std::ranges::find(varyings, getKey(input), getKey);
  bool hasKey = output != varyings.end();
  // A generated key has the type in it, so a mistyped one is found by name.
  StringRef name = input.declared.getName();
  if (!hasKey)
    output = llvm::find_if(varyings, [&](const Port &port) {
      return port.declared.getName() == name;
    });
  if (output != varyings.end() &&
      output->declared.getTypeName() != input.declared.getTypeName())
    return emitError(loc, "the varying '")
           << name << "' is a " << input.declared.getTypeName() << ", but '"
           << vertex.getSymName() << "' writes a "
           << output->declared.getTypeName();
  if (!hasKey)
    return emitError(loc, "the varying '")
           << name << "' is not written by '" << vertex.getSymName() << "'";
  return *output;
}

LogicalResult linkVaryings(EntryOp vertex, EntryOp fragment) {
  if (!givesVaryings(vertex.getStage()))
    return emitError(fragment.getLoc(), "--link-vertex: '")
           << vertex.getSymName() << "' is no vertex function";
  SmallVector<Port> varyings = getResultPorts(vertex);
  llvm::erase_if(varyings,
                 [](const Port &port) { return !isa<VaryingAttr>(port.role); });
  if (failed(chooseLocations(vertex, varyings, Options::of(fragment))))
    return failure();
  Options linked;
  for (auto [argument, input] :
       llvm::zip(fragment.getArguments(), getArgumentPorts(fragment))) {
    // Metal does not mind one that is never read.
    if (!isa<VaryingAttr>(input.role) || argument.use_empty())
      continue;
    FailureOr<Port> output =
        findSource(input, varyings, vertex, fragment.getLoc());
    if (failed(output))
      return failure();
    if (llvm::Error error =
            linked.set(llvm::formatv("varying={0}={1}", getKey(input),
                                     getLocation(*output))
                           .str()))
      return emitError(fragment.getLoc(), toString(std::move(error)));
    if (isPerPrimitive(output->role))
      consumeError(linked.set(("per-primitive=" + getKey(input)).str()));
  }
  linked.addTo(fragment->getParentOp());
  return success();
}

} // namespace mlir::air
