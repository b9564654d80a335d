// --fuse-wide-loads and --fuse-wide-stores: cuts each group of accesses into
// the widest runs that the target can take.
#include "AirDialect/Options.h"
#include "AirDialect/Passes.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/WideAccess.h"

namespace mlir::air {

#define GEN_PASS_DEF_FUSEWIDELOADS
#define GEN_PASS_DEF_FUSEWIDESTORES
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

namespace {

enum class Policy { Prove, Test, Assume };
enum class Aligned { No, Maybe, Yes };

class Fuser {
public:
  Fuser(spirv::ModuleOp module, const Options &options, Policy policy,
        const GroupingRules &rules)
      : isMetal(options.target == Target::Metal),
        hasViews(options.buffers != Buffers::Words &&
                 options.target != Target::WebGPU),
        policy(policy), rules(rules), symbols(module), views(module, symbols) {}
  void fuse(spirv::FuncOp function);

private:
  const char *findObjection(const Group &group);
  unsigned fuseFront(const Group &group,
                     ArrayRef<ArrayRef<BufferAccess>> lanes);
  void fuse(const Group &group, ArrayRef<ArrayRef<BufferAccess>> lanes);
  void noteFused(const Run &run, StringRef how);

  bool isMetal, hasViews;
  Policy policy;
  GroupingRules rules;
  SymbolTable symbols;
  Views views;
  SmallVector<Operation *> replaced;
};

} // namespace

static Aligned checkAlignment(const Group &group, int64_t offset,
                              unsigned alignment) {
  if ((offset - group.phase) % std::min(group.alignment, alignment))
    return Aligned::No;
  return group.alignment >= alignment ? Aligned::Yes : Aligned::Maybe;
}

/// Why the target cannot fuse these accesses, however they are aligned.
const char *Fuser::findObjection(const Group &group) {
  Operation *op = group.accesses.front().op;
  spirv::GlobalVariableOp variable =
      Place::of(op->getOperand(0), symbols)->variable;
  // A module may be allowed to store a narrow type, but not to compute with it.
  Type type = getAccessedType(op);
  Attribute declared =
      op->getParentOfType<spirv::ModuleOp>()->getAttr(capabilitiesAttrName);
  if (group.size < 4 && declared &&
      !llvm::is_contained(getStrings(declared), type.isF16()      ? "Float16"
                                                : group.size == 1 ? "Int8"
                                                                  : "Int16"))
    return "the module has no arithmetic on its narrow type";
  if (isMetal)
    return group.size > 4 || !variable ? "MSL has no packed vector for it"
                                       : nullptr;
  if (group.size < 4 &&
      llvm::any_of(
          group.accesses,
          [](const BufferAccess &access) {
            return !getAccessedType(access.op).isSignlessInteger();
          }))
    return "its elements are narrow, and not unsigned integers";
  if (!variable)
    return nullptr;
  if (!hasViews)
    return "buffers are arrays of words";
  if (!isDecoratedThroughout(variable, spirv::Decoration::NonWritable) &&
      !getDecoration(variable, spirv::Decoration::Restrict) &&
      isDecoratedAnywhere(variable, spirv::Decoration::Restrict))
    return "a written buffer with Restrict members cannot have a second view";
  return nullptr;
}

void Fuser::noteFused(const Run &run, StringRef how) {
  for (ArrayRef<BufferAccess> lane : run.lanes)
    for (const BufferAccess &access : lane)
      replaced.push_back(access.op);
  if (rules.remarks)
    emitRemark(run.lanes[0][0].op->getLoc())
        << "fused " << run.lanes.size() << (rules.stores ? " stores" : " loads")
        << " into one of " << run.getBytes() << " bytes" << how;
}

/// Fuses as many of the first lanes as it can, and returns their number.
unsigned Fuser::fuseFront(const Group &group,
                          ArrayRef<ArrayRef<BufferAccess>> lanes) {
  if (isMetal) {
    // Five lanes are better cut as three and two than as four and one.
    Run run{group.size,
            llvm::to_vector(lanes.take_front(lanes.size() == 5 ? 3 : 4))};
    fusePacked(run);
    noteFused(run, ", packed");
    return run.lanes.size();
  }
  for (unsigned bytes : {16, 12, 8, 4}) {
    unsigned count = bytes / group.size;
    if (count < 2 || count > lanes.size())
      continue;
    Aligned aligned =
        checkAlignment(group, lanes[0][0].offset, llvm::PowerOf2Ceil(bytes));
    if (aligned == Aligned::No ||
        (aligned == Aligned::Maybe && policy == Policy::Prove))
      continue;
    bool isTested = aligned == Aligned::Maybe && policy == Policy::Test;
    Run run{group.size, llvm::to_vector(lanes.take_front(count))};
    fuseAligned(run, isTested, views);
    noteFused(run, isTested ? ", behind a test of its alignment" : "");
    return count;
  }
  return 0;
}

/// Fuses lanes that follow each other without a gap.
void Fuser::fuse(const Group &group, ArrayRef<ArrayRef<BufferAccess>> lanes) {
  const char *objection = findObjection(group);
  Location loc = lanes[0][0].op->getLoc();
  size_t before = replaced.size();
  while (!objection && lanes.size() > 1)
    lanes = lanes.drop_front(std::max(fuseFront(group, lanes), 1u));
  if (rules.remarks && replaced.size() == before)
    emitRemark(loc, "not fused with its neighbour: ")
        << (objection ? objection
                      : "no vector is known to be aligned there; see "
                        "--wide-alignment");
}

void Fuser::fuse(spirv::FuncOp function) {
  for (const Group &group : findGroups(function, symbols, rules)) {
    SmallVector<ArrayRef<BufferAccess>> lanes;
    for (ArrayRef<BufferAccess> rest = group.accesses; !rest.empty();) {
      int64_t offset = rest.front().offset;
      lanes.push_back(rest.take_while(
          [&](const BufferAccess &access) { return access.offset == offset; }));
      rest = rest.drop_front(lanes.back().size());
      if (!rest.empty() && rest.front().offset == offset + group.size)
        continue;
      if (lanes.size() > 1)
        fuse(group, lanes);
      lanes.clear();
    }
  }
  eraseWithOperands(std::exchange(replaced, {}));
}

static LogicalResult fuseAccesses(ModuleOp outer, bool stores,
                                  StringRef alignment, bool remarks) {
  Options options = Options::of(outer);
  if (alignment.empty())
    alignment = stringifyWideAlignment(options.wideAlignment);
  auto policy = StringSwitch<std::optional<Policy>>(alignment)
                    .Case("prove", Policy::Prove)
                    .Case("test", Policy::Test)
                    .Case("assume", Policy::Assume)
                    .Default(std::nullopt);
  if (!policy)
    return emitError(outer.getLoc(), "--wide-alignment: expected one of prove, "
                                     "test, assume, not '")
           << alignment << "'";
  bool isMetal = options.target == Target::Metal;
  GroupingRules rules{stores, isMetal, !options.noAlias,
                      !isMetal && outer->hasAttr(loweredForAttrName),
                      remarks || options.fusionRemarks};
  for (auto module : outer.getOps<spirv::ModuleOp>()) {
    Fuser fuser(module, options, *policy, rules);
    for (auto function : module.getOps<spirv::FuncOp>())
      fuser.fuse(function);
  }
  return success();
}

namespace {

struct FuseWideLoads : impl::FuseWideLoadsBase<FuseWideLoads> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(fuseAccesses(getOperation(), false, alignment, remarks)))
      signalPassFailure();
  }
};

struct FuseWideStores : impl::FuseWideStoresBase<FuseWideStores> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(fuseAccesses(getOperation(), true, alignment, remarks)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
