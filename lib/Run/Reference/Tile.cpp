// The functions of a kernel on its imageblock. An explicit one is the buffer
// "imageblock", and an implicit one the colour targets.
#include "Run/Reference/Operation.h"
#include "Run/Reference/Threadgroup.h"

using namespace llvm;

namespace mlir::air::reference {

Extent Tile::getSize() const {
  return setup.program.request.options.tileSize.value_or(grid.groupSize);
}

SamplePlace Tile::locate(Register inTile, unsigned lane,
                         unsigned sample) const {
  Extent tile = getSize();
  return {{int64_t(position[0] * tile[0] + inTile.get(lane, 0)),
           int64_t(position[1] * tile[1] + inTile.get(lane, 1))},
          sample};
}

Step Tile::decodeImplicit(const Operation &op) {
  if (grid.groups[2] > 1)
    op.machine.refuse("an implicit imageblock of several layers");
  if (op.stem == "load")
    return eachLane([this, result = op.result, slot = op[0], at = op[1],
                     sample = op[3]](unsigned lane) {
      result.setTexel(
          lane,
          targets.readColor(slot.get(lane), locate(at, lane, sample.get(lane)))
              .value_or(Texel()));
    });
  bool isMasked = op.has("mask");
  return eachLane([this, isMasked, value = op[0], slot = op[1], at = op[2],
                   samples = op[isMasked ? 3 : 4]](unsigned lane) {
    auto target = setup.memory.job.storage.textures.find(
        RenderTargets::getColorKey(slot.get(lane)));
    if (target == setup.memory.job.storage.textures.end())
      return;
    Texel color =
        value.getTexel(lane, target->second.format.getTexelType() == "int");
    if (value.count < 4)
      color[3] = 1;
    setup.memory.execution.wrote = true;
    for (unsigned sample : seq(target->second.samples))
      if (isMasked ? samples.get(lane) >> sample & 1
                   : samples.get(lane) == sample)
        targets.writeColor(slot.get(lane), locate(at, lane, sample), color, {});
  });
}

Step Tile::decodeExplicit(const Operation &op) {
  Machine &machine = op.machine;
  const Port &block = *entry->findInput("imageblock");
  uint64_t stride =
      entry->getNumber(block, block.find("air.imageblock_data_size"));
  unsigned samples =
      countSamples(setup.memory.job, setup.program.request.options);
  if (op.stem == "store")
    return eachLane([=, &machine, value = op[0], first = op[1],
                     mask = op[2]](unsigned lane) {
      for (unsigned sample : seq(samples))
        for (unsigned index :
             seq(mask.get(lane) >> sample & 1 ? value.count : 0))
          machine.store(
              lane,
              Memory::advance(first.get(lane),
                              sample * stride + index * value.width / 8),
              value, value.get(lane, index));
    });
  Extent tile = getSize();
  uint64_t width = uint64_t(grid.groups[0]) * tile[0],
           height = uint64_t(grid.groups[1]) * tile[1];
  if (Error error = checkImageblock(setup.memory.job, getVolume(grid.groups),
                                    stride * samples * tile[0] * tile[1]))
    machine.fail(Status::Error, toString(std::move(error)));
  return eachScalar(op.result,
                    [=, this, start = setup.memory.getBuffer("imageblock"),
                     at = op[0], sample = op[2]](unsigned lane, unsigned) {
                      auto [x, y, z] = locate(at, lane, 0).pixel;
                      uint64_t pixel = (position[2] * height + y) * width + x;
                      return Memory::advance(
                          start, (pixel * samples + sample.get(lane)) * stride);
                    });
}

std::optional<Step> Tile::decodeCall(const Operation &op) {
  if (!entry || !entry->findInput("imageblock") || !op.isAir())
    return std::nullopt;
  if (op.has("implicit_imageblock") &&
      (op.stem == "load" || op.stem == "store"))
    return decodeImplicit(op);
  if (op.stem == "imageblock_data" ||
      op.name.starts_with("air.store.imageblock.mask."))
    return decodeExplicit(op);
  // Each sample is a colour of its own.
  if (op.stem == "get_color_coverage_mask")
    return eachScalar(op.result, [color = op[1]](unsigned lane, unsigned) {
      return 1u << color.get(lane) % 8;
    });
  unsigned samples =
      countSamples(setup.memory.job, setup.program.request.options);
  for (auto [name, number] : {std::pair{"get_imageblock_width", getSize()[0]},
                              {"get_imageblock_height", getSize()[1]},
                              {"get_imageblock_samples", samples},
                              {"get_imageblock_num_colors", samples}})
    if (op.stem == name)
      return eachScalar(op.result,
                        [number](unsigned, unsigned) { return number; });
  return std::nullopt;
}

} // namespace mlir::air::reference
