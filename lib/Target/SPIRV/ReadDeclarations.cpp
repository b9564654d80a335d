#include "SPIRV/Opcodes.h"
#include "Target/SPIRV/Reader.h"

namespace mlir::air::reader {

using grammar::Kind;

constexpr unsigned maxTypeDepth = 1024;

template <typename Enum>
static Enum expectKnown(std::optional<Enum> value, const Parsed &instruction) {
  if (!value)
    refuse("the SPIR-V dialect lacks an enumerator of this " +
           instruction.grammar->name);
  return *value;
}

ModuleReader::ModuleReader(ArrayRef<Parsed> instructions, Id bound,
                           uint64_t fingerprint, spirv::ModuleOp module)
    : builder(OpBuilder::atBlockEnd(module.getBody())),
      instructions(instructions), nextFreeId(bound), fingerprint(fingerprint),
      module(module), loc(module.getLoc()) {}

const Parsed &ModuleReader::getDefinition(Id id) const {
  const Parsed *definition = definitions.lookup(id);
  if (!definition)
    refuse("%" + Twine(id) + " is not defined");
  return *definition;
}

//===----------------------------------------------------------------------===//
// Names and decorations
//===----------------------------------------------------------------------===//

void ModuleReader::applyGroup(const Parsed &instruction) {
  bool toMembers = instruction.getOpcode() == spv::OpGroupMemberDecorate;
  auto group = llvm::to_vector(findDecorations(instruction.getWord(0)));
  if (getDefinition(instruction.getWord(0)).getOpcode() !=
          spv::OpDecorationGroup ||
      group.size() > 256)
    refuse("%" + Twine(instruction.getWord(0)) + " is not a decoration group");
  for (unsigned index = 1; index < instruction.operands.size();
       index += 1 + toMembers)
    for (Decoration decoration : group) {
      if (toMembers)
        decoration.member = instruction.getWord(index + 1);
      decorations[instruction.getWord(index)].push_back(decoration);
    }
}

/// Notes what must be known before the instructions that it concerns.
void ModuleReader::collect(const Parsed &instruction) {
  if (instruction.result)
    definitions[instruction.result] = &instruction;
  switch (instruction.getOpcode()) {
  case spv::OpName:
    names[instruction.getWord(0)] = instruction.getString(1);
    break;
  case spv::OpMemberName:
    memberNames[instruction.getWord(0)][instruction.getWord(1)] =
        instruction.getString(2);
    break;
  case spv::OpDecorate:
  case spv::OpDecorateId:
  case spv::OpDecorateString:
    decorations[instruction.getWord(0)].push_back({&instruction, 1, {}});
    break;
  case spv::OpMemberDecorate:
  case spv::OpMemberDecorateString:
    decorations[instruction.getWord(0)].push_back(
        {&instruction, 2, instruction.getWord(1)});
    break;
  case spv::OpGroupDecorate:
  case spv::OpGroupMemberDecorate:
    applyGroup(instruction);
    break;
  case spv::OpEntryPoint:
    entryNames[instruction.getWord(1)].push_back(instruction.getString(2));
    break;
  default:
    break;
  }
}

ArrayRef<ModuleReader::Decoration> ModuleReader::findDecorations(Id id) const {
  auto found = decorations.find(id);
  return found == decorations.end() ? ArrayRef<Decoration>() : found->second;
}

Attribute ModuleReader::getValue(const Decoration &decoration,
                                 Type integerType) {
  const Parsed &instruction = *decoration.instruction;
  const auto *row =
      grammar::findEnumerant(Kind::Decoration, decoration.getKind());
  if (!row)
    refuse("the SPIR-V grammar has no decoration " +
           Twine(decoration.getKind()));
  SmallVector<Attribute> values;
  for (auto [offset, parameter] : llvm::enumerate(row->parameters)) {
    unsigned index = decoration.first + 1 + offset;
    uint32_t word = instruction.getWord(index);
    if (instruction.isId(index))
      values.push_back(getArgument(word));
    else if (parameter.kind == Kind::LiteralString)
      values.push_back(builder.getStringAttr(instruction.getString(index)));
    else if (const auto *name = grammar::findEnumerant(parameter.kind, word))
      values.push_back(builder.getStringAttr(name->name));
    else
      values.push_back(IntegerAttr::get(
          integerType, APInt(integerType.getIntOrFloatBitWidth(), word)));
  }
  if (values.empty())
    return builder.getUnitAttr();
  return values.size() == 1 ? values.front() : builder.getArrayAttr(values);
}

NamedAttrList ModuleReader::getDecorations(Id id) {
  NamedAttrList attributes;
  for (const Decoration &decoration : findDecorations(id)) {
    if (decoration.getKind() == spv::DecorationLinkageAttributes)
      refuse("Vulkan cannot link modules");
    Attribute value = getValue(decoration, builder.getI32Type());
    attributes.set(grammar::getDecorationAttrName(decoration.getKind()), value);
  }
  return attributes;
}

FlatSymbolRefAttr ModuleReader::getSymbol(Id id) {
  FlatSymbolRefAttr &symbol = symbols[id];
  if (symbol)
    return symbol;
  auto entry = entryNames.find(id);
  StringRef name = entry == entryNames.end() ? getName(id) : entry->second[0];
  if (name.empty() || isNumberedName(name) || !takenNames.insert(name).second)
    return symbol =
               FlatSymbolRefAttr::get(builder.getStringAttr("_" + Twine(id)));
  return symbol = FlatSymbolRefAttr::get(builder.getStringAttr(name));
}

void ModuleReader::define(Id id, Operation *symbol) {
  symbolOps[id] = symbol;
  for (NamedAttribute decoration : getDecorations(id))
    symbol->setAttr(decoration.getName(), decoration.getValue());
  if (names.contains(id) ? SymbolTable::getSymbolName(symbol) != getName(id) ||
                               isNumberedName(getName(id))
                         : !getDebugName(symbol).empty())
    symbol->setAttr(nameAttrName, builder.getStringAttr(getName(id)));
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

unsigned ModuleReader::getStride(Id id) const {
  for (const Decoration &decoration : findDecorations(id))
    if (decoration.getKind() == spv::DecorationArrayStride)
      return decoration.instruction->getWord(decoration.first + 1);
  return 0;
}

Type ModuleReader::getType(Id id) {
  if (Type known = types.lookup(id))
    return known;
  if (++typeDepth > maxTypeDepth)
    refuse("types are nested more than " + Twine(maxTypeDepth) + " deep");
  Type type = readType(getDefinition(id));
  --typeDepth;
  return types[id] = type;
}

/// The type that an operand names. Only a pointer may be defined later, so no
/// type contains itself.
Type ModuleReader::getPart(const Parsed &type, unsigned operand) {
  const Parsed &part = getDefinition(type.getWord(operand));
  if (&part >= &type && part.getOpcode() != spv::OpTypePointer)
    refuse("%" + Twine(part.result) + " is used before it is defined");
  return getType(part.result);
}

Type ModuleReader::readImage(const Parsed &type) {
  return spirv::ImageType::get(
      getPart(type, 0), expectKnown(spirv::symbolizeDim(type.getWord(1)), type),
      expectKnown(spirv::symbolizeImageDepthInfo(type.getWord(2)), type),
      expectKnown(spirv::symbolizeImageArrayedInfo(type.getWord(3)), type),
      expectKnown(spirv::symbolizeImageSamplingInfo(type.getWord(4)), type),
      expectKnown(spirv::symbolizeImageSamplerUseInfo(type.getWord(5)), type),
      expectKnown(spirv::symbolizeImageFormat(type.getWord(6)), type));
}

Type ModuleReader::readArray(const Parsed &type) {
  Type element = getPart(type, 0);
  const Parsed &length = getDefinition(type.getWord(1));
  if (length.getOpcode() != spv::OpConstant)
    return getSpecArrayType(module, element, getSymbol(length.result),
                            getStride(type.result));
  uint64_t count = length.getNumber(0, 64).getZExtValue();
  if (count == 0 || count >= firstSpecLength)
    refuse("an array has " + Twine(count) + " elements");
  return spirv::ArrayType::get(element, count, getStride(type.result));
}

Type ModuleReader::readStruct(const Parsed &type) {
  StringRef stem =
      getName(type.result).take_while(llvm::isAlpha).take_front(32);
  auto result = spirv::StructType::getIdentified(
      builder.getContext(),
      llvm::formatv("{0}_{1}_{2:x-}", stem, type.result, fingerprint).str());
  types[type.result] = result;
  SmallVector<Type> members;
  for (unsigned index : llvm::seq(type.operands.size()))
    members.push_back(getPart(type, index));

  // The type has room for offsets only if every member has one.
  std::map<uint32_t, uint32_t> offsets;
  for (const Decoration &decoration : findDecorations(type.result)) {
    if (decoration.member >= members.size())
      refuse("a decoration names a member that the struct lacks");
    if (decoration.member && decoration.getKind() == spv::DecorationOffset)
      offsets[*decoration.member] =
          decoration.instruction->getWord(decoration.first + 1);
  }
  if (offsets.size() != members.size())
    offsets.clear();

  SmallVector<spirv::StructType::MemberDecorationInfo> ofMembers;
  SmallVector<spirv::StructType::StructDecorationInfo> ofStruct;
  for (const Decoration &decoration : findDecorations(type.result)) {
    auto kind = expectKnown(spirv::symbolizeDecoration(decoration.getKind()),
                            *decoration.instruction);
    // In a type's text, a number reads back as an i64.
    Attribute value = getValue(decoration, builder.getI64Type());
    if (!decoration.member)
      ofStruct.emplace_back(kind, value);
    else if (kind != spirv::Decoration::Offset || offsets.empty())
      ofMembers.emplace_back(*decoration.member, kind, value);
  }
  llvm::sort(ofMembers);
  llvm::sort(ofStruct);
  ofMembers.erase(llvm::unique(ofMembers), ofMembers.end());
  if (failed(result.trySetBody(
          members, llvm::to_vector(llvm::make_second_range(offsets)), ofMembers,
          ofStruct)))
    refuse("the struct %" + Twine(type.result) + " is defined twice");
  return result;
}

Type ModuleReader::readType(const Parsed &type) {
  MLIRContext *context = builder.getContext();
  auto isCount = [](uint32_t count) { return count >= 2 && count <= 4; };
  switch (type.getOpcode()) {
  case spv::OpTypeVoid:
    return builder.getNoneType();
  case spv::OpTypeBool:
    return builder.getI1Type();
  case spv::OpTypeInt:
    if (!llvm::is_contained({8u, 16u, 32u, 64u}, type.getWord(0)))
      break;
    return IntegerType::get(context, type.getWord(0),
                            type.getWord(1) ? IntegerType::Signed
                                            : IntegerType::Signless);
  case spv::OpTypeFloat:
    if (type.getWord(0) == 16)
      return builder.getF16Type();
    if (type.getWord(0) == 32)
      return builder.getF32Type();
    if (type.getWord(0) == 64)
      return builder.getF64Type();
    break;
  case spv::OpTypeVector:
    if (!getPart(type, 0).isIntOrFloat() || !isCount(type.getWord(1)))
      break;
    return VectorType::get(type.getWord(1), getPart(type, 0));
  case spv::OpTypeMatrix:
    if (!spirv::MatrixType::isValidColumnType(getPart(type, 0)) ||
        !isCount(type.getWord(1)))
      break;
    return spirv::MatrixType::get(getPart(type, 0), type.getWord(1));
  case spv::OpTypeImage:
    return readImage(type);
  case spv::OpTypeSampledImage:
    if (auto image = dyn_cast<spirv::ImageType>(getPart(type, 0)))
      return getSampledImageType(image);
    break;
  case spv::OpTypeArray:
    return readArray(type);
  case spv::OpTypeRuntimeArray:
    return spirv::RuntimeArrayType::get(getPart(type, 0),
                                        getStride(type.result));
  case spv::OpTypeStruct:
    return readStruct(type);
  case spv::OpTypePointer:
    return spirv::PointerType::get(
        getPart(type, 1),
        expectKnown(spirv::symbolizeStorageClass(type.getWord(0)), type));
  case spv::OpTypeFunction: {
    SmallVector<Type> parameters, results;
    for (unsigned index : llvm::seq<unsigned>(1, type.operands.size()))
      parameters.push_back(getPart(type, index));
    if (!isa<NoneType>(getPart(type, 0)))
      results.push_back(getPart(type, 0));
    return builder.getFunctionType(parameters, results);
  }
  default:
    if (grammar::declaresType(type.grammar->opcode) && type.operands.empty())
      return getOpaqueType(context, *type.grammar);
  }
  refuse("%" + Twine(type.result) + " (" + type.grammar->name +
         ") is not a type that we can read");
}

void ModuleReader::describeType(const Parsed &declaration) {
  Id id = declaration.result;
  Type type = getType(id);
  IntegerAttr stride;
  if (isa<spirv::PointerType>(type) && getStride(id)) {
    // The dialect has one pointer type for a pointee and a storage class.
    if (pointerStrides.try_emplace(type, getStride(id)).first->second !=
        getStride(id))
      refuse("two pointer types differ in nothing but their ArrayStride");
  }
  if (unsigned known = pointerStrides.lookup(type))
    stride = builder.getI32IntegerAttr(known);
  ArrayAttr members;
  if (auto found = memberNames.find(id);
      found != memberNames.end() && isa<spirv::StructType>(type)) {
    SmallVector<StringRef> list(declaration.operands.size());
    for (auto [index, name] : found->second)
      if (index < list.size())
        list[index] = name;
    members = builder.getStrArrayAttr(list);
  }
  StringAttr name =
      getName(id).empty() ? nullptr : builder.getStringAttr(getName(id));
  if (name || members || stride)
    TypeInfoOp::create(builder, loc, TypeAttr::get(type), name, members, stride,
                       /*member_spellings=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Constants and other symbols
//===----------------------------------------------------------------------===//

TypedAttr ModuleReader::readScalar(const Parsed &constant) {
  Type type = getType(constant.type);
  if (!type.isIntOrFloat() || type.isInteger(1) != constant.operands.empty())
    refuse("the constant %" + Twine(constant.result) + " has the wrong type");
  if (type.isInteger(1))
    return builder.getBoolAttr(
        llvm::is_contained({spv::OpConstantTrue, spv::OpSpecConstantTrue},
                           constant.grammar->opcode));
  APInt bits = constant.getNumber(0, type.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(real, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

TypedAttr ModuleReader::readPlainConstant(const Parsed &constant) {
  spv::Op opcode = constant.getOpcode();
  if (opcode == spv::OpConstant || opcode == spv::OpConstantTrue ||
      opcode == spv::OpConstantFalse)
    return readScalar(constant);
  if (opcode != spv::OpConstantNull && opcode != spv::OpConstantComposite)
    return {};
  Type type = getType(constant.type);
  if (!getElementTypeOrSelf(type).isIntOrFloat())
    return {};
  if (opcode == spv::OpConstantNull)
    return builder.getZeroAttr(type);
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getNumElements() != int64_t(constant.operands.size()))
    return {};
  SmallVector<Attribute> lanes;
  for (unsigned index : llvm::seq(constant.operands.size())) {
    TypedAttr lane = getPlainConstant(constant.getWord(index));
    if (!lane || lane.getType() != vector.getElementType())
      return {};
    lanes.push_back(lane);
  }
  return DenseElementsAttr::get(vector, lanes);
}

Attribute ModuleReader::getArgument(Id id) {
  if (TypedAttr constant = getPlainConstant(id))
    return constant;
  const Parsed &definition = getDefinition(id);
  if (definition.getOpcode() == spv::OpExtInstImport)
    return builder.getStringAttr(definition.getString(0));
  if (definition.getOpcode() == spv::OpConstant) // Not read yet.
    return readScalar(definition);
  if (grammar::declaresType(definition.grammar->opcode))
    return TypeAttr::get(getType(id));
  return getSymbol(id);
}

void ModuleReader::readGlobal(const Parsed &instruction) {
  SmallVector<Attribute> arguments;
  for (auto [index, operand] : llvm::enumerate(instruction.operands)) {
    if (instruction.isId(index))
      arguments.push_back(getArgument(instruction.getWord(index)));
    else if (operand.type == SPV_OPERAND_TYPE_LITERAL_STRING)
      arguments.push_back(builder.getStringAttr(instruction.getString(index)));
    else
      arguments.push_back(builder.getDenseI32ArrayAttr(
          SmallVector<int32_t>(instruction.getWords(index))));
  }
  Id id = instruction.result ? instruction.result : nextFreeId++;
  define(id, GlobalInstOp::create(
                 builder, loc, getSymbol(id).getValue(),
                 instruction.grammar->name, builder.getArrayAttr(arguments),
                 instruction.type ? TypeAttr::get(getType(instruction.type))
                                  : nullptr));
}

void ModuleReader::readVariable(const Parsed &variable) {
  auto type = dyn_cast<spirv::PointerType>(getType(variable.type));
  if (!type)
    refuse("the variable %" + Twine(variable.result) + " is not a pointer");
  auto op = spirv::GlobalVariableOp::create(
      builder, loc, type, getSymbol(variable.result).getValue());
  if (variable.operands.size() > 1)
    setInitializer(op, getArgument(variable.getWord(1)));
  define(variable.result, op);
}

void ModuleReader::readEntryPoint(const Parsed &entry) {
  // Upstream has one op for a function and a stage; the function has the names.
  if (!entryKinds.insert({entry.getWord(1), entry.getWord(0) & INT32_MAX})
           .second)
    return;
  llvm::SetVector<Attribute> interface;
  for (unsigned index : llvm::seq<unsigned>(3, entry.operands.size()))
    interface.insert(getSymbol(entry.getWord(index)));
  spirv::EntryPointOp::create(
      builder, loc,
      expectKnown(spirv::symbolizeExecutionModel(entry.getWord(0)), entry),
      getSymbol(entry.getWord(1)).getValue(),
      builder.getArrayAttr(interface.getArrayRef()));
}

void ModuleReader::readDeclaration(const Parsed &instruction) {
  Id id = instruction.result;
  switch (instruction.getOpcode()) {
  case spv::OpMemoryModel:
    module.setAddressingModel(expectKnown(
        spirv::symbolizeAddressingModel(instruction.getWord(0)), instruction));
    return module.setMemoryModel(expectKnown(
        spirv::symbolizeMemoryModel(instruction.getWord(1)), instruction));
  case spv::OpEntryPoint:
    return readEntryPoint(instruction);
  case spv::OpExecutionMode:
    if (auto mode = spirv::symbolizeExecutionMode(instruction.getWord(1))) {
      SmallVector<int32_t> values(instruction.words.drop_front(3));
      spirv::ExecutionModeOp::create(
          builder, loc, getSymbol(instruction.getWord(0)).getValue(), *mode,
          builder.getI32ArrayAttr(values));
      return;
    }
    return readGlobal(instruction);
  case spv::OpVariable:
    return readVariable(instruction);
  case spv::OpSpecConstant:
  case spv::OpSpecConstantTrue:
  case spv::OpSpecConstantFalse:
    return define(id, spirv::SpecConstantOp::create(builder, loc,
                                                    getSymbol(id).getValue(),
                                                    readScalar(instruction)));
  case spv::OpName:
  case spv::OpMemberName:
  case spv::OpLine:
  case spv::OpNoLine:
  case spv::OpExtInstImport:
  case spv::OpTypeForwardPointer:
    return;
  default:
    break;
  }
  if (grammar::isAnnotation(instruction.grammar->opcode))
    return;
  if (grammar::declaresType(instruction.grammar->opcode))
    return describeType(instruction);
  TypedAttr constant = readPlainConstant(instruction);
  // A plain constant needs a symbol only to keep its name or decorations.
  if (!constant || !getName(id).empty() || !findDecorations(id).empty())
    readGlobal(instruction);
  if (constant)
    constants[id] = constant;
}

void ModuleReader::read() {
  for (const Parsed &instruction : instructions)
    collect(instruction);
  SmallVector<StringRef> capabilities, extensions;
  SmallVector<std::pair<spirv::FuncOp, ArrayRef<Parsed>>> bodies;
  for (ArrayRef<Parsed> rest = instructions; !rest.empty();) {
    const Parsed &instruction = rest.consume_front();
    if (instruction.getOpcode() == spv::OpCapability) {
      const auto *row =
          grammar::findEnumerant(Kind::Capability, instruction.getWord(0));
      if (!row)
        refuse("unknown capability " + Twine(instruction.getWord(0)));
      capabilities.push_back(row->name);
    } else if (instruction.getOpcode() == spv::OpExtension) {
      extensions.push_back(instruction.getString(0));
    } else if (instruction.getOpcode() != spv::OpFunction) {
      readDeclaration(instruction);
    } else {
      ArrayRef<Parsed> body = rest.take_until([](const Parsed &next) {
        return next.getOpcode() == spv::OpFunctionEnd;
      });
      auto type = dyn_cast<FunctionType>(getType(instruction.getWord(1)));
      if (!type || body.size() == rest.size())
        refuse("the function %" + Twine(instruction.result) + " is incomplete");
      rest = rest.drop_front(body.size() + 1);
      auto function = spirv::FuncOp::create(
          builder, loc, getSymbol(instruction.result).getValue(), type,
          spirv::FunctionControl(instruction.getWord(0) & 0xf));
      define(instruction.result, function);
      auto entries = entryNames.lookup(instruction.result);
      if (entries.size() > 1 || llvm::any_of(entries, [&](StringRef name) {
            return name != function.getName();
          }))
        function->setAttr(entryNamesAttrName, builder.getStrArrayAttr(entries));
      bodies.emplace_back(function, body);
    }
  }
  module->setAttr(capabilitiesAttrName, builder.getStrArrayAttr(capabilities));
  module->setAttr(extensionsAttrName, builder.getStrArrayAttr(extensions));
  for (auto [function, body] : bodies)
    readFunctionBody(*this, function, body);
}

} // namespace mlir::air::reader
