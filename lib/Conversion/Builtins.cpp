// Metal's compute builtins in terms of Vulkan's.
#include "Conversion/Converter.h"

namespace mlir::air {

namespace {
class BuiltinExpander {
public:
  BuiltinExpander(EntryOp entry, const Options &options, bool usesSubgroups)
      : e(entry), options(options),
        usesSubgroups(usesSubgroups || entry.getStage() != Stage::Kernel) {}

  void replace(Value value, StringRef name) {
    if (value.use_empty())
      return;
    Term result = get(name, value.getType());
    unsigned lanes = getLanes(value.getType());
    if (getLanes(result.getType()) != lanes)
      result = e.inPrologue([&] {
        return e.mapLanes(lanes, [&](unsigned lane) {
          return lane < getLanes(result.getType()) ? result[lane] : e.i32(0);
        });
      });
    value.replaceAllUsesWith(result);
  }

private:
  Term get(StringRef name, Type type = {}) {
    if (Value known = expanded.lookup(name))
      return e(known);
    Term result = e.inPrologue([&] { return expand(name, type); });
    expanded[name] = result;
    return result;
  }

  static bool isGridVector(StringRef name) {
    return name.contains("position_in") || name.ends_with("_per_grid") ||
           name.ends_with("threads_per_threadgroup") ||
           name.starts_with("stage_in");
  }

  Term countGroups(StringRef size, unsigned width) {
    Term threads = get(size);
    return (threads[0] * threads[1] * threads[2] + (width - 1)) >>
           llvm::Log2_32(width);
  }

  /// The thread's number, in an order that agrees with the lanes of subgroups.
  Term getLinearIndex() {
    if (!usesSubgroups)
      return get("thread_index_in_threadgroup");
    return e.builtin(Builtin::subgroup) * options.subgroupSize +
           e.builtin(Builtin::subgroup_lane);
  }

  Term expand(StringRef name, Type type) {
    if (name == "threads_per_simdgroup" || name == "thread_execution_width")
      return e.i32(32);
    if (options.target != Target::Metal)
      if (Value derived = derive(name))
        return e(derived);
    if (isGridVector(name))
      return e.builtin(*symbolizeBuiltin(name), 3);
    return e.term<BuiltinOp>(type ? type : e.getI32Type(),
                             *symbolizeBuiltin(name));
  }

  bool runsPerSample() {
    return llvm::any_of(e.entry.getArguments(), [](Value argument) {
      Info info = Info::of(argument);
      return info.text("builtin") == "sample_id" ||
             info.text("interpolation").contains("sample");
    });
  }

  Value derive(StringRef name) {
    auto vector = [&](StringRef builtin) {
      return e.builtin(*symbolizeBuiltin(builtin), 3);
    };
    const Size3 &fixed = options.groupSize;
    unsigned width = name.contains("quadgroup") ? 4 : 32;
    if (name == "thread_index_in_simdgroup" ||
        name == "thread_index_in_quadgroup")
      return (usesSubgroups ? e.builtin(Builtin::subgroup_lane)
                            : getLinearIndex()) &
             (width - 1);
    if (name.ends_with("group_index_in_threadgroup"))
      return getLinearIndex() >> llvm::Log2_32(width);
    if (name.ends_with("groups_per_threadgroup"))
      return countGroups(name.starts_with("dispatch")
                             ? "dispatch_threads_per_threadgroup"
                             : "threads_per_threadgroup",
                         width);
    // Without a fixed size, a grid is dispatched in regions.
    if (name == "thread_position_in_grid")
      return fixed ? vector("global_id")
                   : vector("global_id") + vector("base_thread");
    if (name == "threadgroup_position_in_grid")
      return fixed ? vector("group_id")
                   : vector("group_id") + vector("base_group");
    if (name == "threadgroups_per_grid")
      return vector(fixed ? "group_count" : "grid_groups");
    if (name == "threads_per_grid")
      return fixed ? vector("group_count") * get("threads_per_threadgroup")
                   : vector("grid_threads");
    if (name.ends_with("threads_per_threadgroup") && fixed)
      return e.mapLanes(3,
                        [&](unsigned axis) { return e.i32((*fixed)[axis]); });
    if (name == "dispatch_threads_per_threadgroup")
      return vector("group_size");
    if (name.consume_front("stage_in_grid_"))
      return vector(("stage_in_" + name).str());
    if (name == "position" && runsPerSample()) {
      // Vulkan's is then the sample's, and Metal's still the pixel's centre.
      Term position =
          e.term<BuiltinOp>(withLanes(e.getF32Type(), 4), Builtin::position);
      return e.mapLanes(4, [&](unsigned lane) {
        return lane < 2 ? position[lane].fast(MathFunction::floor) + 0.5
                        : position[lane];
      });
    }
    if (name == "amplification_count")
      return e.builtin(Builtin::view_count);
    return nullptr;
  }

  Emitter e;
  const Options &options;
  bool usesSubgroups;
  llvm::StringMap<Value> expanded;
};
} // namespace

void expandBuiltins(EntryOp entry, const Options &options) {
  SmallVector<Operation *> ops = listOps(entry);
  BuiltinExpander expander(entry, options, llvm::any_of(ops, isSimd));
  for (Value argument : entry.getArguments())
    if (Info info = Info::of(argument); info.is("builtin"))
      expander.replace(argument, info.has("interpolation")
                                     ? "barycentric_coord_no_perspective"
                                     : info.text("builtin"));
  for (Operation *op : ops)
    if (auto builtin = dyn_cast<BuiltinOp>(op))
      expander.replace(builtin, stringifyBuiltin(builtin.getBuiltin()));
}

} // namespace mlir::air
