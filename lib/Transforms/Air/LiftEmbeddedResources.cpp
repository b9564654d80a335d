// Metal keeps textures and samplers inside buffers, and Vulkan binds them. So
// each becomes an argument, which takes the place of the loads of it:
//
//   %t = air.load %material[8]            ==>   %t = %material.albedo
//   %t = air.load %material[16 + %i * 8]  ==>   %t = %material.maps[%i]
//   %t = air.load %materials[%i * 32]     ==>   %t = %heap[air.load ... : i32]
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "AirDialect/Transforms/Utils/Memory/EmbeddedResources.h"

namespace mlir::air {

#define GEN_PASS_DEF_LIFTEMBEDDEDRESOURCES
#include "AirDialect/Transforms/Air/Passes.h.inc"

using Element = EmbeddedResources::Element;

/// The import guesses a loaded texture's type from its uses, and a declaration
/// knows better. Fails, and changes nothing, if the two do not go together.
static LogicalResult adoptType(LoadOp op, Type type, RewriterBase &rewriter) {
  if (op.getType() == type)
    return success();
  auto used = dyn_cast<TextureType>(op.getType());
  auto declared = dyn_cast<TextureType>(type);
  if (!used || !declared || used.getShape() != declared.getShape() ||
      (used.isStorage() && !declared.isStorage()))
    return failure();
  llvm::SetVector<Value> connected = findConnected(op);
  if (llvm::any_of(connected, isRoot))
    return failure();
  for (Value value : connected) {
    Operation *owner = value.getDefiningOp();
    rewriter.modifyOpInPlace(owner ? owner
                                   : value.getParentBlock()->getParentOp(),
                             [&] { value.setType(declared); });
  }
  return success();
}

static bool loadsHandle(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load && isHandle(load.getType());
}

namespace {
/// A pattern for the load of a handle from a buffer.
class LiftPattern : public OpRewritePattern<LoadOp> {
public:
  LiftPattern(MLIRContext *context, const PointerAnalysis &analysis,
              EmbeddedResources &resources, PatternBenefit benefit = 1)
      : OpRewritePattern(context, benefit), analysis(analysis),
        resources(resources) {}

  LogicalResult matchAndRewrite(LoadOp op,
                                PatternRewriter &rewriter) const final {
    if (!loadsHandle(op))
      return rewriter.notifyMatchFailure(op, "it loads no handle");
    const Targets &pointer = analysis.getPointerOf(op);
    if (!isInBuffer(pointer))
      return rewriter.notifyMatchFailure(op, "the handle lies in a variable");
    return lift(op, pointer, rewriter);
  }

protected:
  virtual LogicalResult lift(LoadOp op, const Targets &pointer,
                             PatternRewriter &rewriter) const = 0;

  /// Null if the pointer may lead elsewhere too.
  BlockArgument getOnlyBuffer(const Targets &pointer) const {
    ArrayRef<unsigned> roots = pointer.nonNull();
    if (roots.size() != 1 || !analysis.isBuffer(roots.front()))
      return nullptr;
    return cast<BlockArgument>(analysis.getRoot(roots.front()));
  }

  /// The handle at the pointer while its run-time indices are zero.
  std::optional<Element> findFirst(const Targets &pointer) const {
    BlockArgument buffer = getOnlyBuffer(pointer);
    return buffer ? resources.find(buffer, pointer.offsets.residue)
                  : std::nullopt;
  }

  const PointerAnalysis &analysis;
  EmbeddedResources &resources;

private:
  bool isInBuffer(const Targets &pointer) const {
    // Other data over a pointer to a variable does not make it an address.
    return pointer.isFromHost ||
           (pointer.has(AddressRoot) && pointer.named().empty()) ||
           llvm::any_of(pointer.named(),
                        [&](unsigned root) { return analysis.isBuffer(root); });
  }
};

struct LiftFixedHandle : LiftPattern {
  using LiftPattern::LiftPattern;

  LogicalResult lift(LoadOp op, const Targets &pointer,
                     PatternRewriter &rewriter) const override {
    std::optional<Element> element = findFirst(pointer);
    if (!element || pointer.offsets.modulus)
      return rewriter.notifyMatchFailure(op, "it is not one declared handle");
    if (failed(adoptType(op, element->argument.getType(), rewriter)))
      return rewriter.notifyMatchFailure(op, "it is used as another type");
    Emitter e(rewriter, op);
    rewriter.replaceOp(op, e.offset(element->argument, e.i32(element->index)));
    return success();
  }
};

/// One step of 8 bytes from a known place in an array stays in that array.
struct LiftArrayElement : LiftPattern {
  using LiftPattern::LiftPattern;

  LogicalResult lift(LoadOp op, const Targets &pointer,
                     PatternRewriter &rewriter) const override {
    std::optional<Element> first = findFirst(pointer);
    if (!first || countHandles(first->argument) == 1)
      return rewriter.notifyMatchFailure(op, "it starts in no declared array");
    Value index = findOnlyIndex(op.getPointer());
    if (!index)
      return rewriter.notifyMatchFailure(op, "it is not one step of handles");
    if (failed(adoptType(op, first->argument.getType(), rewriter)))
      return rewriter.notifyMatchFailure(op, "it is used as another type");
    Emitter e(rewriter, op);
    Term position = e(index).resize(32, /*isSigned=*/true) + first->index;
    rewriter.replaceOp(op, e.offset(first->argument, position));
    return success();
  }

  /// The index of handles by which alone a pointer varies, or null.
  Value findOnlyIndex(Value pointer) const {
    auto step = pointer.getDefiningOp<OffsetOp>();
    while (step && matchInteger(step.getIndex()))
      step = step.getBase().getDefiningOp<OffsetOp>();
    if (!step || step.getStride() != EmbeddedResources::handleBytes ||
        analysis.getPointerOf(step).offsets.modulus)
      return nullptr;
    return step.getIndex();
  }
};

/// For any other handle, the host writes an index into a descriptor heap.
struct LiftToHeap : LiftPattern {
  using LiftPattern::LiftPattern;

  LogicalResult lift(LoadOp op, const Targets &pointer,
                     PatternRewriter &rewriter) const override {
    // If that type does not suit the uses, the heap gets theirs.
    if (Type declared = findDeclaredType(pointer))
      (void)adoptType(op, declared, rewriter);
    Emitter e(rewriter, op);
    Value heap = resources.getHeap(op.getType());
    // MSL reads the handle itself, at its address.
    Term index = Options::of(op).has(Capability::Pointers)
                     ? e.term<ToIntegerOp>(e.getI64Type(), op.getPointer())
                     : e.load(e.getI32Type(), op.getPointer(),
                              EmbeddedResources::handleBytes);
    rewriter.replaceOp(op, e.offset(heap, index));
    return success();
  }

  /// Further elements of a buffer of structs are laid out like the first.
  Type findDeclaredType(const Targets &pointer) const {
    BlockArgument buffer = getOnlyBuffer(pointer);
    int64_t size = buffer ? getLayout(buffer).getTypeSize().value_or(0) : 0;
    if (size <= 0)
      return nullptr;
    std::optional<Element> like =
        resources.find(buffer, llvm::mod(pointer.offsets.residue, size));
    return like ? like->argument.getType() : nullptr;
  }
};
} // namespace

void populateLiftEmbeddedResourcesPatterns(RewritePatternSet &patterns,
                                           const PointerAnalysis &analysis,
                                           EmbeddedResources &resources) {
  MLIRContext *context = patterns.getContext();
  addPattern<LiftFixedHandle>(patterns, "lift-fixed-handle", context, analysis,
                              resources, /*benefit=*/2);
  addPattern<LiftArrayElement>(patterns, "lift-array-element", context,
                               analysis, resources, /*benefit=*/2);
  addPattern<LiftToHeap>(patterns, "lift-to-heap", context, analysis,
                         resources);
}

static bool isLifted(Value argument) {
  auto handle = getRole<HandleAttr>(argument);
  return (handle && handle.getEmbedded()) || getRole<HeapAttr>(argument);
}

namespace {
struct LiftEmbeddedResources
    : EntryPass<impl::LiftEmbeddedResourcesBase<LiftEmbeddedResources>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (llvm::any_of(entry.getArguments(), isLifted))
      return success();
    // Those that are not used too, so that slots do not depend on the body.
    FailureOr<EmbeddedResources> resources = EmbeddedResources::declare(entry);
    if (failed(resources))
      return failure();
    if (llvm::none_of(listOps(entry), loadsHandle))
      return success();
    RewritePatternSet patterns(&getContext());
    populateLiftEmbeddedResourcesPatterns(
        patterns, getChildAnalysis<PointerAnalysis, EntryOp>(entry),
        *resources);
    applyPatterns(*this, entry, std::move(patterns));
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

} // namespace mlir::air
