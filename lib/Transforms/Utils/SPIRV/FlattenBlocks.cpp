// Reaches a buffer of any layout through an array of words. The bytes stay
// where they are, and each access is taken apart into its scalars:
//
//   struct { float2 a[4]; }  stride 8      struct { uint4 words[2]; }
//   load a[1]                              float2(words[0].z, words[0].w)
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/Opcodes.h"
#include "SPIRV/WGSL/Layouts.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

using spirv::Decoration;

/// WebGPU's default limit on a uniform buffer.
constexpr uint64_t maxBytes = 65536;

static bool isRowMajor(spirv::StructType parent, unsigned member) {
  return bool(getMemberDecoration(parent, member, Decoration::RowMajor));
}

bool hasForeignMatrix(spirv::StructType type) {
  return llvm::any_of(llvm::seq(type.getNumElements()), [&](unsigned index) {
    auto matrix =
        dyn_cast<spirv::MatrixType>(stripArrays(type.getElementType(index)));
    unsigned stride = matrix ? getMatrixStride(type, index) : 0;
    return stride &&
           (isRowMajor(type, index) ||
            stride != llvm::PowerOf2Ceil(getPlainSize(matrix.getColumnType())));
  });
}

/// The size of `type` in WebGPU's uniform layout, if it has that layout.
static std::optional<uint64_t> getUniformSize(spirv::ModuleOp module,
                                              Type type) {
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return matrix.getNumRows() == 2
               ? std::nullopt
               : std::optional(16 * matrix.getNumColumns());
  if (auto array = dyn_cast<spirv::ArrayType>(type)) {
    uint64_t size = getUniformSize(module, array.getElementType()).value_or(0);
    if (size <= 8 || llvm::alignTo(size, 16) != array.getArrayStride())
      return std::nullopt;
    return uint64_t(array.getArrayStride()) *
           getArrayLength(module, array).value_or(0);
  }
  auto members = dyn_cast<spirv::StructType>(type);
  if (!members || !members.hasOffset())
    return getPlainSize(type);
  if (hasForeignMatrix(members))
    return std::nullopt;
  uint64_t end = 0;
  for (auto [index, member] : llvm::enumerate(members.getElementTypes())) {
    std::optional<uint64_t> size = getUniformSize(module, member);
    uint64_t offset = members.getMemberOffset(index);
    unsigned plain = getPlainSize(member);
    if (!size || offset < end ||
        offset % (plain ? llvm::PowerOf2Ceil(plain) : 16))
      return std::nullopt;
    end = offset + (plain ? *size : llvm::alignTo(*size, 16));
  }
  return end;
}

/// The alignment of `type` in a storage buffer of WebGPU, or zero if its layout
/// is not WebGPU's.
static unsigned getStorageAlignment(Type type) {
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return getStorageAlignment(matrix.getColumnType());
  if (Type element = getArrayElement(type)) {
    unsigned alignment = getStorageAlignment(element);
    return alignment && getArrayStride(type) % alignment == 0 ? alignment : 0;
  }
  auto members = dyn_cast<spirv::StructType>(type);
  if (!members || !members.hasOffset())
    return llvm::PowerOf2Ceil(std::max(getPlainSize(type), 1u));
  if (hasForeignMatrix(members))
    return 0;
  unsigned largest = 1;
  for (auto [index, member] : llvm::enumerate(members.getElementTypes())) {
    unsigned alignment = getStorageAlignment(member);
    if (!alignment || members.getMemberOffset(index) % alignment)
      return 0;
    largest = std::max(largest, alignment);
  }
  return largest;
}

namespace {

/// A part of the buffer, which is `words` and then `bytes` from its start.
struct Cursor {
  Type type;
  Value words;
  uint64_t bytes = 0;
  unsigned matrixStride = 0;
  bool rowMajor = false;

  /// The bytes between the elements, columns or lanes.
  unsigned getStride() const {
    if (isa<spirv::MatrixType>(type))
      return rowMajor ? 4 : matrixStride;
    if (isa<VectorType>(type))
      return rowMajor ? matrixStride : 4;
    return getArrayStride(type);
  }

  Cursor enter(unsigned index) const {
    Cursor part = *this;
    part.type = cast<spirv::CompositeType>(type).getElementType(index);
    if (auto members = dyn_cast<spirv::StructType>(type)) {
      part.bytes += members.getMemberOffset(index);
      part.matrixStride = getMatrixStride(members, index);
      part.rowMajor = part.matrixStride && isRowMajor(members, index);
    } else {
      part.bytes += uint64_t(index) * getStride();
    }
    return part;
  }
};

/// Rewrites one use of a buffer in terms of its words.
class WordAccess {
public:
  WordAccess(Resources &resources, ResourceUse &use,
             spirv::GlobalVariableOp view, Type wordType, bool isAtomic)
      : resources(resources), use(use), view(view), wordType(wordType),
        isAtomic(isAtomic), builder(use.op), loc(use.op->getLoc()) {
    builder.setListener(&resources);
  }
  /// Fails for what is not made of 32-bit scalars.
  LogicalResult rewrite(Type block);

private:
  Value constant(uint64_t value) {
    return createConstantInt(builder, loc, builder.getI32Type(), value);
  }
  Cursor enter(const Cursor &cursor, OpFoldResult index);
  SmallVector<Value> getIndices(const Cursor &cursor);
  Value access(const Cursor &cursor, Value stored);
  Value accessWord(Value pointer, Value stored);
  void retype(Operation *atomic);
  Value buildLength(const Cursor &array);

  Resources &resources;
  ResourceUse &use;
  spirv::GlobalVariableOp view;
  Type wordType;
  bool isAtomic;
  IRRewriter builder;
  Location loc;
  Value base;
};

} // namespace

Cursor WordAccess::enter(const Cursor &cursor, OpFoldResult index) {
  if (auto number = dyn_cast<Attribute>(index))
    return cursor.enter(getBits(number).getZExtValue());
  Cursor part = cursor.enter(0);
  part.words = spirv::IMulOp::create(
      builder, loc,
      createBitcast(builder, loc, cast<Value>(index), builder.getI32Type()),
      constant(cursor.getStride() / 4));
  if (cursor.words)
    part.words = spirv::IAddOp::create(builder, loc, cursor.words, part.words);
  return part;
}

SmallVector<Value> WordAccess::getIndices(const Cursor &cursor) {
  Value word = constant(cursor.bytes / 4);
  if (cursor.words)
    word = spirv::IAddOp::create(builder, loc, cursor.words, word);
  if (isStorageBuffer(view.getType()))
    return {constant(0), word};
  if (!cursor.words)
    return {constant(0), constant(cursor.bytes / 16),
            constant(cursor.bytes / 4 % 4)};
  return {constant(0),
          spirv::ShiftRightLogicalOp::create(builder, loc, word, constant(2)),
          spirv::BitwiseAndOp::create(builder, loc, word, constant(3))};
}

Value WordAccess::accessWord(Value pointer, Value stored) {
  if (isAtomic) {
    SmallVector<Value> operands = {pointer, constant(spv::ScopeDevice),
                                   constant(spv::MemorySemanticsMaskNone)};
    if (!stored)
      return createInst(builder, loc, "OpAtomicLoad", wordType, operands);
    operands.push_back(stored);
    return createInst(builder, loc, "OpAtomicStore", nullptr, operands);
  }
  if (!stored)
    return spirv::LoadOp::create(builder, loc, pointer);
  spirv::StoreOp::create(builder, loc, pointer, stored);
  return {};
}

void WordAccess::retype(Operation *atomic) {
  // Scopes and semantics must stay constants.
  for (OpOperand &operand : atomic->getOpOperands().drop_front())
    if (std::optional<uint64_t> number = getConstantInt(operand.get()))
      operand.set(createConstantInt(builder, loc, wordType, *number));
    else
      operand.set(createBitcast(builder, loc, operand.get(), wordType));
  builder.setInsertionPointAfter(atomic);
  for (Value result : atomic->getResults()) {
    Type type = result.getType();
    result.setType(wordType);
    if (Value cast = createBitcast(builder, loc, result, type); cast != result)
      result.replaceAllUsesExcept(cast, cast.getDefiningOp());
  }
}

/// Loads or stores the part, and returns its value; null if it cannot.
Value WordAccess::access(const Cursor &cursor, Value stored) {
  auto composite = dyn_cast<spirv::CompositeType>(cursor.type);
  if (!composite) {
    if (getPlainSize(cursor.type) != 4)
      return {};
    Value pointer =
        spirv::AccessChainOp::create(builder, loc, base, getIndices(cursor));
    if (!stored)
      return createBitcast(builder, loc, accessWord(pointer, {}), cursor.type);
    accessWord(pointer, createBitcast(builder, loc, stored, wordType));
    return stored;
  }
  if (!composite.hasCompileTimeKnownNumElements())
    return {};
  auto array = dyn_cast<spirv::ArrayType>(composite);
  SmallVector<Value> parts;
  for (int32_t index :
       llvm::seq(array ? getArrayLength(resources.module, array).value_or(0)
                       : composite.getNumElements())) {
    Value part =
        stored ? spirv::CompositeExtractOp::create(builder, loc, stored, index)
               : Value();
    if (!parts.emplace_back(access(cursor.enter(index), part)))
      return {};
  }
  return stored ? stored
                : createInst(builder, loc, "OpCompositeConstruct", composite,
                             parts);
}

Value WordAccess::buildLength(const Cursor &array) {
  Value words =
      createInst(builder, loc, "OpArrayLength", builder.getI32Type(), base, 0);
  words = spirv::ISubOp::create(builder, loc, words, constant(array.bytes / 4));
  return spirv::UDivOp::create(builder, loc, words,
                               constant(array.getStride() / 4));
}

LogicalResult WordAccess::rewrite(Type block) {
  Cursor cursor{block};
  for (OpFoldResult index : use.path.indices)
    cursor = enter(cursor, index);
  if (grammar::isAtomic(getOpcode(use.op))) {
    use.path = {view,
                SmallVector<OpFoldResult, 2>(ArrayRef(getIndices(cursor)))};
    if (cursor.type.isInteger(32) && cursor.type != wordType)
      retype(use.op);
    return success(cursor.type.isInteger(32));
  }
  base = createReference(builder, loc, view);
  spv::Op opcode = getOpcode(use.op);
  Value value;
  if (opcode == spv::OpArrayLength)
    value = buildLength(cursor.enter(getLiterals(use.op).front()));
  else if (opcode == spv::OpLoad || opcode == spv::OpStore)
    value = access(cursor,
                   opcode == spv::OpStore ? use.op->getOperand(1) : Value());
  if (!value)
    return failure();
  if (opcode == spv::OpStore)
    builder.eraseOp(use.op);
  else
    builder.replaceOp(use.op, value);
  return success();
}

static spirv::GlobalVariableOp createView(Resources &resources,
                                          spirv::GlobalVariableOp variable,
                                          Type word, uint64_t size) {
  Type words = spirv::RuntimeArrayType::get(word, 4);
  if (!isStorageBuffer(variable.getType()))
    words = spirv::ArrayType::get(VectorType::get(4, word),
                                  llvm::divideCeil(size, 16), 16);
  SmallVector<spirv::StructType::StructDecorationInfo> ofBlock;
  cast<spirv::StructType>(getPointee(variable.getType()))
      .getStructDecorations(ofBlock);
  resources.retire(variable);
  return resources.derive(variable,
                          spirv::StructType::get(words, 0, {}, ofBlock));
}

LogicalResult flattenBlocks(Resources &resources,
                            ArrayRef<spirv::GlobalVariableOp> variables,
                            ArrayRef<spirv::GlobalVariableOp> shared) {
  DenseSet<Operation *> atomic;
  for (spirv::GlobalVariableOp variable : shared)
    atomic.insert(resources.getLatest(variable));
  // WebGPU takes the sign of an atomic minimum or maximum from the memory.
  bool isForWGSL = Options::of(resources.module).wgsl;
  DenseSet<Operation *> comparedSigned;
  for (ResourceUse &use : resources.uses)
    if (!isForWGSL && llvm::is_contained({spv::OpAtomicSMin, spv::OpAtomicSMax},
                                         getOpcode(use.op)))
      comparedSigned.insert(resources.getLatest(use.path.variable));
  auto getWord = [&](spirv::GlobalVariableOp variable) {
    return IntegerType::get(variable.getContext(), 32,
                            comparedSigned.contains(variable)
                                ? IntegerType::Signed
                                : IntegerType::Signless);
  };
  TypeDescriber types(resources.module);
  WGSLLayouts layouts(resources.module);
  DenseSet<Operation *> overlaid =
      findOverlaidBuffers(resources.module, variables);
  DenseMap<Operation *, spirv::GlobalVariableOp> views;
  for (spirv::GlobalVariableOp variable : variables) {
    auto block = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    if (!block || !block.hasOffset())
      continue;
    bool isStorage = isStorageBuffer(variable.getType());
    uint64_t size = types.getSize(block);
    if (!isStorage && size > maxBytes)
      return emitError(variable.getLoc(), "WebGPU has no uniform buffer of ")
             << size << " bytes; its limit is " << maxBytes;
    if (overlaid.contains(variable) || (isForWGSL && !layouts.get(block)) ||
        (isStorage ? atomic.contains(variable) || !getStorageAlignment(block)
                   : !getUniformSize(resources.module, block)))
      views[variable] =
          createView(resources, variable, getWord(variable), size);
  }
  countStatistic("flattened-blocks", views.size());
  for (ResourceUse &use : resources.uses) {
    spirv::GlobalVariableOp variable = resources.getLatest(use.path.variable);
    spirv::GlobalVariableOp view = views.lookup(variable);
    if (use.op && view &&
        failed(WordAccess(resources, use, view, getWord(variable),
                          atomic.contains(variable))
                   .rewrite(getPointee(variable.getType()))))
      return emitError(
          use.op->getLoc(),
          "in a coherent buffer, or one of this layout, WebGPU can only load "
          "and store 32-bit types, and only use integer atomics");
  }
  return success();
}

} // namespace mlir::air
