// Past one of these an input is refused. docs/limits.md explains them.
#ifndef AIRDIALECT_LIMITS_H
#define AIRDIALECT_LIMITS_H

#include <cstdint>

namespace mlir::air::limits {

constexpr uint64_t fileBytes = uint64_t(2) << 30;
/// Of all archives in one input; and how deep those and folders nest.
constexpr uint64_t unpackedBytes = uint64_t(2) << 30;
constexpr unsigned archiveNesting = 4, folderNesting = 64;
constexpr uint64_t sourceBytes = 256 << 20;
constexpr uint64_t entries = 1'000'000;
/// After inlining, and after operations are expanded.
constexpr uint64_t instructions = 1'000'000;
/// Of loops, types, constants and metadata.
constexpr unsigned nesting = 200;
/// The most that `--max-call-depth` takes.
constexpr unsigned callDepth = 4096;
/// Of brackets in LLVM text and MLIR, whose parsers recurse.
constexpr unsigned textNesting = 5000;
/// Scalars in a struct, array or vector that is one value.
constexpr uint64_t valueScalars = 4096;
/// Of any type, with nested structs written out.
constexpr uint64_t typeMembers = 1 << 20, typeScalars = uint64_t(1) << 40;
constexpr unsigned integerBits = 128;
constexpr uint64_t variableBytes = 1 << 20;
constexpr uint64_t constantBytes = 16 << 20;
/// Arguments, and textures and samplers in argument buffers.
constexpr uint64_t resources = 65536;
/// SPIRV-Cross and the text parsers recurse as deeply as their input nests.
constexpr unsigned stackBytes = 256 << 20;

} // namespace mlir::air::limits

#endif // AIRDIALECT_LIMITS_H
