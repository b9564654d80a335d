// Finds the metallibs in programs, archives and folders.
#ifndef AIR_CONTAINER_BUNDLE_H
#define AIR_CONTAINER_BUNDLE_H

#include "AirDialect/Library.h"

namespace mlir::air {

struct Bundle {
  /// Whether the bytes start a Mach-O file or an archive.
  static bool isBundle(llvm::StringRef head);

  static llvm::Expected<Bundle> search(llvm::StringRef bytes);
  static llvm::Expected<Bundle> searchFolder(llvm::StringRef path);

  struct Metallib {
    std::string place;
    llvm::StringRef bytes;
    /// Holds the bytes, unless they are the input's.
    std::shared_ptr<const void> storage;
  };
  std::vector<Metallib> metallibs;
  std::vector<std::string> warnings;
};

} // namespace mlir::air

#endif // AIR_CONTAINER_BUNDLE_H
