// A wide access moves words. Its address is worked out from that of the anchor,
// the access whose place it takes, since the pointers of the other lanes may
// not be computed yet. Lanes are then cut from the words, or joined into them:
//
//   %y = load halves[j]       =>   %word = load words[(j - 1) >> 1]
//   %x = load halves[j - 1]        %x = trunc %word
//                                  %y = trunc (%word >> 16)
#include "AirDialect/Transforms/SPIRV/WideAccess.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

using spirv::Decoration;

namespace {

/// The first load of a run, or its last store.
struct Anchor {
  explicit Anchor(const AccessRun &run)
      : isStore(isa<spirv::StoreOp>(run.front())) {
    for (auto [index, other] : llvm::enumerate(run.lanes))
      if ((other.order > run.lanes[lane].order) == isStore)
        lane = index;
    op = run.lanes[lane].accesses.front();
  }

  bool isStore;
  unsigned lane = 0;
  Operation *op;
};

/// Builds the accesses of a run as words, in front of its anchor.
class WordBuilder {
public:
  WordBuilder(OpBuilder &builder, const AccessRun &run, BufferViews &views);

  /// Each of these returns the lanes that it has loaded.
  SmallVector<Value> accessWide();
  SmallVector<Value> accessTested();

private:
  Value constant(uint64_t value, Type type = {}) {
    return createConstantInt(builder, loc, type ? type : word, value);
  }
  Value add(Value value, int64_t amount) {
    return amount ? spirv::IAddOp::create(builder, loc, value,
                                          constant(amount, value.getType()))
                  : value;
  }
  Value extract(Value vector, int32_t lane) {
    return spirv::CompositeExtractOp::create(builder, loc, vector, lane);
  }
  Type getWordsType(unsigned count) const {
    return count == 1 ? word : VectorType::get(count, word);
  }
  /// The type that a lane has between the IR's own types and words.
  Type getLaneType() {
    return run.laneBytes < 4 ? builder.getIntegerType(8 * run.laneBytes)
                             : getWordsType(run.laneBytes / 4);
  }

  Value buildStart();
  Value access(Value position, Type type, Value value);
  Value join(ValueRange lanes);
  SmallVector<Value> split(Value words);

  OpBuilder &builder;
  const AccessRun &run;
  BufferViews &views;
  Location loc;
  Type word;
  Anchor anchor;
  BufferPlace place;
  /// The lanes to store; none for loads.
  SmallVector<Value> stored;
  /// The run's device address, or its distance in lanes from its buffer's
  /// start.
  Value start;
};

} // namespace

/// The values of a run of stores, as `type`.
static SmallVector<Value> getStoredLanes(OpBuilder &builder,
                                         const AccessRun &run, Type type) {
  return llvm::map_to_vector(run.lanes, [&](const AccessRun::Lane &lane) {
    return createBitcast(builder, run.front()->getLoc(),
                         lane.accesses.front()->getOperand(1), type);
  });
}

/// Erases a run of stores, or replaces a run of loads by the `loaded` lanes.
static void replaceRun(RewriterBase &rewriter, const AccessRun &run,
                       ValueRange loaded = {}) {
  Location loc = run.front()->getLoc();
  for (auto [lane, value] : llvm::zip(run.lanes, loaded))
    for (Operation *load : lane.accesses)
      rewriter.replaceAllOpUsesWith(
          load, createBitcast(rewriter, loc, value, getAccessedType(load)));
  for (const AccessRun::Lane &lane : run.lanes)
    for (Operation *access : lane.accesses)
      rewriter.eraseOp(access);
}

WordBuilder::WordBuilder(OpBuilder &builder, const AccessRun &run,
                         BufferViews &views)
    : builder(builder), run(run), views(views), loc(run.front()->getLoc()),
      word(builder.getI32Type()), anchor(run),
      place(*BufferPlace::of(anchor.op->getOperand(0), views.getSymbols())) {
  assert(run.getBytes() % 4 == 0 && run.getBytes() <= 16 &&
         "a wide access has one to four words");
  builder.setInsertionPoint(anchor.op);
  if (anchor.isStore)
    stored = getStoredLanes(builder, run, getLaneType());
  start = buildStart();
}

Value WordBuilder::buildStart() {
  if (!place.variable)
    return add(place.indices[0].first, -int64_t(anchor.lane * run.laneBytes));
  int64_t known = int64_t(place.offset / run.laneBytes) - anchor.lane;
  Type type = builder.getIntegerType(place.getAddressBits());
  Value sum;
  for (auto [index, stride] : place.indices) {
    if (std::optional<uint64_t> number = getConstantInt(index)) {
      known += *number * (stride / run.laneBytes);
      continue;
    }
    Value term = createBitcast(builder, loc, index, type);
    if (stride != run.laneBytes)
      term = spirv::IMulOp::create(builder, loc, term,
                                   constant(stride / run.laneBytes, type));
    sum = sum ? spirv::IAddOp::create(builder, loc, sum, term) : term;
  }
  return sum ? add(sum, known) : constant(known, type);
}

/// Loads a `type`, or stores `value`, at a position in the units of `start`.
Value WordBuilder::access(Value position, Type type, Value value) {
  unsigned stride = llvm::PowerOf2Ceil(getPlainSize(type));
  Value pointer;
  spirv::MemoryAccessAttr flags;
  IntegerAttr alignment;
  if (place.variable) {
    SmallVector<Value> indices = {constant(0), position};
    if (unsigned shift = llvm::Log2_32(stride / run.laneBytes))
      indices.back() = builder.createOrFold<spirv::ShiftRightLogicalOp>(
          loc, position, constant(shift));
    if (place.descriptor)
      indices.insert(indices.begin(), place.descriptor);
    Value view = createReference(builder, loc, views.get(place.variable, type));
    pointer = spirv::AccessChainOp::create(builder, loc, view, indices);
    if (getDecoration(anchor.op->getOperand(0).getDefiningOp(),
                      Decoration::NonUniform))
      decorate(pointer.getDefiningOp(), Decoration::NonUniform);
  } else {
    pointer = spirv::ConvertUToPtrOp::create(
        builder, loc,
        spirv::PointerType::get(type,
                                spirv::StorageClass::PhysicalStorageBuffer),
        position);
    flags =
        builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
    alignment = builder.getI32IntegerAttr(stride);
  }
  if (!value)
    return spirv::LoadOp::create(builder, loc, pointer, flags, alignment);
  spirv::StoreOp::create(builder, loc, pointer, value, flags, alignment);
  return {};
}

Value WordBuilder::join(ValueRange lanes) {
  SmallVector<Value> parts;
  for (auto [index, lane] : llvm::enumerate(lanes)) {
    if (run.laneBytes >= 4) {
      parts.push_back(lane);
      continue;
    }
    Value bits = spirv::UConvertOp::create(builder, loc, word, lane);
    if (unsigned shift = index * run.laneBytes % 4 * 8)
      bits =
          spirv::BitwiseOrOp::create(builder, loc, parts.pop_back_val(),
                                     spirv::ShiftLeftLogicalOp::create(
                                         builder, loc, bits, constant(shift)));
    parts.push_back(bits);
  }
  if (parts.size() == 1)
    return parts.front();
  return spirv::CompositeConstructOp::create(
      builder, loc, getWordsType(run.getBytes() / 4), parts);
}

SmallVector<Value> WordBuilder::split(Value words) {
  SmallVector<Value> lanes;
  Value part = words;
  for (unsigned byte = 0; byte < run.getBytes(); byte += run.laneBytes) {
    int32_t index = byte / 4;
    if (run.laneBytes == 8) {
      lanes.push_back(spirv::VectorShuffleOp::create(
          builder, loc, getLaneType(), words, words,
          builder.getI32ArrayAttr({index, index + 1})));
      continue;
    }
    if (byte % 4 == 0 && words.getType() != word)
      part = extract(words, index);
    Value lane = part;
    if (byte % 4)
      lane = spirv::ShiftRightLogicalOp::create(builder, loc, part,
                                                constant(byte % 4 * 8));
    if (run.laneBytes < 4)
      lane = spirv::UConvertOp::create(builder, loc, getLaneType(), lane);
    lanes.push_back(lane);
  }
  return lanes;
}

SmallVector<Value> WordBuilder::accessWide() {
  Value words = access(start, getWordsType(run.getBytes() / 4),
                       anchor.isStore ? join(stored) : Value());
  return anchor.isStore ? SmallVector<Value>() : split(words);
}

SmallVector<Value> WordBuilder::accessTested() {
  unsigned step = place.variable ? 1 : run.laneBytes;
  uint64_t period = llvm::PowerOf2Ceil(run.lanes.size()) * step;
  Value remainder = spirv::BitwiseAndOp::create(
      builder, loc, start, constant(period - 1, start.getType()));
  Value isAligned = spirv::IEqualOp::create(builder, loc, remainder,
                                            constant(0, start.getType()));
  SmallVector<Type> types(anchor.isStore ? 0 : run.lanes.size(), getLaneType());
  SelectionBuilder selection(builder, loc, types);
  Block *wide = selection.addArm(), *narrow = selection.addArm();
  spirv::BranchConditionalOp::create(builder, loc, isAligned, wide, {}, narrow,
                                     {});
  selection.fillArm(wide, [&] { return accessWide(); });
  selection.fillArm(narrow, [&] {
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(run.lanes.size()))
      if (Value loaded = access(add(start, lane * step), getLaneType(),
                                anchor.isStore ? stored[lane] : Value()))
        lanes.push_back(loaded);
    return lanes;
  });
  return selection.finish();
}

void replaceWithAlignedAccess(RewriterBase &rewriter, const AccessRun &run,
                              BufferViews &views) {
  replaceRun(rewriter, run, WordBuilder(rewriter, run, views).accessWide());
}

void replaceWithTestedAccess(RewriterBase &rewriter, const AccessRun &run,
                             BufferViews &views) {
  replaceRun(rewriter, run, WordBuilder(rewriter, run, views).accessTested());
}

void replaceWithPackedAccess(RewriterBase &rewriter, const AccessRun &run) {
  Anchor anchor(run);
  rewriter.setInsertionPoint(anchor.op);
  Location loc = run.front()->getLoc();
  Type element = getAccessedType(anchor.op);
  auto type = VectorType::get(run.lanes.size(), element);
  Value pointer = anchor.op->getOperand(0);
  if (anchor.isStore) {
    Value vector = spirv::CompositeConstructOp::create(
        rewriter, loc, type, getStoredLanes(rewriter, run, element));
    PackedStoreOp::create(rewriter, loc, pointer, vector, anchor.lane);
    return replaceRun(rewriter, run);
  }
  Value vector =
      PackedLoadOp::create(rewriter, loc, type, pointer, anchor.lane);
  SmallVector<Value> lanes;
  for (int32_t lane : llvm::seq(run.lanes.size()))
    lanes.push_back(
        spirv::CompositeExtractOp::create(rewriter, loc, vector, lane));
  replaceRun(rewriter, run, lanes);
}

} // namespace mlir::air
