// Each verb of `air.ray_query` is one instruction on the query's variable.
#include "Conversion/Patterns/Pattern.h"
#include "SPIRV/ExtraOps.h"

namespace mlir::air {

/// In the order of the verbs, between "OpRayQuery" and "KHR".
constexpr StringLiteral instructions[] = {"Initialize",
                                          "Proceed",
                                          "Terminate",
                                          "ConfirmIntersection",
                                          "GenerateIntersection",
                                          "GetIntersectionType",
                                          "GetIntersectionT",
                                          "GetIntersectionInstanceId",
                                          "GetIntersectionGeometryIndex",
                                          "GetIntersectionPrimitiveIndex",
                                          "GetIntersectionBarycentrics",
                                          "GetIntersectionFrontFace",
                                          "GetIntersectionCandidateAABBOpaque",
                                          "GetIntersectionObjectRayOrigin",
                                          "GetIntersectionObjectRayDirection",
                                          "GetIntersectionObjectToWorld",
                                          "GetIntersectionWorldToObject"};
static_assert(std::size(instructions) == getMaxEnumValForRayVerb() + 1);

namespace {
struct ConvertRayQuery : ToSPIRV<RayQueryOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(RayQueryOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    RayVerb verb = op.getVerb();
    SmallVector<Value> operands{state.variables.getRayQuery(op.getQuery())};
    llvm::append_range(operands, adaptor.getInputs());
    if (verb == RayVerb::start)
      operands[1] = e.inst(
          "OpConvertUToAccelerationStructureKHR",
          getOpaqueType(getContext(), *grammar::findInstruction(
                                          spv::OpTypeAccelerationStructureKHR)),
          operands[1]);
    if (verb >= RayVerb::kind && verb != RayVerb::opaque_box)
      operands.push_back(e.i32(op.getCommitted()));
    Type type = op.getResult() ? op.getResult().getType() : nullptr;
    std::optional<uint32_t> column = op.getColumn();
    Value result =
        e.inst(("OpRayQuery" + instructions[unsigned(verb)] + "KHR").str(),
               column ? spirv::MatrixType::get(type, 4) : type, operands);
    if (column)
      result =
          spirv::CompositeExtractOp::create(e, e.loc, result, int32_t(*column));
    rewriter.replaceOp(op, result ? ValueRange(result) : ValueRange());
    return success();
  }
};
} // namespace

void populateRayQueryToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state) {
  addPattern<ConvertRayQuery>(patterns, "convert-ray-query", state);
}

} // namespace mlir::air
