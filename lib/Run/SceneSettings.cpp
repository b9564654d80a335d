// The values of --geometry, --instance-structure and --intersection-table.
#include "Run/Settings.h"
#include "air-c/AirRays.h"

using namespace llvm;

namespace mlir::air {

static Error
forEachProperty(StringRef text,
                function_ref<Error(StringRef name, StringRef value)> set) {
  for (StringRef property : split(text, ','))
    if (auto [name, value] = property.split('=');
        Error error = set(name, value))
      return makeError("{0}: {1}", name, toString(std::move(error)));
  return Error::success();
}

static std::vector<std::string> splitNames(StringRef text) {
  std::vector<std::string> names;
  for (StringRef name : split(text, ':'))
    names.push_back(name.str());
  return names;
}

Error parseGeometry(StringRef properties, Geometry &to) {
  auto set = [&](StringRef name, StringRef value) -> Error {
    if (name == "opaque")
      return parseChoice(value, "false, true", to.isOpaque);
    for (auto [known, number] : {std::pair{"stride", &to.stride},
                                 {"data_stride", &to.dataStride},
                                 {"table_offset", &to.tableOffset}})
      if (name == known)
        return parseValue(value, *number);
    if (!is_contained({"triangles", "boxes", "indices", "data"}, name))
      return makeError(
          "expected one of triangles, boxes, stride, indices, opaque, "
          "table_offset, data, data_stride");
    to.isBoxes |= name == "boxes";
    (name == "indices" ? to.indices
     : name == "data"  ? to.data
                       : to.points) = value;
    return Error::success();
  };
  if (Error error = forEachProperty(properties, set))
    return error;
  if (to.points.empty() || (to.isBoxes && !to.indices.empty()))
    return makeError("expected triangles=KEY, or boxes=KEY without indices");
  return to.data.empty() == !to.dataStride
             ? Error::success()
             : makeError("data and data_stride go together");
}

Error parseInstances(StringRef properties, InstanceStructure &to) {
  auto set = [&](StringRef name, StringRef value) -> Error {
    if (name == "user_ids")
      return parseChoice(value, "false, true", to.hasUserIds);
    if (name == "descriptors")
      to.descriptors = value;
    else if (name == "structures")
      to.structures = splitNames(value);
    else
      return makeError("expected one of descriptors, structures, user_ids");
    return Error::success();
  };
  if (Error error = forEachProperty(properties, set))
    return error;
  return to.descriptors.empty() ? makeError("expected descriptors=KEY")
                                : Error(Error::success());
}

Error parseTable(StringRef properties, IntersectionTable &to) {
  return forEachProperty(
      properties, [&](StringRef name, StringRef value) -> Error {
        if (unsigned slot = 0; name == "functions")
          to.functions = splitNames(value);
        else if (to_integer(name, slot, 10) &&
                 slot < std::size(AirIntersectionTable().buffers))
          to.buffers[slot] = value;
        else
          return makeError(
              "expected functions, or a buffer's slot from 0 to 30");
        return Error::success();
      });
}

} // namespace mlir::air
