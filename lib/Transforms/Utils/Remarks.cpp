#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

#include "mlir/IR/Remarks.h"

namespace mlir::air {

/// What was lowered from AIR goes by Metal's name, not by "main".
static StringRef getFunctionName(Operation *op) {
  if (auto module = op->getParentOfType<spirv::ModuleOp>())
    if (auto reflection =
            module->getAttrOfType<ReflectionAttr>(reflectionAttrName);
        reflection && !reflection.getName().empty())
      return reflection.getName();
  auto function = isa<FunctionOpInterface>(op)
                      ? cast<FunctionOpInterface>(op)
                      : op->getParentOfType<FunctionOpInterface>();
  return function ? function.getName() : "";
}

static void emit(decltype(remark::passed) *begin, Operation *op, StringRef name,
                 Explanation explain) {
  if (!areRemarksOn(op))
    return;
  auto remark = begin(op->getLoc(), remark::RemarkOpts::name(name)
                                        .category(getRunningPass())
                                        .function(getFunctionName(op)));
  if (!remark)
    return;
  std::string message = describeOp(op) + ": ";
  llvm::raw_string_ostream stream(message);
  explain(stream);
  remark << StringRef(message);
}

void remarkPassed(Operation *op, StringRef name, Explanation explain) {
  emit(remark::passed, op, name, explain);
}

void remarkMissed(Operation *op, StringRef name, Explanation explain) {
  emit(remark::missed, op, name, explain);
}

void remarkPassed(Operation *op, StringRef name, const Twine &explanation) {
  remarkPassed(op, name, [&](raw_ostream &stream) { stream << explanation; });
}

void remarkMissed(Operation *op, StringRef name, const Twine &explanation) {
  remarkMissed(op, name, [&](raw_ostream &stream) { stream << explanation; });
}

} // namespace mlir::air
