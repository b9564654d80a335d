// Values, references, and the instructions that need more than a table's row.
#include "SPIRV/Opcodes.h"
#include "Target/WGSL/Writer.h"

namespace mlir::air::wgsl {

constexpr StringLiteral laneNames = "xyzw";

std::string Expressions::getName(Value value) {
  auto [entry, isNew] = names.try_emplace(value);
  if (!isNew)
    return entry->second;
  StringRef given;
  if (Operation *op = value.getDefiningOp())
    given = getDebugName(op);
  else if (auto function =
               dyn_cast<spirv::FuncOp>(value.getParentBlock()->getParentOp());
           function && value.getParentBlock()->isEntryBlock())
    if (auto name = function.getArgAttrOfType<StringAttr>(
            cast<BlockArgument>(value).getArgNumber(), nameAttrName))
      given = name;
  if (auto named = dyn_cast<NameLoc>(value.getLoc());
      named && given.empty() && !named.getName().strref().starts_with("%"))
    given = named.getName();
  return entry->second = given.empty()
                             ? makeName()
                             : declarations.names.take(given, "value");
}

std::string Expressions::get(Value value) {
  value = skipMerges(value);
  if (values.getForm(value) == Values::Inline)
    return compute(value.getDefiningOp());
  bool isPointer =
      isa<BlockArgument>(value) && isa<spirv::PointerType>(value.getType());
  return isPointer ? "(*" + getName(value) + ")" : getName(value);
}

std::string Expressions::get(Value value, Type like) {
  Type type = withSignOf(value.getType(), like);
  if (type == value.getType())
    return get(value);
  if (Attribute constant = getConstant(value))
    return declarations.spell(constant, value.getType(), like);
  return "bitcast<" + declarations.spell(type) + ">(" + get(value) + ")";
}

std::string Expressions::toResult(const std::string &text, Type like,
                                  Operation *op) {
  if (!op->getNumResults())
    return text;
  Type type = op->getResult(0).getType();
  return withSignOf(type, like) == type
             ? text
             : "bitcast<" + declarations.spell(type) + ">(" + text + ")";
}

std::string Expressions::getPath(Type type, ArrayRef<uint32_t> indices) {
  std::string path;
  for (uint32_t index : indices) {
    auto composite = dyn_cast<spirv::CompositeType>(type);
    if (!composite || index >= countParts(declarations.module, composite))
      return declarations.fail("an index leaves its composite");
    if (auto members = dyn_cast<spirv::StructType>(type))
      path += ("." + declarations.getMember(members, index)).str();
    else if (isa<VectorType>(type))
      path += ("." + laneNames.substr(index, 1)).str();
    else
      path += "[" + std::to_string(index) + "]";
    type = composite.getElementType(index);
  }
  return path;
}

/// Whether the pointer leads to a block that is declared as its one array.
static bool isUnwrapped(Value pointer, const Declarations &declarations) {
  auto address = pointer.getDefiningOp<spirv::AddressOfOp>();
  return address && declarations.getContent(
                        declarations.symbols.lookup<spirv::GlobalVariableOp>(
                            address.getVariableAttr().getAttr())) !=
                        getPointee(pointer.getType());
}

std::string Expressions::getChain(Operation *op) {
  Value base = op->getOperand(0);
  std::string text = get(base);
  Type type = getPointee(base.getType());
  bool skips = isUnwrapped(base, declarations);
  for (Value index : op->getOperands().drop_front()) {
    auto composite = dyn_cast<spirv::CompositeType>(type);
    if (!composite)
      return declarations.fail("an index leaves its composite");
    bool isMember = isa<spirv::StructType>(type);
    uint32_t member = isMember ? getConstantInt(index).value_or(UINT32_MAX) : 0;
    if (!std::exchange(skips, false))
      text += isMember ? getPath(type, member) : "[" + get(index) + "]";
    if (declarations.failed)
      return "";
    type = composite.getElementType(member);
  }
  return text;
}

std::string Expressions::getShuffle(Operation *op) {
  SmallVector<uint32_t, 4> picked = getLiterals(op);
  uint32_t first =
      cast<VectorType>(op->getOperand(0).getType()).getNumElements();
  // A lane that is undefined may be any.
  llvm::replace(picked, UINT32_MAX, 0u);
  std::string swizzle;
  SmallVector<std::string> lanes;
  for (uint32_t lane : picked) {
    swizzle += laneNames.substr(lane < first ? lane : lane - first, 1);
    lanes.push_back(get(op->getOperand(lane >= first)) + "." + swizzle.back());
  }
  if (llvm::all_of(picked, [&](uint32_t lane) { return lane < first; }))
    return get(op->getOperand(0)) + "." + swizzle;
  return declarations.spell(op->getResult(0).getType()) + "(" +
         llvm::join(lanes, ", ") + ")";
}

std::string Expressions::getCall(spirv::FunctionCallOp call) {
  SmallVector<std::string> arguments;
  DenseSet<Value> pointers;
  for (Value argument : call.getArguments()) {
    bool isPointer = isa<spirv::PointerType>(argument.getType());
    if (isPointer && !pointers.insert(getBasePointer(argument)).second)
      return declarations.fail(
          "WGSL cannot pass one variable to a function twice");
    arguments.push_back((isPointer ? "&" : "") + get(argument));
  }
  return declarations.getName(declarations.symbols.lookup(call.getCallee())) +
         "(" + llvm::join(arguments, ", ") + ")";
}

std::string Expressions::getAtomic(Operation *op) {
  StringRef name = getInstruction(op)->name.drop_front(strlen("OpAtomic"));
  Value pointer = op->getOperand(0);
  if (!isAtomicWord(pointer))
    return declarations.fail(
        "WGSL has atomics only on 32-bit integers that are in no vector");
  std::string operands = "&" + get(pointer);
  if (name == "IIncrement" || name == "IDecrement")
    return (name == "IIncrement" ? "atomicAdd(" : "atomicSub(") + operands +
           ", 1)";
  if (name == "CompareExchange")
    return "atomicCompareExchangeWeak(" + operands + ", " +
           get(op->getOperands().back()) + ", " +
           get(op->getOperands().drop_back().back()) + ")";
  if (name != "Load")
    operands += ", " + get(op->getOperands().back());
  if (llvm::is_contained({"IAdd", "ISub", "SMin", "SMax", "UMin", "UMax"},
                         name))
    name = name.drop_front();
  else if (!llvm::is_contained(
               {"Load", "Store", "Exchange", "And", "Or", "Xor"}, name))
    return declarations.fail("WGSL has no " + getInstruction(op)->name);
  return ("atomic" + name + "(" + operands + ")").str();
}

std::string Expressions::compute(Operation *op) {
  Type type = op->getNumResults() ? op->getResult(0).getType() : nullptr;
  if (Attribute constant = type ? getConstant(op->getResult(0)) : nullptr)
    return declarations.spell(constant, type);
  if (auto address = dyn_cast<spirv::AddressOfOp>(op))
    return declarations.getName(
        declarations.symbols.lookup(address.getVariableAttr().getAttr()));
  if (isa<UniformLoadOp>(op))
    return "workgroupUniformLoad(&" + get(op->getOperand(0)) + ")";
  if (isa<OpaqueOp>(op))
    return get(op->getOperand(0));
  spv::Op opcode = getOpcode(op);
  switch (opcode) {
  case spv::OpLoad:
  case spv::OpCopyObject:
    return get(op->getOperand(0));
  case spv::OpAccessChain:
  case spv::OpInBoundsAccessChain:
    return getChain(op);
  case spv::OpArrayLength: {
    Value block = op->getOperand(0);
    std::string member =
        isUnwrapped(block, declarations)
            ? ""
            : ("." + declarations.getMember(
                         cast<spirv::StructType>(getPointee(block.getType())),
                         getLiterals(op).front()))
                  .str();
    return toResult("arrayLength(&" + get(block) + member + ")", unsignedWord,
                    op);
  }
  case spv::OpCompositeExtract:
    return get(op->getOperand(0)) +
           getPath(op->getOperand(0).getType(), getLiterals(op));
  case spv::OpCompositeConstruct: {
    auto parts = llvm::map_to_vector(op->getOperands(),
                                     [&](Value part) { return get(part); });
    if (auto members = dyn_cast<spirv::StructType>(type);
        members && declarations.hasPadding(members))
      parts.insert(parts.begin(), "0u");
    return declarations.spell(type) + "(" + llvm::join(parts, ", ") + ")";
  }
  case spv::OpVectorShuffle:
    return getShuffle(op);
  case spv::OpFunctionCall:
    return getCall(cast<spirv::FunctionCallOp>(op));
  case spv::OpSelect:
    if (isAlwaysInline(op))
      return declarations.fail("WGSL cannot choose among pointers");
    return spellInstruction(op, *this);
  default:
    if (grammar::isAtomic(opcode))
      return getAtomic(op);
    return grammar::isImageInstruction(opcode)
               ? spellImageInstruction(op, *this)
               : spellInstruction(op, *this);
  }
}

} // namespace mlir::air::wgsl
