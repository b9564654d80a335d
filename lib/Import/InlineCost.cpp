// Decides which functions stay. Inlining gives the best code, so a function
// stays only where its copies would make the entry large.
#include "AirDialect/Limits.h"
#include "Import/Calls.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air {

// In instructions: an entry that is inlined whole, a function that is not worth
// a call, and the copies of one function that are accepted.
constexpr uint64_t smallEntry = 1500, smallFunction = 24, acceptedGrowth = 100;
/// The copies that unrolling is expected to make of code in a loop.
constexpr uint64_t unrolledCopies = 4;

static bool holdsMatrix(llvm::Type *type) {
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() == matrixLanes
                : any_of(type->subtypes(), holdsMatrix);
}

/// Whether importing this depends on what only the caller knows.
static bool needsCaller(Instruction &instruction) {
  if (holdsMatrix(instruction.getType()) ||
      any_of(instruction.operand_values(), [](llvm::Value *operand) {
        return holdsMatrix(operand->getType());
      }))
    return true;
  auto *call = dyn_cast<CallInst>(&instruction);
  if (!call || getDefinedCallee(instruction))
    return false;
  // What would be refused may be dead code for the caller's arguments.
  StringRef name = call->getCalledOperand()->getName();
  if (!name.consume_front("air."))
    return !name.starts_with("llvm.") && !name.starts_with("___metal_");
  if (!getRefusedFeature(name).empty() || needsInterface(name) ||
      name.starts_with("interpolate_") ||
      name.starts_with("simdgroup_product") || name.contains("fence") ||
      name.starts_with("is_function_constant_defined"))
    return true;
  // These take constants.
  return (name.starts_with("gather") || name.contains("async_copy")) &&
         any_of(call->args(), [](llvm::Value *operand) {
           return operand->getType()->isIntegerTy() && !isa<Constant>(operand);
         });
}

static bool multiplies(Function *function) {
  return any_of(instructions(*function), [](Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    StringRef name = call ? call->getCalledOperand()->getName() : "";
    return name.starts_with("air.simdgroup_product") ||
           name.starts_with("air.simdgroup_matrix_8x8_multiply");
  });
}

/// Whether it only brings floats from memory into a thread's own. The loads
/// show as those of a tile, or as neighbours in a loop, only in its caller.
static bool mayLoadOperands(Function *function) {
  bool loads = false;
  for (Instruction &instruction : instructions(*function)) {
    if (auto *store = dyn_cast<StoreInst>(&instruction);
        store && store->getPointerAddressSpace())
      return false;
    auto *load = dyn_cast<LoadInst>(&instruction);
    loads |= load && load->getType()->isFPOrFPVectorTy() &&
             load->getPointerAddressSpace();
  }
  return loads;
}

namespace {
class Planner {
public:
  explicit Planner(const Sizes &sizes) : sizes(sizes) {
    for (auto [function, size] : sizes) {
      Body &body = bodies[function] = {{size, size}, {}};
      DenseMap<BasicBlock *, unsigned> loops = findLoopDepths(*function);
      for (BasicBlock *block : make_first_range(loops))
        body.size.unrolled += (unrolledCopies - 1) * block->size();
      for (Instruction &instruction : instructions(*function))
        if (Function *callee = getDefinedCallee(instruction)) {
          uint64_t copies =
              loops.contains(instruction.getParent()) ? unrolledCopies : 1;
          body.calls.emplace_back(callee, copies);
          sites[callee] += copies;
        }
    }
  }

  struct Size {
    uint64_t exact = 0, unrolled = 0;
    void add(Size other, uint64_t copies = 1) {
      exact = SaturatingAdd(exact, other.exact);
      unrolled = SaturatingMultiplyAdd(other.unrolled, copies, unrolled);
    }
  };

  /// Decides on callees first, and gives the size of all that stays. A function
  /// is inlined if it is `bound` to its callers, and so are those.
  Size plan(Inlining inlining, DenseSet<Function *> bound = {}) {
    DenseMap<Function *, Size> inlined;
    Size total;
    kept.clear();
    for (Function *function : make_first_range(sizes)) {
      Size size = bodies[function].size;
      bool isBound = inlining == Inlining::All || bound.contains(function) ||
                     function->isVarArg() ||
                     any_of(instructions(*function), needsCaller);
      for (auto [callee, copies] : bodies[function].calls) {
        size.add(inlined.lookup(callee), copies);
        isBound |= bound.contains(callee);
      }
      if (isBound)
        bound.insert(function);
      if (function == sizes.back().first ||
          (!isBound &&
           !function->hasFnAttribute(llvm::Attribute::AlwaysInline) &&
           (inlining == Inlining::None || isWorthACall(*function, size)))) {
        kept.insert(function);
        total.add(size);
      } else {
        inlined[function] = size;
      }
    }
    return total;
  }

  KeptFunctions kept;

private:
  bool isWorthACall(Function &function, Size size) {
    return size.exact > smallFunction + function.arg_size() &&
           SaturatingMultiply(sites[&function] - 1, size.unrolled) >
               acceptedGrowth;
  }

  struct Body {
    Size size;
    /// With the copies that each is expected to get.
    SmallVector<std::pair<Function *, uint64_t>> calls;
  };
  const Sizes &sizes;
  DenseMap<Function *, Body> bodies;
  DenseMap<Function *, uint64_t> sites;
};
} // namespace

KeptFunctions chooseKeptFunctions(const EntryNode &entry, const Sizes &sizes,
                                  Inlining inlining) {
  if (sizes.size() == 1)
    return KeptFunctions(from_range, make_first_range(sizes));
  Planner planner(sizes);
  Planner::Size total = planner.plan(Inlining::All);
  if (inlining == Inlining::None ||
      (inlining == Inlining::Auto && total.unrolled > smallEntry)) {
    DenseSet<Function *> bound = findHidersOfHandles(entry, sizes);
    if (inlining == Inlining::Auto &&
        any_of(make_first_range(sizes), multiplies))
      bound.insert_range(
          make_filter_range(make_first_range(sizes), mayLoadOperands));
    total = planner.plan(inlining, std::move(bound));
  }
  if (total.exact > limits::instructions)
    refuse("more than the limit of {0} instructions after inlining",
           limits::instructions);
  return planner.kept;
}

} // namespace mlir::air
