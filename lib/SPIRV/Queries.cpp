#include "SPIRV/Queries.h"
#include "AirDialect/Reflection.h"
#include "SPIRV/Opcodes.h"

namespace mlir::air {

spirv::ModuleOp getSPIRVModule(ModuleOp module) {
  auto all = module.getOps<spirv::ModuleOp>();
  if (llvm::hasSingleElement(all))
    return *all.begin();
  emitError(module.getLoc(), "expected exactly one spirv.module");
  return {};
}

const grammar::Instruction *getInstruction(Operation *op) {
  return TypeSwitch<Operation *, const grammar::Instruction *>(op)
      .Case<InstOp, ExitOp, GlobalInstOp>([](auto generic) {
        return grammar::findInstruction(generic.getOpcode());
      })
      .Default([](Operation *upstream) {
        // Analyses ask this of every op, and a class has one name in any
        // context.
        thread_local DenseMap<TypeID, const grammar::Instruction *> byClass;
        OperationName name = upstream->getName();
        auto [known, isNew] = byClass.try_emplace(name.getTypeID());
        if (isNew && name.isRegistered())
          known->second = grammar::findByUpstreamName(name.getStringRef());
        return known->second;
      });
}

spv::Op getOpcode(Operation *op) {
  const grammar::Instruction *instruction = op ? getInstruction(op) : nullptr;
  return instruction ? instruction->opcode : spv::OpNop;
}

bool isAccessChain(Operation *op) {
  spv::Op opcode = getOpcode(op);
  return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain;
}

bool isNonSemantic(Operation *op) {
  auto generic = dyn_cast<InstOp>(op);
  return generic && generic.getSet() && generic.getSet()->contains("DebugInfo");
}

FlatSymbolRefAttr getReferencedSymbol(Operation *op) {
  return TypeSwitch<Operation *, FlatSymbolRefAttr>(op)
      .Case([](spirv::AddressOfOp of) { return of.getVariableAttr(); })
      .Case([](spirv::ReferenceOfOp of) { return of.getSpecConstAttr(); })
      .Case([](ValueOfOp of) { return of.getSymbolAttr(); })
      .Default(FlatSymbolRefAttr());
}

static void appendWords(Attribute attr, SmallVectorImpl<uint32_t> &words) {
  TypeSwitch<Attribute>(attr)
      .Case([&](IntegerAttr number) {
        words.push_back(number.getValue().getZExtValue());
      })
      .Case([&](ArrayAttr list) {
        for (Attribute element : list)
          appendWords(element, words);
      })
      .Case<spirv::ScopeAttr, spirv::MemorySemanticsAttr,
            spirv::GroupOperationAttr, spirv::MemoryAccessAttr,
            spirv::ImageOperandsAttr, spirv::StorageClassAttr,
            spirv::PackedVectorFormatAttr>([&](auto enumerator) {
        words.push_back(uint32_t(enumerator.getValue()));
      });
}

static SmallVector<uint32_t, 4> gatherWords(Operation *op,
                                            ArrayRef<StringLiteral> names) {
  SmallVector<uint32_t, 4> words;
  if (op->getPropertiesStorageSize())
    for (StringRef name : names)
      if (Attribute attr = op->getInherentAttr(name).value_or(nullptr))
        appendWords(attr, words);
  return words;
}

SmallVector<uint32_t, 4> getLiterals(Operation *op) {
  if (auto generic = dyn_cast<InstOp>(op))
    return SmallVector<uint32_t, 4>(
        generic.getLiterals().value_or(ArrayRef<int32_t>()));
  return gatherWords(op,
                     {"storage_class", "group_operation", "memory_access",
                      "alignment", "source_memory_access", "source_alignment",
                      "image_operands", "format", "indices", "components"});
}

SmallVector<uint32_t, 4> getScopesAndSemantics(Operation *op) {
  return gatherWords(op, {"execution_scope", "memory_scope", "semantics",
                          "memory_semantics", "equal_semantics",
                          "unequal_semantics"});
}

SmallVector<uint32_t, 4> getSynchronization(Operation *op) {
  if (!isa<InstOp>(op))
    return getScopesAndSemantics(op);
  return llvm::map_to_vector<4>(
      op->getOperands().drop_front(grammar::isAtomic(getOpcode(op))),
      [](Value operand) -> uint32_t {
        return getConstantInt(operand).value_or(UINT32_MAX);
      });
}

Value getBasePointer(Value pointer) {
  for (Operation *op = pointer.getDefiningOp();
       op && (isAccessChain(op) || getOpcode(op) == spv::OpCopyObject);
       op = pointer.getDefiningOp())
    pointer = op->getOperand(0);
  return pointer;
}

ImageArguments::ImageArguments(Operation *op) {
  SmallVector<uint32_t, 4> literals = getLiterals(op);
  uint32_t mask = literals.empty() ? 0 : literals[0];
  // All but the mask are <id>s.
  unsigned next = getInstruction(op)->operands.size() - 1;
  for (auto [bit, operand] : {std::pair{spv::ImageOperandsBiasMask, &bias},
                              {spv::ImageOperandsLodMask, &lod},
                              {spv::ImageOperandsGradMask, &dx},
                              {spv::ImageOperandsGradMask, &dy},
                              {spv::ImageOperandsConstOffsetMask, &constOffset},
                              {spv::ImageOperandsOffsetMask, &offset},
                              {spv::ImageOperandsConstOffsetsMask, &offsets},
                              {spv::ImageOperandsSampleMask, &sample},
                              {spv::ImageOperandsMinLodMask, &minLod}})
    if ((mask & bit) && next < op->getNumOperands())
      *operand = &op->getOpOperand(next++);
}

std::optional<spirv::BuiltIn> getBuiltIn(spirv::GlobalVariableOp variable) {
  return spirv::symbolizeBuiltIn(variable.getBuiltIn().value_or(""));
}

unsigned countParts(spirv::ModuleOp module, spirv::CompositeType type) {
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return getArrayLength(module, array).value_or(0);
  return type.hasCompileTimeKnownNumElements() ? type.getNumElements() : 0;
}

bool isAtomicWord(Value pointer) {
  if (!getPointee(pointer.getType()).isInteger(32))
    return false;
  Operation *chain = pointer.getDefiningOp();
  while (getOpcode(chain) == spv::OpCopyObject)
    chain = chain->getOperand(0).getDefiningOp();
  if (!chain || !isAccessChain(chain))
    return true;
  Type parent = getPointee(chain->getOperand(0).getType());
  for (unsigned index = 1; index + 1 < chain->getNumOperands(); ++index)
    parent = cast<spirv::CompositeType>(parent).getElementType(
        isa<spirv::StructType>(parent)
            ? getConstantInt(chain->getOperand(index)).value_or(0)
            : 0);
  return !isa<VectorType>(parent);
}

APInt getBits(Attribute number) {
  if (auto integer = dyn_cast<IntegerAttr>(number))
    return integer.getValue();
  return cast<FloatAttr>(number).getValue().bitcastToAPInt();
}

SmallVector<uint32_t, 2> getNumberWords(const APInt &bits, Type type) {
  uint64_t value =
      type.isSignedInteger() ? bits.getSExtValue() : bits.getZExtValue();
  if (bits.getBitWidth() > 32)
    return {uint32_t(value), uint32_t(value >> 32)};
  return {uint32_t(value)};
}

std::optional<uint64_t> getConstantInt(Value value) {
  if (auto constant = value.getDefiningOp<spirv::ConstantOp>())
    if (auto number = dyn_cast<IntegerAttr>(constant.getValue()))
      return number.getValue().getZExtValue();
  return std::nullopt;
}

Value createConstantInt(OpBuilder &builder, Location loc, Type type,
                        uint64_t value) {
  Type scalar = getElementTypeOrSelf(type);
  APInt bits = APInt(64, value).trunc(scalar.getIntOrFloatBitWidth());
  Attribute attr = IntegerAttr::get(scalar, bits);
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, attr);
  return spirv::ConstantOp::create(builder, loc, type, attr);
}

Value createBitcast(OpBuilder &builder, Location loc, Value value, Type type) {
  return value.getType() == type
             ? value
             : spirv::BitcastOp::create(builder, loc, type, value);
}

std::optional<uint32_t> getDecorationNumber(Operation *op,
                                            spirv::Decoration decoration) {
  if (auto number =
          dyn_cast_or_null<IntegerAttr>(getDecoration(op, decoration)))
    return number.getValue().getZExtValue();
  return std::nullopt;
}

Attribute getMemberDecoration(spirv::StructType type, unsigned member,
                              spirv::Decoration decoration) {
  SmallVector<spirv::StructType::MemberDecorationInfo> all;
  type.getMemberDecorations(all);
  for (const auto &info : all)
    if (info.memberIndex == member && info.decoration == decoration)
      return info.decorationValue;
  return {};
}

/// How many members of the pointer's block have the decoration, of how many.
static std::pair<unsigned, unsigned>
countDecorated(Type pointer, spirv::Decoration decoration) {
  auto block = dyn_cast<spirv::StructType>(stripArrays(getPointee(pointer)));
  if (!block)
    return {0, 0};
  SmallVector<spirv::StructType::MemberDecorationInfo> all;
  block.getMemberDecorations(all);
  return {
      llvm::count_if(
          all, [&](const auto &info) { return info.decoration == decoration; }),
      block.getNumElements()};
}

bool hasDecoratedMember(Type pointer, spirv::Decoration decoration) {
  return countDecorated(pointer, decoration).first;
}

bool isDecoratedThroughout(spirv::GlobalVariableOp variable,
                           spirv::Decoration decoration) {
  auto [decorated, members] = countDecorated(variable.getType(), decoration);
  return getDecoration(variable, decoration) ||
         (members && decorated == members);
}

bool isDecoratedAnywhere(spirv::GlobalVariableOp variable,
                         spirv::Decoration decoration) {
  return getDecoration(variable, decoration) ||
         hasDecoratedMember(variable.getType(), decoration);
}

unsigned getMatrixStride(spirv::StructType type, unsigned member) {
  auto stride = dyn_cast_or_null<IntegerAttr>(
      getMemberDecoration(type, member, spirv::Decoration::MatrixStride));
  return stride ? stride.getValue().getZExtValue() : 0;
}

bool isNumberedName(StringRef name) {
  return name.consume_front("_") && llvm::all_of(name, llvm::isDigit);
}

SmallVector<StringRef> getStrings(Attribute list) {
  SmallVector<StringRef> strings;
  if (auto array = dyn_cast_or_null<ArrayAttr>(list))
    for (Attribute element : array)
      if (auto text = dyn_cast<StringAttr>(element))
        strings.push_back(text);
  return strings;
}

StringRef getDebugName(Operation *op) {
  if (auto name = op->getDiscardableAttr(nameAttrName))
    return isa<StringAttr>(name) ? cast<StringAttr>(name).getValue() : "";
  auto symbol = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  StringRef name = symbol ? symbol.getValue() : "";
  return isNumberedName(name) ? "" : name;
}

SmallVector<std::pair<spirv::EntryPointOp, StringRef>>
getEntryPoints(spirv::ModuleOp module) {
  DenseMap<StringRef, ArrayRef<Attribute>> pendingNames;
  for (auto function : module.getOps<spirv::FuncOp>())
    if (auto names = function->getAttrOfType<ArrayAttr>(entryNamesAttrName))
      pendingNames[function.getName()] = names.getValue();
  SmallVector<std::pair<spirv::EntryPointOp, StringRef>> entries;
  for (auto entry : module.getOps<spirv::EntryPointOp>()) {
    ArrayRef<Attribute> &names = pendingNames[entry.getFn()];
    auto name =
        names.empty() ? nullptr : dyn_cast<StringAttr>(names.consume_front());
    entries.emplace_back(entry, name ? name.getValue() : entry.getFn());
  }
  // Names that are left over are further entry points of the same stage.
  for (auto entry : module.getOps<spirv::EntryPointOp>())
    for (Attribute name : std::exchange(pendingNames[entry.getFn()], {}))
      if (auto text = dyn_cast<StringAttr>(name))
        entries.emplace_back(entry, text.getValue());
  return entries;
}

std::pair<spirv::EntryPointOp, StringRef>
getChosenEntryPoint(spirv::ModuleOp module) {
  std::string wanted = isFromAir(module) ? "" : Options::of(module).entryPoint;
  for (auto entry : getEntryPoints(module))
    if (wanted.empty() || entry.second == wanted)
      return entry;
  return {};
}

bool isFromAir(spirv::ModuleOp module) {
  auto reflection = module->getAttrOfType<ReflectionAttr>(reflectionAttrName);
  return reflection && reflection.getStage();
}

SmallVector<Attribute> findGroupSize(spirv::ModuleOp module,
                                     spirv::EntryPointOp entry) {
  SmallVector<Attribute> size;
  for (Operation &op : *module.getBody()) {
    auto mode = dyn_cast<spirv::ExecutionModeOp>(op);
    if (mode && mode.getFn() == entry.getFn() &&
        mode.getExecutionMode() == spirv::ExecutionMode::LocalSize)
      size = llvm::to_vector(mode.getValues());
    auto global = dyn_cast<GlobalInstOp>(op);
    if (!global)
      continue;
    ArrayRef<Attribute> arguments = global.getArguments().getValue();
    if (getDecoration(global, spirv::Decoration::BuiltIn))
      return llvm::to_vector(arguments);
    if (global.getOpcode() == "OpExecutionModeId" && arguments.size() == 5 &&
        arguments.front() == entry.getFnAttr())
      size = llvm::to_vector(arguments.drop_front(2));
  }
  return size;
}

Type getArrayElement(Type type) {
  return TypeSwitch<Type, Type>(type)
      .Case<spirv::ArrayType, spirv::RuntimeArrayType>(
          [](auto array) { return array.getElementType(); })
      .Default(Type());
}

unsigned getArrayStride(Type type) {
  return TypeSwitch<Type, unsigned>(type)
      .Case<spirv::ArrayType, spirv::RuntimeArrayType>(
          [](auto array) { return array.getArrayStride(); })
      .Default(0u);
}

std::optional<uint32_t> getDefaultNumber(Operation *constant) {
  if (auto open = dyn_cast_or_null<spirv::SpecConstantOp>(constant))
    if (auto number = dyn_cast<IntegerAttr>(open.getDefaultValue()))
      return number.getValue().getZExtValue();
  auto fixed = dyn_cast_or_null<GlobalInstOp>(constant);
  if (!fixed || fixed.getOpcode() != "OpConstant" ||
      fixed.getArguments().empty())
    return std::nullopt;
  auto words = dyn_cast<DenseI32ArrayAttr>(fixed.getArguments()[0]);
  if (!words || words.empty())
    return std::nullopt;
  return words[0];
}

std::optional<uint32_t> getDefaultNumber(Attribute argument,
                                         SymbolTable &symbols) {
  if (auto number = dyn_cast<IntegerAttr>(argument))
    return number.getValue().getZExtValue();
  auto symbol = dyn_cast<FlatSymbolRefAttr>(argument);
  return getDefaultNumber(symbol ? symbols.lookup(symbol.getAttr()) : nullptr);
}

std::optional<uint32_t> getArrayLength(spirv::ModuleOp module,
                                       spirv::ArrayType type) {
  if (FlatSymbolRefAttr length = getSpecLength(module, type))
    return getDefaultNumber(SymbolTable::lookupSymbolIn(module, length));
  return type.getNumElements();
}

unsigned getPlainSize(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * getPlainSize(vector.getElementType());
  if (isa<spirv::PointerType>(type))
    return 8;
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() / 8 : 0;
}

Type stripArrays(Type type) {
  while (Type element = getArrayElement(type))
    type = element;
  return type;
}

Type getPointee(Type pointer) {
  return cast<spirv::PointerType>(pointer).getPointeeType();
}

spirv::StorageClass getStorageClass(Type pointer) {
  return cast<spirv::PointerType>(pointer).getStorageClass();
}

Type getSampledImageType(spirv::ImageType image) {
  // Upstream rejects a sampled texel buffer, so a literal struct stands in.
  if (image.getDim() == spirv::Dim::Buffer)
    return spirv::StructType::get(image);
  return spirv::SampledImageType::get(image);
}

spirv::ImageType getImageType(Type type) {
  auto standIn = dyn_cast<spirv::StructType>(type);
  if (standIn && !standIn.isIdentified() && standIn.getNumElements() == 1)
    type = standIn.getElementType(0);
  if (auto sampled = dyn_cast<spirv::SampledImageType>(type))
    type = sampled.getImageType();
  return dyn_cast<spirv::ImageType>(type);
}

bool isHandleType(Type type) {
  auto standIn = dyn_cast<spirv::StructType>(type);
  return getImageType(type) ||
         (standIn && standIn.getIdentifier() == "Sampler");
}

bool isStorageImage(spirv::ImageType type) {
  return type &&
         type.getSamplerUseInfo() == spirv::ImageSamplerUseInfo::NoSampler &&
         type.getDim() != spirv::Dim::SubpassData;
}

bool isStorageBuffer(Type pointer) {
  if (getStorageClass(pointer) == spirv::StorageClass::StorageBuffer)
    return true;
  auto block = dyn_cast<spirv::StructType>(stripArrays(getPointee(pointer)));
  return block && block.hasDecoration(spirv::Decoration::BufferBlock);
}

} // namespace mlir::air
