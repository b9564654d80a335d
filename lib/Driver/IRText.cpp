#include "Driver/IRText.h"
#include "AirDialect/Dialect/Upgrade.h"
#include "AirDialect/Library.h"
#include "AirDialect/Text.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::air {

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
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(*text, buffer.getBufferIdentifier()),
      SMLoc());
  auto module = parseSourceFile<ModuleOp>(sources, config);
  if (!module || failed(upgrade(*module)) || failed(verify(*module)))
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
  // The user has asked for parts to be left out.
  if (flags.getLargeElementsAttrLimit() || flags.shouldSkipRegions())
    return text;
  OwningOpRef<ModuleOp> copy = readBack(text, module.getContext());
  if (copy && outline(*copy) == outline(module))
    return text;
  text = print(module, flags.printGenericOpForm());
  if (!readBack(text, module.getContext()))
    return emitError(module.getLoc(), "MLIR has no text for this module");
  return text;
}

} // namespace mlir::air
