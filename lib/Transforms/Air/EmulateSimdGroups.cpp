#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

#define GEN_PASS_DEF_EMULATESIMDGROUPS
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr unsigned width = 32, wordBytes = 4;

namespace {
class Emulator {
public:
  explicit Emulator(Emitter &e) : e(e) {}

  void lower(Operation *op, Term active) {
    if (auto barrier = dyn_cast<BarrierOp>(op))
      return barrier.setScope(Scope::Threadgroup);
    Term value = e(op->getOperand(0));
    Values results;
    if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
      publish(active.select(value, 0));
      for (Value lane : shuffle.getLanes()) {
        Term other = read(e(lane).min(e(count) - 1), value.getType());
        results.push_back(shuffle.getAllActive()
                              ? other
                              : e(lane).lt(count).select(other, 0));
      }
    } else if (auto scan = dyn_cast<ScanOp>(op)) {
      publish(
          active.select(value, e.identity(scan.getKind(), value.getType())));
      results.push_back(
          combine(scan.getKind(), scan.getExtent(), value.getType()));
    } else {
      Term bit = (active & value).resize(32);
      publish(bit << e.builtin(Builtin::thread_index_in_simdgroup));
      results.push_back(combine(Combine::Or, Extent::All, bit.getType()));
    }
    replaceOp(op, results);
  }

private:
  void prepare() {
    scratch = e.variable(Space::Threadgroup, wordBytes);
    scratch.getDefiningOp<VariableOp>().setPerThread(true);
    e.inPrologue([&] {
      thread = e.builtin(Builtin::thread_index_in_threadgroup);
      first = e(thread) & ~(width - 1);
      Term size = e.builtin(Builtin::threads_per_threadgroup, 3);
      return count = (size[0] * size[1] * size[2] - first).min(width);
    });
  }

  void publish(Term value) {
    if (!scratch)
      prepare();
    e.make<BarrierOp>(Scope::Threadgroup, Memories::None);
    e.store(value, e.offset(scratch, thread, wordBytes), wordBytes);
    e.make<BarrierOp>(Scope::Threadgroup, Memories::None);
  }

  Term read(Term lane, Type type) {
    return e.load(type, e.offset(scratch, lane + first, wordBytes), wordBytes);
  }

  Term combine(Combine kind, Extent extent, Type type) {
    Term end = extent == Extent::All
                   ? e(count)
                   : e(thread) - first + int(extent == Extent::Inclusive);
    Term total =
        e(e.loop({e.identity(kind, type), e.i32(0)}, [&](Values &state) {
          state = {e.combine(kind, state[0], read(e(state[1]), type)),
                   e(state[1]) + 1};
          return e(state[1]).lt(end);
        })[0]);
    return extent == Extent::Exclusive
               ? end.eq(0).select(e.identity(kind, type), total)
               : total;
  }

  Emitter &e;
  /// `first` and `count` are of the threads of this SIMD-group.
  Value scratch, thread, first, count;
};
} // namespace

/// Of barriers with nothing but arithmetic between them, one is enough.
static void mergeBarriers(EntryOp entry) {
  entry.walk([](Block *block) {
    BarrierOp previous;
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      auto barrier = dyn_cast<BarrierOp>(op);
      if (barrier && previous) {
        previous.setFlags(previous.getFlags() | barrier.getFlags());
        barrier.erase();
      } else if (!isPlain(&op)) {
        previous = barrier;
      }
    }
  });
}

static LogicalResult emulateSimdGroups(EntryOp entry) {
  if (llvm::none_of(listOps(entry), needsSimdGroup))
    return success();
  if (entry.getStage() != Stage::Kernel)
    return emitError(
        entry.getLoc(),
        "SIMD-group operations outside kernels need subgroups of 32 lanes");
  SmallVector<Operation *> collective = listOps(entry);
  llvm::erase_if(collective, [](Operation *op) {
    return !isSimd(op) && !isa<BarrierOp>(op);
  });

  // With an open group size, reflection says how many threads fit.
  Options options = Options::of(entry);
  uint64_t threads = std::min(width, entry.getMaxThreads().value_or(width));
  if (const Size3 &size = options.groupSize)
    threads = (*size)[0] * (*size)[1] * (*size)[2];
  uint64_t scratch = llvm::all_of(collective, llvm::IsaPred<BarrierOp>)
                         ? 0
                         : threads * wordBytes;
  uint64_t used = getStaticThreadgroupBytes(entry);
  for (uint64_t bytes : llvm::make_second_range(options.threadgroupMemory))
    used += bytes;
  if (used + scratch > options.maxThreadgroupMemory)
    return emitError(entry.getLoc(),
                     "emulated SIMD-groups do not fit in threadgroup memory: ")
           << used << " bytes and " << scratch << " of scratch exceed "
           << options.maxThreadgroupMemory << " (--max-threadgroup-memory)";

  Emitter e(entry);
  Emulator emulator(e);
  runCollectively(
      e, collective, options.groupSize ? scratch : 1024 * wordBytes,
      [&](Operation *op, Term active) { emulator.lower(op, active); });
  mergeBarriers(entry);
  entry.add(Guarantee::EmulatedSimd);
  entry.add(Guarantee::ConvergedBarriers);
  return success();
}

namespace {
struct EmulateSimdGroups
    : EntryPass<impl::EmulateSimdGroupsBase<EmulateSimdGroups>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    return emulateSimdGroups(entry);
  }

  using EntryPass::EntryPass;
  void runOnOperation() override {
    if (!ifNeeded || air::Options::of(getOperation()).emulatesSimdGroups())
      EntryPass::runOnOperation();
  }
};
} // namespace

} // namespace mlir::air
