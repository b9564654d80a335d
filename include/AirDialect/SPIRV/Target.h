// From the SPIR-V dialect to SPIR-V words, MSL, WGSL and reflection, and back
// from words. Each `module` is a builtin module that holds one spirv.module and
// the options. Failures are reported as MLIR diagnostics.
#ifndef AIRDIALECT_SPIRV_TARGET_H
#define AIRDIALECT_SPIRV_TARGET_H

#include "AirDialect/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

struct AirReflection;

namespace mlir::air {

struct SPIRVBinary {
  std::vector<uint32_t> words;
  /// What the words declare, and the Vulkan device features that this takes.
  std::vector<std::string> capabilities, extensions, features;
};

/// Writes the module in time linear in its size. The writer derives the
/// version, the capabilities and extensions, the addressing model, each entry
/// point's interface, and the Block decoration of a buffer's struct.
FailureOr<SPIRVBinary> writeSPIRV(ModuleOp module);

/// Checks what `writeSPIRV` made of `module`, with SPIRV-Tools.
LogicalResult validateSPIRV(ModuleOp module, const SPIRVBinary &binary);

/// One reflection in its two forms.
struct HostReflection {
  std::string json;
  std::shared_ptr<const AirReflection> typed;
};

/// The reflection of what `writeSPIRV` made of `module`.
HostReflection reflectSPIRV(ModuleOp module, const SPIRVBinary &binary);

struct ShaderSource {
  std::string text;
  HostReflection reflection;
};

/// Writes MSL and its reflection file, validating the SPIR-V in between unless
/// the options say not to. The module must have passed `--check-for-msl`.
FailureOr<ShaderSource> writeMSL(ModuleOp module);

/// Writes WGSL and its reflection file. The module must have passed
/// `--fit-wgsl`.
FailureOr<ShaderSource> writeWGSL(ModuleOp module);

/// Reads a binary module of either byte order, and adds `options` to it.
/// Returns null on failure.
OwningOpRef<ModuleOp> readSPIRV(llvm::MemoryBufferRef buffer,
                                MLIRContext *context, const Options &options);

} // namespace mlir::air

#endif // AIRDIALECT_SPIRV_TARGET_H
