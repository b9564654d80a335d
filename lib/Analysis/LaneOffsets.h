// How an integer differs between the lanes of a SIMD-group.
#ifndef AIR_ANALYSIS_LANEOFFSETS_H
#define AIR_ANALYSIS_LANEOFFSETS_H

#include "AirDialect/Analysis/LowBits.h"
#include "AirDialect/Analysis/Uniformity.h"

namespace mlir::air {

class LaneOffsets {
public:
  /// A number for each thread of the largest threadgroup; zero for the first.
  using Table = std::vector<uint64_t>;

  /// A multiple of something that all lanes share.
  struct Addend {
    auto operator<=>(const Addend &) const = default;
    unsigned symbol;
    uint64_t factor;
  };

  /// The sum of its members, modulo the width of the value.
  struct Form {
    uint64_t at(unsigned thread) const {
      return constant + (table ? (*table)[thread] : 0);
    }
    uint64_t constant = 0;
    /// Equal tables are one object; null is all zeros.
    const Table *table = nullptr;
    std::vector<Addend> addends;
  };

  explicit LaneOffsets(EntryOp entry);

  /// Nothing if lanes may differ in a way that no table says.
  std::optional<Form> get(Value value, unsigned depth = 0);
  /// The greatest power of two, up to 65,536, that divides all the addends.
  unsigned getAlignment(ArrayRef<Addend> addends) const;
  /// One number for each distinct form, leaving its constant aside.
  unsigned identify(const Form &form);
  /// The form of a number that is `at(thread)` in each thread.
  std::optional<Form> tabulate(unsigned bits,
                               function_ref<uint64_t(unsigned)> at);

  const unsigned threads;

private:
  std::optional<Form> compute(Value value, unsigned depth);
  std::optional<Form> computeCarried(BlockArgument carried, unsigned depth);
  std::optional<Form> combine(Operation *op, const Form &a, const Form &b);
  std::optional<Form> add(const Form &a, const Form &b, uint64_t factor,
                          unsigned bits);
  Addend makeAddend(unsigned alignment, uint64_t factor);

  UniformityAnalysis uniformity;
  LowBitsAnalysis lowBits;
  DenseMap<Value, std::optional<Form>> forms;
  std::set<Table> tables;
  /// By symbol.
  SmallVector<unsigned> alignments;
  std::map<std::pair<const Table *, std::vector<Addend>>, unsigned> identities;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_LANEOFFSETS_H
