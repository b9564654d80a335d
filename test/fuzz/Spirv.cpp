// SPIR-V modules: whatever is read must also be written.
#include "AirDialect/SPIRV/Extras.h"
#include "AirDialect/SPIRV/Target.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context never frees its types, so it is replaced now and then.
  static std::optional<MLIRContext> context;
  if (static unsigned runs; runs++ % 1000 == 0) {
    DialectRegistry registry;
    air::registerSPIRVExtras(registry);
    context.emplace(registry, MLIRContext::Threading::DISABLED);
  }
  ScopedDiagnosticHandler silence(&*context, [](Diagnostic &) {});
  // The validator would keep most damage from the reader. The header's
  // generator word, which means nothing, chooses.
  air::Options options;
  options.noValidate = size > 8 && data[8] % 2;
  if (OwningOpRef<ModuleOp> module =
          air::readSPIRV({llvm::toStringRef(ArrayRef(data, size)), "input"},
                         &*context, options))
    std::ignore = air::writeSPIRV(*module);
  return 0;
}
