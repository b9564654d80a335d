// Reads a function body as a flat graph of blocks.
#include "SPIRV/Opcodes.h"
#include "Target/SPIRV/Reader.h"

namespace mlir::air::reader {
namespace {

/// An instruction's operands, as `spirv.mlir.inst` has them.
struct Operands {
  SmallVector<Value> ids;
  SmallVector<int32_t> literals;
};

class FunctionReader {
public:
  FunctionReader(ModuleReader &module, spirv::FuncOp function)
      : module(module), function(function), builder(function.getContext()),
        loc(function.getLoc()) {}
  void read(ArrayRef<Parsed> body);

private:
  Value getValue(Id id);
  Block *getBlock(Id label);
  NamedAttrList getAttributes(Id id);
  Operands getOperands(const Parsed &instruction, unsigned first);
  void readParameter(const Parsed &parameter, unsigned index);
  void readPhi(const Parsed &phi);
  void readMerge(const Parsed &merge);
  void readBranch(const Parsed &branch, Id from);
  Operation *createUpstreamOp(const grammar::Instruction &instruction,
                              Location at, Type type, const Operands &operands);
  Operation *createOp(const Parsed &instruction, bool isAnnotated);
  void readInstruction(const Parsed &instruction);

  ModuleReader &module;
  spirv::FuncOp function;
  OpBuilder builder;
  Location loc;
  Id currentLabel = 0;
  /// The last of the constants and references that start the entry block.
  Operation *lastReference = nullptr;
  DenseMap<Id, Value> values;
  DenseMap<Id, Block *> blocks;
  /// What the phis of the second block take from the first.
  DenseMap<std::pair<Id, Id>, SmallVector<Id>> edgeValues;
  DenseSet<Id> mergeTargets;
  /// These wait until the values that they pass to phis are read.
  SmallVector<std::pair<const Parsed *, Id>> branches;
};

} // namespace

Value FunctionReader::getValue(Id id) {
  if (Value known = values.lookup(id))
    return known;
  auto atEntry = OpBuilder::atBlockBegin(&function.front());
  if (lastReference)
    atEntry.setInsertionPointAfter(lastReference);
  Value value;
  if (TypedAttr constant = module.getPlainConstant(id))
    value = spirv::ConstantOp::create(atEntry, function.getLoc(),
                                      constant.getType(), constant);
  else if (Operation *symbol = module.getSymbolOp(id))
    value = createReference(atEntry, function.getLoc(), symbol);
  else
    refuse("%" + Twine(id) + " is not a value where it is used");
  lastReference = value.getDefiningOp();
  return values[id] = value;
}

Block *FunctionReader::getBlock(Id label) {
  Block *block = blocks.lookup(label);
  if (!block)
    refuse("%" + Twine(label) + " is not a block of its function");
  return block;
}

NamedAttrList FunctionReader::getAttributes(Id id) {
  NamedAttrList attributes = module.getDecorations(id);
  if (StringRef name = module.getName(id); !name.empty())
    attributes.set(nameAttrName, builder.getStringAttr(name));
  return attributes;
}

Operands FunctionReader::getOperands(const Parsed &instruction,
                                     unsigned first) {
  Operands operands;
  for (unsigned index = first; index < instruction.operands.size(); ++index) {
    if (instruction.isId(index))
      operands.ids.push_back(getValue(instruction.getWord(index)));
    else
      llvm::append_range(operands.literals, instruction.getWords(index));
  }
  return operands;
}

static bool isPhysicalPointer(Type type) {
  return isa<spirv::PointerType>(type) &&
         getStorageClass(type) == spirv::StorageClass::PhysicalStorageBuffer;
}

void FunctionReader::readParameter(const Parsed &parameter, unsigned index) {
  if (index >= function.getNumArguments())
    refuse("a function has more parameters than its type");
  BlockArgument argument = function.getArgument(index);
  values[parameter.result] = argument;
  NamedAttrList attributes;
  NamedAttrList decorations = module.getDecorations(parameter.result);
  if (!decorations.empty())
    attributes.set(decorationsAttrName, builder.getDictionaryAttr(decorations));
  if (StringRef name = module.getName(parameter.result); !name.empty())
    attributes.set(nameAttrName, builder.getStringAttr(name));
  // Upstream's verifier wants to see an aliasing decoration in its own
  // attribute. Only ours is written.
  if (auto pointer = dyn_cast<spirv::PointerType>(argument.getType())) {
    Type pointee = pointer.getPointeeType();
    if (isPhysicalPointer(pointer) || isPhysicalPointer(stripArrays(pointee)))
      attributes.set(spirv::DecorationAttr::name,
                     builder.getAttr<spirv::DecorationAttr>(
                         isPhysicalPointer(pointee)
                             ? spirv::Decoration::AliasedPointer
                             : spirv::Decoration::Aliased));
  }
  if (!attributes.empty())
    function.setArgAttrs(index, attributes);
}

void FunctionReader::readPhi(const Parsed &phi) {
  Block *block = builder.getBlock();
  if (block->isEntryBlock())
    refuse("a function starts with OpPhi");
  Value value = block->addArgument(module.getType(phi.type), loc);
  for (unsigned index = 0; index < phi.operands.size(); index += 2)
    edgeValues[{phi.getWord(index + 1), currentLabel}].push_back(
        phi.getWord(index));
  // A block argument has no attributes, so a copy takes those that matter.
  NamedAttrList attributes = getAttributes(phi.result);
  if (attributes.getAttrs().size() >
      bool(attributes.get("relaxed_precision"))) {
    value = createInst(builder, loc, "OpCopyObject", value.getType(), value);
    value.getDefiningOp()->setDiscardableAttrs(attributes);
  }
  values[phi.result] = value;
}

void FunctionReader::readMerge(const Parsed &merge) {
  bool isLoop = merge.getOpcode() == spv::OpLoopMerge;
  for (unsigned index : llvm::seq(1 + isLoop))
    mergeTargets.insert(merge.getWord(index));
  HeaderOp::create(builder, loc, merge.getWord(0),
                   isLoop ? builder.getI32IntegerAttr(merge.getWord(1))
                          : nullptr,
                   SmallVector<int32_t>(merge.words.drop_front(2 + isLoop)));
}

void FunctionReader::readBranch(const Parsed &branch, Id from) {
  auto getEdge = [&](unsigned operand) {
    Id to = branch.getWord(operand);
    return std::pair(getBlock(to),
                     llvm::map_to_vector(edgeValues.lookup({from, to}),
                                         [&](Id id) { return getValue(id); }));
  };
  builder.setInsertionPointToEnd(getBlock(from));
  if (branch.getOpcode() == spv::OpBranch) {
    auto [target, arguments] = getEdge(0);
    spirv::BranchOp::create(builder, loc, target, arguments);
    return;
  }
  Value selector = getValue(branch.getWord(0));
  auto [first, firstArguments] = getEdge(1);
  if (branch.getOpcode() == spv::OpBranchConditional) {
    auto [second, secondArguments] = getEdge(2);
    spirv::BranchConditionalOp::create(builder, loc, selector, first,
                                       firstArguments, second, secondArguments);
    return;
  }
  auto type = dyn_cast<IntegerType>(selector.getType());
  if (!type)
    refuse("the selector of OpSwitch is not an integer");
  SmallVector<APInt> literals;
  SmallVector<Block *> targets;
  SmallVector<SmallVector<Value>> arguments;
  for (unsigned index = 2; index < branch.operands.size(); index += 2) {
    literals.push_back(branch.getNumber(index, type.getWidth()));
    std::tie(targets.emplace_back(), arguments.emplace_back()) =
        getEdge(index + 1);
  }
  DenseIntElementsAttr cases;
  if (!literals.empty())
    cases = DenseIntElementsAttr::get(VectorType::get(literals.size(), type),
                                      literals);
  spirv::SwitchOp::create(
      builder, loc, selector, first, firstArguments, cases, targets,
      SmallVector<ValueRange>(arguments.begin(), arguments.end()));
}

/// Gives `state` the literals as upstream's attributes, if it has any for them.
static bool addLiterals(OperationState &state,
                        const grammar::Instruction &instruction,
                        ArrayRef<int32_t> literals, Builder &builder) {
  switch (instruction.opcode) {
  case spv::OpLoad:
  case spv::OpStore:
    if (literals.empty())
      return true;
    if (literals[0] &
            ~(spv::MemoryAccessVolatileMask | spv::MemoryAccessAlignedMask) ||
        !literals[0])
      return false;
    state.addAttribute("memory_access",
                       builder.getAttr<spirv::MemoryAccessAttr>(
                           spirv::MemoryAccess(literals[0])));
    if (literals.size() > 1)
      state.addAttribute("alignment", builder.getI32IntegerAttr(literals[1]));
    return true;
  case spv::OpCompositeExtract:
  case spv::OpCompositeInsert:
    state.addAttribute("indices", builder.getI32ArrayAttr(literals));
    return !literals.empty() &&
           llvm::all_of(literals, [](int32_t index) { return index >= 0; });
  case spv::OpAccessChain: // Without an index, its text does not read back.
    return state.operands.size() > 1;
  case spv::OpCompositeConstruct: // Nor does this one's without a part.
    return !state.operands.empty();
  case spv::OpVectorShuffle:
    state.addAttribute("components", builder.getI32ArrayAttr(literals));
    return true;
  case spv::OpVariable:
    state.addAttribute("storage_class",
                       builder.getAttr<spirv::StorageClassAttr>(
                           spirv::StorageClass::Function));
    return literals[0] == spv::StorageClassFunction;
  default:
    // Upstream calls some image ops pure that are not.
    return !grammar::isImageInstruction(instruction.opcode) &&
           llvm::all_of(instruction.operands, [](grammar::OperandInfo operand) {
             return operand.kind == grammar::Kind::IdRef;
           });
  }
}

/// Returns null if upstream has no such op, or none for these types.
Operation *
FunctionReader::createUpstreamOp(const grammar::Instruction &instruction,
                                 Location at, Type type,
                                 const Operands &operands) {
  auto name = RegisteredOperationName::lookup(
      grammar::getUpstreamName(instruction), builder.getContext());
  if (!name)
    return nullptr;
  OperationState state(at, *name, operands.ids,
                       type ? TypeRange(type) : TypeRange());
  if (!addLiterals(state, instruction, operands.literals, builder))
    return nullptr;
  Operation *op = builder.create(state);
  ScopedDiagnosticHandler quiet(builder.getContext(),
                                [](Diagnostic &) { return success(); });
  if (succeeded(name->verifyInvariants(op)))
    return op;
  op->erase();
  return nullptr;
}

static bool isExit(spv::Op opcode) {
  return llvm::is_contained({spv::OpReturn, spv::OpReturnValue, spv::OpKill,
                             spv::OpUnreachable, spv::OpTerminateInvocation,
                             spv::OpIgnoreIntersectionKHR,
                             spv::OpTerminateRayKHR, spv::OpEmitMeshTasksEXT},
                            opcode);
}

Operation *FunctionReader::createOp(const Parsed &instruction,
                                    bool isAnnotated) {
  const grammar::Instruction *row = instruction.grammar;
  spv::Op opcode = row->opcode;
  Type type = instruction.type ? module.getType(instruction.type) : Type();
  bool namesSymbol = opcode == spv::OpFunctionCall || opcode == spv::OpExtInst;
  Operands operands = getOperands(instruction, namesSymbol);
  if (opcode == spv::OpFunctionCall)
    return spirv::FunctionCallOp::create(
        builder, loc, isa<NoneType>(type) ? TypeRange() : TypeRange(type),
        module.getSymbol(instruction.getWord(0)), operands.ids, nullptr,
        nullptr);

  StringAttr set;
  if (opcode == spv::OpExtInst) {
    StringRef name = module.getDefinition(instruction.getWord(0)).getString(0);
    const auto *known = grammar::findGLInstruction(instruction.getWord(1));
    if (known && name == "GLSL.std.450") {
      row = known;
      operands.literals.clear();
    } else {
      set = builder.getStringAttr(name);
    }
  }
  // Arrays that differ only in their <id> have become one type.
  if (opcode == spv::OpCopyLogical && operands.ids[0].getType() == type)
    row = grammar::findInstruction(spv::OpCopyObject);
  // Remarks need something to call a load or a division by.
  Location at = loc;
  if (loc == function.getLoc() &&
      llvm::is_contained({spv::OpLoad, spv::OpUDiv, spv::OpUMod, spv::OpSDiv,
                          spv::OpSRem, spv::OpSMod},
                         opcode))
    at = NameLoc::get(builder.getStringAttr("%" + Twine(instruction.result)),
                      loc);

  // The text of these upstream ops leaves attributes out.
  bool losesAttributes = opcode == spv::OpCompositeExtract ||
                         opcode == spv::OpCompositeInsert ||
                         opcode == spv::OpUndef;
  if (!isAnnotated || !losesAttributes)
    if (Operation *op = createUpstreamOp(*row, at, type, operands))
      return op;
  if (isExit(opcode))
    return ExitOp::create(builder, at, row->name, operands.ids);
  return InstOp::create(builder, at, type, builder.getStringAttr(row->name),
                        operands.ids,
                        operands.literals.empty()
                            ? nullptr
                            : builder.getDenseI32ArrayAttr(operands.literals),
                        set);
}

void FunctionReader::readInstruction(const Parsed &instruction) {
  switch (instruction.getOpcode()) {
  case spv::OpLine: {
    const Parsed &file = module.getDefinition(instruction.getWord(0));
    loc = FileLineColLoc::get(builder.getContext(), file.getString(0),
                              instruction.getWord(1), instruction.getWord(2));
    return;
  }
  case spv::OpNoLine:
    loc = function.getLoc();
    return;
  case spv::OpLabel:
    currentLabel = instruction.result;
    return builder.setInsertionPointToEnd(getBlock(currentLabel));
  case spv::OpFunctionParameter:
  case spv::OpNop:
    return;
  default:
    break;
  }
  if (!builder.getBlock())
    refuse(instruction.grammar->name + " is outside a block");
  switch (instruction.getOpcode()) {
  case spv::OpPhi:
    return readPhi(instruction);
  case spv::OpSelectionMerge:
  case spv::OpLoopMerge:
    return readMerge(instruction);
  case spv::OpBranch:
  case spv::OpBranchConditional:
  case spv::OpSwitch:
    branches.emplace_back(&instruction, currentLabel);
    return builder.clearInsertionPoint();
  default:
    break;
  }
  if (instruction.grammar->hasResult && !instruction.type)
    refuse(instruction.grammar->name + " is inside a function");
  NamedAttrList attributes = getAttributes(instruction.result);
  Operation *op = createOp(instruction, !attributes.empty());
  if (!attributes.empty())
    op->setDiscardableAttrs(attributes);
  if (op->getNumResults())
    values[instruction.result] = op->getResult(0);
  if (isExit(instruction.getOpcode()))
    builder.clearInsertionPoint();
}

void FunctionReader::read(ArrayRef<Parsed> body) {
  Block *entry = function.addEntryBlock();
  unsigned parameters = 0;
  SmallVector<Id> labels;
  for (const Parsed &instruction : body) {
    if (instruction.getOpcode() == spv::OpFunctionParameter)
      readParameter(instruction, parameters++);
    if (instruction.getOpcode() != spv::OpLabel)
      continue;
    blocks[instruction.result] =
        labels.empty() ? entry : &function.getBody().emplaceBlock();
    labels.push_back(instruction.result);
  }
  if (labels.empty())
    refuse("the function " + function.getName() + " has no body");
  for (const Parsed &instruction : body)
    readInstruction(instruction);
  loc = function.getLoc();
  for (auto [branch, from] : branches)
    readBranch(*branch, from);
  for (Id label : labels) {
    StringRef name = module.getName(label);
    if (name.empty() && !mergeTargets.contains(label))
      continue;
    builder.setInsertionPointToStart(blocks[label]);
    auto op = LabelOp::create(builder, loc, label);
    if (!name.empty())
      op->setAttr(nameAttrName, builder.getStringAttr(name));
  }
}

void readFunctionBody(ModuleReader &module, spirv::FuncOp function,
                      ArrayRef<Parsed> body) {
  FunctionReader(module, function).read(body);
}

} // namespace mlir::air::reader
