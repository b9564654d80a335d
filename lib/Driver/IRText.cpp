#include "Driver/IRText.h"
#include "AirDialect/Library.h"
#include "AirDialect/Text.h"
#include "Driver/Upgrade.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::air {

constexpr StringLiteral versionAttrName = "air.format_version";
/// Text that names no version is of the first.
constexpr StringRef firstVersion = "0.1", currentVersion = "0.2";

void setFormatVersion(ModuleOp module) {
  module->setAttr(versionAttrName,
                  StringAttr::get(module.getContext(), currentVersion));
}

/// Looks without parsing, since the text of a later version need not parse.
static StringRef findVersion(StringRef text) {
  for (StringRef line : llvm::split(text, '\n')) {
    auto [before, after] = line.split(versionAttrName);
    if (!before.ltrim().starts_with("//") &&
        (after = after.ltrim()).consume_front("=") &&
        (after = after.ltrim()).consume_front("\""))
      return after.split('"').first;
  }
  return firstVersion;
}

static LogicalResult checkVersion(StringRef version, MLIRContext *context) {
  if (version == firstVersion || version == currentVersion)
    return success();
  return emitError(UnknownLoc::get(context), "this MLIR has format version ")
         << version << ", and this air-opt reads versions up to "
         << currentVersion;
}

static llvm::Expected<std::string> prepare(StringRef bytes) {
  if (bytes.starts_with("ML\xEFR"))
    return bytes.str();
  llvm::Expected<std::string> text = decodeText(bytes);
  if (text)
    if (llvm::Error error = checkNesting(*text, InputKind::MLIR))
      return error;
  return text;
}

OwningOpRef<ModuleOp> parseIR(llvm::MemoryBufferRef buffer,
                              const ParserConfig &config) {
  llvm::Expected<std::string> text = prepare(buffer.getBuffer());
  if (!text) {
    emitError(UnknownLoc::get(config.getContext()), toString(text.takeError()));
    return nullptr;
  }
  if (failed(checkVersion(findVersion(*text), config.getContext())))
    return nullptr;
  if (findVersion(*text) == firstVersion)
    *text = upgradeProperties({*text, buffer.getBufferIdentifier()},
                              config.getContext());
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(*text, buffer.getBufferIdentifier()),
      SMLoc());
  auto module = parseSourceFile<ModuleOp>(sources, config);
  if (!module)
    return nullptr;
  auto named = module.get()->getAttrOfType<StringAttr>(versionAttrName);
  StringRef version = named ? named.getValue() : firstVersion;
  if (failed(checkVersion(version, config.getContext())) ||
      (version == firstVersion && failed(upgrade(*module))) ||
      failed(verify(*module)))
    return nullptr;
  return module;
}

static std::string print(ModuleOp module, OpPrintingFlags flags) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, flags);
  return text;
}

static OwningOpRef<ModuleOp> readBack(StringRef text, MLIRContext *context) {
  ScopedDiagnosticHandler quiet(context,
                                [](Diagnostic &) { return success(); });
  return parseSourceString<ModuleOp>(
      text, ParserConfig(context, /*verifyAfterParse=*/false));
}

/// Each op, with the names of the attributes that its syntax may leave out.
static SmallVector<StringAttr> outline(ModuleOp module) {
  SmallVector<StringAttr> names;
  module.walk([&](Operation *op) {
    names.push_back(op->getName().getIdentifier());
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      names.push_back(attribute.getName());
  });
  return names;
}

FailureOr<std::string> printIR(ModuleOp module) {
  OpPrintingFlags flags;
  std::string text = print(module, flags);
  // The user has asked for parts to be left out, or for a form that is only
  // shown.
  if (flags.getLargeElementsAttrLimit() || flags.shouldSkipRegions() ||
      flags.shouldPrintDebugInfoPrettyForm())
    return text;
  OwningOpRef<ModuleOp> copy = readBack(text, module.getContext());
  if (copy && outline(*copy) == outline(module))
    return text;
  text = print(module, flags.printGenericOpForm());
  if (!readBack(text, module.getContext()))
    return emitError(module.getLoc(), "MLIR has no text for this module");
  return text;
}

FailureOr<std::string> writeBytecode(ModuleOp module) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (failed(writeBytecodeToFile(module, stream)) ||
      !readBack(bytes, module.getContext()))
    return emitError(module.getLoc(), "MLIR has no bytecode for this module");
  return bytes;
}

} // namespace mlir::air
