#ifndef AIR_TRANSFORMS_UTILS_SPIRV_VECTORACCESS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_VECTORACCESS_H

#include "AirDialect/Transforms/SPIRV/WideAccess.h"

namespace mlir::air {

/// Builds the vectors of one run.
class VectorAccess {
public:
  /// Builds the run's start from `pointer`, which leads to that lane.
  VectorAccess(OpBuilder &builder, const AccessRun &run, BufferViews &views,
               bool isPacked, Value pointer, unsigned lane);

  /// Whether each vector needs the pointer of its own first lane.
  static bool needsPointers(const AccessRun &run, const SymbolTable &symbols,
                            bool isPacked);

  /// A word that is zero if `pointer`, of the first lane, has the run's
  /// alignment. `getLowBits` gives for an index a value with that many of its
  /// low bits, or null to give up.
  static Value
  buildMisalignment(OpBuilder &builder, const AccessRun &run,
                    BufferViews &views, Value pointer,
                    function_ref<Value(Value, unsigned)> getLowBits);
  /// Has every vector be at the start, where `isWanted` does not hold.
  void confine(Value isWanted);
  /// Loads the lanes, or stores these. With `merges`, gives what `toMerged`
  /// would make of the lanes.
  SmallVector<Value>
  access(ValueRange stored,
         function_ref<Value(const AccessRun::Lane &)> getPointer,
         bool merges = false);
  /// Lanes narrower than a word leave a branch in their vectors, since a driver
  /// does not see that they are cut apart only to be joined again.
  SmallVector<Type> getMergedTypes() const;
  SmallVector<Value> toMerged(ArrayRef<Value> lanes);
  /// Takes its values from the front of `merged`.
  SmallVector<Value> fromMerged(ArrayRef<Value> &merged);
  /// The type that a lane is loaded as.
  Type getLaneType() const;

private:
  bool mergesVectors() const { return !isPacked && run.laneBytes < 4; }
  Value constant(uint64_t value, Type type = {});
  Type getWordsType(unsigned count) const;
  Value buildPointer(const AccessRun &vector, unsigned first, Type type);
  Value join(const AccessRun &vector, ValueRange lanes);
  void split(const AccessRun &vector, Value words,
             SmallVectorImpl<Value> &lanes);

  OpBuilder &builder;
  AccessRun run;
  BufferViews &views;
  bool isPacked;
  Location loc;
  Type word;
  Value pointer;
  unsigned lane;
  BufferPlace place;
  /// The run's device address, or its distance in lanes from its buffer's
  /// start. Null if vectors go by pointers.
  Value start;
  /// All ones where the vectors are wanted; null if they always are.
  Value mask;
  /// By the log of a vector's lanes and its first lane modulo those.
  llvm::SmallDenseMap<std::pair<unsigned, unsigned>, Value> firstIndices;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_VECTORACCESS_H
