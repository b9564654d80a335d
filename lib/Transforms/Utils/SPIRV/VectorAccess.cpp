// A wide access moves words. The start of a run is worked out once, from the
// pointer of any lane, and each vector is a constant further. Lanes are then
// cut from the words, or joined into them:
//
//   %y = load halves[j]       =>   %word = load words[(j - 1) >> 1]
//   %x = load halves[j - 1]        %x = trunc %word
//                                  %y = trunc (%word >> 16)
//
// A packed vector of MSL, and one at a pointer that is no integer, casts the
// pointer of its first lane instead.
#include "Transforms/Utils/SPIRV/VectorAccess.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using spirv::Decoration;

/// Vulkan aligns a vector of three words as one of four.
static unsigned getStride(const AccessRun &vector) {
  return llvm::PowerOf2Ceil(vector.getBytes());
}

SmallVector<AccessRun> cutIntoVectors(AccessRun run, bool isPacked) {
  auto takeVector = [&]() -> AccessRun {
    // Five lanes are better cut as three and two than as four and one.
    if (isPacked)
      return run.takeFront(run.lanes.size() == 5 ? 3 : 4);
    for (unsigned bytes : {16, 12, 8, 4})
      if (AccessRun vector = run.takeFront(bytes / run.laneBytes);
          vector.getBytes() == bytes &&
          run.alignment.isMultipleOf(getStride(vector)) ==
              KnownAlignment::Answer::Yes)
        return vector;
    return run.takeFront(0);
  };
  SmallVector<AccessRun> vectors;
  for (AccessRun vector = takeVector(); vector.lanes.size() > 1;
       vector = takeVector()) {
    vectors.push_back(vector);
    run = run.dropFront(vector.lanes.size());
  }
  return vectors;
}

static Value add(OpBuilder &builder, Value value, int64_t amount,
                 Value mask = {}) {
  if (!amount)
    return value;
  Location loc = value.getLoc();
  Value addend = createConstantInt(builder, loc, value.getType(), amount);
  if (mask)
    addend = spirv::BitwiseAndOp::create(builder, loc, mask, addend);
  return spirv::IAddOp::create(builder, loc, value, addend);
}

/// From the place of one lane.
static Value buildStart(OpBuilder &builder, const AccessRun &run,
                        const BufferPlace &place, unsigned lane) {
  Location loc = run.front()->getLoc();
  unsigned unit = place.variable ? run.laneBytes : 1;
  int64_t known =
      int64_t(place.offset / unit) - int64_t(lane * run.laneBytes / unit);
  Type type = builder.getIntegerType(place.getAddressBits());
  Value sum;
  for (auto [index, stride] : place.indices) {
    if (std::optional<uint64_t> number = getConstantInt(index)) {
      known += *number * (stride / unit);
      continue;
    }
    Value term = createBitcast(builder, loc, index, type);
    if (stride != unit)
      term = spirv::IMulOp::create(
          builder, loc, term,
          createConstantInt(builder, loc, type, stride / unit));
    sum = sum ? spirv::IAddOp::create(builder, loc, sum, term) : term;
  }
  return sum ? add(builder, sum, known)
             : createConstantInt(builder, loc, type, known);
}

bool VectorAccess::needsPointers(const AccessRun &run,
                                 const SymbolTable &symbols, bool isPacked) {
  return isPacked || llvm::any_of(run.lanes, [&](const AccessRun::Lane &lane) {
           Value pointer = lane.accesses.front()->getOperand(0);
           return !findRootVariable(pointer, symbols) &&
                  (isAccessChain(pointer.getDefiningOp()) ||
                   BufferPlace::of(pointer, symbols)->pointer);
         });
}

VectorAccess::VectorAccess(OpBuilder &builder, const AccessRun &run,
                           BufferViews &views, bool isPacked, Value pointer,
                           unsigned lane)
    : builder(builder), run(run), views(views), isPacked(isPacked),
      loc(run.front()->getLoc()), word(builder.getI32Type()), pointer(pointer),
      lane(lane), place(*BufferPlace::of(pointer, views.getSymbols())) {
  if (!needsPointers(run, views.getSymbols(), isPacked))
    start = buildStart(builder, run, place, lane);
}

Value VectorAccess::constant(uint64_t value, Type type) {
  return createConstantInt(builder, loc, type ? type : word, value);
}

Type VectorAccess::getWordsType(unsigned count) const {
  return count == 1 ? word : VectorType::get(count, word);
}

Type VectorAccess::getLaneType() const {
  if (isPacked)
    return getAccessedType(run.front());
  return run.laneBytes < 4 ? builder.getIntegerType(8 * run.laneBytes)
                           : getWordsType(run.laneBytes / 4);
}

Value VectorAccess::buildMisalignment(
    OpBuilder &builder, const AccessRun &run, BufferViews &views, Value pointer,
    function_ref<Value(Value, unsigned)> getLowBits) {
  unsigned modulus = 1;
  for (const AccessRun &vector : cutIntoVectors(run, /*isPacked=*/false))
    modulus = std::max(modulus, getStride(vector));
  Location loc = run.front()->getLoc();
  Type word = builder.getI32Type();
  BufferPlace place = *BufferPlace::of(pointer, views.getSymbols());
  Value low;
  if (needsPointers(run, views.getSymbols(), /*isPacked=*/false)) {
    if (getLowBits)
      return nullptr;
    // As two words, since the module may have no 64-bit integers.
    low = spirv::CompositeExtractOp::create(
        builder, loc,
        createInst(builder, loc, "OpBitcast", VectorType::get(2, word),
                   pointer),
        0);
  } else {
    for (auto &[index, stride] : place.indices) {
      if (stride % modulus == 0)
        index = createConstantInt(builder, loc, index.getType(), 0);
      else if (getLowBits)
        index = getLowBits(index,
                           llvm::Log2_32(modulus) - llvm::countr_zero(stride));
      if (!index)
        return nullptr;
    }
    low = buildStart(builder, run, place, /*lane=*/0);
  }
  if (low.getType() != word)
    low = spirv::UConvertOp::create(builder, loc, word, low);
  unsigned unit = place.variable ? run.laneBytes : 1;
  return spirv::BitwiseAndOp::create(
      builder, loc,
      add(builder, low, -int64_t(run.alignment.remainder % modulus / unit)),
      createConstantInt(builder, loc, word, modulus / unit - 1));
}

void VectorAccess::confine(Value isWanted) {
  if (!start)
    return;
  mask = spirv::SelectOp::create(builder, loc, isWanted,
                                 constant(-1, start.getType()),
                                 constant(0, start.getType()));
  // An aligned vector around an address is in its page. In a descriptor, only
  // the first one is surely inside.
  if (place.variable)
    start = spirv::BitwiseAndOp::create(builder, loc, start, mask);
}

/// The pointer to a vector that starts at the lane `first`.
Value VectorAccess::buildPointer(const AccessRun &vector, unsigned first,
                                 Type type) {
  Operation *original = pointer.getDefiningOp();
  if (!place.variable) {
    Value address = add(builder, start, first * run.laneBytes, mask);
    if (mask)
      address = spirv::BitwiseAndOp::create(
          builder, loc, address,
          constant(-int64_t(getStride(vector)), start.getType()));
    Operation *conversion = spirv::ConvertUToPtrOp::create(
        builder, loc,
        spirv::PointerType::get(type, getStorageClass(pointer.getType())),
        address);
    if (Attribute buffer = original->getAttr(noAliasAttrName))
      conversion->setAttr(noAliasAttrName, buffer);
    return conversion->getResult(0);
  }

  // Vectors share one index, so a driver sees that they are a constant apart.
  unsigned lanes = getStride(vector) / run.laneBytes,
           shift = llvm::Log2_32(lanes);
  Value &firstIndex = firstIndices[{shift, first % lanes}];
  if (!firstIndex)
    firstIndex = builder.createOrFold<spirv::ShiftRightLogicalOp>(
        loc, add(builder, start, first % lanes, mask), constant(shift));
  SmallVector<Value> indices = {constant(0),
                                add(builder, firstIndex, first / lanes, mask)};
  if (place.descriptor)
    indices.insert(indices.begin(), place.descriptor);
  Value view = createReference(builder, loc, views.get(place.variable, type));
  Operation *chain = spirv::AccessChainOp::create(builder, loc, view, indices);
  if (getDecoration(original, Decoration::NonUniform))
    decorate(chain, Decoration::NonUniform);
  return chain->getResult(0);
}

Value VectorAccess::join(const AccessRun &vector, ValueRange lanes) {
  SmallVector<Value> parts;
  for (auto [index, value] : llvm::enumerate(lanes)) {
    if (run.laneBytes >= 4) {
      parts.push_back(value);
      continue;
    }
    Value bits = spirv::UConvertOp::create(builder, loc, word, value);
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
      builder, loc, getWordsType(vector.getBytes() / 4), parts);
}

void VectorAccess::split(const AccessRun &vector, Value words,
                         SmallVectorImpl<Value> &lanes) {
  Value part = words;
  for (unsigned byte = 0; byte < vector.getBytes(); byte += run.laneBytes) {
    int32_t index = byte / 4;
    if (run.laneBytes == 8) {
      lanes.push_back(spirv::VectorShuffleOp::create(
          builder, loc, getLaneType(), words, words,
          builder.getI32ArrayAttr({index, index + 1})));
      continue;
    }
    if (byte % 4 == 0 && words.getType() != word)
      part = spirv::CompositeExtractOp::create(builder, loc, words, index);
    Value bits = part;
    if (byte % 4)
      bits = spirv::ShiftRightLogicalOp::create(builder, loc, part,
                                                constant(byte % 4 * 8));
    if (run.laneBytes < 4)
      bits = spirv::UConvertOp::create(builder, loc, getLaneType(), bits);
    lanes.push_back(bits);
  }
}

SmallVector<Type> VectorAccess::getMergedTypes() const {
  if (!mergesVectors())
    return SmallVector<Type>(run.lanes.size(), getLaneType());
  return llvm::map_to_vector(cutIntoVectors(run, isPacked),
                             [&](const AccessRun &vector) {
                               return getWordsType(vector.getBytes() / 4);
                             });
}

SmallVector<Value> VectorAccess::toMerged(ArrayRef<Value> lanes) {
  if (!mergesVectors())
    return llvm::to_vector(lanes);
  SmallVector<Value> merged;
  for (const AccessRun &vector : cutIntoVectors(run, isPacked)) {
    merged.push_back(join(vector, lanes.take_front(vector.lanes.size())));
    lanes = lanes.drop_front(vector.lanes.size());
  }
  return merged;
}

SmallVector<Value> VectorAccess::fromMerged(ArrayRef<Value> &merged) {
  SmallVector<Value> lanes;
  if (mergesVectors())
    for (const AccessRun &vector : cutIntoVectors(run, isPacked))
      split(vector, merged.consume_front(), lanes);
  while (lanes.size() < run.lanes.size())
    lanes.push_back(merged.consume_front());
  return lanes;
}

SmallVector<Value>
VectorAccess::access(ValueRange stored,
                     function_ref<Value(const AccessRun::Lane &)> getPointer,
                     bool merges) {
  SmallVector<Value> loaded;
  for (const AccessRun &vector : cutIntoVectors(run, isPacked)) {
    unsigned first = vector.lanes.begin() - run.lanes.begin(),
             count = vector.lanes.size();
    SmallVector<Value> lanes;
    for (Value value : stored.empty() ? stored : stored.slice(first, count))
      lanes.push_back(createBitcast(builder, loc, value, getLaneType()));
    if (isPacked) {
      // Without a way to others, the pointer at hand is that of a lane of the
      // one vector.
      Value at = getPointer ? getPointer(vector.lanes.front()) : pointer;
      unsigned atLane = getPointer ? 0 : lane;
      auto type = VectorType::get(count, getLaneType());
      if (!lanes.empty()) {
        PackedStoreOp::create(
            builder, loc, at,
            spirv::CompositeConstructOp::create(builder, loc, type, lanes),
            atLane);
        continue;
      }
      Value all = PackedLoadOp::create(builder, loc, type, at, atLane);
      for (int32_t index : llvm::seq(count))
        loaded.push_back(
            spirv::CompositeExtractOp::create(builder, loc, all, index));
      continue;
    }

    Type type = getWordsType(vector.getBytes() / 4);
    Value at = start ? buildPointer(vector, first, type)
                     : createInst(builder, loc, "OpBitcast",
                                  spirv::PointerType::get(
                                      type, getStorageClass(pointer.getType())),
                                  getPointer(vector.lanes.front()));
    spirv::MemoryAccessAttr flags;
    IntegerAttr alignment;
    if (!place.variable) {
      flags = builder.getAttr<spirv::MemoryAccessAttr>(
          spirv::MemoryAccess::Aligned);
      alignment = builder.getI32IntegerAttr(getStride(vector));
    }
    if (!lanes.empty()) {
      spirv::StoreOp::create(builder, loc, at, join(vector, lanes), flags,
                             alignment);
      continue;
    }
    Value words = spirv::LoadOp::create(builder, loc, at, flags, alignment);
    if (merges && mergesVectors())
      loaded.push_back(words);
    else
      split(vector, words, loaded);
  }
  return loaded;
}

} // namespace mlir::air
