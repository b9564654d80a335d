#include "AirDialect/Dialect/Interface.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionImplementation.h"

namespace mlir::air {
static void printSamplerState(OpAsmPrinter &printer, Operation *,
                              SamplerStateAttr state) {
  printer.printStrippedAttrOrType(state);
}

static ParseResult parseSamplerState(OpAsmParser &parser,
                                     SamplerStateAttr &state) {
  APInt first, second;
  OptionalParseResult asWords = parser.parseOptionalInteger(first);
  if (!asWords.has_value())
    return parser.parseCustomAttributeWithFallback(state);
  if (failed(*asWords) || parser.parseComma() || parser.parseInteger(second))
    return failure();
  // Version 0.1 printed the words signed.
  auto fits = [](const APInt &word) {
    return word.isNegative() ? word.isSignedIntN(64) : word.isIntN(64);
  };
  if (fits(first) && fits(second))
    state = SamplerStateAttr::decode(parser.getContext(),
                                     first.sextOrTrunc(64).getZExtValue(),
                                     second.sextOrTrunc(64).getZExtValue());
  if (!state)
    return parser.emitError(parser.getNameLoc(),
                            "a sampler has a state that Metal does not");
  return success();
}

static void printMemories(OpAsmPrinter &printer, Operation *,
                          MemoriesAttr memories) {
  printer << stringifyMemories(memories.getValue());
}

/// Names joined by `|`, or AIR's number for them.
static ParseResult parseMemories(OpAsmParser &parser, MemoriesAttr &memories) {
  uint32_t bits = 0;
  if (!parser.parseOptionalInteger(bits).has_value())
    do {
      StringRef name;
      if (parser.parseKeyword(&name))
        return failure();
      bits |= uint32_t(symbolizeMemories(name).value_or(Memories(-1)));
    } while (succeeded(parser.parseOptionalVerticalBar()));
  if (!symbolizeMemories(bits))
    return parser.emitError(parser.getNameLoc(),
                            "expected none, device, threadgroup or texture");
  memories = MemoriesAttr::get(parser.getContext(), Memories(bits));
  return success();
}
} // namespace mlir::air

#define GET_OP_CLASSES
#include "AirDialect/Ops.cpp.inc"

namespace mlir::air {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

ParseResult EntryOp::parse(OpAsmParser &parser, OperationState &state) {
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  std::optional<Stage> stage = symbolizeStage(keyword);
  if (!stage)
    return parser.emitError(parser.getNameLoc(),
                            "expected kernel, vertex or fragment");
  state.addAttribute(getStageAttrName(state.name),
                     StageAttr::get(parser.getContext(), *stage));
  if (function_interface_impl::parseFunctionOp(
          parser, state, /*allowVariadic=*/false,
          getFunctionTypeAttrName(state.name),
          [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
             auto, std::string &) {
            return builder.getFunctionType(inputs, results);
          },
          getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name)))
    return failure();
  // Words that name no guarantee are left for the verifier.
  StringAttr name = getGuaranteesAttrName(state.name);
  if (auto words = dyn_cast_or_null<StringAttr>(state.attributes.get(name)))
    if (std::optional<Guarantee> bits = symbolizeGuarantee(words.getValue()))
      state.attributes.set(name, GuaranteeAttr::get(name.getContext(), *bits));
  return success();
}

void EntryOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyStage(getStage()) << ' ';
  printer.printSymbolName(getSymName());
  function_interface_impl::printFunctionSignature(
      printer, *this, getArgumentTypes(), /*isVariadic=*/false,
      getResultTypes());
  NamedAttrList attributes((*this)->getAttrDictionary());
  attributes.erase(getGuaranteesAttrName());
  if (getGuarantees() != Guarantee::None)
    attributes.set(
        getGuaranteesAttrName(),
        StringAttr::get(getContext(), stringifyEnum(getGuarantees())));
  printer.printOptionalAttrDictWithKeyword(
      attributes,
      {getSymNameAttrName(), getStageAttrName(), getFunctionTypeAttrName(),
       getArgAttrsAttrName(), getResAttrsAttrName()});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

LogicalResult EntryOp::verify() { return verifyInterface(*this); }

static bool isScalar(Type type) {
  return (type.isSignlessInteger() && getBits(type) > 0) ||
         isa<Float16Type, BFloat16Type, Float32Type>(type);
}

/// A vector of one lane is written as a scalar.
static bool isValueType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return isScalar(type) || isReference(type) || isa<TileType>(type);
  return vector.getRank() == 1 && !vector.isScalable() && getLanes(type) > 1 &&
         isScalar(vector.getElementType());
}

static LogicalResult verifyValues(Operation *op, ValueRange values) {
  for (Type type : values.getTypes())
    if (!isValueType(type))
      return op->emitOpError("has a value of type ")
             << type << ", which no shader has";
  return success();
}

/// What passes take for granted, of `arith` too. A plugin's op may have its
/// own types.
static LogicalResult verifyInEntry(Operation *op) {
  if (op->getNumRegions() && !isa<EntryOp, FunctionOp, IfOp, LoopOp>(op))
    return op->emitOpError("has regions, and is no air.if or air.loop");
  if (auto call = dyn_cast<CallOp>(op); call && !call.getFunction())
    return op->emitOpError("must call an air.function");
  if (op->hasTrait<OpTrait::IsTerminator>() && !op->getNumSuccessors() &&
      !isa<ReturnOp, YieldOp, RepeatOp>(op))
    return op->emitOpError("cannot end a block of an entry");
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (failed(verifyValues(op, block.getArguments())))
        return failure();
  if (isa_and_present<AirDialect, arith::ArithDialect>(op->getDialect()) &&
      !isa<FunctionOp>(op))
    return verifyValues(op, op->getResults());
  return success();
}

LogicalResult EntryOp::verifyRegions() {
  WalkResult result = walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult { return verifyInEntry(op); });
  return failure(result.wasInterrupted());
}

LogicalResult ReturnOp::verify() {
  if (sharesResults(getParentOp().getStage()))
    return getValues().empty()
               ? success()
               : emitOpError("gives no values in this stage: air.output does");
  if (llvm::equal(getValues().getTypes(), getParentOp().getResultTypes()))
    return success();
  return emitOpError("the values must have the types of the results");
}

YieldOp FunctionOp::getYield() {
  return dyn_cast<YieldOp>(getBody().back().back());
}

SmallVector<CallOp> FunctionOp::getCalls() {
  return llvm::map_to_vector((*this)->getUsers(), llvm::CastTo<CallOp>);
}

FunctionOp CallOp::getFunction() {
  return getOperand(0).getDefiningOp<FunctionOp>();
}

LogicalResult FunctionOp::verifyRegions() {
  if (!(*this)->getBlock()->isEntryBlock())
    return emitOpError("must be in the first block of its entry");
  for (Block &block : getBody())
    if (block.empty() ||
        (isa<YieldOp>(block.back()) ? &block != &getBody().back()
                                    : !block.getNumSuccessors()))
      return emitOpError("must branch, or yield in its last block");
  YieldOp yield = getYield();
  Operation *first = (*this)->use_empty() ? nullptr : *(*this)->user_begin();
  for (Operation *user : (*this)->getUsers()) {
    auto call = dyn_cast<CallOp>(user);
    if (!call)
      return user->emitOpError("uses a function, which can only be called");
    if ((*this)->isAncestor(call))
      return call.emitOpError("is recursive");
    if (!llvm::equal(call.getArguments().getTypes(),
                     getBody().getArgumentTypes()) ||
        !llvm::equal(call.getResultTypes(),
                     yield ? TypeRange(yield.getOperandTypes())
                           : TypeRange(first->getResultTypes())))
      return call.emitOpError("must have the types of its function");
  }
  return success();
}

/// RegionBranchOpInterface checks the types of the values that are passed on.
template <typename Terminator>
static LogicalResult verifyEnds(Operation *op) {
  for (Region &region : op->getRegions())
    if (region.front().empty() || !isa<Terminator>(region.front().back()))
      return op->emitOpError("regions must end in ")
             << Terminator::getOperationName();
  return success();
}

LogicalResult IfOp::verifyRegions() { return verifyEnds<YieldOp>(*this); }

void IfOp::getSuccessorRegions(RegionBranchPoint point,
                               SmallVectorImpl<RegionSuccessor> &successors) {
  if (point.isParent())
    successors.append({&getThenRegion(), &getElseRegion()});
  else
    successors.emplace_back(*this, getResults());
}

/// Whether a condition, of which `constant` may be known, can have `value`.
static bool mayBe(Attribute constant, bool value) {
  auto known = dyn_cast_if_present<BoolAttr>(constant);
  return !known || known.getValue() == value;
}

void IfOp::getEntrySuccessorRegions(
    ArrayRef<Attribute> operands,
    SmallVectorImpl<RegionSuccessor> &successors) {
  if (mayBe(operands[0], true))
    successors.emplace_back(&getThenRegion());
  if (mayBe(operands[0], false))
    successors.emplace_back(&getElseRegion());
}

void IfOp::getRegionInvocationBounds(
    ArrayRef<Attribute> operands, SmallVectorImpl<InvocationBounds> &bounds) {
  for (bool arm : {true, false})
    bounds.emplace_back(!mayBe(operands[0], !arm), mayBe(operands[0], arm));
}

LogicalResult LoopOp::verifyRegions() { return verifyEnds<RepeatOp>(*this); }

RepeatOp LoopOp::getRepeat() {
  return cast<RepeatOp>(getBody().front().back());
}

void LoopOp::getSuccessorRegions(RegionBranchPoint point,
                                 SmallVectorImpl<RegionSuccessor> &successors) {
  successors.emplace_back(&getBody(), getBody().getArguments());
  if (!point.isParent())
    successors.emplace_back(*this, getResults());
}

OperandRange LoopOp::getEntrySuccessorOperands(RegionSuccessor) {
  return getInitial();
}

MutableOperandRange RepeatOp::getMutableSuccessorOperands(RegionSuccessor) {
  return getValuesMutable();
}

void RepeatOp::getSuccessorRegions(
    ArrayRef<Attribute> operands,
    SmallVectorImpl<RegionSuccessor> &successors) {
  LoopOp loop = getParentOp();
  if (mayBe(operands[0], true))
    successors.emplace_back(&loop.getBody(), loop.getBody().getArguments());
  if (mayBe(operands[0], false))
    successors.emplace_back(loop, loop.getResults());
}

static LogicalResult require(Operation *op, bool holds, StringRef complaint) {
  return holds ? success() : op->emitOpError(complaint);
}

LogicalResult ExtractOp::verify() {
  return require(*this, getLane() < getLanes(getVector().getType()),
                 "reads past the last lane");
}

static bool fitsMixed(MathOp op) {
  MathFunction function = op.getFunction();
  Type first = op.getInputs().front().getType();
  Type last = op.getInputs().back().getType(), result = op.getType();
  Type integers = withElement(first, Builder(op).getI32Type());
  if (!isa<FloatType>(getElementTypeOrSelf(first)))
    return false;
  if (function == MathFunction::dot)
    return first == last && result == getElementTypeOrSelf(first);
  if (function == MathFunction::ldexp)
    return last == integers && result == first;
  if (function == MathFunction::to_signed ||
      function == MathFunction::to_unsigned)
    return getElementTypeOrSelf(result).isInteger() &&
           getLanes(result) == getLanes(first);
  return result ==
         (function == MathFunction::frexp_mantissa ? first : integers);
}

LogicalResult MathOp::verify() {
  MathSignature row = getSignature(getFunction());
  bool fits = getInputs().size() == row.operands;
  if (fits && row.kind == MathSignature::Mixed)
    fits = fitsMixed(*this);
  else if (fits)
    fits = llvm::count(getInputs().getTypes(), getType()) == row.operands &&
           getElementTypeOrSelf(getType()).isInteger() ==
               (row.kind == MathSignature::Integer);
  return require(*this, fits, "has the wrong types for its function");
}

LogicalResult BuiltinOp::verify() {
  Type element = getElementTypeOrSelf(getType());
  return require(*this,
                 (element.isInteger(1) || getBits(element) == 32) &&
                     getLanes(getType()) <= 4,
                 "gives a boolean, or up to four numbers of 32 bits");
}

LogicalResult FunctionConstantOp::verify() {
  return require(*this, !getDefined() || getType().isInteger(1),
                 "gives an i1 if it asks whether the constant is defined");
}

LogicalResult VariableOp::verify() {
  if (auto entry = (*this)->getParentOfType<EntryOp>();
      getPayload() && (getSpace(*this) != Space::Threadgroup || !entry ||
                       entry.getPayloadSize() != getSize()))
    return emitOpError("must be threadgroup memory of the entry's "
                       "payload_size to be the payload");
  if (getData() &&
      (getData()->size() != getSize() || getSpace(*this) != Space::Constant))
    return emitOpError("with data must be constant and of the data's size");
  if (getPerThread() && getSpace(*this) != Space::Threadgroup)
    return emitOpError("must be in threadgroup memory to be sized per thread");
  return require(*this, getSpace(*this) != Space::Device,
                 "cannot be in device memory");
}

static LogicalResult verifyAlignment(Operation *op, unsigned align) {
  return require(op, llvm::isPowerOf2_32(align),
                 "needs a power of two as its alignment");
}

LogicalResult OffsetOp::verify() {
  return require(*this, getCount() != 0u, "cannot pick one of no elements");
}

LogicalResult InBoundsOp::verify() {
  return verifyAlignment(*this, getAlign());
}

LogicalResult LengthOp::verify() {
  return require(*this, getSpace(getRoot()) == Space::Threadgroup,
                 "takes a threadgroup buffer");
}

LogicalResult AddressOp::verify() {
  return require(*this, isBufferSpace(getSpace(getRoot())), "takes a buffer");
}

LogicalResult LoadOp::verify() { return verifyAlignment(*this, getAlign()); }
LogicalResult StoreOp::verify() { return verifyAlignment(*this, getAlign()); }

void LoadOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getPointerMutable());
  // As in LLVM, a load that may be neither dropped nor merged also writes.
  if (getIsVolatile() || getCoherent())
    effects.emplace_back(MemoryEffects::Write::get(), &getPointerMutable());
}

static unsigned countInputs(Combine kind) {
  return kind == Combine::Load ? 0 : kind == Combine::CompareExchange ? 2 : 1;
}

static bool appliesTo(Combine kind, Type type) {
  return type.isInteger() ||
         !llvm::is_contained({Combine::And, Combine::Or, Combine::Xor,
                              Combine::UMin, Combine::UMax},
                             kind);
}

LogicalResult AtomicOp::verify() {
  unsigned count = countInputs(getKind());
  return require(*this,
                 getKind() != Combine::Mul && appliesTo(getKind(), getType()) &&
                     getInputs().size() == count &&
                     llvm::count(getInputs().getTypes(), getType()) == count,
                 "has the wrong inputs for its kind");
}

LogicalResult ShuffleOp::verify() {
  SmallVector<Type> expected(getLanes().size(), getValue().getType());
  return require(*this, llvm::equal(getResultTypes(), expected),
                 "needs one result of the value's type for each lane");
}

LogicalResult ScanOp::verify() {
  return require(*this,
                 getKind() < Combine::Load && getKind() != Combine::Sub &&
                     appliesTo(getKind(), getType()),
                 "cannot combine lanes in that way");
}

static bool hasWords(Type type, unsigned lanes) {
  return getBits(type) == 32 && getLanes(type) == lanes;
}

/// The lanes of what the op gives, or of what it writes.
static unsigned countLanes(TextureOp op) {
  TextureType type = op.getTexture().getType();
  switch (op.getVerb()) {
  case TextureVerb::Sample:
    return op.getReference() ? 1 : 4;
  case TextureVerb::Gather:
  case TextureVerb::Read:
  case TextureVerb::Write:
    return 4;
  case TextureVerb::Atomic:
  case TextureVerb::Levels:
  case TextureVerb::Samples:
    return 1;
  case TextureVerb::Size:
    return type.getRank() + type.isArray();
  case TextureVerb::Lod:
    return 2;
  }
  llvm_unreachable("unknown verb");
}

/// The operands that go with a coordinate, and the texels.
static LogicalResult verifyShapes(TextureOp op) {
  unsigned lanes = countLanes(op);
  for (Value texel : llvm::concat<Value>(op.getInputs(), op->getResults()))
    if (!hasWords(texel.getType(), lanes))
      return op.emitOpError("needs ")
             << lanes << " lanes of 32 bits in its inputs and result";
  if (!op.getSampler())
    return require(op,
                   !op.getReference() && !op.getOffset() && !op.getBias() &&
                       !op.getMinLevel() && op.getGradients().empty() &&
                       (!op.getLevel() || op.getLevel().getType().isInteger()),
                   "has an operand that is only for sampling");
  Type position = op.getCoordinate().getType();
  Type offset = withElement(position, Builder(op).getI32Type());
  if ((op.getOffset() && op.getOffset().getType() != offset) ||
      size_t(llvm::count(op.getGradients().getTypes(), position)) !=
          op.getGradients().size())
    return op.emitOpError("needs offsets and gradients shaped like its "
                          "coordinate");
  if (op.getLevel() && !op.getLevel().getType().isF32())
    return op.emitOpError("needs an f32 as the level to sample");
  return require(op, op.getComponent().value_or(0) < 4,
                 "gathers a component that no texel has");
}

LogicalResult TextureOp::verify() {
  TextureType type = getTexture().getType();
  TextureVerb verb = getVerb();
  bool filters = verb <= TextureVerb::Gather || verb == TextureVerb::Lod;
  bool addresses = verb <= TextureVerb::Atomic;
  if (filters != bool(getSampler()) ||
      (filters && (type.isStorage() || type.isMultisampled() ||
                   type.getShape() == Shape::Buffer)))
    return emitOpError("needs a sampler exactly if it samples a texture that "
                       "can be sampled");
  if ((verb == TextureVerb::Write || verb == TextureVerb::Atomic) &&
      !type.isStorage())
    return emitOpError("writes a texture that cannot be written");
  if (filters || addresses) {
    Builder builder(*this);
    Type expected = withLanes(filters ? Type(builder.getF32Type())
                                      : Type(builder.getI32Type()),
                              type.getRank() + (filters && type.isCube()));
    if (!getCoordinate() || getCoordinate().getType() != expected)
      return emitOpError("needs a coordinate of type ") << expected;
  }
  if (!filters && !addresses && (getCoordinate() || getLayer()))
    return emitOpError("takes no position to measure a texture");
  if (addresses &&
      bool(getLayer()) != (type.isArray() || (type.isCube() && !filters)))
    return emitOpError("needs a layer exactly if the texture has layers");
  unsigned inputs = verb == TextureVerb::Write;
  if (verb == TextureVerb::Atomic)
    inputs = countInputs(getKind().value_or(Combine::Load));
  if (getInputs().size() != inputs ||
      getKind().has_value() != (verb == TextureVerb::Atomic) ||
      bool(getResult()) == (verb == TextureVerb::Write) ||
      (!getGradients().empty() && getGradients().size() != 2))
    return emitOpError("has the wrong operands or results for its verb");
  return verifyShapes(*this);
}

/// It is if it takes derivatives to choose a level.
bool TextureOp::isConvergent() {
  return getVerb() == TextureVerb::Lod ||
         (getVerb() == TextureVerb::Sample && !getLevel() &&
          getGradients().empty());
}

void TextureOp::getEffects(Effects &effects) {
  if (getVerb() != TextureVerb::Write)
    effects.emplace_back(MemoryEffects::Read::get(), &getTextureMutable());
  if (getVerb() == TextureVerb::Write || getVerb() == TextureVerb::Atomic)
    effects.emplace_back(MemoryEffects::Write::get(), &getTextureMutable());
  if (isConvergent())
    effects.emplace_back(MemoryEffects::Read::get(), ActiveThreads::get());
}

bool MetalCallOp::isConvergent() { return getExchanges(); }

void MetalCallOp::getEffects(Effects &effects) {
  if (isConvergent())
    effects.emplace_back(MemoryEffects::Read::get(), ActiveThreads::get());
}

LogicalResult DerivativeOp::verify() {
  return require(*this, isa<FloatType>(getElementTypeOrSelf(getType())),
                 "takes floats");
}

LogicalResult InterpolateOp::verify() {
  if (!getRole<VaryingAttr>(getVarying()))
    return emitOpError("takes a varying argument");
  Builder builder(*this);
  Type given = getWhere() ? getWhere().getType() : nullptr;
  switch (getSite()) {
  case Site::Centroid:
    return require(*this, !given, "takes no operand for the centroid");
  case Site::Sample:
    return require(*this, given == builder.getI32Type(),
                   "needs an i32 as the sample");
  case Site::Offset:
    return require(*this, given == withLanes(builder.getF32Type(), 2),
                   "needs a vector<2xf32> as the offset");
  }
  llvm_unreachable("unknown site");
}

} // namespace mlir::air
