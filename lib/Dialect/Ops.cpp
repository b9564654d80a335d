#include "AirDialect/Dialect/Interface.h"

#include "mlir/Interfaces/FunctionImplementation.h"

namespace mlir::air {
static void printSamplerState(OpAsmPrinter &printer, Operation *,
                              SamplerStateAttr state) {
  printer.printStrippedAttrOrType(state);
}

static ParseResult parseSamplerState(OpAsmParser &parser,
                                     SamplerStateAttr &state) {
  uint64_t first, second;
  OptionalParseResult asWords = parser.parseOptionalInteger(first);
  if (!asWords.has_value())
    return parser.parseCustomAttributeWithFallback(state);
  if (failed(*asWords) || parser.parseComma() || parser.parseInteger(second))
    return failure();
  state = SamplerStateAttr::decode(parser.getContext(), first, second);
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
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name),
      [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results, auto,
         std::string &) { return builder.getFunctionType(inputs, results); },
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void EntryOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyStage(getStage()) << ' ';
  printer.printSymbolName(getSymName());
  function_interface_impl::printFunctionSignature(
      printer, *this, getArgumentTypes(), /*isVariadic=*/false,
      getResultTypes());
  function_interface_impl::printFunctionAttributes(
      printer, *this,
      {getStageAttrName(), getFunctionTypeAttrName(), getArgAttrsAttrName(),
       getResAttrsAttrName()});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

LogicalResult EntryOp::verify() { return verifyInterface(*this); }

static LogicalResult verifyTypes(Operation *op, StringRef what,
                                 ValueRange given, TypeRange expected) {
  if (llvm::equal(given.getTypes(), expected))
    return success();
  return op->emitOpError() << what << " must have the types of the results";
}

LogicalResult ReturnOp::verify() {
  return verifyTypes(*this, "the values", getValues(),
                     getParentOp().getResultTypes());
}

template <typename Terminator>
static LogicalResult verifyEnd(Operation *op, Region &region) {
  Block &block = region.front();
  auto end = block.empty() ? nullptr : dyn_cast<Terminator>(block.back());
  if (!end)
    return op->emitOpError("regions must end in ")
           << Terminator::getOperationName();
  return verifyTypes(op, "the values of a region", end.getValues(),
                     op->getResultTypes());
}

LogicalResult IfOp::verifyRegions() {
  return success(succeeded(verifyEnd<YieldOp>(*this, getThenRegion())) &&
                 succeeded(verifyEnd<YieldOp>(*this, getElseRegion())));
}

LogicalResult LoopOp::verifyRegions() {
  if (failed(
          verifyTypes(*this, "the operands", getInitial(), getResultTypes())) ||
      failed(verifyTypes(*this, "the arguments", getBody().getArguments(),
                         getResultTypes())))
    return failure();
  return verifyEnd<RepeatOp>(*this, getBody());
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

LogicalResult VariableOp::verify() {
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

LogicalResult LoadOp::verify() { return verifyAlignment(*this, getAlign()); }
LogicalResult StoreOp::verify() { return verifyAlignment(*this, getAlign()); }

void LoadOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (getIsVolatile() || getCoherent())
    effects.emplace_back(MemoryEffects::Write::get());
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
  if (addresses &&
      bool(getLayer()) != (type.isArray() || (type.isCube() && !filters)))
    return emitOpError("needs a layer exactly if the texture has layers");
  unsigned inputs = verb == TextureVerb::Write;
  if (verb == TextureVerb::Atomic)
    inputs = countInputs(getKind().value_or(Combine::Load));
  return require(*this,
                 getInputs().size() == inputs &&
                     getKind().has_value() == (verb == TextureVerb::Atomic) &&
                     bool(getResult()) == (verb != TextureVerb::Write) &&
                     (getGradients().empty() || getGradients().size() == 2),
                 "has the wrong operands or results for its verb");
}

void TextureOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (getVerb() == TextureVerb::Write || getVerb() == TextureVerb::Atomic ||
      isConvergent(*this))
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult InterpolateOp::verify() {
  if (!getRole<VaryingAttr>(getVarying()))
    return emitOpError("takes a varying argument");
  return require(*this, bool(getWhere()) == (getSite() != Site::Centroid),
                 "needs a sample or an offset, except at the centroid");
}

} // namespace mlir::air
