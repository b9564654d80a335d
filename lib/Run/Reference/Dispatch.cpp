// Runs a kernel in the reference, one threadgroup after another if it can.
#include "Run/Reference/Entry.h"

#include <list>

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
  std::unique_ptr<EntryPoint> entry;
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
  if (!is_contained({"", "constant", "x", "y", "group_x", "group_y"}, step))
    return makeError("'{0}' is not a step of --stage-in", step);
  for (unsigned lane = 0; lane < getVolume(group.size); ++lane) {
    Extent position = step.starts_with("group_") ? group.position
                                                 : group.getGridPosition(lane);
    entry.fetch(port, lane, *layout, std::to_string(layout->slot),
                step == "constant" ? 0 : position[step.ends_with("y")]);
  }
  return Error::success();
}

static Error startGroup(const Setup &setup, Threadgroup &group, uint64_t turn) {
  const Grid &grid = group.grid;
  if (!group.entry)
    if (Error error =
            EntryPoint::load(setup, setup.program.main.source, "kernel", group,
                             getVolume(grid.groupSize))
                .moveInto(group.entry))
      return error;
  EntryPoint &entry = *group.entry;
  group.position = unflatten(
      entry.machine->reorder(turn, getVolume(grid.groups)), grid.groups);
  for (unsigned axis = 0; axis < 3; ++axis)
    group.size[axis] = std::min(grid.groupSize[axis],
                                grid.threads[axis] - group.position[axis] *
                                                         grid.groupSize[axis]);
  for (const Port &port : entry.inputs)
    if (port.role != "stage_in")
      entry.setBuiltin(port, getVolume(group.size));
    else if (Error error = fetchStageIn(entry, port, group,
                                        setup.program.request.options))
      return error;
  entry.machine->beginGroup();
  entry.machine->start(*entry.function, getVolume(group.size));
  return Error::success();
}

Error dispatch(const Setup &setup) {
  Grid grid;
  if (Error error = Grid::of(setup.memory.job).moveInto(grid))
    return error;
  // A group that spins may wait for a later one, which then starts beside it.
  size_t maxResident = setup.variant.staggers() ? 4 : 64;
  std::list<Threadgroup> resident, idle;
  for (uint64_t turn = 0; turn < getVolume(grid.groups) || !resident.empty();) {
    if (turn < getVolume(grid.groups) && resident.size() < maxResident) {
      if (idle.empty())
        idle.emplace_back().grid = grid;
      resident.splice(resident.begin(), idle, idle.begin());
      if (Error error = startGroup(setup, resident.front(), turn++))
        return error;
    }
    Machine &machine = *resident.front().entry->machine;
    std::list<Threadgroup> &next = machine.proceed() ? idle : resident;
    next.splice(next.end(), resident, resident.begin());
    if (Error error = machine.getError())
      return error;
  }
  return Error::success();
}

} // namespace mlir::air::reference
