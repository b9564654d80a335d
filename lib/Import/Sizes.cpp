// Refuses what is too large before LLVM folds, copies or measures it: a few
// lines can name a type of 2^64 bytes, whose size then wraps.
#include "AirDialect/Limits.h"
#include "Import/Prepare.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air {

namespace {
class Measurer {
public:
  /// The instructions that the function has after inlining.
  uint64_t measure(Function &function, unsigned depth);

  /// Each member of a struct counts in both; each element of an array only as
  /// a scalar.
  struct Extent {
    uint64_t members = 1, scalars = 1;
  };
  Extent measure(llvm::Type *type, unsigned depth = 0);

  /// 0 while a function is open.
  MapVector<Function *, uint64_t> functions;

private:
  uint64_t measure(Instruction &instruction);

  DenseMap<llvm::Type *, Extent> extents;
};
} // namespace

Measurer::Extent Measurer::measure(llvm::Type *type, unsigned depth) {
  if (type->isIntegerTy() && type->getIntegerBitWidth() > limits::integerBits)
    refuse("an integer of {0} bits is past the limit of {1}",
           type->getIntegerBitWidth(), limits::integerBits);
  if (!type->getNumContainedTypes())
    return {};
  if (auto known = extents.find(type); known != extents.end())
    return known->second;
  if (depth > limits::nesting)
    refuse("types are nested deeper than the limit of {0}", limits::nesting);
  Extent extent{1, 0};
  for (llvm::Type *part : type->subtypes()) {
    Extent inner = measure(part, depth + 1);
    extent.members += inner.members;
    extent.scalars = SaturatingAdd(extent.scalars, inner.scalars);
  }
  // A vector up to the size of a SIMD-group matrix is one value.
  if (auto *vector = dyn_cast<llvm::FixedVectorType>(type);
      vector && vector->getNumElements() > 64)
    extent.scalars = vector->getNumElements();
  if (type->isArrayTy())
    extent.scalars =
        SaturatingMultiply(extent.scalars, type->getArrayNumElements());
  if (extent.members > limits::typeMembers ||
      extent.scalars > limits::typeScalars)
    refuse("a type is past the limit of {0} members or {1} scalars",
           limits::typeMembers, limits::typeScalars);
  return extents[type] = extent;
}

/// The instructions that it becomes once its values are split into scalars.
uint64_t Measurer::measure(Instruction &instruction) {
  if (auto *variable = dyn_cast<AllocaInst>(&instruction))
    measure(variable->getAllocatedType());
  if (auto *offset = dyn_cast<GetElementPtrInst>(&instruction))
    measure(offset->getSourceElementType());
  uint64_t scalars = measure(instruction.getType()).scalars;
  for (llvm::Value *operand : instruction.operands())
    scalars = std::max(scalars, measure(operand->getType()).scalars);
  if (scalars > limits::valueScalars)
    refuse("a value has more than the limit of {0} scalars",
           limits::valueScalars);
  return isa<ExtractValueInst, InsertValueInst>(instruction)
             ? 1
             : std::max<uint64_t>(scalars, 1);
}

uint64_t Measurer::measure(Function &function, unsigned depth) {
  if (auto [known, isNew] = functions.try_emplace(&function, 0); !isNew) {
    if (known->second == 0)
      refuse("recursion is not supported: '{0}' calls itself",
             function.getName());
    return known->second;
  }
  if (depth > limits::nesting)
    refuse("calls are nested deeper than the limit of {0}", limits::nesting);
  uint64_t size = 0;
  for (Instruction &instruction : instructions(function)) {
    Function *callee = getDefinedCallee(instruction);
    size += measure(instruction) + (callee ? measure(*callee, depth + 1) : 0);
    if (size > limits::instructions)
      refuse("more than the limit of {0} instructions after inlining",
             limits::instructions);
  }
  return functions[&function] = size;
}

SmallVector<Function *> checkSizes(Function &entry) {
  Measurer measurer;
  for (GlobalVariable &global : entry.getParent()->globals())
    measurer.measure(global.getValueType());
  measurer.measure(entry, 0);
  return to_vector(make_first_range(measurer.functions));
}

} // namespace mlir::air
