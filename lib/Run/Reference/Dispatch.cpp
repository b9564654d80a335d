// Runs a kernel in the reference, one threadgroup after another.
#include "Run/Reference/Entry.h"

using namespace llvm;

namespace mlir::air::reference {

static uint64_t getVolume(const Extent &size) {
  return SaturatingMultiply(uint64_t(size[0]) * size[1], uint64_t(size[2]));
}

static Extent unflatten(uint64_t index, const Extent &size) {
  return {unsigned(index % size[0]), unsigned(index / size[0] % size[1]),
          unsigned(index / size[0] / size[1])};
}

namespace {
struct Threadgroup : Stage {
  Extent getGridPosition(unsigned lane) const {
    Extent result = unflatten(lane, size);
    for (unsigned axis = 0; axis < 3; ++axis)
      result[axis] += position[axis] * grid.groupSize[axis];
    return result;
  }
  std::string describeThread(unsigned lane) const override {
    auto [x, y, z] = getGridPosition(lane);
    return formatv("thread ({0}, {1}, {2})", x, y, z);
  }
  std::optional<Extent> getExtent(StringRef role, unsigned lane) const;
  std::optional<Texel> getBuiltin(StringRef role,
                                  unsigned lane) const override {
    std::optional<Extent> value = getExtent(role, lane);
    return value ? std::optional(Texel{double((*value)[0]), double((*value)[1]),
                                       double((*value)[2])})
                 : std::nullopt;
  }

  Grid grid;
  Extent position = {}, size = {1, 1, 1};
};
} // namespace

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

  if (!role.contains("simdgroup") && !role.contains("quadgroup"))
    return std::nullopt;
  unsigned width = role.contains("quadgroup") ? 4 : simdWidth;
  if (role.starts_with("thread_index_in_"))
    return Extent{lane % width};
  if (role.ends_with("_index_in_threadgroup"))
    return Extent{lane / width};
  return Extent{unsigned(divideCeil(getVolume(counted), width))};
}

static Error fetchStageIn(EntryPoint &entry, const Port &port,
                          const Threadgroup &group, const Options &options) {
  std::string attribute =
      std::to_string(entry.getNumber(port, port.find("air.location_index")));
  if (!options.stageIn.contains(attribute))
    return makeError("attribute {0} needs --stage-in", attribute);
  Expected<AttributeLayout> layout =
      AttributeLayout::parse(options.stageIn.at(attribute));
  if (!layout)
    return layout.takeError();
  StringRef step = layout->step;
  for (unsigned lane = 0; lane < getVolume(group.size); ++lane) {
    Extent position = step.starts_with("group_") ? group.position
                                                 : group.getGridPosition(lane);
    entry.fetch(port, lane, *layout, std::to_string(layout->slot),
                step == "constant" ? 0 : position[step.ends_with("y")]);
  }
  return Error::success();
}

Error dispatch(const Setup &setup) {
  Threadgroup group;
  if (Error error = Grid::of(setup.memory.job).moveInto(group.grid))
    return error;
  const Grid &grid = group.grid;
  std::unique_ptr<EntryPoint> entry;
  if (Error error = EntryPoint::load(setup, setup.program.main.source, "kernel",
                                     group, getVolume(grid.groupSize))
                        .moveInto(entry))
    return error;

  for (uint64_t turn = 0, count = getVolume(grid.groups); turn < count;
       ++turn) {
    group.position =
        unflatten(entry->machine->reorder(turn, count), grid.groups);
    for (unsigned axis = 0; axis < 3; ++axis)
      group.size[axis] = std::min(
          grid.groupSize[axis],
          grid.threads[axis] - group.position[axis] * grid.groupSize[axis]);
    for (const Port &port : entry->inputs)
      if (port.role != "stage_in")
        entry->setBuiltin(port, getVolume(group.size));
      else if (Error error = fetchStageIn(*entry, port, group,
                                          setup.program.request.options))
        return error;
    if (Error error = entry->run(getVolume(group.size)))
      return error;
  }
  return Error::success();
}

} // namespace mlir::air::reference
