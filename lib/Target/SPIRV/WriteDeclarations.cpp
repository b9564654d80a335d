#include "AirDialect/Text.h"
#include "AirDialect/Toolchain.h"
#include "SPIRV/Opcodes.h"
#include "Target/SPIRV/Writer.h"

namespace mlir::air {

using grammar::Kind;
using spirv::StorageClass;

void appendString(Words &words, StringRef text) {
  size_t start = words.size();
  words.append(text.size() / 4 + 1, 0);
  for (auto [index, byte] : llvm::enumerate(text.bytes()))
    words[start + index / 4] |= uint32_t(byte) << 8 * (index % 4);
}

template <typename T>
static std::string print(T value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

Declarations::Declarations(spirv::ModuleOp module, uint32_t version)
    : module(module), version(version), requirements(module, version),
      current(module), builder(module) {
  for (Operation &op : *module.getBody()) {
    if (auto info = dyn_cast<TypeInfoOp>(op))
      typeInfos[info.getType()] = info;
    else if (auto name = op.getAttrOfType<StringAttr>("sym_name"))
      symbolOps[name] = &op;
  }
}

void Declarations::fail(const Twine &message) {
  if (!std::exchange(failed, true))
    emitError(current->getLoc(), message);
}

void Declarations::emit(Section &section, spv::Op opcode,
                        ArrayRef<uint32_t> operands) {
  if (operands.size() >= 0xffff)
    return fail(grammar::findInstruction(opcode)->name +
                " is longer than the 65535 words that SPIR-V allows");
  section.push_back((operands.size() + 1) << 16 | opcode);
  llvm::append_range(section, operands);
}

/// Declares a type (if `type` is zero) or a constant, unless an equal one is.
Id Declarations::intern(spv::Op opcode, Id type, ArrayRef<uint32_t> operands) {
  Words words = {type, opcode};
  llvm::append_range(words, operands);
  Id &id = interned[StringRef(reinterpret_cast<const char *>(words.data()),
                              words.size_in_bytes())];
  if (!id) {
    words[1] = id = newId();
    emit(globals, opcode, ArrayRef(words).drop_front(type ? 0 : 1));
  }
  return id;
}

Id Declarations::getExtendedSet(StringRef name) {
  Id &id = extendedSets[name];
  if (!id) {
    Words words = {id = newId()};
    appendString(words, name);
    emit(imports, spv::OpExtInstImport, words);
    if (name.starts_with("NonSemantic.") && version < grammar::version(6))
      requirements.addExtension("SPV_KHR_non_semantic_info");
  }
  return id;
}

Id Declarations::getFile(StringAttr name) {
  Id &id = files[name];
  if (!id) {
    Words words = {id = newId()};
    appendString(words, toUTF8(name));
    emit(sources, spv::OpString, words);
    emit(sources, spv::OpSource, {spv::SourceLanguageUnknown, 0, id});
  }
  return id;
}

void Declarations::addName(Id id, StringRef name) {
  Words words = {id};
  appendString(words, name);
  emit(names, spv::OpName, words);
}

void Declarations::addDecoration(Id id, std::optional<uint32_t> member,
                                 const grammar::Enumerant &decoration,
                                 Attribute value) {
  ArrayRef<Attribute> values(value);
  if (auto list = dyn_cast_or_null<ArrayAttr>(value))
    values = list.getValue();
  else if (!value || isa<UnitAttr>(value))
    values = {};
  if (values.size() != decoration.parameters.size())
    return fail("wrong operands for the decoration " + decoration.name);

  spv::Op opcode = member ? spv::OpMemberDecorate : spv::OpDecorate;
  Words words = {id};
  if (member)
    words.push_back(*member);
  words.push_back(decoration.value);
  requirements.add(decoration.availability);
  for (auto [parameter, operand] : llvm::zip(decoration.parameters, values)) {
    auto text = dyn_cast<StringAttr>(operand);
    const grammar::Enumerant *enumerant =
        text ? grammar::findEnumerant(parameter.kind, text) : nullptr;
    if (grammar::getCategory(parameter.kind) == grammar::Category::Id) {
      opcode = spv::OpDecorateId;
      appendArgument(words, operand);
    } else if (text && parameter.kind == Kind::LiteralString) {
      opcode = member ? spv::OpMemberDecorateString : spv::OpDecorateString;
      appendString(words, text);
    } else if (enumerant || isa<IntegerAttr>(operand)) {
      words.push_back(
          enumerant ? enumerant->value
                    : cast<IntegerAttr>(operand).getValue().getLimitedValue());
      requirements.add(parameter.kind, words.back());
    } else {
      fail(print(operand) + " is not a value of " + decoration.name);
    }
  }
  emit(annotations, opcode, words);
}

void Declarations::addDecoration(Id id, std::optional<uint32_t> member,
                                 uint32_t decoration, Attribute value) {
  if (const auto *row = grammar::findEnumerant(Kind::Decoration, decoration))
    return addDecoration(id, member, *row, value);
  fail("the SPIR-V grammar has no decoration " + Twine(decoration));
}

void Declarations::annotate(Id id, ArrayRef<NamedAttribute> attributes) {
  for (NamedAttribute attribute : attributes) {
    StringRef name = attribute.getName();
    Attribute value = attribute.getValue();
    if (name == nameAttrName && isa<StringAttr>(value))
      addName(id, cast<StringAttr>(value));
    else if (name == decorationsAttrName && isa<DictionaryAttr>(value))
      annotate(id, cast<DictionaryAttr>(value).getValue());
    else if (const auto *decoration = grammar::findDecoration(name))
      addDecoration(id, std::nullopt, *decoration, value);
  }
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Id Declarations::getType(Type type) {
  if (Id known = types.lookup(type))
    return known;
  Id id = declareType(type);
  // A pointer may have been declared on the way, by the struct it points to.
  auto [entry, isNew] = types.try_emplace(type, id);
  id = entry->second;
  if (isNew) {
    requirements.addType(type);
    describeType(id, typeInfos.lookup(type));
  }
  if (openStructs || !isa<spirv::StructType>(type))
    return id;
  while (!forwardPointers.empty()) {
    spirv::PointerType pointer = forwardPointers.pop_back_val();
    ++openStructs;
    Id pointee = getType(pointer.getPointeeType());
    --openStructs;
    emit(globals, spv::OpTypePointer,
         {types[pointer], uint32_t(pointer.getStorageClass()), pointee});
  }
  return id;
}

void Declarations::describeType(Id id, TypeInfoOp info) {
  if (!info)
    return;
  if (info.getTypeName())
    addName(id, *info.getTypeName());
  if (info.getStride())
    addDecoration(id, {}, spv::DecorationArrayStride, info.getStrideAttr());
  if (ArrayAttr spellings = info.getMemberSpellingsAttr())
    memberSpellings[id] = spellings;
  if (!info.getMemberNames())
    return;
  for (auto [index, name] :
       llvm::enumerate(info.getMemberNames()->getAsValueRange<StringAttr>())) {
    Words words = {id, uint32_t(index)};
    appendString(words, name);
    if (!name.empty())
      emit(names, spv::OpMemberName, words);
  }
}

/// A `length` of zero makes a runtime array.
Id Declarations::declareArray(Type element, Id length, unsigned stride) {
  Id elementId = getType(element), id = newId();
  if (length)
    emit(globals, spv::OpTypeArray, {id, elementId, length});
  else
    emit(globals, spv::OpTypeRuntimeArray, {id, elementId});
  if (stride)
    emit(annotations, spv::OpDecorate,
         {id, spv::DecorationArrayStride, stride});
  return id;
}

Id Declarations::declareStruct(spirv::StructType type) {
  if (const grammar::Instruction *opaque = getOpaqueInstruction(type)) {
    requirements.add(opaque->availability);
    return intern(opaque->opcode, 0, {});
  }
  Id id = newId();
  Words words = {id};
  ++openStructs;
  for (Type member : type.getElementTypes())
    words.push_back(getType(member));
  --openStructs;
  emit(globals, spv::OpTypeStruct, words);

  if (type.hasOffset())
    for (uint32_t index : llvm::seq(type.getNumElements()))
      emit(annotations, spv::OpMemberDecorate,
           {id, index, spv::DecorationOffset,
            uint32_t(type.getMemberOffset(index))});
  SmallVector<spirv::StructType::MemberDecorationInfo> ofMembers;
  type.getMemberDecorations(ofMembers);
  for (const auto &info : ofMembers)
    addDecoration(id, info.memberIndex, uint32_t(info.decoration),
                  info.decorationValue);
  SmallVector<spirv::StructType::StructDecorationInfo> ofStruct;
  type.getStructDecorations(ofStruct);
  for (const auto &info : ofStruct)
    addDecoration(id, {}, uint32_t(info.decoration), info.decorationValue);
  return id;
}

Id Declarations::declarePointer(spirv::PointerType type) {
  Type pointee = type.getPointeeType();
  auto storage = uint32_t(type.getStorageClass());
  if (openStructs && isa<spirv::StructType>(pointee) &&
      !types.contains(pointee)) {
    Id id = newId();
    emit(globals, spv::OpTypeForwardPointer, {id, storage});
    forwardPointers.push_back(type);
    return id;
  }
  Id pointeeId = getType(pointee);
  if (Id known = types.lookup(type))
    return known;
  return intern(spv::OpTypePointer, 0, {storage, pointeeId});
}

Id Declarations::declareType(Type type) {
  if (isa<NoneType>(type))
    return intern(spv::OpTypeVoid, 0, {});
  if (type.isInteger(1))
    return intern(spv::OpTypeBool, 0, {});
  if (auto integer = dyn_cast<IntegerType>(type))
    return intern(spv::OpTypeInt, 0, {integer.getWidth(), integer.isSigned()});
  if (type.isF16() || type.isF32() || type.isF64())
    return intern(spv::OpTypeFloat, 0, {type.getIntOrFloatBitWidth()});
#if AIR_HAS_COOPERATIVE_MATRICES
  if (type.isBF16())
    return intern(spv::OpTypeFloat, 0, {16, spv::FPEncodingBFloat16KHR});
  if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type))
    return intern(spv::OpTypeCooperativeMatrixKHR, 0,
                  {getType(matrix.getElementType()),
                   getConstant(uint32_t(matrix.getScope())),
                   getConstant(matrix.getRows()),
                   getConstant(matrix.getColumns()),
                   getConstant(uint32_t(matrix.getUse()))});
#endif
  if (spirv::ImageType image = getImageType(type); image && image != type)
    return intern(spv::OpTypeSampledImage, 0, {getType(image)});
  return TypeSwitch<Type, Id>(type)
      .Case([&](VectorType vector) {
        return intern(spv::OpTypeVector, 0,
                      {getType(vector.getElementType()),
                       uint32_t(vector.getNumElements())});
      })
      .Case([&](spirv::MatrixType matrix) {
        return intern(
            spv::OpTypeMatrix, 0,
            {getType(matrix.getColumnType()), matrix.getNumColumns()});
      })
      .Case([&](spirv::ImageType image) {
        return intern(spv::OpTypeImage, 0,
                      {getType(image.getElementType()),
                       uint32_t(image.getDim()), uint32_t(image.getDepthInfo()),
                       uint32_t(image.getArrayedInfo()),
                       uint32_t(image.getSamplingInfo()),
                       uint32_t(image.getSamplerUseInfo()),
                       uint32_t(image.getImageFormat())});
      })

      .Case([&](spirv::ArrayType array) {
        FlatSymbolRefAttr length = getSpecLength(module, array);
        return declareArray(array.getElementType(),
                            length ? getSymbol(length.getAttr())
                                   : getConstant(array.getNumElements()),
                            array.getArrayStride());
      })
      .Case([&](spirv::RuntimeArrayType array) {
        return declareArray(array.getElementType(), 0, array.getArrayStride());
      })
      .Case([&](spirv::StructType members) { return declareStruct(members); })
      .Case([&](spirv::PointerType pointer) { return declarePointer(pointer); })
      .Case([&](FunctionType function) {
        Words words = {getType(function.getNumResults()
                                   ? function.getResult(0)
                                   : builder.getNoneType())};
        for (Type parameter : function.getInputs())
          words.push_back(getType(parameter));
        return intern(spv::OpTypeFunction, 0, words);
      })
      .Default([&](Type) {
        fail("SPIR-V for Vulkan has no type " + print(type));
        return newId();
      });
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Id Declarations::getConstant(Attribute value, Type type) {
  if (Id known = constants.lookup({value, type}))
    return known;
  Id id = declareConstant(value, type);
  return constants[{value, type}] = id;
}

Id Declarations::getConstant(uint32_t value) {
  return intern(spv::OpConstant, getType(builder.getI32Type()), {value});
}

Id Declarations::getUndef(Type type) {
  return intern(spv::OpUndef, getType(type), {});
}

Id Declarations::declareScalar(const APInt &bits, Type type) {
  if (type.isInteger(1))
    return intern(bits.isZero() ? spv::OpConstantFalse : spv::OpConstantTrue,
                  getType(type), {});
  return intern(spv::OpConstant, getType(type), getNumberWords(bits, type));
}

Id Declarations::declareElements(DenseElementsAttr elements, int64_t &next,
                                 Type type) {
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (isa<spirv::RuntimeArrayType>(type) || next >= elements.size()) {
    fail("the constant does not fit its type");
    return 0;
  }
  if (!composite)
    return declareScalar(
        isa<DenseIntElementsAttr>(elements)
            ? elements.getValues<APInt>()[next++]
            : elements.getValues<APFloat>()[next++].bitcastToAPInt(),
        type);
  Words words;
  for (unsigned index = 0; index < composite.getNumElements() && !failed;
       ++index)
    words.push_back(
        declareElements(elements, next, composite.getElementType(index)));
  return intern(spv::OpConstantComposite, getType(type), words);
}

Id Declarations::declareConstant(Attribute value, Type type) {
  if (isa<IntegerAttr, FloatAttr>(value))
    return declareScalar(getBits(value), type);
  if (isa<UnitAttr>(value))
    return intern(spv::OpConstantNull, getType(type), {});
  if (auto symbol = dyn_cast<FlatSymbolRefAttr>(value))
    return getSymbol(symbol.getAttr());
  if (auto elements = dyn_cast<DenseIntOrFPElementsAttr>(value)) {
    int64_t next = 0;
    return declareElements(elements, next, type);
  }
  auto list = dyn_cast<ArrayAttr>(value);
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!list || !composite || !composite.hasCompileTimeKnownNumElements() ||
      list.size() != composite.getNumElements()) {
    fail(print(value) + " is not a constant of type " + print(type));
    return 0;
  }
  Words words;
  for (auto [index, element] : llvm::enumerate(list))
    words.push_back(getConstant(element, composite.getElementType(index)));
  return intern(spv::OpConstantComposite, getType(type), words);
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

void Declarations::appendArgument(Words &words, Attribute argument) {
  TypeSwitch<Attribute>(argument)
      .Case([&](DenseI32ArrayAttr literals) {
        llvm::append_range(words, literals.asArrayRef());
      })
      .Case([&](StringAttr text) { appendString(words, text); })
      .Case([&](TypeAttr type) { words.push_back(getType(type.getValue())); })
      .Case([&](FlatSymbolRefAttr symbol) {
        words.push_back(getSymbol(symbol.getAttr()));
      })
      .Case([&](TypedAttr value) {
        words.push_back(getConstant(value, value.getType()));
      })
      .Default([&](Attribute) {
        fail(print(argument) + " is not an operand of an instruction");
      });
}

void Declarations::declareVariable(Id id, spirv::GlobalVariableOp variable) {
  Type pointee = getPointee(variable.getType());
  StorageClass storage = variable.storageClass();
  Words words = {getType(variable.getType()), id, uint32_t(storage)};
  Attribute initializer = variable->getAttr(initializerAttrName);
  if (variable.getInitializer())
    initializer = variable.getInitializerAttr();
  // Vulkan allows only OpConstantNull there, which was read as a zero.
  if (storage == StorageClass::Workgroup &&
      isa_and_nonnull<IntegerAttr, FloatAttr, DenseElementsAttr>(initializer))
    initializer = UnitAttr::get(variable.getContext());
  if (initializer)
    words.push_back(getConstant(initializer, pointee));
  emit(globals, spv::OpVariable, words);
  requirements.addVariable(variable);

  auto block = dyn_cast<spirv::StructType>(stripArrays(pointee));
  if (block &&
      llvm::is_contained({StorageClass::StorageBuffer, StorageClass::Uniform,
                          StorageClass::PushConstant},
                         storage) &&
      !block.hasDecoration(spirv::Decoration::Block) &&
      !block.hasDecoration(spirv::Decoration::BufferBlock) &&
      blocks.insert(block).second)
    emit(annotations, spv::OpDecorate, {getType(block), spv::DecorationBlock});
}

void Declarations::declareSpecConstant(Id id, spirv::SpecConstantOp constant) {
  Type type = constant.getDefaultValue().getType();
  APInt bits = getBits(constant.getDefaultValue());
  Words words = {getType(type), id};
  if (type.isInteger(1))
    return emit(globals,
                bits.isZero() ? spv::OpSpecConstantFalse
                              : spv::OpSpecConstantTrue,
                words);
  words.append(getNumberWords(bits, type));
  emit(globals, spv::OpSpecConstant, words);
}

void Declarations::declareGlobal(Id id, GlobalInstOp global) {
  const grammar::Instruction &instruction = *getInstruction(global);
  requirements.add(instruction.availability);
  Words words;
  if (instruction.hasType)
    words.push_back(getType(*global.getType()));
  if (instruction.hasResult)
    words.push_back(id);
  ArrayRef<Attribute> arguments = global.getArguments().getValue();
  if (instruction.opcode == spv::OpExtInst && !arguments.empty() &&
      isa<StringAttr>(arguments.front()))
    words.push_back(
        getExtendedSet(cast<StringAttr>(arguments.consume_front())));
  for (Attribute argument : arguments)
    appendArgument(words, argument);
  if (instruction.opcode == spv::OpExecutionMode && words.size() > 1)
    requirements.add(grammar::Kind::ExecutionMode, words[1]);
  Section &section = instruction.opcode == spv::OpModuleProcessed ? processes
                     : grammar::isDebug(instruction.opcode)       ? sources
                     : grammar::isModeSetting(instruction.opcode) ? modes
                                                                  : globals;
  emit(section, instruction.opcode, words);
}

Id Declarations::getSymbol(StringAttr name) {
  auto [entry, isNew] = symbols.try_emplace(name, bound);
  if (!isNew)
    return entry->second;
  Id id = newId();
  Operation *op = lookUp(name);
  if (!op) {
    fail("there is no symbol @" + name.getValue());
    return id;
  }
  TypeSwitch<Operation *>(op)
      .Case([&](spirv::GlobalVariableOp var) { declareVariable(id, var); })
      .Case([&](spirv::SpecConstantOp spec) { declareSpecConstant(id, spec); })
      .Case([&](GlobalInstOp global) { declareGlobal(id, global); })
      .Case([&](spirv::SpecConstantCompositeOp composite) {
        Words words = {getType(composite.getType()), id};
        for (Attribute constituent : composite.getConstituents())
          appendArgument(words, constituent);
        emit(globals, spv::OpSpecConstantComposite, words);
        if (op->getParentOp()->getAttr(workgroupSizeAttrName) == name)
          annotate(id,
                   NamedAttribute(
                       grammar::getDecorationAttrName(spv::DecorationBuiltIn),
                       StringAttr::get(op->getContext(), "WorkgroupSize")));
      })
      .Case([](spirv::FuncOp) {})
      .Default([&](Operation *) {
        fail("cannot write " + op->getName().getStringRef() + " as SPIR-V");
      });
  if (isa<GlobalInstOp>(op) && !getInstruction(op)->hasResult)
    return id;
  if (!op->hasAttr(nameAttrName) && !isNumberedName(name))
    addName(id, getDebugName(op));
  annotate(id, op->getAttrDictionary().getValue());
  return id;
}

} // namespace mlir::air
