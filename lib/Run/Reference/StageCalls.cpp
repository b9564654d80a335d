// Intrinsics that ask about the thread, its pixel or the pipeline.
#include "Run/Reference/Operation.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace mlir::air::reference {

double getDerivative(const Machine &machine, unsigned lane, unsigned axis,
                     function_ref<double(unsigned)> valueOf) {
  if (!machine.stage.hasQuads())
    return 0;
  // A device may use one derivative for the whole quad.
  unsigned step = 1 << axis, first = machine.variant[Liberty::Rounding] % 2
                                         ? lane & ~3
                                         : lane & ~step;
  return valueOf(first + step) - valueOf(first);
}

static Step decodeDerivative(const Operation &op) {
  return eachScalar(op.result, [&machine = op.machine, name = op.stem,
                                value = op[0]](unsigned lane, unsigned index) {
    auto along = [&](unsigned axis) {
      return getDerivative(machine, lane, axis, [&](unsigned other) {
        return value.getReal(other, index);
      });
    };
    return name == "fwidth" ? std::abs(along(0)) + std::abs(along(1))
                            : along(name == "dfdy");
  });
}

static Texel getSample(const Stage &stage, uint64_t index) {
  return stage.getSamples()[index % stage.getSamples().size()];
}

static Step decodeInterpolation(const Operation &op, StringRef place) {
  Register where = op[place == "offset" || place == "sample"];
  return eachLane(
      [&stage = op.machine.stage, place, where, input = op[0],
       result = op.result,
       perspective = !op.stem.contains("no_perspective")](unsigned lane) {
        Texel at = place == "offset"     ? where.getTexel(lane, false)
                   : place == "sample"   ? getSample(stage, where.get(lane))
                   : place == "centroid" ? stage.getCentroid(lane)
                                         : Texel{0.5, 0.5};
        result.setTexel(lane, stage.interpolate(input.get(lane), lane, at[0],
                                                at[1], perspective));
      });
}

std::optional<Step> decodeStageCall(const Operation &op) {
  Machine &machine = op.machine;
  if (is_contained({"dfdx", "dfdy", "fwidth"}, op.stem))
    return decodeDerivative(op);
  if (StringRef place = op.stem;
      place.consume_front("interpolate_") &&
      (place.consume_back("_no_perspective") ||
       place.consume_back("_perspective")) &&
      is_contained({"center", "centroid", "sample", "offset"}, place))
    return decodeInterpolation(op, place);
  if (op.stem == "discard_fragment")
    return eachLane(
        [&machine](unsigned lane) { machine.isHelper[lane] = true; });
  if (op.stem == "get_sample_position")
    return eachLane(
        [&machine, result = op.result, index = op[0]](unsigned lane) {
          result.setTexel(lane, getSample(machine.stage, index.get(lane)));
        });
  if (op.stem == "get_num_samples")
    return eachScalar(op.result, [&machine](unsigned, unsigned) {
      return machine.stage.getSamples().size();
    });
  if (op.stem == "is_function_constant_defined")
    return eachScalar(
        op.result, [&machine, address = op[0]](unsigned lane, unsigned) {
          return machine.definedConstants.contains(address.get(lane));
        });

  StringRef role = StringSwitch<StringRef>(op.stem)
                       .Case("get_global_id", "thread_position_in_grid")
                       .Case("get_local_id", "thread_position_in_threadgroup")
                       .Case("get_group_id", "threadgroup_position_in_grid")
                       .Case("get_global_size", "threads_per_grid")
                       .Case("get_local_size", "threads_per_threadgroup")
                       .Case("get_num_groups", "threadgroups_per_grid")
                       .Default("");
  if (role.empty() && op.operands.empty() && op.stem.starts_with("get_") &&
      machine.stage.getBuiltin(op.stem.substr(4), 0))
    role = op.stem.substr(4);
  if (role.empty())
    return std::nullopt;
  if (!machine.stage.getBuiltin(role, 0))
    return op.refuse();
  return eachScalar(op.result, [&machine, role, axes = op.operands](
                                   unsigned lane, unsigned index) {
    return uint64_t(
        machine.stage.getBuiltin(role, lane)
            .value_or(Texel())[(axes.empty() ? index : axes[0].get(lane)) % 4]);
  });
}

} // namespace mlir::air::reference
