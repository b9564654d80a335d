#include "Analysis/VariableContents.h"

namespace mlir::air {

using Place = VariableContents::Place;

constexpr unsigned pointerBytes = 8;

bool VariableContents::write(const Place &place, const Targets &stored) {
  widestStore = std::max(widestStore, place.bytes);
  return stores[place].join(stored);
}

/// Whether a load that overlaps a store reads one whole pointer of it.
static bool linesUp(const Place &load, const Place &store) {
  return load.bytes == pointerBytes && store.bytes == pointerBytes &&
         load.offsets.getCommonStep(store.offsets) % pointerBytes == 0;
}

Targets VariableContents::read(const Place &place) const {
  Targets loaded;
  auto readFrom = [&](auto first, auto last) {
    for (const auto &[store, stored] : llvm::make_range(first, last)) {
      if (!place.overlaps(store))
        continue;
      Targets seen = stored;
      // Parts of pointers can be put together into anything.
      if (!stored.nonNull().empty() && !linesUp(place, store)) {
        seen.join(Targets::data());
        seen.isWhole = false;
      }
      loaded.join(seen);
    }
  };
  auto findFirst = [&](uint64_t modulus, int64_t residue) {
    return stores.lower_bound({{modulus, residue}, {0, INT64_MIN}, 0});
  };

  int64_t offset = place.offsets.residue;
  if (place.offsets.modulus || !llvm::isInt<32>(offset)) {
    readFrom(stores.begin(), stores.end());
    return loaded;
  }
  // Of the stores at fixed offsets, only the near ones need a look. A large
  // struct would otherwise take quadratic time.
  readFrom(findFirst(0, offset - widestStore),
           findFirst(0, offset + place.bytes));
  readFrom(findFirst(1, INT64_MIN), stores.end());
  return loaded;
}

} // namespace mlir::air
