// Reads a uniform buffer of any layout through an array of word vectors.
#include "Transforms/SPIRV/Resources.h"

namespace mlir::air {

using spirv::Decoration;

/// WebGPU's default limit on a uniform buffer.
constexpr uint64_t maxBytes = 65536;

static bool isRowMajor(spirv::StructType parent, unsigned member) {
  return bool(getMemberDecoration(parent, member, Decoration::RowMajor));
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
  uint64_t end = 0;
  for (auto [index, member] : llvm::enumerate(members.getElementTypes())) {
    std::optional<uint64_t> size = getUniformSize(module, member);
    uint64_t offset = members.getMemberOffset(index);
    unsigned plain = getPlainSize(member),
             stride = getMatrixStride(members, index);
    if (!size || offset < end ||
        offset % (plain ? llvm::PowerOf2Ceil(plain) : 16) ||
        (stride && (stride != 16 || isRowMajor(members, index))))
      return std::nullopt;
    end = offset + (plain ? *size : llvm::alignTo(*size, 16));
  }
  return end;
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

class WordReader {
public:
  WordReader(spirv::ModuleOp module, Operation *load,
             spirv::GlobalVariableOp view)
      : module(module), builder(load), loc(load->getLoc()),
        base(createReference(builder, loc, view)) {}

  Cursor enter(const Cursor &cursor, OpFoldResult index);
  /// Returns null for what is not made of 32-bit scalars.
  Value read(const Cursor &cursor);

private:
  Value constant(uint64_t value) {
    return createConstantInt(builder, loc, builder.getI32Type(), value);
  }
  Value bitcast(Value value, Type type) {
    return createBitcast(builder, loc, value, type);
  }
  Value readWord(const Cursor &cursor);

  spirv::ModuleOp module;
  OpBuilder builder;
  Location loc;
  Value base;
};

} // namespace

Cursor WordReader::enter(const Cursor &cursor, OpFoldResult index) {
  if (auto number = dyn_cast<Attribute>(index))
    return cursor.enter(getBits(number).getZExtValue());
  Cursor part = cursor.enter(0);
  part.words = spirv::IMulOp::create(
      builder, loc, bitcast(cast<Value>(index), builder.getI32Type()),
      constant(cursor.getStride() / 4));
  if (cursor.words)
    part.words = spirv::IAddOp::create(builder, loc, cursor.words, part.words);
  return part;
}

Value WordReader::readWord(const Cursor &cursor) {
  SmallVector<Value> indices = {constant(0)};
  if (cursor.words) {
    Value word = spirv::IAddOp::create(builder, loc, cursor.words,
                                       constant(cursor.bytes / 4));
    indices.push_back(
        spirv::ShiftRightLogicalOp::create(builder, loc, word, constant(2)));
    indices.push_back(
        spirv::BitwiseAndOp::create(builder, loc, word, constant(3)));
  } else {
    indices.append(
        {constant(cursor.bytes / 16), constant(cursor.bytes / 4 % 4)});
  }
  return spirv::LoadOp::create(
      builder, loc, spirv::AccessChainOp::create(builder, loc, base, indices));
}

Value WordReader::read(const Cursor &cursor) {
  auto composite = dyn_cast<spirv::CompositeType>(cursor.type);
  if (!composite)
    return getPlainSize(cursor.type) == 4
               ? bitcast(readWord(cursor), cursor.type)
               : Value();
  auto array = dyn_cast<spirv::ArrayType>(composite);
  SmallVector<Value> parts;
  for (unsigned index :
       llvm::seq(array ? getArrayLength(module, array).value_or(0)
                       : composite.getNumElements()))
    if (!parts.emplace_back(read(cursor.enter(index))))
      return {};
  return createInst(builder, loc, "OpCompositeConstruct", composite, parts);
}

LogicalResult flattenUniforms(Resources &resources,
                              ArrayRef<spirv::GlobalVariableOp> variables) {
  spirv::ModuleOp module = resources.module;
  TypeDescriber types(module);
  DenseMap<Operation *, spirv::GlobalVariableOp> views;
  for (spirv::GlobalVariableOp variable : variables) {
    auto block = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    if (!block || variable.storageClass() != spirv::StorageClass::Uniform ||
        isStorageBuffer(variable.getType()))
      continue;
    uint64_t size = types.getSize(block);
    if (size > maxBytes)
      return emitError(variable.getLoc(), "WebGPU has no uniform buffer of ")
             << size << " bytes; its limit is " << maxBytes;
    if (getUniformSize(module, block))
      continue;
    auto vector = VectorType::get(4, IntegerType::get(module.getContext(), 32));
    Type words = spirv::ArrayType::get(vector, llvm::divideCeil(size, 16), 16);
    views[variable] =
        resources.derive(variable, spirv::StructType::get(words, 0));
    resources.retire(variable);
  }
  for (ResourceUse &use : resources.uses) {
    spirv::GlobalVariableOp variable = resources.getLatest(use.path.variable);
    spirv::GlobalVariableOp view = views.lookup(variable);
    if (!view)
      continue;
    WordReader reader(module, use.op, view);
    Cursor cursor{getPointee(variable.getType())};
    for (OpFoldResult index : use.path.indices)
      cursor = reader.enter(cursor, index);
    Value value =
        getOpcode(use.op) == spv::OpLoad ? reader.read(cursor) : Value();
    if (!value)
      return emitError(use.op->getLoc(),
                       "WebGPU reads a uniform buffer of this "
                       "layout only by loads of 32-bit types");
    resources.replaceValue(use.op->getResult(0), value);
    resources.discard(use.op);
  }
  return success();
}

} // namespace mlir::air
