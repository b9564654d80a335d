// Zip and tar files, through libarchive.
#ifndef AIR_CONTAINER_ARCHIVE_H
#define AIR_CONTAINER_ARCHIVE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::air {

/// Whether the bytes start a zip file, or a tar file that may be gzipped.
bool isArchive(llvm::StringRef head);

/// Unpacks archives in memory, up to one limit for all of them.
class Unpacker {
public:
  explicit Unpacker(uint64_t limit) : limit(limit) {}

  /// As many of a member's first bytes as `isWanted` is shown.
  static constexpr size_t headBytes = 512;

  /// Visits the regular files that are wanted. Links are passed over.
  llvm::Error unpack(
      llvm::StringRef bytes,
      llvm::function_ref<bool(llvm::StringRef head)> isWanted,
      llvm::function_ref<llvm::Error(llvm::StringRef path, std::string)> visit);

  bool isExhausted() const { return unpacked > limit; }

private:
  llvm::Error charge(uint64_t bytes);

  uint64_t limit, unpacked = 0;
};

} // namespace mlir::air

#endif // AIR_CONTAINER_ARCHIVE_H
