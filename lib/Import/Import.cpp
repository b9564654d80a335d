#include "AirDialect/Import.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Limits.h"
#include "Import/Calls.h"
#include "Import/Importer.h"
#include "Link/Lines.h"
#include "Link/Link.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::air {

Importer::Importer(const EntryNode &source, const PreparedEntry &prepared,
                   const Options &options, EntryOp entry)
    : source(source), prepared(prepared), options(options),
      layout(source.function->getDataLayout()), e(entry),
      matrices(findMatrices(*source.function)) {}

static void collectLeaves(llvm::Type *type, uint64_t offset, unsigned depth,
                          const llvm::DataLayout &layout, uint64_t &visited,
                          SmallVectorImpl<Leaf> &leaves) {
  if (++visited > 2 * limits::valueScalars || depth > limits::nesting)
    refuse("a struct or array value is past the limit of {0} scalars or {1} "
           "levels",
           limits::valueScalars, limits::nesting);
  if (auto *record = dyn_cast<llvm::StructType>(type)) {
    for (auto [index, member] : llvm::enumerate(record->elements()))
      collectLeaves(member,
                    offset +
                        layout.getStructLayout(record)->getElementOffset(index),
                    depth + 1, layout, visited, leaves);
  } else if (auto *array = dyn_cast<llvm::ArrayType>(type)) {
    uint64_t stride = layout.getTypeAllocSize(array->getElementType());
    for (uint64_t index : llvm::seq(array->getNumElements()))
      collectLeaves(array->getElementType(), offset + index * stride, depth + 1,
                    layout, visited, leaves);
  } else if (!type->isVoidTy()) {
    leaves.push_back({type, offset});
  }
}

SmallVector<Leaf, 2> Importer::getLeaves(llvm::Type *type) const {
  SmallVector<Leaf, 2> leaves;
  uint64_t visited = 0;
  collectLeaves(type, 0, 0, layout, visited, leaves);
  return leaves;
}

Type Importer::convert(llvm::Type *leaf) {
  if (leaf->isIntegerTy() && leaf->getIntegerBitWidth() <= limits::integerBits)
    return e.getIntegerType(leaf->getIntegerBitWidth());
  if (leaf->isFloatTy())
    return e.getF32Type();
  if (leaf->is16bitFPTy())
    return leaf->isHalfTy() ? e.getF16Type() : e.getBF16Type();
  if (leaf->isPointerTy()) {
    unsigned space = leaf->getPointerAddressSpace();
    if (std::optional<Space> known = symbolizeSpace(space))
      return PointerType::get(e.getContext(), *known);
    // An imageblock lies in a buffer, a ray's payload and result in the thread,
    // and an object's payload in the threadgroup.
    for (auto [number, lowered] : {std::pair{4u, Space::Device},
                                   {5u, Space::Thread},
                                   {6u, Space::Threadgroup},
                                   {9u, Space::Thread}})
      if (space == number)
        return PointerType::get(e.getContext(), lowered);
    refuse("{0} are not supported",
           space == 7 ? "meshes as values" : "unknown address spaces");
  }
  if (auto *vector = dyn_cast<llvm::FixedVectorType>(leaf);
      vector && !vector->getElementType()->isPointerTy() &&
      vector->getNumElements() <= limits::valueScalars) {
    unsigned lanes = vector->getNumElements();
    return withLanes(convert(vector->getElementType()),
                     isOnMatrices && lanes == matrixLanes ? 2 : lanes);
  }
  refuse("the type {0} is not supported", llvm::to_string(*leaf));
}

Values Importer::getAll(llvm::Value *value) {
  if (auto known = values.find(value); known != values.end())
    return known->second;
  if (auto *constant = dyn_cast<llvm::Constant>(value))
    return importConstant(constant);
  if (auto refused = unsupported.find(value); refused != unsupported.end())
    throw refused->second;
  refuse("malformed metadata: a parameter that is used has no role");
}

Term Importer::get(llvm::Value *value) {
  Values leaves = getAll(value);
  if (leaves.size() != 1)
    refuse("a struct or array is used where a number or pointer must be");
  return e(leaves[0]);
}

Location Importer::getLocation(const llvm::DebugLoc &given) {
  const llvm::DILocation *position = findOwnLine(given);
  if (!position)
    return e.entry.getLoc();
  return FileLineColLoc::get(e.getContext(), position->getFilename(),
                             position->getLine(), position->getColumn());
}

/// For `-g`: has the location of each value say which variable holds it.
void Importer::nameValues(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::instructions(function))
    for (llvm::DbgVariableRecord &record :
         llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      auto known = record.getNumVariableLocationOps() == 1
                       ? values.find(record.getVariableLocationOp(0))
                       : values.end();
      StringRef name = record.getVariable()->getName();
      if (known == values.end() || known->second.size() != 1 || name.empty() ||
          isa<llvm::Constant>(known->first))
        continue;
      if (Operation *op = known->second[0].getDefiningOp();
          op && !isa<NameLoc>(op->getLoc()))
        op->setLoc(NameLoc::get(e.getStringAttr(name), op->getLoc()));
    }
}

void Importer::importExit(llvm::Instruction &terminator) {
  llvm::Function *function = terminator.getFunction();
  llvm::Value *value =
      terminator.getNumOperands() ? terminator.getOperand(0) : nullptr;
  if (function == source.function)
    return importReturn(value);
  Values results;
  if (llvm::Type *type = function->getReturnType(); !type->isVoidTy())
    results = getAll(value ? value : llvm::UndefValue::get(type));
  if (exit)
    e.make<cf::BranchOp>(exit, results);
  else
    e.make<YieldOp>(results);
}

Values Importer::importDefinedCall(llvm::CallInst &call) {
  FunctionOp function = functions.lookup(call.getCalledFunction());
  if (!function)
    refuse("function tables and function pointers are not supported");
  Values arguments;
  for (auto [given, parameter] :
       llvm::zip(call.args(), call.getCalledFunction()->args()))
    if (!parameter.use_empty())
      llvm::append_range(arguments, getAll(given));
  return e
      .make<CallOp>(function.getYield()->getOperandTypes(), function, arguments)
      .getResults();
}

void Importer::importTerminator(llvm::Instruction &terminator) {
  if (isa<llvm::ReturnInst, llvm::UnreachableInst>(terminator))
    return importExit(terminator);
  if (!isa<llvm::BranchInst, llvm::SwitchInst>(terminator))
    refuse("the instruction '{0}' is not supported",
           terminator.getOpcodeName());
  SmallVector<Block *> targets;
  SmallVector<Values> arguments;
  for (llvm::BasicBlock *successor : llvm::successors(&terminator)) {
    targets.push_back(blocks[successor]);
    arguments.emplace_back();
    if (!targets.back()->getNumArguments())
      continue;
    for (auto [phi, incoming] :
         edgeValues[{terminator.getParent(), successor}]) {
      isOnMatrices = matrices.contains(phi);
      llvm::append_range(arguments.back(), getAll(incoming));
    }
  }
  if (targets.size() == 1) {
    e.make<cf::BranchOp>(targets[0], arguments[0]);
    return;
  }
  Value condition = get(terminator.getOperand(0));
  auto *choice = dyn_cast<llvm::SwitchInst>(&terminator);
  if (!choice) {
    e.make<cf::CondBranchOp>(condition, targets[0], arguments[0], targets[1],
                             arguments[1]);
    return;
  }
  SmallVector<APInt> cases;
  for (auto row : choice->cases())
    cases.push_back(row.getCaseValue()->getValue());
  SmallVector<ValueRange> ranges(llvm::drop_begin(arguments));
  e.make<cf::SwitchOp>(condition, targets[0], arguments[0], cases,
                       ArrayRef(targets).drop_front(), ranges);
}

void Importer::importBlock(llvm::BasicBlock &block) {
  e.setInsertionPointToEnd(blocks[&block]);
  for (llvm::Instruction &instruction : block) {
    if (isa<llvm::PHINode>(instruction))
      continue;
    e.loc = getLocation(instruction.getDebugLoc());
    isOnMatrices = matrices.contains(&instruction);
    try {
      if (instruction.isTerminator())
        importTerminator(instruction);
      else if (getDefinedCallee(instruction))
        values[&instruction] =
            importDefinedCall(cast<llvm::CallInst>(instruction));
      else if (Values results = importInstruction(instruction);
               !instruction.getType()->isVoidTy())
        values[&instruction] = std::move(results);
    } catch (Refusal &refusal) {
      if (refusal.constants.empty())
        refusal.constants = prepared.findConstantsGuarding(instruction);
      throw;
    }
  }
}

void Importer::importBody(llvm::Function &function, Region &body) {
  llvm::ReversePostOrderTraversal order(&function);
  for (llvm::BasicBlock *block : order) {
    Block *copy = blocks[block] =
        block->isEntryBlock() ? &body.front() : &body.emplaceBlock();
    for (llvm::PHINode &phi : block->phis()) {
      Values &leaves = values[&phi];
      isOnMatrices = matrices.contains(&phi);
      for (const Leaf &leaf : getLeaves(phi.getType()))
        leaves.push_back(copy->addArgument(convert(leaf.type), e.loc));
      // A switch may reach the block on several edges.
      llvm::SmallPtrSet<llvm::BasicBlock *, 4> seen;
      for (auto [from, value] : llvm::zip(phi.blocks(), phi.incoming_values()))
        if (seen.insert(from).second)
          edgeValues[{from, block}].emplace_back(&phi, value);
    }
  }
  for (llvm::BasicBlock *block : order)
    importBlock(*block);
  if (options.debugInfo)
    nameValues(function);
}

void Importer::importFunction(llvm::Function &function) {
  e.loc = e.entry.getLoc();
  isOnMatrices = false;
  e.setInsertionPointToEnd(&e.entry.front());
  auto op = functions[&function] =
      e.make<FunctionOp>(CalleeType::get(e.getContext()), function.getName());
  Region &body = op.getBody();
  Block &first = body.emplaceBlock();
  for (llvm::Argument &parameter : function.args())
    if (!parameter.use_empty())
      for (Values &leaves = values[&parameter];
           const Leaf &leaf : getLeaves(parameter.getType()))
        leaves.push_back(first.addArgument(convert(leaf.type), e.loc));
  unsigned height = 0;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (llvm::Function *callee = getDefinedCallee(instruction))
      height = std::max(height, heights.lookup(callee) + 1);
  heights[&function] = height;
  exit = nullptr;
  if (function.size() > 1 ||
      function.front().getTerminator()->getNumSuccessors()) {
    exit = &body.emplaceBlock();
    for (const Leaf &leaf : getLeaves(function.getReturnType()))
      exit->addArgument(convert(leaf.type), e.loc);
    e.setInsertionPointToEnd(exit);
    e.make<YieldOp>(exit->getArguments());
  }
  importBody(function, body);
  if (exit)
    exit->moveBefore(&body, body.end());
}

void Importer::run() {
  e.setInsertionPointToEnd(&e.entry.front());
  if (source.attribute("air.patch").size()) {
    listPatchValues();
    if (options.patchStage != PatchStage::Evaluation)
      return options.patchStage == PatchStage::Vertex ? generatePatchVertex()
                                                      : generatePatchControl();
  }
  sharesResults(e.entry.getStage()) ? importMeshOutputs() : importOutputs();
  importInputs();
  for (llvm::Function *function : prepared.functions)
    importFunction(*function);
  importBody(*source.function, e.entry.getBody());
  e.loc = e.entry.getLoc();
  typeHandles();
  checkStoredOutputs();
}

static void describePatch(EntryOp entry, const Node &patch,
                          const Options &options) {
  std::optional<PatchDomain> domain = symbolizePatchDomain(patch.text(1));
  std::optional<int64_t> count =
      patch.number(patch.after("air.patch_control_point"));
  if (!domain || entry.getStage() != Stage::Vertex ||
      uint64_t(count.value_or(0)) > maxControlPoints)
    refuse("malformed metadata: the patch is not one that Metal has");
  if (count && options.controlPoints && count != *options.controlPoints)
    refuse("--control-points: the function's patches have {0}", *count);
  if (options.patchStage == PatchStage::Vertex)
    return;
  entry.setStage(options.patchStage == PatchStage::Control ? Stage::Control
                                                           : Stage::Evaluation);
  entry.setPatchAttr(
      PatchAttr::get(entry.getContext(), *domain,
                     count ? OptionalNumber(*count) : options.controlPoints));
}

static EntryOp createEntry(const EntryNode &source, ModuleOp module,
                           const Options &options) {
  std::optional<Stage> stage = symbolizeStage(source.stage);
  if (!stage || *stage > Stage::Mesh)
    refuse("{0} functions are not supported", source.stage);
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  auto entry = EntryOp::create(builder, module.getLoc(),
                               source.function->getName(), *stage);
  entry.setEarlyFragmentTests(source.node.has("early_fragment_tests") ||
                              source.attribute("early_fragment_tests").size());
  if (Node patch = source.attribute("air.patch"); patch.size())
    describePatch(entry, patch, options);
  else if (options.isGiven("patch-stage"))
    refuse("--patch-stage is for a post-tessellation vertex function");
  if (llvm::NamedMDNode *linked =
          source.function->getParent()->getNamedMetadata(
              linkedIntersectionsName);
      linked && linked->getNumOperands()) {
    Node names(linked->getOperand(0));
    entry.setIntersectionFunctionsAttr(builder.getStrArrayAttr(
        llvm::map_to_vector(llvm::seq(names.size()),
                            [&](unsigned at) { return names.text(at); })));
  }
  if (std::optional<Effect> effect =
          symbolizeEffect(source.attribute("air.effect").text(1)))
    entry.setEffect(*effect);
  entry.setTensorLayout(symbolizeTensorLayout(
      source.function->getFnAttribute(tensorLayoutAttribute)
          .getValueAsString()));
  if (auto limit = source.attribute("air.max_work_group_size").number(1))
    entry.setMaxThreads(std::clamp<int64_t>(*limit, 1, 1024));
  entry.addEntryBlock();
  return entry;
}

OwningOpRef<ModuleOp> importEntry(llvm::Module &module, StringRef name,
                                  const Options &options,
                                  MLIRContext *context) {
  context->loadDialect<AirDialect>();
  OwningOpRef<ModuleOp> result = ModuleOp::create(UnknownLoc::get(context));
  options.addTo(*result);
  std::optional<Importer> importer;
  try {
    EntryNode source = findEntryNode(module, name);
    EntryOp entry = createEntry(source, *result, options);
    checkAttributes(source);
    if (dropLogging(module))
      emitWarning(entry.getLoc(), "the messages of os_log are dropped");
    PreparedEntry prepared = prepareEntry(source, options);
    splitPointerVectors(*source.function);
    for (llvm::Function *function : prepared.functions)
      splitPointerVectors(*function);
    for (const std::string &key : prepared.unknownConstants)
      emitWarning(entry.getLoc(), "--constant: the entry has no constant '")
          << key << "'";
    importer.emplace(source, prepared, options, entry).run();
    removeDeadCode(entry);
  } catch (const Refusal &refusal) {
    InFlightDiagnostic error = emitError(
        importer ? importer->e.loc : result->getLoc(), refusal.message);
    llvm::ListSeparator separator(", ");
    if (!refusal.constants.empty())
      error << "; this depends on ";
    for (const std::string &constant : refusal.constants)
      error << StringRef(separator) << "function constant " << constant;
    if (!refusal.constants.empty())
      error << " (use --constant)";
    return nullptr;
  }
  // Intrinsics may be declared with any types.
  return succeeded(verify(*result)) ? std::move(result) : nullptr;
}

} // namespace mlir::air
