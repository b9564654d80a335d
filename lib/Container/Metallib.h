// Apple's containers: the fat file, the metallib and the bitcode wrapper.
#ifndef AIR_CONTAINER_METALLIB_H
#define AIR_CONTAINER_METALLIB_H

#include "AirDialect/Library.h"

namespace mlir::air {

class Unpacker;

bool isFatFile(llvm::StringRef bytes);
/// Whether it is a fat file of code for processors, and so no metallib.
bool isFatProgram(llvm::StringRef bytes);
/// The metallib that these bytes, which start with its magic number, begin
/// with; or nothing.
llvm::StringRef matchMetallib(llvm::StringRef bytes);
bool isBitcodeWrapper(llvm::StringRef bytes);

/// Reads the function list of a metallib or of a fat file's AIR slice.
llvm::Expected<std::vector<Entry>> readMetallib(llvm::StringRef bytes);

/// Appends the source files of what `readMetallib` has read.
llvm::Error readEmbeddedSources(llvm::StringRef bytes, Unpacker &unpacker,
                                std::vector<SourceFile> &files);

/// The bitcode stream of a module, without its wrapper and padding.
llvm::Expected<llvm::StringRef> unwrapBitcode(llvm::StringRef module);

} // namespace mlir::air

#endif // AIR_CONTAINER_METALLIB_H
