// A function becomes a spirv.func where it stands, and its calls with it.
// SPIR-V has one result, so several are a struct:
//
//   %a, %b = air.call %f(%x)    ==>    %both = spirv.FunctionCall @f(%x)
//                                      %a = spirv.CompositeExtract %both[0]
#include "Conversion/Patterns/Pattern.h"
#include "Dialect/DeclaredType.h"

#include "llvm/Demangle/Demangle.h"

namespace mlir::air {

/// `mlx::sum<float>(float*)` is `sum`.
static std::string getSourceName(StringRef symbol) {
  std::string name = symbol.str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction())
    return name;
  auto take = [](char *text) {
    std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
    return std::string(text ? text : "");
  };
  std::string base = take(demangler.getFunctionBaseName(nullptr, nullptr));
  if (!StringRef(base).starts_with("operator"))
    return base;
  // A function object is known by its class.
  std::string owner =
      take(demangler.getFunctionDeclContextName(nullptr, nullptr));
  StringRef type = StringRef(owner).split('<').first;
  type = type.contains("::") ? type.rsplit("::").second : type;
  return base == "operator()" && !type.empty()
             ? type.str()
             : StringRef(toIdentifier(base)).trim('_').str();
}

namespace {
struct ConvertFunction : ToSPIRV<FunctionOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(FunctionOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    YieldOp yield = op.getYield();
    auto parameters = state.types.convertBlockSignature(&op.getBody().front());
    SmallVector<Type> parts;
    if (!parameters ||
        failed(state.types.convertTypes(yield->getOperandTypes(), parts)))
      return rewriter.notifyMatchFailure(op, "a value has no type in SPIR-V");
    SmallVector<Type> result = parts;
    if (parts.size() > 1)
      result = {spirv::StructType::get(parts)};
    auto function = spirv::FuncOp::create(
        rewriter, op.getLoc(),
        state.module.makeSymbol(state.options.has(Capability::MetalInterface) ||
                                        state.options.debugInfo
                                    ? getSourceName(op.getFunctionName())
                                    : ("f_" + op.getFunctionName()).str()),
        rewriter.getFunctionType(parameters->getConvertedTypes(), result));
    if (op.getNoInline())
      function.setFunctionControl(spirv::FunctionControl::DontInline);
    rewriter.inlineRegionBefore(op.getBody(), function.getBody(),
                                function.end());
    rewriter.applySignatureConversion(&function.front(), *parameters,
                                      &state.types);

    rewriter.setInsertionPoint(yield);
    SmallVector<Value> given = remap(rewriter, yield.getValues());
    if (parts.size() > 1)
      given = {spirv::CompositeConstructOp::create(rewriter, yield.getLoc(),
                                                   result[0], given)};
    if (given.empty())
      rewriter.replaceOpWithNewOp<spirv::ReturnOp>(yield);
    else
      rewriter.replaceOpWithNewOp<spirv::ReturnValueOp>(yield, given[0]);

    for (CallOp call : op.getCalls()) {
      rewriter.setInsertionPoint(call);
      SmallVector<Value> values =
          spirv::FunctionCallOp::create(
              rewriter, call.getLoc(), result,
              remap(rewriter, call.getArguments()),
              rewriter.getNamedAttr("callee", SymbolRefAttr::get(function)))
              ->getResults();
      if (parts.size() > 1)
        values = llvm::map_to_vector(
            llvm::seq<int32_t>(parts.size()), [&](int32_t index) -> Value {
              return spirv::CompositeExtractOp::create(rewriter, call.getLoc(),
                                                       values[0], index);
            });
      rewriter.replaceOp(call, values);
    }
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void populateFunctionToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state) {
  addPattern<ConvertFunction>(patterns, "convert-function", state);
}

} // namespace mlir::air
