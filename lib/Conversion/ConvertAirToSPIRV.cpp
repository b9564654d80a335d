// The pass, control flow, and the building blocks of the other files.
#include "Conversion/Converter.h"

#include "mlir/IR/Iterators.h"

namespace mlir::air {

#define GEN_PASS_DEF_CONVERTAIRTOSPIRV
#include "AirDialect/Conversion/Passes.h.inc"

void Converter::refuse(const Twine &message) {
  if (!std::exchange(isRefused, true))
    emitError(loc, message);
}

Type Converter::convertType(Type type) {
  if (getLanes(type) <= 4)
    return type;
  return spirv::ArrayType::get(getElementTypeOrSelf(type), getLanes(type));
}

Value Converter::emit(StringRef name, Type type, ValueRange operands,
                      ArrayRef<NamedAttribute> attributes) {
  OperationState state(loc, name, operands,
                       type ? TypeRange(type) : TypeRange(), attributes);
  Operation *op = create(state);
  return type ? op->getResult(0) : nullptr;
}

Value Converter::constant(TypedAttr value) {
  if (Value known = constants.lookup(value))
    return known;
  if (getLanes(value.getType()) > 4) {
    Values lanes;
    for (Attribute lane : cast<ElementsAttr>(value).getValues<Attribute>())
      lanes.push_back(constant(cast<TypedAttr>(lane)));
    return compose(lanes);
  }
  OpBuilder top = OpBuilder::atBlockBegin(&function.front());
  return constants[value] = spirv::ConstantOp::create(top, entry.getLoc(),
                                                      value.getType(), value);
}

Value Converter::constant(Type type, int64_t value) {
  if (Value known = integers.lookup({type, value}))
    return known;
  Type element = getElementTypeOrSelf(type);
  TypedAttr scalar =
      isa<FloatType>(element)
          ? TypedAttr(getFloatAttr(element, double(value)))
          : getIntegerAttr(element,
                           APInt(64, value, true).trunc(getBits(element)));
  if (auto vector = dyn_cast<VectorType>(type))
    scalar = DenseElementsAttr::get(vector, Attribute(scalar));
  Value result = constant(scalar);
  if (getLanes(type) <= 4)
    integers[{type, value}] = result;
  return result;
}

Value Converter::extract(Value composite, unsigned index) {
  if (!isa<VectorType, spirv::ArrayType>(composite.getType()))
    return composite;
  if (auto known = composite.getDefiningOp<spirv::CompositeConstructOp>())
    return known.getOperand(index);
  return spirv::CompositeExtractOp::create(*this, loc, composite,
                                           int32_t(index));
}

Value Converter::compose(ValueRange lanes) {
  if (lanes.size() == 1)
    return lanes[0];
  return spirv::CompositeConstructOp::create(
      *this, loc, convertType(withLanes(lanes[0].getType(), lanes.size())),
      lanes);
}

Value Converter::resizeVector(Value vector, unsigned lanes) {
  unsigned count = getLanes(vector.getType());
  if (count == lanes)
    return vector;
  Values parts;
  for (unsigned lane : llvm::seq(lanes))
    parts.push_back(lane < count ? extract(vector, lane)
                                 : constant(getElementTypeOrSelf(vector), 0));
  return compose(parts);
}

std::string Converter::makeSymbol(StringRef name) {
  std::string symbol = name.empty() ? "unnamed" : name.take_front(200).str();
  for (char &character : symbol)
    if (!llvm::isAlnum(character))
      character = '_';
  std::string candidate = symbol;
  while (!symbols.try_emplace(candidate, 0).second)
    candidate = symbol + "_" + std::to_string(++symbols[symbol]);
  return candidate;
}

spirv::GlobalVariableOp Converter::addGlobal(StringRef name, Type type,
                                             spirv::StorageClass storage) {
  OpBuilder builder = atModuleLevel();
  return spirv::GlobalVariableOp::create(builder, entry.getLoc(),
                                         spirv::PointerType::get(type, storage),
                                         makeSymbol(name), FlatSymbolRefAttr());
}

Value Converter::addressOf(spirv::GlobalVariableOp global) {
  Value &address = addresses[global];
  OpBuilder top = OpBuilder::atBlockBegin(&function.front());
  if (!address)
    address = spirv::AddressOfOp::create(top, entry.getLoc(), global);
  return address;
}

spirv::SpecConstantOp Converter::addSpecConstant(StringRef name,
                                                 TypedAttr value) {
  OpBuilder builder = atModuleLevel();
  auto op = spirv::SpecConstantOp::create(builder, entry.getLoc(),
                                          makeSymbol(name), value);
  decorate(op, spirv::Decoration::SpecId, nextSpecId++);
  return op;
}

void Converter::addMode(spirv::ExecutionMode mode, ArrayRef<int32_t> values) {
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  spirv::ExecutionModeOp::create(builder, entry.getLoc(), function, mode,
                                 values);
}

Value Converter::get(Value value) {
  if (Value known = values.lookup(value))
    return known;
  if (auto fixed = value.getDefiningOp<arith::ConstantOp>())
    return constant(fixed.getValue());
  if (isReference(value.getType())) {
    refuse("a pointer or handle is not resolved; --lower-air does that");
    return i32(0);
  }
  if (!value.getDefiningOp<UndefOp>() && !isRefused)
    refuse("a value is used that has no form in SPIR-V");
  // Zero costs a driver little, and leaks nothing.
  return constant(value.getType(), 0);
}

Values Converter::getAll(ValueRange originals) {
  Values converted;
  for (Value value : originals)
    converted.push_back(get(value));
  return converted;
}

static Block *addMergeBlock(Region &region, ArrayRef<Type> types,
                            Location loc) {
  Block *block = &region.emplaceBlock();
  block->addArguments(types, SmallVector<Location>(types.size(), loc));
  return block;
}

void Converter::convertIf(IfOp op) {
  auto types = llvm::map_to_vector(
      op.getResultTypes(), [&](Type type) { return convertType(type); });
  auto selection = spirv::SelectionOp::create(*this, loc, types,
                                              spirv::SelectionControl::None);
  Region &region = selection.getBody();
  Block *header = &region.emplaceBlock(),
        *targets[2] = {&region.emplaceBlock()};
  Block &otherwise = op.getElseRegion().front();
  if (otherwise.getOperations().size() > 1)
    targets[1] = &region.emplaceBlock();
  Block *merge = addMergeBlock(region, types, loc);
  setInsertionPointToEnd(header);
  Values skipped =
      targets[1] ? Values() : getAll(otherwise.back().getOperands());
  spirv::BranchConditionalOp::create(*this, loc, get(op.getCondition()),
                                     targets[0], ValueRange(),
                                     targets[1] ? targets[1] : merge, skipped);
  for (auto [arm, target] : llvm::zip(op->getRegions(), targets)) {
    if (!target)
      continue;
    setInsertionPointToEnd(target);
    convertBlock(arm.front());
    spirv::BranchOp::create(*this, loc, merge,
                            getAll(arm.front().back().getOperands()));
  }
  setInsertionPointToEnd(merge);
  spirv::MergeOp::create(*this, loc, merge->getArguments());
  setInsertionPointAfter(selection);
  for (auto [result, converted] :
       llvm::zip(op.getResults(), selection.getResults()))
    values[result] = converted;
}

void Converter::convertLoop(LoopOp op) {
  Block &body = op.getBody().front();
  auto repeat = cast<RepeatOp>(body.back());
  // The header takes the arguments in use, and the merge block the results.
  Values arguments, initial, next, results, last;
  SmallVector<Type> argumentTypes, resultTypes;
  for (auto [argument, result, first, later] :
       llvm::zip(body.getArguments(), op.getResults(), op.getInitial(),
                 repeat.getValues())) {
    if (!argument.use_empty()) {
      // A long vector's constant takes an op, which must be outside the loop.
      arguments.push_back(argument), initial.push_back(get(first)),
          next.push_back(later);
      argumentTypes.push_back(convertType(argument.getType()));
    }
    if (!result.use_empty()) {
      results.push_back(result), last.push_back(later);
      resultTypes.push_back(convertType(result.getType()));
    }
  }
  auto loop =
      spirv::LoopOp::create(*this, loc, resultTypes, spirv::LoopControl::None);
  Region &region = loop.getBody();
  Block *start = &region.emplaceBlock();
  Block *header = addMergeBlock(region, argumentTypes, loc);
  Block *inside = &region.emplaceBlock(), *latch = &region.emplaceBlock();
  Block *merge = addMergeBlock(region, resultTypes, loc);
  for (auto [argument, converted] :
       llvm::zip(arguments, header->getArguments()))
    values[argument] = converted;
  setInsertionPointToEnd(start);
  spirv::BranchOp::create(*this, loc, header, initial);
  setInsertionPointToEnd(header);
  spirv::BranchOp::create(*this, loc, inside);
  setInsertionPointToEnd(inside);
  convertBlock(body);
  spirv::BranchConditionalOp::create(*this, loc, get(repeat.getCondition()),
                                     latch, ValueRange(), merge, getAll(last));
  setInsertionPointToEnd(latch);
  spirv::BranchOp::create(*this, loc, header, getAll(next));
  setInsertionPointToEnd(merge);
  spirv::MergeOp::create(*this, loc, merge->getArguments());
  setInsertionPointAfter(loop);
  for (auto [result, converted] : llvm::zip(results, loop.getResults()))
    values[result] = converted;
}

void Converter::convertOp(Operation *op) {
  Value result;
  if (isa<arith::ArithDialect>(op->getDialect()) || isa<MathOp>(op)) {
    if (!isa<arith::ConstantOp>(op))
      result = convertArithmetic(op);
  } else if (auto access = MemoryAccess::of(op)) {
    result = convertAccess(*access);
  } else if (auto lane = dyn_cast<ExtractOp>(op)) {
    result = extract(get(lane.getVector()), lane.getLane());
  } else if (isa<ComposeOp>(op)) {
    result = compose(getAll(op->getOperands()));
  } else if (isa<IfOp, LoopOp>(op)) {
    if (llvm::any_of(op->getResultTypes(), isReference))
      return refuse(
          "a pointer or handle is not resolved; --lower-air does that");
    isa<IfOp>(op) ? convertIf(cast<IfOp>(op)) : convertLoop(cast<LoopOp>(op));
  } else if (isa<BarrierOp, FenceOp>(op)) {
    convertBarrier(op);
  } else if (isa<ShuffleOp, ScanOp, BallotOp>(op)) {
    convertSimd(op);
  } else if (auto builtin = dyn_cast<BuiltinOp>(op)) {
    result =
        readBuiltin(stringifyBuiltin(builtin.getBuiltin()), builtin.getType());
  } else if (auto open = dyn_cast<FunctionConstantOp>(op)) {
    Values lanes;
    for (Operation *symbol :
         specConstants[{open.getIndex(), open.getDefined()}])
      lanes.push_back(createReference(*this, loc, symbol));
    result = open.getDefined()
                 ? emit("spirv.INotEqual", getI1Type(), {lanes[0], i32(0)})
                 : compose(lanes);
  } else if (auto length = dyn_cast<LengthOp>(op)) {
    result = convertLength(length);
  } else if (auto address = dyn_cast<AddressOp>(op)) {
    result = convertAddress(address);
  } else if (auto texture = dyn_cast<TextureOp>(op)) {
    result = convertTexture(texture);
  } else if (auto derivative = dyn_cast<DerivativeOp>(op)) {
    static constexpr StringLiteral names[] = {"OpDPdxFine", "OpDPdyFine",
                                              "OpFwidthFine"};
    result = createInst(*this, loc, names[int(derivative.getDirection())],
                        derivative.getType(), get(derivative.getValue()));
  } else if (auto interpolation = dyn_cast<InterpolateOp>(op)) {
    result = convertInterpolation(interpolation);
  } else if (isa<DiscardOp>(op)) {
    createInst(*this, loc, "OpDemoteToHelperInvocation", nullptr, {});
  } else if (!isa<UndefOp, VariableOp, OffsetOp, NullOp, AddressZeroOp,
                  SamplerOp>(op)) {
    refuse("'" + op->getName().getStringRef() +
           "' has no form in SPIR-V; --lower-air removes it");
  }
  if (result)
    values[op->getResult(0)] = result;
}

void Converter::convertBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    loc = op.getLoc();
    if (!isRefused)
      convertOp(&op);
  }
}

LogicalResult Converter::run() {
  module = spirv::ModuleOp::create(*this, loc, spirv::AddressingModel::Logical,
                                   spirv::MemoryModel::GLSL450);
  setInsertionPointToEnd(module.getBody());
  bool keepsName = options.target == Target::Metal;
  std::string name = keepsName ? entry.getSymName().str() : "main";
  symbols[name];
  function = spirv::FuncOp::create(*this, loc, name, getFunctionType({}, {}));
  static constexpr spirv::ExecutionModel models[] = {
      spirv::ExecutionModel::GLCompute, spirv::ExecutionModel::Vertex,
      spirv::ExecutionModel::Fragment};
  spirv::EntryPointOp::create(*this, loc, models[int(entry.getStage())],
                              function, ArrayRef<Attribute>());
  reflection.set("name", entry.getSymName())
      .set("stage", stringifyStage(entry.getStage()));
  setInsertionPointToEnd(function.addEntryBlock());

  SmallVector<Operation *> ops = listOps(entry);
  values.reserve(ops.size());
  declareGroupSize();
  declareConstants(ops);
  declareResources(ops);
  declarePushConstants(ops);
  declareInputs();
  convertBlock(entry.front());
  writeOutputs(getAll(entry.front().back().getOperands()));
  spirv::ReturnOp::create(*this, loc);
  declareFloatModes();
  declareCoverage();
  declareFeatures(ops);
  reflectResources();
  module->setAttr(reflectionAttrName, reflection.getDictionary());
  return failure(isRefused || failed(upgradeReflection(module)));
}

/// Passes in another order must not leave a shader that is believed safe.
static LogicalResult checkSafety(EntryOp entry, const Options &options) {
  if (options.maxIterations && !entry.isLimitedTo(*options.maxIterations))
    return emitError(entry.getLoc(), "--max-iterations needs --limit-loops");
  if (entry.has(Guarantee::GuardedMemory) &&
      !entry.has(Guarantee::GuardedTextures) &&
      !listOpsOf<TextureOp>(entry).empty())
    return emitError(entry.getLoc(),
                     "--guard-bounds must come before --lower-textures");
  for (Value argument : entry.getArguments())
    if (Info info = Info::of(argument);
        info.is("buffer") && !argument.use_empty() &&
        options.unboundBuffers.contains(*info.number("slot")))
      return emitError(entry.getLoc(), "--unbound-buffer must be given before "
                                       "--resolve-pointers");
  return success();
}

static LogicalResult convertEntry(EntryOp entry) {
  Options options = Options::of(entry);
  if (failed(checkSafety(entry, options)))
    return failure();
  expandBuiltins(entry, options);
  removeDeadCode(entry);
  return Converter(entry, options).run();
}

namespace {
struct ConvertAirToSPIRV : impl::ConvertAirToSPIRVBase<ConvertAirToSPIRV> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerSPIRVExtras(registry);
  }
  void runOnOperation() override {
    for (EntryOp entry :
         llvm::make_early_inc_range(getOperation().getOps<EntryOp>())) {
      if (failed(requireStructured(*this, entry)) ||
          failed(convertEntry(entry)))
        return signalPassFailure();
      // From the inside out: erasing a nest whole takes time for each level.
      entry->walk<WalkOrder::PostOrder, ReverseIterator>(
          [](Operation *op) { op->erase(); });
      getOperation()->setAttr(
          loweredForAttrName,
          StringAttr::get(
              &getContext(),
              air::getName(air::Options::of(getOperation()).target)));
    }
  }
};
} // namespace

} // namespace mlir::air
