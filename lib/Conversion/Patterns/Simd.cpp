// A SIMD-group has 32 lanes. It is a subgroup, or a cluster of 32 lanes in a
// wider one, where lanes count from the cluster's first:
//
//   %r = air.shuffle %x from %lane {all_active}
//
// becomes, with --subgroup-size=64,
//
//   %first = SubgroupLocalInvocationId & -32
//   %r = OpGroupNonUniformShuffle Subgroup %x (%first | %lane)
#include "AirDialect/Dialect/Emitter.h"
#include "Conversion/Patterns/Pattern.h"

namespace mlir::air {

constexpr unsigned simdWidth = 32, quadWidth = 4;

static Value getSubgroupScope(SPIRVEmitter &e) {
  return e.i32(int(spirv::Scope::Subgroup));
}

static Value readSubgroupLane(SPIRVEmitter &e, ConversionState &state) {
  return e.load(
      state.interface.getBuiltinInput(Builtin::subgroup_lane, e.getI32Type()));
}

/// The first lane of this thread's cluster. Null if a subgroup has only one.
static Value findCluster(SPIRVEmitter &e, ConversionState &state) {
  if (state.options.subgroupSize <= simdWidth)
    return nullptr;
  return e.emit<spirv::BitwiseAndOp>(readSubgroupLane(e, state),
                                     e.i32(-int64_t(simdWidth)));
}

/// The bits of this thread's SIMD-group.
static Value emitBallot(SPIRVEmitter &e, ConversionState &state,
                        Value condition) {
  Value words = e.inst("OpGroupNonUniformBallot", withLanes(e.getI32Type(), 4),
                       {getSubgroupScope(e), condition});
  // A fragment's quads work with whatever subgroups the device picks.
  if (state.options.subgroupSize == simdWidth &&
      (state.entry.getStage() != Stage::Fragment ||
       state.options.has(Capability::AppleThreads)))
    return e.extract(words, 0);
  Value cluster = e.emit<spirv::ShiftRightLogicalOp>(
      readSubgroupLane(e, state), e.i32(llvm::Log2_32(simdWidth)));
  return e.emit<spirv::VectorExtractDynamicOp>(e.getI32Type(),
                                               {words, cluster});
}

static StringRef getScanOpcode(Combine kind, bool isFloat) {
  switch (kind) {
  case Combine::Add:
    return isFloat ? "OpGroupNonUniformFAdd" : "OpGroupNonUniformIAdd";
  case Combine::Mul:
    return isFloat ? "OpGroupNonUniformFMul" : "OpGroupNonUniformIMul";
  case Combine::Min:
    return isFloat ? "OpGroupNonUniformFMin" : "OpGroupNonUniformSMin";
  case Combine::Max:
    return isFloat ? "OpGroupNonUniformFMax" : "OpGroupNonUniformSMax";
  case Combine::UMin:
    return "OpGroupNonUniformUMin";
  case Combine::UMax:
    return "OpGroupNonUniformUMax";
  case Combine::And:
    return "OpGroupNonUniformBitwiseAnd";
  case Combine::Or:
    return "OpGroupNonUniformBitwiseOr";
  case Combine::Xor:
    return "OpGroupNonUniformBitwiseXor";
  case Combine::Sub:
  case Combine::Load:
  case Combine::Store:
  case Combine::Exchange:
  case Combine::CompareExchange:
    break;
  }
  llvm_unreachable("the verifier allows no such scan");
}

static spirv::GroupOperation convertExtent(Extent extent) {
  switch (extent) {
  case Extent::All:
    return spirv::GroupOperation::Reduce;
  case Extent::Inclusive:
    return spirv::GroupOperation::InclusiveScan;
  case Extent::Exclusive:
    return spirv::GroupOperation::ExclusiveScan;
  }
  llvm_unreachable("unknown extent");
}

static StringRef getDerivativeOpcode(Direction direction) {
  switch (direction) {
  case Direction::X:
    return "OpDPdxFine";
  case Direction::Y:
    return "OpDPdyFine";
  case Direction::Width:
    return "OpFwidthFine";
  }
  llvm_unreachable("unknown direction");
}

namespace {
struct ConvertBallot : ToSPIRV<BallotOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(BallotOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    rewriter.replaceOp(op, emitBallot(e, state, adaptor.getValue()));
    return success();
  }
};

/// A lane that is not active gives zero in Metal, and anything in Vulkan.
struct ConvertShuffle : ToSPIRV<ShuffleOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ShuffleOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getQuad())
      return rewriter.notifyMatchFailure(op, "it is within a quad");
    SPIRVEmitter e = before(op, rewriter);
    Value value = adaptor.getValue(), first = findCluster(e, state);
    Value active = op.getAllActive() ? nullptr : getActiveLanes(e);
    SmallVector<Value> results;
    for (Value lane : adaptor.getLanes()) {
      Value source = first ? e.emit<spirv::BitwiseOrOp>(first, lane) : lane;
      Value other = e.inst("OpGroupNonUniformShuffle", value.getType(),
                           {getSubgroupScope(e), value, source});
      if (active) {
        Value bit = e.emit<spirv::BitwiseAndOp>(
            e.emit<spirv::ShiftRightLogicalOp>(active, lane), e.i32(1));
        other = e.select(e.compare<spirv::INotEqualOp>(bit, e.i32(0)), other,
                         e.constant(value.getType(), 0));
      }
      results.push_back(other);
    }
    rewriter.replaceOp(op, results);
    return success();
  }

private:
  /// Ops are converted in order, so a row of shuffles can share one ballot.
  Value getActiveLanes(SPIRVEmitter &e) const {
    if (!lastBallot || lastBallot.getParentBlock() != e.getBlock())
      lastBallot = emitBallot(e, state, e.constant(e.getI1Type(), 1));
    return lastBallot;
  }

  mutable Value lastBallot;
};

/// Before SPIR-V 1.5 a broadcast's lane is a constant, and since then uniform.
/// So a lane that varies picks among all four broadcasts.
struct ConvertQuadShuffle : ToSPIRV<ShuffleOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ShuffleOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getQuad())
      return rewriter.notifyMatchFailure(op, "it is not within a quad");
    SPIRVEmitter e = before(op, rewriter);
    Value value = adaptor.getValue();
    std::array<Value, quadWidth> broadcasts;
    auto read = [&](unsigned lane) {
      if (!broadcasts[lane])
        broadcasts[lane] =
            e.inst("OpGroupNonUniformQuadBroadcast", value.getType(),
                   {getSubgroupScope(e), value, e.i32(lane)});
      return broadcasts[lane];
    };
    SmallVector<Value> results;
    for (Value source : adaptor.getLanes()) {
      std::optional<int64_t> fixed = matchConvertedInteger(source);
      Value chosen = read(fixed.value_or(0) & (quadWidth - 1));
      for (unsigned lane = 1; !fixed && lane < quadWidth; ++lane) {
        Value isIt = e.compare<spirv::IEqualOp>(source, e.i32(lane));
        chosen = e.select(isIt, read(lane), chosen);
      }
      results.push_back(chosen);
    }
    rewriter.replaceOp(op, results);
    return success();
  }
};

struct ConvertScan : ToSPIRV<ScanOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ScanOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    Value value = adaptor.getValue(), first = findCluster(e, state), result;
    Type type = op.getType();
    StringRef opcode = getScanOpcode(op.getKind(), type.isF32());
    auto scan = [&](Value input) {
      return e.inst(opcode, type, {getSubgroupScope(e), input},
                    uint32_t(convertExtent(op.getExtent())));
    };
    if (!first) {
      result = scan(value);
    } else if (op.getExtent() == Extent::All) {
      result =
          e.inst(opcode, type, {getSubgroupScope(e), value, e.i32(simdWidth)},
                 uint32_t(spirv::GroupOperation::ClusteredReduce));
    } else {
      // Vulkan scans no clusters, so each takes a turn while the others add
      // nothing.
      Value identity =
          state.module.getConstant(getIdentity(op.getKind(), type));
      for (unsigned start = 0; start < state.options.subgroupSize;
           start += simdWidth) {
        Value isOurs = e.compare<spirv::IEqualOp>(first, e.i32(start));
        Value partial = scan(e.select(isOurs, value, identity));
        result = result ? e.select(isOurs, partial, result) : partial;
      }
    }
    rewriter.replaceOp(op, result);
    return success();
  }
};

struct ConvertDerivative : ToSPIRV<DerivativeOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(DerivativeOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value value = adaptor.getValue();
    rewriter.replaceOp(op, before(op, rewriter)
                               .inst(getDerivativeOpcode(op.getDirection()),
                                     value.getType(), value));
    return success();
  }
};
} // namespace

void populateSimdToSPIRVPatterns(RewritePatternSet &patterns,
                                 ConversionState &state) {
  addPattern<ConvertBallot>(patterns, "convert-ballot", state);
  addPattern<ConvertShuffle>(patterns, "convert-shuffle", state);
  addPattern<ConvertQuadShuffle>(patterns, "convert-quad-shuffle", state);
  addPattern<ConvertScan>(patterns, "convert-scan", state);
  addPattern<ConvertDerivative>(patterns, "convert-derivative", state);
}

} // namespace mlir::air
