// Offsets, loads, stores, memcpy and memset.
#include "AirDialect/Limits.h"
#include "Import/Importer.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

namespace mlir::air {

constexpr unsigned handleBytes = 8;

/// The length of an array of numbers in a variable that the step indexes, or
/// null. In C such an index cannot reach a pointer beside the array.
static IntegerAttr countElements(Emitter &e, llvm::GEPOperator &gep,
                                 llvm::Type *indexed) {
  auto *array = dyn_cast_or_null<llvm::ArrayType>(indexed);
  if (!array || !gep.isInBounds() || gep.getPointerAddressSpace() ||
      !gep.getSourceElementType()->isStructTy() || containsPointer(array) ||
      array->getNumElements() < 2 ||
      array->getNumElements() > limits::variableBytes)
    return nullptr;
  return e.getI32IntegerAttr(array->getNumElements());
}

Value Importer::importVariable(llvm::AllocaInst &variable) {
  Space space = cast<PointerType>(convert(variable.getType())).getSpace();
  uint64_t size = *variable.getAllocationSize(layout);
  llvm::Function *function = variable.getFunction();
  if (function == source.function || space != Space::Thread ||
      !isWorthSharing(&variable))
    return e.variable(space, size);
  Pool &pool = pools[{heights[function], variable.getAllocatedType(), size}];
  if (std::exchange(pool.user, function) != function)
    pool.used = 0;
  if (pool.used == pool.variables.size())
    pool.variables.push_back(e.variable(space, size));
  return pool.variables[pool.used++];
}

Value Importer::importOffset(llvm::GEPOperator &gep) {
  if (gep.getType()->isVectorTy() || gep.getSourceElementType()->isScalableTy())
    refuse("vectors of pointers are not supported");
  Value pointer = get(gep.getPointerOperand());
  uint64_t fixed = 0;
  llvm::Type *indexed = nullptr;
  for (auto step = gep_type_begin(gep); step != gep_type_end(gep); ++step) {
    auto *known = dyn_cast<llvm::ConstantInt>(step.getOperand());
    if (llvm::StructType *record = step.getStructTypeOrNull())
      fixed += layout.getStructLayout(record)->getElementOffset(
          known->getZExtValue());
    else if (uint64_t stride = step.getSequentialElementStride(layout); known)
      fixed += known->getValue().sextOrTrunc(64).getZExtValue() * stride;
    else
      pointer = e.offset(pointer, get(step.getOperand()), stride,
                         countElements(e, gep, indexed));
    indexed = step.getIndexedType();
  }
  return e.offset(pointer, fixed);
}

/// The handle at a pointer into an array of handles, or null.
static Value findElement(Emitter &e, const DenseMap<Value, Value> &arrays,
                         Value pointer) {
  SmallVector<OffsetOp> steps;
  while (auto step = pointer.getDefiningOp<OffsetOp>()) {
    steps.push_back(step);
    pointer = step.getBase();
  }
  Value first = arrays.lookup(pointer);
  if (!first)
    return nullptr;
  Term index = e.i32(0);
  for (OffsetOp step : steps) {
    Term count = e(step.getIndex()).resize(32, /*isSigned=*/true);
    index = index + (step.getStride() % handleBytes
                         ? (count * step.getStride()).shiftSigned(3)
                         : count * (step.getStride() / handleBytes));
  }
  return e.offset(first, index);
}

static unsigned getAlignment(llvm::Align declared, uint64_t offset = 0) {
  return std::min<uint64_t>(llvm::commonAlignment(declared, offset).value(),
                            256);
}

static bool isBool(llvm::LoadInst &load) {
  llvm::MDNode *range = load.getMetadata(llvm::LLVMContext::MD_range);
  return range && load.getType()->isIntegerTy(8) && Node(range).size() == 2 &&
         Node(range).number(0) == 0 && Node(range).number(1) == 2;
}

Values Importer::importLoad(llvm::LoadInst &load) {
  Term base = get(load.getPointerOperand());
  Values results;
  for (const Leaf &leaf : getLeaves(load.getType())) {
    Value pointer = e.offset(base, leaf.offset);
    Value result = leaf.type->isPointerTy() && !handleArrays.empty()
                       ? findElement(e, handleArrays, pointer)
                       : nullptr;
    if (!result)
      result = e.term<LoadOp>(convert(leaf.type), pointer, Value(),
                              getAlignment(load.getAlign(), leaf.offset),
                              load.isVolatile(), load.isAtomic(),
                              options.keepsSourceForm() && isBool(load));
    results.push_back(result);
  }
  return results;
}

void Importer::importStore(llvm::StoreInst &store) {
  llvm::Value *stored = store.getValueOperand();
  Term base = get(store.getPointerOperand());
  Values parts = getAll(stored);
  for (auto [leaf, part] : llvm::zip(getLeaves(stored->getType()), parts))
    e.make<StoreOp>(e.offset(base, leaf.offset), Value(), part,
                    getAlignment(store.getAlign(), leaf.offset),
                    store.isVolatile(), store.isAtomic());
}

namespace {
/// The thread variable that a transfer touches, whose type says what matters.
struct Variable {
  llvm::Type *type = nullptr;
  std::optional<uint64_t> offset;
};
} // namespace

static Variable findVariable(llvm::Value *pointer,
                             const llvm::DataLayout &layout) {
  auto *variable =
      dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
  if (!variable)
    return {};
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  if (pointer->stripAndAccumulateConstantOffsets(layout, offset, true) ==
      variable)
    return {variable->getAllocatedType(), offset.getZExtValue()};
  return {variable->getAllocatedType(), std::nullopt};
}

/// The bytes of each matrix, if the type holds nothing else.
static unsigned getMatrixBytes(llvm::Type *type) {
  while (type && type->isAggregateType() && type->getNumContainedTypes() == 1)
    type = type->getContainedType(0);
  auto *vector = dyn_cast_or_null<llvm::FixedVectorType>(type);
  return vector && vector->getNumElements() == matrixLanes
             ? vector->getScalarSizeInBits() * matrixLanes / 8
             : 0;
}

void Importer::importTransfer(llvm::MemIntrinsic &transfer) {
  auto *copy = dyn_cast<llvm::MemTransferInst>(&transfer);
  Term to = get(transfer.getRawDest());
  Term from = get(transfer.getArgOperand(1));
  Term length = get(transfer.getLength());
  std::optional<int64_t> size = matchInteger(length);
  llvm::Align toAlign = transfer.getDestAlign().valueOrOne();
  llvm::Align fromAlign = copy ? copy->getSourceAlign().valueOrOne() : toAlign;

  // `position` is a multiple of `multiple`.
  auto read = [&](Type type, Operand position, uint64_t multiple) -> Value {
    if (copy)
      return e.term<LoadOp>(type, e.offset(from, position), Value(),
                            getAlignment(fromAlign, multiple),
                            transfer.isVolatile());
    if (isReference(type))
      return e.zero(type);
    return e.compose(Values(getLanes(type),
                            from.resize(getBits(type)) * 0x0101010101010101));
  };
  auto write = [&](Value value, Operand position, uint64_t multiple) {
    e.make<StoreOp>(e.offset(to, position), Value(), value,
                    getAlignment(toAlign, multiple), transfer.isVolatile());
  };
  auto typeOf = [&](unsigned bytes) {
    return bytes < 4 ? e.getIntegerType(8 * bytes)
                     : withLanes(e.getI32Type(), bytes / 4);
  };

  // Pointers and handles move as such, so that they can be traced, and of a
  // matrix only this lane's cells.
  std::map<uint64_t, Type> pointers;
  unsigned matrixBytes = 0, widestPiece = 16;
  for (llvm::Value *side : {transfer.getRawDest(), transfer.getArgOperand(1)}) {
    Variable variable = side->getType()->isPointerTy()
                            ? findVariable(side, layout)
                            : Variable();
    if (unsigned bytes = isOnMatrices ? getMatrixBytes(variable.type) : 0;
        bytes && size && *size % bytes == 0)
      matrixBytes = bytes;
    if (variable.type && containsPointer(variable.type))
      widestPiece = handleBytes;
    if (!variable.type || !containsPointer(variable.type) || !size ||
        layout.getTypeAllocSize(variable.type) > limits::valueScalars ||
        (!copy && matchInteger(from) != 0))
      continue;
    // Whole elements at an unknown place are likely laid out like the first. If
    // not, what is no pointer keeps its bytes all the same.
    if (!variable.offset &&
        (!variable.type->isArrayTy() ||
         *size % layout.getTypeAllocSize(variable.type->getArrayElementType())))
      continue;
    for (const Leaf &leaf : getLeaves(variable.type))
      if (int64_t at = leaf.offset - variable.offset.value_or(0);
          leaf.type->isPointerTy() && at >= 0 && at + handleBytes <= *size)
        pointers[at] = convert(leaf.type);
  }

  constexpr int64_t maxUnrolledBytes = 256;
  if (size >= 0 && !matrixBytes &&
      (*size <= maxUnrolledBytes ||
       (!pointers.empty() && uint64_t(*size) <= limits::valueScalars))) {
    // Reading everything first is right for memmove too.
    SmallVector<std::pair<Value, int64_t>> pieces;
    for (int64_t at = 0; at < *size;) {
      auto next = pointers.lower_bound(at);
      uint64_t room = (next == pointers.end() ? *size : next->first) - at;
      Type type =
          room ? typeOf(llvm::bit_floor(std::min<uint64_t>(room, widestPiece)))
               : next->second;
      pieces.emplace_back(read(type, at, at), at);
      at += getBytes(type);
    }
    for (auto [value, at] : pieces)
      write(value, at, at);
    return;
  }

  // No object is longer, and a shorter copy would pass for a right one.
  if (length.bits() > 32)
    length = size ? length.like(std::min<uint64_t>(*size, UINT32_MAX))
                  : length.min(UINT32_MAX);
  length = length.resize(32);
  unsigned step =
      std::min<uint64_t>(std::min(toAlign, fromAlign).value(), widestPiece);
  if (matrixBytes)
    step = matrixBytes;
  auto move = [&](Term first, Term end, unsigned stride, unsigned bytes,
                  bool isBackward) {
    e.forRange(first, end, stride, [&](Term index) {
      Term at = (isBackward ? first + end - stride - index : index).resize(64);
      write(read(typeOf(bytes), at, stride), at, stride);
    });
  };
  Term whole = length & -int64_t(step);
  auto moveAll = [&](bool isBackward) {
    if (isBackward && whole != length)
      move(whole, length, 1, 1, isBackward);
    move(e.i32(0), whole, step, matrixBytes ? 2 * step / matrixLanes : step,
         isBackward);
    if (!isBackward && whole != length)
      move(whole, length, 1, 1, isBackward);
    return Values();
  };
  Value isBackward = e.boolean(false);
  if (isa<llvm::MemMoveInst>(transfer)) {
    Type generic = PointerType::get(e.getContext(), Space::Thread);
    isBackward = e.term<CompareOp>(e.getI1Type(), arith::CmpIPredicate::ugt,
                                   Value(e.castSpace(to, generic)),
                                   Value(e.castSpace(from, generic)));
  }
  e.branch(
      isBackward, [&] { return moveAll(true); },
      [&] { return moveAll(false); });
}

} // namespace mlir::air
