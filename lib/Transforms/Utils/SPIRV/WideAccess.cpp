#include "Transforms/Utils/SPIRV/WideAccess.h"

#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

using spirv::Decoration;

Views::Views(spirv::ModuleOp module, SymbolTable &symbols) : symbols(symbols) {
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    known.try_emplace({variable.getDescriptorSetAttr(),
                       variable.getBindingAttr(), variable.getType()},
                      variable);
}

static Type getViewType(spirv::GlobalVariableOp of, Type element) {
  Type pointee = getPointee(of.getType());
  auto block = cast<spirv::StructType>(stripArrays(pointee));
  SmallVector<spirv::StructType::StructDecorationInfo> ofBlock;
  block.getStructDecorations(ofBlock);
  SmallVector<spirv::StructType::MemberDecorationInfo> ofMember;
  auto inherit = [&](Decoration decoration, bool applies) {
    if (applies && !getDecoration(of, decoration))
      ofMember.emplace_back(0, decoration, UnitAttr::get(of.getContext()));
  };
  inherit(Decoration::Coherent, isDecoratedAnywhere(of, Decoration::Coherent));
  for (Decoration promise : {Decoration::NonWritable, Decoration::NonReadable})
    inherit(promise, isDecoratedThroughout(of, promise));

  Type view = spirv::StructType::get(
      spirv::RuntimeArrayType::get(element,
                                   llvm::PowerOf2Ceil(getPlainSize(element))),
      0, ofMember, ofBlock);
  if (auto descriptors = dyn_cast<spirv::ArrayType>(pointee))
    view = spirv::ArrayType::get(view, descriptors.getNumElements());
  else if (getArrayElement(pointee))
    view = spirv::RuntimeArrayType::get(view);
  return spirv::PointerType::get(view, of.storageClass());
}

spirv::GlobalVariableOp Views::get(spirv::GlobalVariableOp of, Type element) {
  Type type = getViewType(of, element);
  spirv::GlobalVariableOp &view =
      known[{of.getDescriptorSetAttr(), of.getBindingAttr(), type}];
  if (!view) {
    view = of.clone();
    view.setType(type);
    view->removeAttr(nameAttrName);
    view.setSymName(llvm::formatv("{0}_as_{1}_bytes", of.getSymName(),
                                  getPlainSize(element))
                        .str());
    symbols.insert(view, std::next(Block::iterator(of)));
  }
  if (view != of && !isDecoratedThroughout(of, Decoration::NonWritable))
    for (Operation *variable : {view, of}) {
      variable->removeAttr("restrict");
      decorate(variable, Decoration::Aliased);
    }
  return view;
}

namespace {

/// Builds at the run's first load, or at its last store.
class RunBuilder {
public:
  explicit RunBuilder(const Run &run);
  void fusePacked();
  void fuseAligned(bool isTested, Views &views);

private:
  Value constant(uint64_t value, Type type = {}) {
    return createConstantInt(builder, loc, type ? type : word, value);
  }
  Value bitcast(Value value, Type type) {
    return createBitcast(builder, loc, value, type);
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
    return run.size < 4 ? builder.getIntegerType(8 * run.size)
                        : getWordsType(run.size / 4);
  }

  Value buildStart(const Place &place);
  Value access(Value start, Type type, Value stored, Views &views);
  Value join(ValueRange lanes);
  SmallVector<Value> split(Value words);
  SmallVector<Value> accessWide(Value start, ValueRange stored, Views &views);
  SmallVector<Value> accessTested(Value start, ValueRange stored, Views &views);
  SmallVector<Value> getStoredLanes(Type type);
  void replaceLoads(ValueRange lanes);

  const Run &run;
  bool isStore;
  Operation *anchor = nullptr;
  unsigned anchorLane = 0;
  Place place;
  OpBuilder builder;
  Location loc;
  Type word;
};

} // namespace

RunBuilder::RunBuilder(const Run &run)
    : run(run), isStore(isa<spirv::StoreOp>(run.lanes[0][0].op)),
      builder(run.lanes[0][0].op), loc(run.lanes[0][0].op->getLoc()),
      word(builder.getI32Type()) {
  for (auto [lane, accesses] : llvm::enumerate(run.lanes))
    if ((accesses[0].order > run.lanes[anchorLane][0].order) == isStore)
      anchorLane = lane;
  anchor = run.lanes[anchorLane][0].op;
  builder.setInsertionPoint(anchor);
}

SmallVector<Value> RunBuilder::getStoredLanes(Type type) {
  if (!isStore)
    return {};
  return llvm::map_to_vector(run.lanes, [&](ArrayRef<BufferAccess> lane) {
    return bitcast(lane[0].op->getOperand(1), type);
  });
}

void RunBuilder::replaceLoads(ValueRange lanes) {
  for (auto [accesses, value] : llvm::zip(run.lanes, lanes))
    for (const BufferAccess &load : accesses)
      load.op->getResult(0).replaceAllUsesWith(
          bitcast(value, getAccessedType(load.op)));
}

void RunBuilder::fusePacked() {
  Type element = getAccessedType(anchor);
  auto type = VectorType::get(run.lanes.size(), element);
  Value pointer = anchor->getOperand(0);
  if (isStore) {
    Value vector = spirv::CompositeConstructOp::create(builder, loc, type,
                                                       getStoredLanes(element));
    PackedStoreOp::create(builder, loc, pointer, vector, anchorLane);
    return;
  }
  Value vector = PackedLoadOp::create(builder, loc, type, pointer, anchorLane);
  replaceLoads(llvm::map_to_vector(llvm::seq(run.lanes.size()), [&](int lane) {
    return extract(vector, lane);
  }));
}

/// The run's address, or its distance from the descriptor's start in lanes.
Value RunBuilder::buildStart(const Place &place) {
  if (!place.variable)
    return add(place.indices[0].first, -int64_t(anchorLane * run.size));
  int64_t known = int64_t(place.offset / run.size) - anchorLane;
  Type type = builder.getIntegerType(place.getAddressBits());
  Value sum;
  for (auto [index, stride] : place.indices) {
    if (std::optional<uint64_t> number = getConstantInt(index)) {
      known += *number * (stride / run.size);
      continue;
    }
    Value term = bitcast(index, type);
    if (stride != run.size)
      term = spirv::IMulOp::create(builder, loc, term,
                                   constant(stride / run.size, type));
    sum = sum ? spirv::IAddOp::create(builder, loc, sum, term) : term;
  }
  return sum ? add(sum, known) : constant(known, type);
}

/// Loads a `type` at `start`, or stores `stored` there.
Value RunBuilder::access(Value start, Type type, Value stored, Views &views) {
  unsigned stride = llvm::PowerOf2Ceil(getPlainSize(type));
  Value pointer;
  spirv::MemoryAccessAttr flags;
  IntegerAttr alignment;
  if (place.variable) {
    SmallVector<Value> indices = {constant(0), start};
    if (unsigned shift = llvm::Log2_32(stride / run.size))
      indices.back() = builder.createOrFold<spirv::ShiftRightLogicalOp>(
          loc, start, constant(shift));
    if (place.descriptor)
      indices.insert(indices.begin(), place.descriptor);
    Value view = createReference(builder, loc, views.get(place.variable, type));
    pointer = spirv::AccessChainOp::create(builder, loc, view, indices);
    if (getDecoration(anchor->getOperand(0).getDefiningOp(),
                      Decoration::NonUniform))
      decorate(pointer.getDefiningOp(), Decoration::NonUniform);
  } else {
    pointer = spirv::ConvertUToPtrOp::create(
        builder, loc,
        spirv::PointerType::get(type,
                                spirv::StorageClass::PhysicalStorageBuffer),
        start);
    flags =
        builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
    alignment = builder.getI32IntegerAttr(stride);
  }
  if (!stored)
    return spirv::LoadOp::create(builder, loc, pointer, flags, alignment);
  spirv::StoreOp::create(builder, loc, pointer, stored, flags, alignment);
  return {};
}

Value RunBuilder::join(ValueRange lanes) {
  SmallVector<Value> parts;
  for (auto [index, lane] : llvm::enumerate(lanes)) {
    if (run.size >= 4) {
      parts.push_back(lane);
      continue;
    }
    Value bits = spirv::UConvertOp::create(builder, loc, word, lane);
    if (unsigned shift = index * run.size % 4 * 8)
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

SmallVector<Value> RunBuilder::split(Value words) {
  SmallVector<Value> lanes;
  Value part = words;
  for (unsigned byte = 0; byte < run.getBytes(); byte += run.size) {
    int32_t index = byte / 4;
    if (run.size == 8) {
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
    if (run.size < 4)
      lane = spirv::UConvertOp::create(builder, loc, getLaneType(), lane);
    lanes.push_back(lane);
  }
  return lanes;
}

SmallVector<Value> RunBuilder::accessWide(Value start, ValueRange stored,
                                          Views &views) {
  Value words = access(start, getWordsType(run.getBytes() / 4),
                       isStore ? join(stored) : Value(), views);
  return isStore ? SmallVector<Value>() : split(words);
}

SmallVector<Value> RunBuilder::accessTested(Value start, ValueRange stored,
                                            Views &views) {
  unsigned step = place.variable ? 1 : run.size;
  uint64_t period = llvm::PowerOf2Ceil(run.lanes.size()) * step;
  Value remainder = spirv::BitwiseAndOp::create(
      builder, loc, start, constant(period - 1, start.getType()));
  Value isAligned = spirv::IEqualOp::create(builder, loc, remainder,
                                            constant(0, start.getType()));
  SmallVector<Type> types(isStore ? 0 : run.lanes.size(), getLaneType());
  SelectionBuilder selection(builder, loc, types);
  Block *wide = selection.addArm(), *narrow = selection.addArm();
  spirv::BranchConditionalOp::create(builder, loc, isAligned, wide, {}, narrow,
                                     {});
  selection.fillArm(wide, [&] { return accessWide(start, stored, views); });
  selection.fillArm(narrow, [&] {
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(run.lanes.size()))
      if (Value loaded = access(add(start, lane * step), getLaneType(),
                                isStore ? stored[lane] : Value(), views))
        lanes.push_back(loaded);
    return lanes;
  });
  return selection.finish();
}

void RunBuilder::fuseAligned(bool isTested, Views &views) {
  place = *Place::of(anchor->getOperand(0), views.symbols);
  SmallVector<Value> stored = getStoredLanes(getLaneType());
  Value start = buildStart(place);
  replaceLoads(isTested ? accessTested(start, stored, views)
                        : accessWide(start, stored, views));
}

void fuseAligned(const Run &run, bool isTested, Views &views) {
  RunBuilder(run).fuseAligned(isTested, views);
}

void fusePacked(const Run &run) { RunBuilder(run).fusePacked(); }

} // namespace mlir::air
