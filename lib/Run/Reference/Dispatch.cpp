// Runs a kernel in the reference, one threadgroup after another if it can.
#include "Run/Reference/Threadgroup.h"

#include <list>

using namespace llvm;

namespace mlir::air::reference {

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
  for (const Port &port : entry.inputs) {
    if (port.role == "stage_in") {
      if (Error error =
              fetchStageIn(entry, port, group, setup.program.request.options))
        return error;
    } else if (port.role != "imageblock") {
      entry.setBuiltin(port, getVolume(group.size));
    }
  }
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
  std::list<Tile> resident, idle;
  RenderState plain;
  Output targets(plain, setup.memory.execution);
  targets.attach();
  for (uint64_t turn = 0; turn < getVolume(grid.groups) || !resident.empty();) {
    if (turn < getVolume(grid.groups) && resident.size() < maxResident) {
      if (idle.empty())
        idle.emplace_back(setup, targets).grid = grid;
      resident.splice(resident.begin(), idle, idle.begin());
      if (Error error = startGroup(setup, resident.front(), turn++))
        return error;
    }
    Machine &machine = *resident.front().entry->machine;
    std::list<Tile> &next = machine.proceed() ? idle : resident;
    next.splice(next.end(), resident, resident.begin());
    if (Error error = machine.getError())
      return error;
  }
  targets.resolve();
  return Error::success();
}

} // namespace mlir::air::reference
