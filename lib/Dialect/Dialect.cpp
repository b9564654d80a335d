#include "AirDialect/Dialect.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Options.h"
#include "AirDialect/Reflection.h"
#include "Dialect/NativeLanes.h"

#include "mlir/IR/DialectImplementation.h"

namespace mlir::air {
// "2d" is no keyword, so it is quoted.
static void printShape(AsmPrinter &printer, Shape shape) {
  printer.printKeywordOrString(stringifyShape(shape));
}
static ParseResult parseShape(AsmParser &parser, Shape &shape) {
  FailureOr<Shape> parsed = FieldParser<Shape>::parse(parser);
  shape = parsed.value_or(Shape::D2);
  return LogicalResult(parsed);
}
} // namespace mlir::air

#include "AirDialect/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "AirDialect/Types.cpp.inc"

namespace mlir::air {

namespace {
/// Prints an entry's arguments by the names that Metal has for them.
struct ArgumentNames : OpAsmOpInterface::ExternalModel<ArgumentNames, EntryOp> {
  void getAsmBlockArgumentNames(Operation *, Region &body,
                                OpAsmSetValueNameFn setName) const {
    for (BlockArgument argument : body.getArguments())
      if (StringRef name = getDeclared(argument).getName(); !name.empty())
        setName(argument, name);
  }
};
} // namespace

void AirDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "AirDialect/Types.cpp.inc"
      >();
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "AirDialect/Ops.cpp.inc"
      >();
  EntryOp::attachInterface<ArgumentNames>(*getContext());
}

constexpr StringLiteral moduleAttrNames[] = {
    Options::attributeName,  Options::targetAttributeName,
    "air.disabled_patterns", "air.format_version",
    "air.guards_division",   "air.lowered_for"};

LogicalResult AirDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  if ((isa<EntryOp>(op) && attribute.getName() != nativeLanesAttrName) ||
      (isa<ModuleOp>(op) &&
       !llvm::is_contained(moduleAttrNames, attribute.getName().getValue())))
    return op->emitOpError("has the unknown attribute ") << attribute.getName();
  if (attribute.getName() == Options::targetAttributeName &&
      !isa<TargetDescriptionAttr>(attribute.getValue()))
    return op->emitError("air.target must be an #air.target");
  if (attribute.getName() == reflectionAttrName &&
      !isa<ReflectionAttr>(attribute.getValue()))
    return op->emitError("air.reflection must be an #air.reflection");
  if (attribute.getName() != Options::attributeName)
    return success();
  auto list = dyn_cast<ArrayAttr>(attribute.getValue());
  if (!list || !llvm::all_of(list, llvm::IsaPred<StringAttr>))
    return op->emitError("air.options must be a list of strings");
  Options options;
  for (StringRef setting : list.getAsValueRange<StringAttr>())
    if (llvm::Error error = options.set(setting))
      return op->emitError("in air.options: ") << toString(std::move(error));
  return success();
}

namespace {
struct ShapeTraits {
  unsigned rank;
  bool isArray = false, isCube = false, isMultisampled = false;
};
} // namespace

static ShapeTraits getTraits(Shape shape) {
  switch (shape) {
  case Shape::D1:
  case Shape::Buffer:
    return {.rank = 1};
  case Shape::D1Array:
    return {.rank = 1, .isArray = true};
  case Shape::D2:
    return {.rank = 2};
  case Shape::D2Array:
    return {.rank = 2, .isArray = true};
  case Shape::D2Multisample:
    return {.rank = 2, .isMultisampled = true};
  case Shape::D2MultisampleArray:
    return {.rank = 2, .isArray = true, .isMultisampled = true};
  case Shape::D3:
    return {.rank = 3};
  case Shape::Cube:
    return {.rank = 2, .isCube = true};
  case Shape::CubeArray:
    return {.rank = 2, .isArray = true, .isCube = true};
  }
  llvm_unreachable("unknown shape");
}

bool TextureType::isArray() const { return getTraits(getShape()).isArray; }
bool TextureType::isCube() const { return getTraits(getShape()).isCube; }
bool TextureType::isMultisampled() const {
  return getTraits(getShape()).isMultisampled;
}
unsigned TextureType::getRank() const { return getTraits(getShape()).rank; }

MathSignature getSignature(MathFunction function) {
  switch (function) {
#define AIR_MATH(name, operands, kind, instruction)                            \
  case MathFunction::name:                                                     \
    return {operands, MathSignature::kind, instruction};
#include "AirDialect/Math.def"
#undef AIR_MATH
  }
  llvm_unreachable("unknown math function");
}

unsigned getLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape()[0] : 1;
}

unsigned getBits(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth();
  if (auto vector = dyn_cast<VectorType>(type))
    return getBits(vector.getElementType());
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64;
}

unsigned getBytes(Type type) {
  return llvm::divideCeil(getLanes(type) * getBits(type), 8);
}

Type withLanes(Type element, unsigned lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Type withElement(Type like, Type element) {
  return withLanes(element, getLanes(like));
}

bool isSimd(Operation *op) {
  if (auto barrier = dyn_cast<BarrierOp>(op))
    return barrier.getScope() == Scope::Simdgroup;
  return isa<ShuffleOp, ScanOp, BallotOp, MatrixMultiplyOp>(op);
}

bool usesTiles(Operation *op) {
  return isa<TileLoadOp, TileStoreOp, TileMultiplyOp, TilePackOp, TileUnpackOp>(
      op);
}

bool needsSimdGroup(Operation *op) {
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    return !shuffle.getQuad();
  auto ballot = dyn_cast<BallotOp>(op);
  return ballot ? !ballot.getQuad() : isSimd(op);
}

} // namespace mlir::air
