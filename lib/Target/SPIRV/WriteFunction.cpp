// Writes a function body. Regions are flattened as they are met, so one MLIR
// block may become several SPIR-V blocks.
#include "AirDialect/Text.h"
#include "Target/SPIRV/Writer.h"

namespace mlir::air {
namespace {

using grammar::Category;
using grammar::Kind;

/// The merge instruction that a block must end with.
struct Merge {
  Id block = 0, continueTarget = 0;
  Words control;
};

/// The operands of an instruction that are still to be written.
struct Operands {
  ValueRange values;
  ArrayRef<uint32_t> literals, scopesAndSemantics;
};

/// SPIRV-Tools validates a row of ifs and loops in time that is quadratic in
/// its length, so a longer one is written as a tree of groups.
constexpr unsigned longestRow = 64, groupSize = 8;

class FunctionWriter {
public:
  FunctionWriter(Declarations &declarations, Section &code, MSLHints *hints)
      : declarations(declarations), code(code), hints(hints),
        groupsRows(!hints &&
                   declarations.options.has(Capability::VulkanDrivers)) {}

  SmallVector<StringAttr> write(spirv::FuncOp function);

private:
  Id getId(Value value);
  Id getLabel(Block *block);
  Id getNumberedLabel(uint32_t number, Id loopHeader);
  void emit(spv::Op opcode, ArrayRef<uint32_t> operands) {
    declarations.emit(body, opcode, operands);
  }
  void startBlock(Id label) {
    emit(spv::OpLabel, currentLabel = label);
    currentLine = nullptr;
  }

  void writeBlock(Block &block, Merge merge = {});
  void writePhis(Block &block, Id unreachableContinue);
  void regroup(SmallVectorImpl<Id> &merges, unsigned written, unsigned count);
  void writeOps(Block &block, const Merge &merge);
  void writeMerge(const Merge &merge);
  void writeSelection(spirv::SelectionOp selection);
  void writeLoop(spirv::LoopOp loop);
  void writeOp(Operation *op);
  void writeSwitch(spirv::SwitchOp op);
  void writePackedAccess(Operation *op);
  void writeMetalCall(MetalOp op);
  void writeLine(Operation *op);
  void writeInstruction(Operation *op);
  void appendOperands(Words &words, ArrayRef<grammar::OperandInfo> layout,
                      Operands &operands);
  bool appendOperand(Words &words, Kind kind, Operands &operands);

  Declarations &declarations;
  Section &code;
  MSLHints *hints;
  bool groupsRows;
  Section variables, body;
  Id currentLabel = 0;
  FileLineColLoc currentLine;
  DenseMap<Value, Id> ids;
  DenseMap<Block *, Id> labels, lastLabels;
  DenseMap<uint64_t, Block *> numberedBlocks;
  /// Places in `body` that wait for the last label of a predecessor.
  SmallVector<std::pair<size_t, Block *>> phiParents;
  /// Blocks that only a merge instruction names, each with the loop header that
  /// it must branch to, if any.
  SmallVector<std::pair<Id, Id>> unreachableBlocks;
  llvm::SetVector<StringAttr> symbols;
};

} // namespace

static bool isConstruct(Operation &op) {
  return isa<spirv::SelectionOp, spirv::LoopOp>(op);
}

Id FunctionWriter::getId(Value value) {
  if (Id known = ids.lookup(value))
    return known;
  Id id = 0;
  if (Operation *op = value.getDefiningOp()) {
    if (auto constant = dyn_cast<spirv::ConstantOp>(op)) {
      id = declarations.getConstant(constant.getValue(), value.getType());
    } else if (isa<spirv::UndefOp>(op)) {
      id = declarations.getUndef(value.getType());
    } else if (FlatSymbolRefAttr symbol = getReferencedSymbol(op)) {
      id = declarations.getSymbol(symbol.getAttr());
      if (isa<spirv::AddressOfOp>(op))
        symbols.insert(symbol.getAttr());
    } else if (isConstruct(*op)) {
      id = getId(op->getRegion(0).back().back().getOperand(
          cast<OpResult>(value).getResultNumber()));
    }
  }
  return ids[value] = id ? id : declarations.newId();
}

Id FunctionWriter::getLabel(Block *block) {
  Id &label = labels[block];
  return label ? label : label = declarations.newId();
}

Id FunctionWriter::getNumberedLabel(uint32_t number, Id loopHeader) {
  if (Block *block = numberedBlocks.lookup(number))
    return getLabel(block);
  return unreachableBlocks.emplace_back(declarations.newId(), loopHeader).first;
}

void FunctionWriter::writePhis(Block &block, Id unreachableContinue) {
  if (block.args_empty())
    return;
  llvm::SmallMapVector<Block *, ValueRange, 4> incoming;
  for (BlockOperand &edge : block.getUses()) {
    ValueRange values = cast<BranchOpInterface>(edge.getOwner())
                            .getSuccessorOperands(edge.getOperandNumber())
                            .getForwardedOperands();
    auto [entry, isNew] =
        incoming.try_emplace(edge.getOwner()->getBlock(), values);
    if (!isNew && !llvm::equal(entry->second, values))
      declarations.fail("a branch reaches one block with different arguments");
  }
  // The order of uses depends on how the IR was built; that of labels does not.
  auto edges = incoming.takeVector();
  llvm::sort(edges, [&](const auto &a, const auto &b) {
    return labels.lookup(a.first) < labels.lookup(b.first);
  });
  for (BlockArgument argument : block.getArguments()) {
    Words words = {declarations.getType(argument.getType()), getId(argument)};
    for (auto &[parent, values] : edges) {
      words.append({getId(values[argument.getArgNumber()]), 0});
      phiParents.emplace_back(body.size() + words.size(), parent);
    }
    if (unreachableContinue)
      words.append(
          {declarations.getUndef(argument.getType()), unreachableContinue});
    emit(edges.empty() ? spv::OpUndef : spv::OpPhi, words);
  }
}

void FunctionWriter::writeMerge(const Merge &merge) {
  Words words = {merge.block};
  if (merge.continueTarget)
    words.push_back(merge.continueTarget);
  words.append(merge.control);
  emit(merge.continueTarget ? spv::OpLoopMerge : spv::OpSelectionMerge, words);
}

/// Ends each group that is full after `written` of the row's `count`
/// constructs, and starts the next. A group is a switch with only a default.
void FunctionWriter::regroup(SmallVectorImpl<Id> &merges, unsigned written,
                             unsigned count) {
  unsigned levels = 0;
  for (uint64_t size = groupSize;
       size < count && (written % size == 0 || written == count);
       size *= groupSize)
    ++levels;
  for (unsigned level = 0; written && level < levels; ++level) {
    emit(spv::OpBranch, merges.back());
    startBlock(merges.pop_back_val());
  }
  for (unsigned level = 0; written < count && level < levels; ++level) {
    Id inside = declarations.newId();
    writeMerge({merges.emplace_back(declarations.newId()), 0, {0}});
    emit(spv::OpSwitch, {declarations.getConstant(0), inside});
    startBlock(inside);
  }
}

/// Writes the ops of `block` into the current SPIR-V block.
void FunctionWriter::writeOps(Block &block, const Merge &merge) {
  unsigned count = groupsRows ? llvm::count_if(block, isConstruct) : 0,
           written = 0;
  SmallVector<Id> merges;
  for (Operation &op : block) {
    if (count > longestRow && (isConstruct(op) || &op == &block.back()))
      regroup(merges, written++, count);
    if (&op == &block.back() && merge.block &&
        (merge.continueTarget || op.getNumSuccessors() > 1 ||
         isa<spirv::SwitchOp>(op)))
      writeMerge(merge);
    writeOp(&op);
  }
  lastLabels[&block] = currentLabel;
}

void FunctionWriter::writeBlock(Block &block, Merge merge) {
  Id label = getLabel(&block), unreachableContinue = 0;
  for (HeaderOp header : block.getOps<HeaderOp>()) {
    merge = {getNumberedLabel(header.getMerge(), 0), 0,
             Words(header.getControl())};
    if (std::optional<uint32_t> number = header.getContinueTarget()) {
      merge.continueTarget = getNumberedLabel(*number, label);
      if (!numberedBlocks.contains(*number))
        unreachableContinue = merge.continueTarget;
    }
  }
  startBlock(label);
  if (!block.isEntryBlock())
    writePhis(block, unreachableContinue);
  if (!merge.continueTarget || llvm::none_of(block, isConstruct))
    return writeOps(block, merge);

  // OpLoopMerge must be in the block that the back edge reaches.
  Id rest = declarations.newId();
  if (merge.continueTarget == label)
    merge.continueTarget = rest;
  writeMerge(merge);
  emit(spv::OpBranch, rest);
  startBlock(rest);
  bool staysInBody = llvm::none_of(block.getSuccessors(), [&](Block *next) {
    return next == &block || getLabel(next) == merge.block ||
           getLabel(next) == merge.continueTarget;
  });
  if (!staysInBody || block.getNumSuccessors() < 2)
    return writeOps(block, {});
  unreachableBlocks.emplace_back(declarations.newId(), 0);
  writeOps(block, {unreachableBlocks.back().first, 0, {0}});
}

void FunctionWriter::writeSelection(spirv::SelectionOp selection) {
  Region &region = selection.getBody();
  if (region.empty())
    return;
  for (Block &block : region)
    getLabel(&block);
  writeOps(region.front(), {getLabel(&region.back()),
                            0,
                            {uint32_t(selection.getSelectionControl())}});
  for (Block &block : llvm::drop_begin(region))
    writeBlock(block);
}

void FunctionWriter::writeLoop(spirv::LoopOp loop) {
  Region &region = loop.getBody();
  if (region.empty())
    return;
  for (Block &block : region)
    getLabel(&block);
  writeOps(region.front(), {});
  writeBlock(*loop.getHeaderBlock(), {getLabel(loop.getMergeBlock()),
                                      getLabel(loop.getContinueBlock()),
                                      {uint32_t(loop.getLoopControl())}});
  for (Block &block : llvm::drop_begin(region, 2))
    writeBlock(block);
}

void FunctionWriter::writeSwitch(spirv::SwitchOp op) {
  Words words = {getId(op.getSelector()), getLabel(op.getDefaultTarget())};
  if (std::optional<DenseIntElementsAttr> literals = op.getLiterals())
    for (auto [literal, target] : llvm::zip(*literals, op.getTargets())) {
      words.append(getNumberWords(literal, op.getSelector().getType()));
      words.push_back(getLabel(target));
    }
  emit(spv::OpSwitch, words);
}

void FunctionWriter::writePackedAccess(Operation *op) {
  if (!hints)
    return declarations.fail("a packed access can only be written as MSL");
  Value pointer = op->getOperand(0);
  Id type = declarations.getType(getPointee(pointer.getType()));
  Id element = declarations.newId();
  auto access = [&](spv::Op opcode, Words words) {
    if (getStorageClass(pointer.getType()) ==
        spirv::StorageClass::PhysicalStorageBuffer)
      words.append({spv::MemoryAccessAlignedMask,
                    getPlainSize(getPointee(pointer.getType()))});
    emit(opcode, words);
  };
  if (auto store = dyn_cast<PackedStoreOp>(op)) {
    hints->packedLanes[element] = store.getLane();
    emit(spv::OpCompositeExtract, {type, element, getId(store.getValue()), 0});
    return access(spv::OpStore, {getId(pointer), element});
  }
  hints->packedLanes[element] = cast<PackedLoadOp>(op).getLane();
  access(spv::OpLoad, {type, element, getId(pointer)});
  Value vector = op->getResult(0);
  Words words = {declarations.getType(vector.getType()), getId(vector)};
  words.append(cast<VectorType>(vector.getType()).getNumElements(), element);
  emit(spv::OpCompositeConstruct, words);
}

void FunctionWriter::writeMetalCall(MetalOp op) {
  if (!hints)
    return declarations.fail(
        "a call of Metal's library can only be written as MSL");
  Words words = {declarations.getType(NoneType::get(op.getContext())),
                 declarations.newId(),
                 declarations.getExtendedSet("NonSemantic.Metal"), 0};
  for (Value input : op.getInputs())
    words.push_back(getId(input));
  emit(spv::OpExtInst, words);
  MSLHints::Call call{op};
  if (Value result = op.getResult()) {
    call = {op, declarations.getType(result.getType()), getId(result)};
    emit(spv::OpCopyObject,
         {call.type, call.result,
          declarations.getConstant(UnitAttr::get(op.getContext()),
                                   result.getType())});
    hints->calls[call.result] = call;
  }
  hints->calls[words[1]] = call;
}

/// With `-g`: the op's line if that is another, and the name of its result.
void FunctionWriter::writeLine(Operation *op) {
  auto line = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (line && line.getLine() && line != currentLine &&
      !isa<spirv::VariableOp>(op)) {
    emit(spv::OpLine, {declarations.getFile(line.getFilename()), line.getLine(),
                       line.getColumn()});
    currentLine = line;
  }
  if (auto named = dyn_cast<NameLoc>(op->getLoc());
      named && op->getNumResults() == 1 && !op->hasAttr(nameAttrName))
    declarations.addName(getId(op->getResult(0)), toUTF8(named.getName()));
}

/// Returns false if no operand of that kind is left.
bool FunctionWriter::appendOperand(Words &words, Kind kind,
                                   Operands &operands) {
  Category category = grammar::getCategory(kind);
  if (category == Category::Id) {
    if (kind != Kind::IdRef && !operands.scopesAndSemantics.empty()) {
      words.push_back(declarations.getConstant(
          operands.scopesAndSemantics.consume_front()));
      return true;
    }
    if (operands.values.empty())
      return false;
    words.push_back(getId(operands.values.front()));
    operands.values = operands.values.drop_front();
    return true;
  }
  if (operands.literals.empty())
    return false;
  uint32_t word = operands.literals.consume_front();
  words.push_back(word);
  if (category == Category::Literal)
    return true;
  declarations.requirements.add(kind, word);
  // Inside a function, only the bits of a mask take further operands.
  if (category == Category::BitEnum)
    for (; word; word &= word - 1)
      if (const auto *bit = grammar::findEnumerant(kind, word & -word))
        appendOperands(words, bit->parameters, operands);
  return true;
}

void FunctionWriter::appendOperands(Words &words,
                                    ArrayRef<grammar::OperandInfo> layout,
                                    Operands &operands) {
  for (grammar::OperandInfo operand : layout)
    while (appendOperand(words, operand.kind, operands) && operand.repeats)
      ;
}

void FunctionWriter::writeInstruction(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction || op->getNumRegions() || op->getNumSuccessors())
    return declarations.fail("cannot write " + op->getName().getStringRef() +
                             " as SPIR-V");
  declarations.requirements.addInstruction(op, *instruction);
  if (declarations.options.debugInfo)
    writeLine(op);
  Words words;
  if (instruction->hasResult || instruction->extended) {
    Value result = op->getNumResults() ? op->getResult(0) : Value();
    words.push_back(declarations.getType(
        result ? result.getType() : NoneType::get(op->getContext())));
    words.push_back(result ? getId(result) : declarations.newId());
    declarations.annotate(words[1], op->getRawDictionaryAttrs().getValue());
  }

  SmallVector<uint32_t, 4> literals, scopes;
  if (op->getPropertiesStorageSize()) {
    literals = getLiterals(op);
    if (!isa<InstOp>(op))
      scopes = getScopesAndSemantics(op);
  }
  Operands operands = {op->getOperands(), literals, scopes};
  ArrayRef<grammar::OperandInfo> layout = instruction->operands;
  if (instruction->extended) {
    words.append(
        {declarations.getExtendedSet("GLSL.std.450"), instruction->extended});
  } else if (instruction->opcode == spv::OpExtInst) {
    words.push_back(declarations.getExtendedSet(*cast<InstOp>(op).getSet()));
    layout = layout.drop_front();
  } else if (auto call = dyn_cast<spirv::FunctionCallOp>(op)) {
    symbols.insert(call.getCalleeAttr().getAttr());
    words.push_back(declarations.getSymbol(call.getCalleeAttr().getAttr()));
    layout = layout.drop_front();
  }
  appendOperands(words, layout, operands);
  if (!operands.values.empty() || !operands.literals.empty())
    declarations.fail("too many operands for " + instruction->name);
  declarations.emit(instruction->opcode == spv::OpVariable ? variables : body,
                    instruction->opcode, words);
}

void FunctionWriter::writeOp(Operation *op) {
  declarations.current = op;
  if (hints && isa<spirv::LoadOp, MetalOp>(op) && canMoveToUse(op))
    hints->movable.insert(getId(op->getResult(0)));
  TypeSwitch<Operation *>(op)
      .Case<spirv::ConstantOp, spirv::UndefOp, spirv::AddressOfOp,
            spirv::ReferenceOfOp, ValueOfOp, spirv::MergeOp, LabelOp, HeaderOp>(
          [](Operation *) {})
      .Case([&](spirv::SelectionOp selection) { writeSelection(selection); })
      .Case([&](spirv::LoopOp loop) { writeLoop(loop); })
      .Case([&](spirv::BranchOp branch) {
        emit(spv::OpBranch, getLabel(branch.getTarget()));
      })
      .Case([&](spirv::BranchConditionalOp branch) {
        emit(spv::OpBranchConditional,
             {getId(branch.getCondition()), getLabel(branch.getTrueBlock()),
              getLabel(branch.getFalseBlock())});
      })
      .Case([&](spirv::SwitchOp branch) { writeSwitch(branch); })
      .Case([&](MetalOp call) { writeMetalCall(call); })
      .Case<PackedLoadOp, PackedStoreOp>(
          [&](Operation *) { writePackedAccess(op); })
      .Default([&](Operation *) { writeInstruction(op); });
}

SmallVector<StringAttr> FunctionWriter::write(spirv::FuncOp function) {
  if (function.isExternal()) {
    declarations.fail("Vulkan cannot link the function " + function.getName());
    return {};
  }
  FunctionType type = function.getFunctionType();
  Type result = type.getNumResults() ? type.getResult(0)
                                     : NoneType::get(type.getContext());
  declarations.emit(code, spv::OpFunction,
                    {declarations.getType(result),
                     declarations.getSymbol(function.getSymNameAttr()),
                     uint32_t(function.getFunctionControl()),
                     declarations.getType(type)});
  for (BlockArgument parameter : function.getArguments()) {
    declarations.emit(
        code, spv::OpFunctionParameter,
        {declarations.getType(parameter.getType()), getId(parameter)});
    declarations.annotate(getId(parameter),
                          function_interface_impl::getArgAttrs(
                              function, parameter.getArgNumber()));
  }

  for (Block &block : function) {
    getLabel(&block);
    for (LabelOp label : block.getOps<LabelOp>()) {
      numberedBlocks[label.getNumber()] = &block;
      declarations.annotate(getLabel(&block),
                            label->getRawDictionaryAttrs().getValue());
    }
  }
  for (Block &block : function)
    writeBlock(block);
  for (auto [label, loopHeader] : unreachableBlocks) {
    startBlock(label);
    if (loopHeader)
      emit(spv::OpBranch, loopHeader);
    else
      emit(spv::OpUnreachable, {});
  }
  emit(spv::OpFunctionEnd, {});
  if (declarations.failed)
    return {};
  for (auto [position, parent] : phiParents)
    body[position] = lastLabels.lookup(parent);

  // Variables follow the first OpLabel, wherever their ops are.
  llvm::append_range(code, ArrayRef(body).take_front(2));
  llvm::append_range(code, variables);
  llvm::append_range(code, ArrayRef(body).drop_front(2));
  return llvm::to_vector(symbols);
}

SmallVector<StringAttr> writeFunction(spirv::FuncOp function,
                                      Declarations &declarations, Section &code,
                                      MSLHints *hints) {
  return FunctionWriter(declarations, code, hints).write(function);
}

} // namespace mlir::air
