// Every value is uniform until divergence reaches it. Divergence starts at what
// tells threads apart, and spreads to the users of a value. From a condition it
// spreads to the results of the if or loop, and to those of the ops in it that
// only some threads may run:
//
//   %id = air.builtin thread_index_in_threadgroup    // divergent: a source
//   %r = air.if (%id < 8) {                          // divergent
//     %a = arith.addi %n, %n                         // uniform, if %n is
//     %b = air.load %buffer                          // divergent: it is masked
//
// Each value is visited once. MLIR's dataflow solver would first have to run
// its analyses of constants and dead code, which alone take longer than this.
#include "AirDialect/Analysis/Uniformity.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Memory.h"
#include "Dialect/NativeLanes.h"

namespace mlir::air {

static bool varies(Builtin builtin, Scope among) {
  switch (builtin) {
  case Builtin::simdgroup_index_in_threadgroup:
    return among != Scope::Simdgroup;
  case Builtin::thread_position_in_grid:
  case Builtin::thread_position_in_threadgroup:
  case Builtin::thread_index_in_threadgroup:
  case Builtin::thread_index_in_simdgroup:
  case Builtin::thread_index_in_quadgroup:
  case Builtin::quadgroup_index_in_threadgroup:
  case Builtin::vertex_id:
  case Builtin::instance_id:
  case Builtin::amplification_id:
  case Builtin::position:
  case Builtin::point_size:
  case Builtin::clip_distance:
  case Builtin::render_target_array_index:
  case Builtin::viewport_array_index:
  case Builtin::front_facing:
  case Builtin::helper_thread:
  case Builtin::point_coord:
  case Builtin::primitive_id:
  case Builtin::barycentric_coord:
  case Builtin::barycentric_coord_no_perspective:
  case Builtin::sample_id:
  case Builtin::sample_mask_in:
  case Builtin::sample_mask:
  case Builtin::depth:
  case Builtin::stencil:
  case Builtin::global_id:
  case Builtin::subgroup:
  case Builtin::position_in_patch:
  case Builtin::primitive_culled:
  case Builtin::primitive_indices:
  case Builtin::primitive_count:
  case Builtin::mesh_grid:
  case Builtin::control_point:
  case Builtin::edge_factors:
  case Builtin::inside_factors:
    return true;
  // Until --expand-builtins only guards read this one, for the position of a
  // load that no thread makes. A guarded load is as uniform as an unguarded
  // one.
  case Builtin::subgroup_lane:
  case Builtin::threadgroup_position_in_grid:
  case Builtin::threads_per_grid:
  case Builtin::threadgroups_per_grid:
  case Builtin::threads_per_threadgroup:
  case Builtin::dispatch_threads_per_threadgroup:
  case Builtin::simdgroups_per_threadgroup:
  case Builtin::dispatch_simdgroups_per_threadgroup:
  case Builtin::quadgroups_per_threadgroup:
  case Builtin::dispatch_quadgroups_per_threadgroup:
  case Builtin::threads_per_simdgroup:
  case Builtin::thread_execution_width:
  case Builtin::stage_in_grid_origin:
  case Builtin::stage_in_grid_size:
  case Builtin::base_vertex:
  case Builtin::base_instance:
  case Builtin::amplification_count:
  case Builtin::group_id:
  case Builtin::group_count:
  case Builtin::base_thread:
  case Builtin::base_group:
  case Builtin::grid_threads:
  case Builtin::grid_groups:
  case Builtin::group_size:
  case Builtin::stage_in_origin:
  case Builtin::stage_in_size:
  case Builtin::sample_count:
  case Builtin::view_count:
  case Builtin::textures_without_alpha:
  case Builtin::pixel_samplers:
  case Builtin::imageblock_width:
  case Builtin::factor_scale:
  case Builtin::factor_stride:
    return false;
  }
  llvm_unreachable("unknown builtin");
}

/// Whether the load reads inside a `constant T &`, which is always bound and
/// which nothing writes.
static bool readsReference(LoadOp load) {
  auto [root, offset] = splitResolved(load.getPointer());
  std::optional<int64_t> start = offset ? matchInteger(offset) : 0;
  if (!root || getSpace(root) != Space::Constant || load.getWord() ||
      load.getIsVolatile() || !(start >= 0))
    return false;
  return !getDeclared(root).getGate() &&
         !load->getParentOfType<EntryOp>().has(Guarantee::GuardedMemory) &&
         *start + getBytes(load.getType()) <= getLayout(root).getSize();
}

bool mayRunUnmasked(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load ? readsReference(load) : isPlain(op);
}

/// Whether each thread may have its own copy of the memory.
static bool mayBePrivate(Value pointer) {
  if (getSpace(pointer) != Space::Constant)
    return getSpace(pointer) == Space::Thread;
  // A constant without data is one that each thread initializes.
  Value root = splitResolved(pointer).first;
  auto variable = root ? root.getDefiningOp<VariableOp>() : nullptr;
  return !root || (variable && !variable.getData());
}

static bool isSource(BlockArgument argument, Scope among) {
  if (std::optional<Builtin> builtin = getBuiltin(argument))
    return varies(*builtin, among);
  return !isReference(argument.getType());
}

/// Whether the op's results may differ though its operands do not. Threads that
/// load from one address without a race get one value.
static bool isSource(Operation *op, Scope among) {
  if (auto builtin = dyn_cast<BuiltinOp>(op))
    return varies(builtin.getBuiltin(), among) ||
           (builtin.getBuiltin() == Builtin::subgroup_lane &&
            op->getParentOfType<EntryOp>()->hasAttr(nativeLanesAttrName));
  if (auto load = dyn_cast<LoadOp>(op))
    return mayBePrivate(load.getPointer()) || load.getIsVolatile() ||
           load.getCoherent();
  if (auto texture = dyn_cast<TextureOp>(op))
    return texture.getVerb() == TextureVerb::Atomic;
  return !isa<VariableOp, IfOp, LoopOp, FunctionOp, CallOp>(op) && !isPlain(op);
}

namespace {
class Propagation {
public:
  explicit Propagation(DenseSet<Value> &divergent) : divergent(divergent) {}

  void run(EntryOp entry, Scope among) {
    for (BlockArgument argument : entry.getArguments())
      if (isSource(argument, among))
        mark(argument);
    entry.getBody().walk([&](Operation *op) {
      if (isSource(op, among))
        markResults(op);
    });
    while (!pending.empty())
      for (OpOperand &use : pending.pop_back_val().getUses())
        spreadTo(use);
  }

private:
  void mark(Value value) {
    if (divergent.insert(value).second)
      pending.push_back(value);
  }

  void markResults(Operation *op) {
    for (Value result : op->getResults())
      mark(result);
  }

  /// What runs under a mask gives nothing to the other threads.
  void markMasked(Operation *op) {
    markResults(op);
    if (auto call = dyn_cast<CallOp>(op))
      op = call.getFunction();
    if (!op->getNumRegions() || !masked.insert(op).second)
      return;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.front())
        if (!mayRunUnmasked(&inner))
          markMasked(&inner);
  }

  void spreadTo(OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<IfOp>(user))
      markMasked(user);
    else if (isa<RepeatOp>(user) && use.getOperandNumber() == 0)
      markMasked(user->getParentOp());
    else if (isa<YieldOp, RepeatOp, LoopOp, CallOp>(user))
      forEachDestination(use, [&](Value to) { mark(to); });
    else
      markResults(user);
  }

  DenseSet<Value> &divergent;
  /// The ifs, loops and functions whose content is marked already.
  DenseSet<Operation *> masked;
  SmallVector<Value> pending;
};
} // namespace

UniformityAnalysis::UniformityAnalysis(EntryOp entry, Scope among) {
  assert(entry.getBody().hasOneBlock() && "the entry must be structured");
  Propagation(divergent).run(entry, among);
}

bool UniformityAnalysis::hasUniformControl(Operation *op) const {
  if (auto loop = dyn_cast<LoopOp>(op))
    return isUniform(loop.getRepeat().getCondition());
  return isUniform(cast<IfOp>(op).getCondition());
}

} // namespace mlir::air
