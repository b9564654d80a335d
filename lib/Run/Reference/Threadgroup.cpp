#include "Run/Reference/Threadgroup.h"

using namespace llvm;

namespace mlir::air::reference {

Extent Threadgroup::getGridPosition(unsigned lane) const {
  Extent result = unflatten(lane, size);
  for (unsigned axis = 0; axis < 3; ++axis)
    result[axis] += position[axis] * grid.groupSize[axis];
  return result;
}

std::string Threadgroup::describeThread(unsigned lane) const {
  auto [x, y, z] = getGridPosition(lane);
  return formatv("thread ({0}, {1}, {2})", x, y, z);
}

std::optional<Texel> Threadgroup::getBuiltin(StringRef role,
                                             unsigned lane) const {
  std::optional<Extent> value = getExtent(role, lane);
  return value ? std::optional(Texel{double((*value)[0]), double((*value)[1]),
                                     double((*value)[2])})
               : std::nullopt;
}

std::optional<Extent> Threadgroup::getExtent(StringRef role,
                                             unsigned lane) const {
  const Extent &counted =
      role.consume_front("dispatch_") ? grid.groupSize : size;
  if (role == "thread_position_in_grid")
    return getGridPosition(lane);
  if (role == "thread_position_in_threadgroup")
    return unflatten(lane, size);
  if (role == "thread_index_in_threadgroup")
    return Extent{lane};
  if (role == "threadgroup_position_in_grid")
    return position;
  if (role == "threadgroups_per_grid")
    return grid.groups;
  if (role == "threads_per_threadgroup")
    return counted;
  if (role == "threads_per_grid" || role == "stage_in_grid_size")
    return grid.threads;
  if (role == "stage_in_grid_origin")
    return Extent{};
  if (role == "threads_per_simdgroup" || role == "thread_execution_width")
    return Extent{simdWidth};

  for (auto [name, width] :
       {std::pair("simdgroup", simdWidth), {"quadgroup", 4}}) {
    if (role == "thread_index_in_" + std::string(name))
      return Extent{lane % width};
    if (role == std::string(name) + "_index_in_threadgroup")
      return Extent{lane / width};
    if (role == std::string(name) + "s_per_threadgroup")
      return Extent{unsigned(divideCeil(getVolume(counted), width))};
  }
  return std::nullopt;
}

} // namespace mlir::air::reference
