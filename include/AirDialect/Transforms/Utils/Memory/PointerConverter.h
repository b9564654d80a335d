// The type converter of `--resolve-pointers`.
#ifndef AIRDIALECT_TRANSFORMS_UTILS_MEMORY_POINTERCONVERTER_H
#define AIRDIALECT_TRANSFORMS_UTILS_MEMORY_POINTERCONVERTER_H

#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Transforms/Utils/Memory/BufferTable.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::air {

/// The selectors of arguments and variables have this above their root's
/// number.
constexpr uint32_t selectorTag = 0x7A, rootBits = 16;

/// The number that names a root at run time. Selectors are ordered like roots.
constexpr uint32_t getSelector(unsigned root) {
  return root <= AddressRoot ? root : selectorTag << rootBits | root;
}

/// A pointer or handle as integers.
struct PointerParts {
  Term isAt(unsigned root) const { return selector.eq(getSelector(root)); }
  /// Builds `body` for each of `roots`, in branches that pick the one which the
  /// selector names, or else a neighbour.
  Values dispatch(ArrayRef<unsigned> roots,
                  function_ref<Values(unsigned root)> body) const;

  Term selector, offset;
  const Targets &targets;
};

/// Converts each pointer and handle by what is known of its value:
///
///   a root, or one that a pattern has built     stays
///   one that has a single root                  its offset
///   any other                                   an i32 selector and its offset
///
/// It must be the conversion's listener, to know the values that stand in for
/// replaced pointers.
class PointerConverter : public TypeConverter, public RewriterBase::Listener {
public:
  PointerConverter(EntryOp entry, const PointerAnalysis &analysis);
  PointerConverter(const PointerConverter &) = delete;

  /// Whether the value is a pointer or handle that must yet become integers.
  bool isPending(Value value) const;
  /// Whether no pattern has anything left to do to the op.
  bool isResolved(Operation *op) const;

  /// These three take the place of the analysis's, whose values are replaced.
  const Targets &getTargets(Value pointer) const;
  SmallVector<unsigned, 2> getMemory(Value pointer) const;
  bool isDifference(Operation *op) const { return differences.contains(op); }

  /// 32 or 64.
  unsigned getOffsetBits(Value pointer) const;
  /// Whether `--alias-raw-words` will reach the root through its address.
  bool isByAddress(unsigned root) const;
  /// Whether a handle's offset in this root is the address at which it lies.
  bool isHeapOfAddresses(unsigned root) const;

  /// `converted` is what the pattern's adaptor has for the pointer.
  PointerParts getParts(Emitter &e, Value pointer, ValueRange converted) const;
  /// The values that an operand hands to the merge that it is passed on to.
  Values passOn(Emitter &e, OpOperand &use, ValueRange converted) const;
  /// Replaces an op whose one result is a pointer or handle.
  void replace(ConversionPatternRewriter &rewriter, Operation *op,
               Term selector, Term offset) const;
  void convertArguments(ConversionPatternRewriter &rewriter, Block &block);

  /// Has the loads of `pointer` in `block` use these offsets, one for each root
  /// of its memory.
  void overrideOffsets(Block &block, Value pointer, const Values &offsets) {
    overrides[{&block, pointer}] = offsets;
  }
  /// Null if the load uses its pointer's own offset.
  const Values *findOverride(LoadOp load) const;

  const PointerAnalysis &analysis;
  const Options options;
  BufferTable table;

private:
  struct Form {
    bool hasSelector() const { return targets->roots.size() > 1; }

    const Targets *targets;
    unsigned offsetBits;
    bool isRoot;
  };

  Form getForm(Value pointer) const;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;

  DenseMap<Value, Form> forms;
  DenseMap<OpOperand *, Form> destinations;
  DenseSet<Operation *> differences;
  DenseMap<std::pair<Block *, Value>, Values> overrides;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_UTILS_MEMORY_POINTERCONVERTER_H
