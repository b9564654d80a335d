// The link keys of a library's varyings, and their locations.
#ifndef AIR_CONTAINER_VARYINGKEYS_H
#define AIR_CONTAINER_VARYINGKEYS_H

#include "AirDialect/Library.h"

namespace mlir::air {

struct VaryingKey {
  /// Only an input has an interpolation.
  std::string key, interpolation;
};
/// The keys that one function writes or reads, in its order.
using KeyList = std::vector<VaryingKey>;

/// `stage` is "vertex" or "fragment".
std::vector<KeyList> listVaryingKeys(const llvm::Module &module,
                                     llvm::StringRef stage);

/// The same from the records of the metadata alone. That is many times faster
/// than LLVM's reader, and cannot crash: damaged bitcode has no keys.
std::vector<KeyList> scanVaryingKeys(llvm::StringRef bitcode,
                                     llvm::StringRef stage);

/// Keys in one list get different locations, and others may share one. The
/// first list is numbered in its order, unless that takes more locations.
VaryingLocations numberVaryings(llvm::ArrayRef<KeyList> lists);

} // namespace mlir::air

#endif // AIR_CONTAINER_VARYINGKEYS_H
