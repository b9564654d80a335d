// Drivers miscompile some correct code. Each pattern here avoids one such fault
// and keeps the entry's meaning, so switching it off shows whether a driver
// still needs it. For example,
//
//   %bound = arith.maxui %a, %b : i16
//
// becomes
//
//   %wideA = arith.extui %a : i16 to i32
//   %wideB = arith.extui %b : i16 to i32
//   %wide = arith.maxui %wideA, %wideB : i32
//   %bound = arith.trunci %wide : i32 to i16
#include "AirDialect/Conversion/Module/BoundResources.h"
#include "AirDialect/Conversion/Passes.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Conversion/Hazards.h"
#include "Conversion/Preparation.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::air {

#define GEN_PASS_DEF_WORKAROUNDDRIVERS
#include "AirDialect/Conversion/Passes.h.inc"

//===-- Arithmetic --------------------------------------------------------===//

/// The bits of a 16-bit value that may be set.
static uint16_t getPossibleBits(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto extension = dyn_cast_or_null<arith::ExtUIOp>(op))
    return llvm::maskTrailingOnes<uint16_t>(
        getBits(extension.getIn().getType()));
  APInt constant;
  if (depth > 2 ||
      !isa_and_nonnull<arith::ShLIOp, arith::ShRUIOp, arith::AndIOp>(op) ||
      !matchPattern(op->getOperand(1), m_ConstantInt(&constant)))
    return UINT16_MAX;
  unsigned bits = getPossibleBits(op->getOperand(0), depth + 1);
  unsigned operand = constant.getZExtValue();
  if (isa<arith::AndIOp>(op))
    return bits & operand;
  if (operand >= 16)
    return UINT16_MAX;
  return isa<arith::ShLIOp>(op) ? bits << operand : bits >> operand;
}

/// Does the op in 32 bits. Nothing is folded, which would narrow it again.
template <typename Extension, typename Op>
static void widen(Op op, PatternRewriter &rewriter) {
  Type wide = withElement(op.getType(), rewriter.getI32Type());
  Value lhs = Extension::create(rewriter, op.getLoc(), wide, op.getLhs());
  Value rhs = Extension::create(rewriter, op.getLoc(), wide, op.getRhs());
  Value result = Op::create(rewriter, op.getLoc(), lhs, rhs);
  rewriter.replaceOpWithNewOp<arith::TruncIOp>(op, op.getType(), result);
}

namespace {
/// NVIDIA's compiler gives garbage for a 16-bit byte swap that it recognizes.
template <typename Op>
struct JoinBytesByAddition : OpRewritePattern<Op> {
  using OpRewritePattern<Op>::OpRewritePattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (getBits(op.getType()) != 16)
      return rewriter.notifyMatchFailure(op, "it does not have 16 bits");
    if (getPossibleBits(op.getLhs()) & getPossibleBits(op.getRhs()))
      return rewriter.notifyMatchFailure(op, "the operands may share a bit");
    rewriter.replaceOpWithNewOp<arith::AddIOp>(op, op.getLhs(), op.getRhs());
    return success();
  }
};

/// NVIDIA's compiler miscounts a loop that a narrow maximum bounds.
template <typename Op, typename Extension>
struct WidenNarrowMinMax : OpRewritePattern<Op> {
  using OpRewritePattern<Op>::OpRewritePattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (unsigned bits = getBits(op.getType()); bits == 1 || bits >= 32)
      return rewriter.notifyMatchFailure(op, "it is no narrow integer");
    widen<Extension>(op, rewriter);
    return success();
  }
};

/// In MSL a product of two ushorts is one of ints, which may overflow.
struct WidenUshortProduct : OpRewritePattern<arith::MulIOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::MulIOp op,
                                PatternRewriter &rewriter) const override {
    if (getBits(op.getType()) != 16)
      return rewriter.notifyMatchFailure(op, "it does not have 16 bits");
    // A long vector is multiplied lane by lane.
    if (unsigned lanes = getLanes(op.getType());
        lanes > 1 && lanes <= maxVectorLanes)
      return rewriter.notifyMatchFailure(op, "MSL promotes no vector");
    widen<arith::ExtUIOp>(op, rewriter);
    return success();
  }
};

/// A sampled layer is a float in SPIR-V. Drivers round it back to a signed
/// integer before they clamp it, so a huge one would give the first layer.
struct ClampSampledLayer : OpRewritePattern<TextureOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getSampler() || !op.getLayer())
      return rewriter.notifyMatchFailure(op, "it samples no layer");
    if (matchInteger(op.getLayer()))
      return rewriter.notifyMatchFailure(op, "the layer is a constant");
    Emitter e(rewriter, op);
    Value layer = e(op.getLayer()).min(1 << 16);
    rewriter.modifyOpInPlace(op, [&] { op.getLayerMutable().assign(layer); });
    return success();
  }
};
} // namespace

//===-- Buffers -----------------------------------------------------------===//

static bool isDeviceBuffer(Value value) {
  return getRole<BufferAttr>(value) && getSpace(value) == Space::Device;
}

/// Adds to the usage of each argument that `needs` it, and fails if none does.
static LogicalResult markBuffers(EntryOp entry, PatternRewriter &rewriter,
                                 BufferUse use,
                                 function_ref<bool(Value)> needs) {
  auto buffers = llvm::filter_to_vector(entry.getArguments(), [&](Value value) {
    return isa<PointerType>(value.getType()) && needs(value) &&
           !getUsage(value).has(use);
  });
  if (buffers.empty())
    return rewriter.notifyMatchFailure(entry, "no buffer is at risk");
  rewriter.modifyOpInPlace(entry, [&] {
    for (BlockArgument buffer : buffers)
      setUsage(buffer, getUsage(buffer).with(use));
  });
  return success();
}

/// The first write to a buffer, or the outermost loop around it. Functions may
/// run at any time, so the first of them stands for it.
static Operation *findFirstWrite(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    if (auto access = MemoryAccess::of(op);
        access && access->writes() &&
        isBufferSpace(getSpace(access->getPointer()))) {
      if (auto first = llvm::find_if(ops, llvm::IsaPred<FunctionOp>);
          first != ops.end())
        return *first;
      while (auto loop = op->getParentOfType<LoopOp>())
        op = loop;
      return op;
    }
  return nullptr;
}

/// NVIDIA's driver moves a load past a store to the same buffer that may
/// overlap it.
static LogicalResult markReadAndWritten(EntryOp entry,
                                        PatternRewriter &rewriter) {
  auto isReadAndWritten = [](Value buffer) {
    return getUsage(buffer).has(BufferUse::Read | BufferUse::Written);
  };
  DenseMap<Value, SmallVector<MemoryAccess>> accesses;
  if (llvm::any_of(entry.getArguments(), isReadAndWritten))
    for (Operation *op : listOps(entry))
      if (auto access = MemoryAccess::of(op))
        accesses[access->getPointer()].push_back(*access);
  return markBuffers(entry, rewriter, BufferUse::Coherent, [&](Value buffer) {
    return isReadAndWritten(buffer) && hasHazard(accesses[buffer]);
  });
}

/// It moves a NonWritable load past any store, aliased or not.
static LogicalResult markReadAfterStore(EntryOp entry,
                                        PatternRewriter &rewriter) {
  SmallVector<Operation *> ops = listOps(entry);
  DenseSet<Value> accessedLater;
  for (Operation *op :
       llvm::make_range(llvm::find(ops, findFirstWrite(ops)), ops.end()))
    if (auto access = MemoryAccess::of(op))
      accessedLater.insert(access->getPointer());
  return markBuffers(entry, rewriter, BufferUse::Writable, [&](Value buffer) {
    return accessedLater.contains(buffer) && isDeviceBuffer(buffer) &&
           !isUnaliased(buffer) && !getUsage(buffer).has(BufferUse::Written);
  });
}

/// It takes an address and a descriptor never to alias.
static LogicalResult markBesideAddresses(EntryOp entry,
                                         PatternRewriter &rewriter) {
  SmallVector<Operation *> ops = listOps(entry);
  if (llvm::none_of(ops, llvm::IsaPred<AddressZeroOp>) ||
      !writesBuffers(entry, ops))
    return rewriter.notifyMatchFailure(entry, "it has no address or no store");
  for (Operation *op : ops) {
    auto access = MemoryAccess::of(op);
    if (!access || !access->getPointer().getDefiningOp<AddressZeroOp>() ||
        getSpace(access->getPointer()) != Space::Device)
      continue;
    TypeSwitch<Operation *>(op).Case<LoadOp, StoreOp>([&](auto plain) {
      rewriter.modifyOpInPlace(plain, [&] { plain.setCoherent(true); });
    });
  }
  (void)markBuffers(entry, rewriter, BufferUse::Coherent, isDeviceBuffer);
  return success();
}

namespace {
/// A rule for how an entry's buffers are declared.
struct MarkBuffers : OpRewritePattern<EntryOp> {
  using Rule = LogicalResult (*)(EntryOp, PatternRewriter &);
  MarkBuffers(MLIRContext *context, Rule rule)
      : OpRewritePattern(context), rule(rule) {}

  LogicalResult matchAndRewrite(EntryOp entry,
                                PatternRewriter &rewriter) const override {
    return rule(entry, rewriter);
  }

  Rule rule;
};
} // namespace

void populateDriverWorkaroundPatterns(RewritePatternSet &patterns,
                                      const Options &options) {
  using namespace arith;
  MLIRContext *context = patterns.getContext();
  // On every target, since the code may reach that driver through a layer.
  patterns
      .addWithLabel<JoinBytesByAddition<OrIOp>, JoinBytesByAddition<XOrIOp>>(
          {"join-bytes-by-addition"}, context);
  if (options.has(Capability::MetalMath))
    addPattern<WidenUshortProduct>(patterns, "widen-ushort-product", context);
  if (options.has(Capability::MetalInterface))
    return;
  if (options.has(Capability::CoherentMemory))
    addPattern<MarkBuffers>(patterns, "coherent-read-write", context,
                            markReadAndWritten);
  if (!options.noAlias && options.buffers != Buffers::Addresses)
    addPattern<MarkBuffers>(patterns, "coherent-beside-addresses", context,
                            markBesideAddresses);
  if (!options.has(Capability::VulkanDrivers))
    return;
  patterns.addWithLabel<
      WidenNarrowMinMax<MinSIOp, ExtSIOp>, WidenNarrowMinMax<MaxSIOp, ExtSIOp>,
      WidenNarrowMinMax<MinUIOp, ExtUIOp>, WidenNarrowMinMax<MaxUIOp, ExtUIOp>>(
      {"widen-narrow-min-max"}, context);
  addPattern<ClampSampledLayer>(patterns, "clamp-sampled-layer", context);
  if (!options.noAlias)
    addPattern<MarkBuffers>(patterns, "writable-after-store", context,
                            markReadAfterStore);
}

/// Tries every pattern for the entry itself, where a walk would stop at the
/// first that matches.
static void applyEachOnce(EntryOp entry,
                          const FrozenRewritePatternSet &patterns) {
  PatternApplicator applicator(patterns);
  applicator.applyDefaultCostModel();
  PatternRewriter rewriter(entry.getContext());
  SmallPtrSet<const Pattern *, 4> tried;
  auto isNew = [&](const Pattern &pattern) {
    return tried.insert(&pattern).second;
  };
  while (succeeded(applicator.matchAndRewrite(entry, rewriter, isNew)))
    ;
}

static void applyWorkarounds(const Pass &pass, EntryOp entry) {
  RewritePatternSet patterns(entry.getContext());
  populateDriverWorkaroundPatterns(patterns, Options::of(entry));
  FrozenRewritePatternSet frozen =
      freezePatterns(pass, entry, std::move(patterns));
  walkAndApplyPatterns(entry, frozen);
  applyEachOnce(entry, frozen);
}

bool needsDriverWorkarounds(EntryOp entry) {
  if (entry.has(Guarantee::AvoidedDriverFaults))
    return false;
  // Only the patterns know what they match, so they are tried on a copy.
  OwningOpRef<EntryOp> copy = cast<EntryOp>(OpBuilder(entry).clone(*entry));
  OperationFingerPrint before(*copy);
  applyWorkarounds(*createWorkAroundDrivers(), *copy);
  return OperationFingerPrint(*copy) != before;
}

namespace {
struct WorkAroundDrivers
    : EntryPass<impl::WorkAroundDriversBase<WorkAroundDrivers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)) ||
        failed(requireResolved(*this, entry)))
      return failure();
    applyWorkarounds(*this, entry);
    entry.add(Guarantee::AvoidedDriverFaults);
    return success();
  }
};
} // namespace

} // namespace mlir::air
