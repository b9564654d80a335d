// Metal has builtins that Vulkan lacks. Each of those is a formula over
// Vulkan's builtins and what the host pushes, and is computed once, at the top
// of the entry. So is each builtin that the target has.
//
//   %id = air.builtin thread_position_in_grid : i32
//
// becomes
//
//   %global = air.builtin global_id : vector<3xi32>
//   %base = air.builtin base_thread : vector<3xi32>
//   %sum = arith.addi %global, %base : vector<3xi32>
//   %id = air.extract %sum[0] : vector<3xi32>
#include "AirDialect/Conversion/Passes.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Conversion/Builtins.h"
#include "Conversion/Preparation.h"
#include "Dialect/NativeLanes.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDBUILTINS
#include "AirDialect/Conversion/Passes.h.inc"

constexpr unsigned simdWidth = 32, quadWidth = 4;

static unsigned countAxes(EntryOp entry) {
  unsigned axes = 1;
  entry.walk([&](BuiltinOp op) {
    if (describeInput(op.getBuiltin(), entry.getStage()).lanes == 3)
      axes = std::max(axes, std::min(getLanes(op.getType()), 3u));
  });
  return axes;
}

namespace {
/// The values at the top of one entry, and what their formulas depend on.
class Prologue {
public:
  Prologue(EntryOp entry, const Options &options)
      : e(entry), fixedSize(options.groupSize),
        hasWholeGroups(fixedSize || entry.getStage() != Stage::Kernel),
        subgroupSize(options.subgroupSize),
        axes(options.has(Capability::MetalInterface) ? countAxes(entry) : 3),
        usesSubgroups(!hasThreadgroups(entry.getStage()) ||
                      llvm::any_of(listOps(entry), isSimd)) {}

  /// The builtin's value, which `compute` emits if there is none yet.
  Term get(Builtin builtin, function_ref<Value()> compute) {
    if (Value known = values.lookup(builtin))
      return e(known);
    Term value = e.inPrologue(compute);
    values[builtin] = value;
    return value;
  }

  /// Replaces the op by as many lanes of its builtin's value as it has.
  void replace(BuiltinOp op, PatternRewriter &rewriter,
               function_ref<Value()> compute) {
    e.setListener(rewriter.getListener());
    Term value = get(op.getBuiltin(), compute);
    unsigned given = getLanes(value.getType()), wanted = getLanes(op.getType());
    auto getLane = [&](unsigned lane) {
      return lane < given ? value[lane] : e.zero(getElementTypeOrSelf(op));
    };
    Value result = value;
    if (given != wanted)
      result = e.inPrologue([&] { return e.mapLanes(wanted, getLane); });
    rewriter.replaceOp(op, result);
  }

  Term readVector(Builtin builtin) { return e.builtin(builtin, 3); }

  Term readNativeLane() {
    e.entry->setAttr(nativeLanesAttrName, e.getUnitAttr());
    return e.builtin(Builtin::subgroup_lane);
  }

  Emitter e;
  const Size3 fixedSize;
  /// Otherwise the host dispatches a grid in regions, and pushes where each
  /// lies.
  const bool hasWholeGroups;
  const unsigned subgroupSize;
  /// Of each position and size. Metal takes any number, if they all agree.
  const unsigned axes;
  const bool usesSubgroups;

private:
  DenseMap<Builtin, Value> values;
};

using Formula = Value (*)(Prologue &);
} // namespace

//===-- Formulas ----------------------------------------------------------===//

static Value getSimdWidth(Prologue &p) { return p.e.i32(simdWidth); }

static Value getFixedSize(Prologue &p) {
  return p.e.mapLanes(
      3, [&](unsigned axis) { return p.e.i32((*p.fixedSize)[axis]); });
}

static Value getGroupSize(Prologue &p) {
  return p.get(Builtin::threads_per_threadgroup, [&] {
    return p.fixedSize ? getFixedSize(p)
                       : p.readVector(Builtin::threads_per_threadgroup);
  });
}

/// The size that the host asked for; a group at the grid's edge is smaller.
static Value getDispatchedSize(Prologue &p) {
  return p.get(Builtin::dispatch_threads_per_threadgroup, [&] {
    return p.hasWholeGroups ? getGroupSize(p)
                            : p.readVector(Builtin::group_size);
  });
}

template <Formula GetSize, unsigned Width>
static Value countGroups(Prologue &p) {
  Term size = p.e(GetSize(p));
  return (size[0] * size[1] * size[2] + (Width - 1)) >> llvm::Log2_32(Width);
}

/// The thread's number, in an order that agrees with the lanes of subgroups.
static Term getLinearIndex(Prologue &p) {
  if (p.usesSubgroups)
    return p.e.builtin(Builtin::subgroup) * p.subgroupSize + p.readNativeLane();
  return p.get(Builtin::thread_index_in_threadgroup, [&] {
    return p.e.builtin(Builtin::thread_index_in_threadgroup);
  });
}

template <unsigned Width>
static Value getLane(Prologue &p) {
  Term index = p.usesSubgroups ? p.readNativeLane() : getLinearIndex(p);
  return index & (Width - 1);
}

template <unsigned Width>
static Value getGroupIndex(Prologue &p) {
  return getLinearIndex(p) >> llvm::Log2_32(Width);
}

template <Builtin InRegion, Builtin RegionStart>
static Value getGridPosition(Prologue &p) {
  Term position = p.readVector(InRegion);
  return p.hasWholeGroups ? position : position + p.readVector(RegionStart);
}

static Value countGridGroups(Prologue &p) {
  return p.readVector(p.hasWholeGroups ? Builtin::group_count
                                       : Builtin::grid_groups);
}

static Value countGridThreads(Prologue &p) {
  if (!p.hasWholeGroups)
    return p.readVector(Builtin::grid_threads);
  Value size = getGroupSize(p);
  return p.readVector(Builtin::group_count) * size;
}

template <Builtin Pushed, unsigned Lanes>
static Value readPushed(Prologue &p) {
  return p.e.builtin(Pushed, Lanes);
}

/// In a function that runs for each sample, Vulkan's position is the sample's
/// and Metal's still the pixel's centre.
static Value getPixelCentre(Prologue &p) {
  Term position =
      p.e.term<BuiltinOp>(withLanes(p.e.getF32Type(), 4), Builtin::position);
  return p.e.mapLanes(4, [&](unsigned lane) {
    return lane < 2 ? position[lane].fast(MathFunction::floor) + 0.5
                    : position[lane];
  });
}

static bool runsPerSample(EntryOp entry, const Options &options) {
  return llvm::any_of(entry.getArguments(), [&](Value argument) {
    auto varying = getRole<VaryingAttr>(argument);
    return getBuiltin(argument) == Builtin::sample_id ||
           (getRole<ColorInputAttr>(argument) && options.sampleCount > 1) ||
           (varying && varying.isPerSample());
  });
}

namespace {
struct Rule {
  StringLiteral label;
  Builtin builtin;
  Formula formula;
};
} // namespace

constexpr Rule widthRules[] = {
    {"threads-per-simdgroup", Builtin::threads_per_simdgroup, getSimdWidth},
    {"thread-execution-width", Builtin::thread_execution_width, getSimdWidth}};

constexpr Rule vulkanRules[] = {
    {"thread-position-in-grid", Builtin::thread_position_in_grid,
     getGridPosition<Builtin::global_id, Builtin::base_thread>},
    {"threadgroup-position-in-grid", Builtin::threadgroup_position_in_grid,
     getGridPosition<Builtin::group_id, Builtin::base_group>},
    {"threads-per-grid", Builtin::threads_per_grid, countGridThreads},
    {"threadgroups-per-grid", Builtin::threadgroups_per_grid, countGridGroups},
    {"threads-per-threadgroup", Builtin::threads_per_threadgroup, getGroupSize},
    {"dispatch-threads-per-threadgroup",
     Builtin::dispatch_threads_per_threadgroup, getDispatchedSize},
    {"thread-index-in-simdgroup", Builtin::thread_index_in_simdgroup,
     getLane<simdWidth>},
    {"thread-index-in-quadgroup", Builtin::thread_index_in_quadgroup,
     getLane<quadWidth>},
    {"simdgroup-index-in-threadgroup", Builtin::simdgroup_index_in_threadgroup,
     getGroupIndex<simdWidth>},
    {"quadgroup-index-in-threadgroup", Builtin::quadgroup_index_in_threadgroup,
     getGroupIndex<quadWidth>},
    {"simdgroups-per-threadgroup", Builtin::simdgroups_per_threadgroup,
     countGroups<getGroupSize, simdWidth>},
    {"quadgroups-per-threadgroup", Builtin::quadgroups_per_threadgroup,
     countGroups<getGroupSize, quadWidth>},
    {"dispatch-simdgroups-per-threadgroup",
     Builtin::dispatch_simdgroups_per_threadgroup,
     countGroups<getDispatchedSize, simdWidth>},
    {"dispatch-quadgroups-per-threadgroup",
     Builtin::dispatch_quadgroups_per_threadgroup,
     countGroups<getDispatchedSize, quadWidth>},
    {"stage-in-grid-origin", Builtin::stage_in_grid_origin,
     readPushed<Builtin::stage_in_origin, 3>},
    {"stage-in-grid-size", Builtin::stage_in_grid_size,
     readPushed<Builtin::stage_in_size, 3>},
    {"amplification-count", Builtin::amplification_count,
     readPushed<Builtin::view_count, 1>}};

constexpr Rule perSampleRule = {"position", Builtin::position, getPixelCentre};

//===-- Patterns ----------------------------------------------------------===//

/// Whether the op's lanes have the type that the builtin's have.
static bool hasItsElementType(BuiltinOp op) {
  Type element = getElementTypeOrSelf(op);
  if (llvm::is_contained({Builtin::front_facing, Builtin::helper_thread},
                         op.getBuiltin()))
    return element.isInteger(1);
  if (llvm::is_contained({Builtin::position, Builtin::point_coord,
                          Builtin::position_in_patch,
                          Builtin::barycentric_coord,
                          Builtin::barycentric_coord_no_perspective},
                         op.getBuiltin()))
    return element.isF32();
  return element.isInteger(32);
}

namespace {
struct ApplyFormula : OpRewritePattern<BuiltinOp> {
  ApplyFormula(const std::shared_ptr<Prologue> &prologue, const Rule &rule)
      : OpRewritePattern(prologue->e.getContext(), /*benefit=*/1),
        prologue(prologue), rule(rule) {}

  LogicalResult matchAndRewrite(BuiltinOp op,
                                PatternRewriter &rewriter) const override {
    if (op.getBuiltin() != rule.builtin)
      return rewriter.notifyMatchFailure(op, "it is another builtin");
    if (!hasItsElementType(op))
      return rewriter.notifyMatchFailure(op, "the builtin has another type");
    prologue->replace(op, rewriter, [&] { return rule.formula(*prologue); });
    return success();
  }

  std::shared_ptr<Prologue> prologue;
  const Rule &rule;
};

/// For the builtins that no formula is for.
struct ReadOnce : OpRewritePattern<BuiltinOp> {
  ReadOnce(const std::shared_ptr<Prologue> &prologue)
      : OpRewritePattern(prologue->e.getContext(), /*benefit=*/0),
        prologue(prologue) {}

  LogicalResult matchAndRewrite(BuiltinOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasItsElementType(op))
      return rewriter.notifyMatchFailure(op, "the builtin has another type");
    Emitter &e = prologue->e;
    // Others may want more axes of a position or size than this op does.
    Type type = op.getType();
    if (getElementTypeOrSelf(type).isInteger() &&
        describeInput(op.getBuiltin(), e.entry.getStage()).lanes == 3)
      type = withLanes(e.getI32Type(), prologue->axes);
    prologue->replace(op, rewriter,
                      [&] { return e.term<BuiltinOp>(type, op.getBuiltin()); });
    return success();
  }

  std::shared_ptr<Prologue> prologue;
};
} // namespace

void populateExpandBuiltinsPatterns(RewritePatternSet &patterns, EntryOp entry,
                                    const Options &options) {
  auto prologue = std::make_shared<Prologue>(entry, options);
  auto add = [&](const Rule &rule) {
    addPattern<ApplyFormula>(patterns, rule.label, prologue, rule);
  };
  llvm::for_each(widthRules, add);
  if (!options.has(Capability::MetalInterface)) {
    llvm::for_each(vulkanRules, add);
    if (runsPerSample(entry, options))
      add(perSampleRule);
  }
  addPattern<ReadOnce>(patterns, "read-builtin-once", prologue);
}

bool needsSimdEmulation(EntryOp entry) {
  return Options::of(entry).emulatesSimdGroups() &&
         llvm::any_of(listOps(entry), needsSimdGroup);
}

/// Gives the patterns one form to match.
static void replaceArgumentsByOps(EntryOp entry) {
  OpBuilder builder = OpBuilder::atBlockBegin(&entry.front());
  for (BlockArgument argument : entry.getArguments())
    if (auto role = getRole<BuiltinRoleAttr>(argument);
        role && !argument.use_empty())
      argument.replaceAllUsesWith(BuiltinOp::create(
          builder, entry.getLoc(), argument.getType(), role.getBuiltin()));
}

namespace {
struct ExpandBuiltins : EntryPass<impl::ExpandBuiltinsBase<ExpandBuiltins>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    // The formulas would count the device's lanes.
    if (needsSimdEmulation(entry))
      return emitNeedsPass(*this, entry, "emulate-simd-groups");
    replaceArgumentsByOps(entry);
    RewritePatternSet patterns(&getContext());
    populateExpandBuiltinsPatterns(patterns, entry, air::Options::of(entry));
    applyPatterns(*this, entry, std::move(patterns));
    // A builtin that is read, even in vain, is part of the interface.
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

} // namespace mlir::air
