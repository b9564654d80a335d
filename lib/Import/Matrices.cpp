// AIR gives a SIMD-group matrix the type <64 x T>, of which a lane uses
// elements 0 and 1. An ordinary vector may have that type too. So values and
// variables that flow into one another are grouped, and a group is narrowed to
// two elements only if nothing looks at the others.
#include "Import/Prepare.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air {

constexpr unsigned usedLanes = 2;

static bool isMatrixIntrinsic(const Function &function) {
  return function.getName().starts_with("air.simdgroup_matrix");
}

namespace {
class MatrixFinder {
public:
  DenseSet<const llvm::Value *> run(Function &function) {
    for (Instruction &instruction : instructions(function))
      visit(instruction);
    auto getLeaders = [&](ArrayRef<const llvm::Value *> members) {
      DenseSet<const llvm::Value *> leaders;
      for (const llvm::Value *member : members)
        leaders.insert(groups.getLeaderValue(member));
      return leaders;
    };
    auto certain = getLeaders(intrinsics), wide = getLeaders(observers),
         doubtful = getLeaders(unknowns);
    DenseSet<const llvm::Value *> matrices;
    for (const auto *member : groups)
      if (const llvm::Value *leader = groups.getLeaderValue(member->getData());
          !wide.contains(leader) &&
          (certain.contains(leader) || !doubtful.contains(leader)))
        matrices.insert(member->getData());
    return matrices;
  }

private:
  bool holdsMatrix(llvm::Type *type) {
    if (auto *vector = dyn_cast<llvm::FixedVectorType>(type))
      return vector->getNumElements() == matrixLanes;
    if (!type->isAggregateType())
      return false;
    if (auto known = aggregates.find(type); known != aggregates.end())
      return known->second;
    bool holds = any_of(type->subtypes(), [&](llvm::Type *member) {
      return holdsMatrix(member);
    });
    return aggregates[type] = holds;
  }

  /// Returns whether all that the pointer leads to is a variable.
  bool joinVariables(Instruction &access, llvm::Value *pointer) {
    SmallVector<const llvm::Value *> objects;
    getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
    for (const llvm::Value *object : objects)
      if (isa<AllocaInst>(object)) {
        groups.unionSets(&access, object);
        unknowns.push_back(object);
      }
    return all_of(objects, IsaPred<AllocaInst>);
  }

  /// Whether the instruction has a use for more than the first two elements.
  bool observes(Instruction &instruction) {
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      // What comes from a buffer is data, in all of its lanes.
      joinVariables(instruction, load->getPointerOperand());
      return load->getPointerAddressSpace() != 0;
    }
    if (auto *insert = dyn_cast<InsertElementInst>(&instruction)) {
      auto *lane = dyn_cast<ConstantInt>(insert->getOperand(2));
      return lane && lane->uge(usedLanes);
    }
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      return !joinVariables(instruction, store->getPointerOperand());
    if (auto *extract = dyn_cast<ExtractElementInst>(&instruction)) {
      auto *lane = dyn_cast<ConstantInt>(extract->getIndexOperand());
      if (!lane)
        unknowns.push_back(extract);
      return lane && lane->uge(usedLanes);
    }
    if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
      ArrayRef<int> mask = shuffle->getShuffleMask();
      return holdsMatrix(shuffle->getOperand(0)->getType()) &&
             any_of(holdsMatrix(shuffle->getType()) ? mask.take_front(usedLanes)
                                                    : mask,
                    [](int lane) {
                      return lane >= 0 && lane % matrixLanes >= usedLanes;
                    });
    }
    if (auto *call = dyn_cast<CallInst>(&instruction)) {
      Function *callee = call->getCalledFunction();
      if (callee && isMatrixIntrinsic(*callee)) {
        intrinsics.push_back(call);
        return false;
      }
    }
    // The rest works lane by lane, unless the result has other lanes.
    return isa<BitCastInst, CallInst>(instruction) &&
           (!holdsMatrix(instruction.getType()) ||
            (isa<BitCastInst>(instruction) &&
             !holdsMatrix(instruction.getOperand(0)->getType())));
  }

  static bool holdsIntegers(Instruction &instruction) {
    auto isOne = [](llvm::Value *value) {
      auto *type = dyn_cast<llvm::FixedVectorType>(value->getType());
      return type && type->getNumElements() == matrixLanes &&
             type->isIntOrIntVectorTy();
    };
    return isOne(&instruction) || any_of(instruction.operand_values(), isOne);
  }

  void visit(Instruction &instruction) {
    if (auto *copy = dyn_cast<MemTransferInst>(&instruction)) {
      groups.insert(copy);
      joinVariables(*copy, copy->getRawSource());
      if (!joinVariables(*copy, copy->getRawDest()))
        observers.push_back(copy);
      return;
    }
    if (auto *fill = dyn_cast<MemSetInst>(&instruction)) {
      joinVariables(*fill, fill->getRawDest());
      return;
    }
    bool isInvolved = holdsMatrix(instruction.getType());
    for (llvm::Value *operand : instruction.operand_values())
      if (holdsMatrix(operand->getType())) {
        isInvolved = true;
        if (!isa<Constant>(operand))
          groups.unionSets(&instruction, operand);
      }
    if (!isInvolved)
      return;
    groups.insert(&instruction);
    if (observes(instruction) || holdsIntegers(instruction))
      observers.push_back(&instruction);
  }

  EquivalenceClasses<const llvm::Value *> groups;
  /// `unknowns` may show other elements, but those of a matrix mean nothing.
  SmallVector<const llvm::Value *> intrinsics, observers, unknowns;
  DenseMap<llvm::Type *, bool> aggregates;
};
} // namespace

DenseSet<const llvm::Value *> findMatrices(Function &function) {
  if (none_of(*function.getParent(), isMatrixIntrinsic))
    return {};
  return MatrixFinder().run(function);
}

} // namespace mlir::air
