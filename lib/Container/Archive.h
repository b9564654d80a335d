// Zip, tar and ar files, through libarchive.
#ifndef AIR_CONTAINER_ARCHIVE_H
#define AIR_CONTAINER_ARCHIVE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::air {

/// Whether the bytes start a zip, tar or ar file, or what gzip or bzip2 made.
bool isArchive(llvm::StringRef head);

/// Unpacks archives in memory, up to one limit for all of them.
class Unpacker {
public:
  explicit Unpacker(uint64_t limit) : limit(limit) {}

  /// As many of a member's first bytes as `isWanted` is shown.
  static constexpr size_t headBytes = 512;

  using Content = llvm::Expected<std::string>;
  /// Visits the regular files that are wanted, or that are too damaged to tell.
  /// Links are passed over.
  llvm::Error
  unpack(llvm::StringRef bytes,
         llvm::function_ref<bool(llvm::StringRef path, llvm::StringRef head)>
             isWanted,
         llvm::function_ref<llvm::Error(llvm::StringRef path, Content)> visit);

  bool isExhausted() const { return unpacked > limit; }

private:
  llvm::Error charge(uint64_t bytes);

  uint64_t limit, unpacked = 0;
};

} // namespace mlir::air

#endif // AIR_CONTAINER_ARCHIVE_H
