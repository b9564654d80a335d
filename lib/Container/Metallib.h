// Apple's containers: the fat file, the metallib and the bitcode wrapper.
#ifndef AIR_CONTAINER_METALLIB_H
#define AIR_CONTAINER_METALLIB_H

#include "AirDialect/Library.h"

namespace mlir::air {

bool isFatFile(llvm::StringRef bytes);
bool isBitcodeWrapper(llvm::StringRef bytes);

/// Reads the function list of a metallib or of a fat file's AIR slice.
llvm::Expected<std::vector<Entry>> readMetallib(llvm::StringRef bytes);

/// The bitcode stream of a module, without its wrapper and padding.
llvm::Expected<llvm::StringRef> unwrapBitcode(llvm::StringRef module);

} // namespace mlir::air

#endif // AIR_CONTAINER_METALLIB_H
