#include "Analysis/SPIRV/Integers.h"

namespace mlir::air {

/// Longer chains and sums count as unknown, which keeps the work linear.
constexpr unsigned maxDepth = 48, maxTerms = 8;

static uint64_t lowBits(unsigned count) {
  return llvm::maskTrailingOnes<uint64_t>(count);
}

static unsigned getWidth(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

static bool isScalarInteger(Value value) { return value.getType().isInteger(); }

Value getRootPointer(Value pointer) {
  while (isAccessChain(pointer.getDefiningOp()))
    pointer = pointer.getDefiningOp()->getOperand(0);
  return pointer;
}

//===----------------------------------------------------------------------===//
// TrailingZeros
//===----------------------------------------------------------------------===//

/// Everything that is stored in a function variable; nothing if it escapes.
static SmallVector<Value> getStoredValues(spirv::VariableOp variable) {
  SmallVector<Value> stored(variable->getOperands());
  for (OpOperand &use : variable->getUses()) {
    Operation *user = use.getOwner();
    if (isa<spirv::StoreOp>(user) && use.getOperandNumber() == 0)
      stored.push_back(user->getOperand(1));
    else if (!isa<spirv::LoadOp>(user) && !isNonSemantic(user))
      return {};
  }
  return stored;
}

static SmallVector<Value> getIncomingValues(BlockArgument argument) {
  SmallVector<Value> incoming;
  for (BlockOperand &edge : argument.getOwner()->getUses())
    incoming.push_back(
        cast<BranchOpInterface>(edge.getOwner())
            .getSuccessorOperands(
                edge.getOperandNumber())[argument.getArgNumber()]);
  return incoming;
}

SmallVector<Value> TrailingZeros::getSources(Value value) {
  if (auto variable = value.getDefiningOp<spirv::VariableOp>())
    return getStoredValues(variable);
  if (!isScalarInteger(value))
    return {};
  if (auto argument = dyn_cast<BlockArgument>(value))
    return getIncomingValues(argument);
  Operation *op = value.getDefiningOp();
  if (isa<spirv::SelectionOp, spirv::LoopOp>(op))
    return {op->getRegion(0).back().back().getOperand(
        cast<OpResult>(value).getResultNumber())};
  switch (getOpcode(op)) {
  case spv::OpSelect:
    return op->getOperands().drop_front();
  case spv::OpLoad:
  case spv::OpIAdd:
  case spv::OpISub:
  case spv::OpIMul:
  case spv::OpSNegate:
  case spv::OpBitwiseAnd:
  case spv::OpBitwiseOr:
  case spv::OpBitwiseXor:
  case spv::OpShiftLeftLogical:
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
  case spv::OpUConvert:
  case spv::OpSConvert:
  case spv::OpBitcast:
  case spv::OpCopyObject:
    return op->getOperands();
  default:
    return {};
  }
}

unsigned TrailingZeros::evaluate(Value value, ArrayRef<Value> sources) const {
  if (std::optional<uint64_t> constant = getConstantInt(value))
    return llvm::countr_zero(*constant);
  if (sources.empty())
    return 0;
  unsigned first = known.lookup(sources.front());
  unsigned last = known.lookup(sources.back());
  std::optional<uint64_t> amount = getConstantInt(sources.back());
  switch (getOpcode(value)) {
  case spv::OpIMul:
    return std::min(first + last, 64u);
  case spv::OpBitwiseAnd:
    return std::max(first, last);
  case spv::OpShiftLeftLogical:
    return std::min<uint64_t>(first + (amount.value_or(0) & 63), 64);
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
    return amount && *amount < first ? first - *amount : 0;
  default:
    for (Value source : sources)
      first = std::min(first, known.lookup(source));
    return first;
  }
}

unsigned TrailingZeros::get(Value value) {
  // Assume the best of all that the value depends on, then lower what is not
  // so.
  DenseMap<Value, SmallVector<Value>> sources, dependents;
  SmallVector<Value> pending;
  if (known.try_emplace(value, 64).second)
    pending.push_back(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value reached = pending[next];
    for (Value source : sources[reached] = getSources(reached)) {
      dependents[source].push_back(reached);
      if (known.try_emplace(source, 64).second)
        pending.push_back(source);
    }
  }
  llvm::SetVector<Value> worklist(llvm::from_range, pending);
  while (!worklist.empty()) {
    Value next = worklist.pop_back_val();
    unsigned zeros = evaluate(next, sources[next]);
    if (zeros < known[next]) {
      known[next] = zeros;
      worklist.insert_range(dependents[next]);
    }
  }
  return known[value];
}

//===----------------------------------------------------------------------===//
// ValueNumbers
//===----------------------------------------------------------------------===//

static bool readsConstantMemory(Operation *op) {
  auto load = dyn_cast<spirv::LoadOp>(op);
  if (!load || load.getMemoryAccess())
    return false;
  Type root = getRootPointer(load.getPtr()).getType();
  using enum spirv::StorageClass;
  return llvm::is_contained({Input, PushConstant, Uniform},
                            getStorageClass(root)) &&
         !isStorageBuffer(root);
}

void ValueNumbers::enterBlock() {
  versions.clear();
  contents.clear();
}

uint64_t &ValueNumbers::getVersion(Value pointer) {
  Value root = getRootPointer(pointer);
  uint64_t &version =
      versions[root.getDefiningOp<spirv::VariableOp>() ? root : Value()];
  if (!version)
    version = ++lastVersion;
  return version;
}

void ValueNumbers::visit(Operation *op) {
  if (auto load = dyn_cast<spirv::LoadOp>(op);
      load && !load.getMemoryAccess()) {
    Value pointer = load.getPtr(), root = getRootPointer(pointer);
    // Another thread may change a buffer or the workgroup's memory.
    using enum spirv::StorageClass;
    if (!llvm::is_contained({Function, Private},
                            getStorageClass(root.getType())))
      return;
    unsigned number = get(pointer);
    auto [held, isNew] =
        contents.try_emplace({number, getVersion(pointer)}, load);
    if (!isNew)
      forwarded[load] = held->second;
  } else if (auto store = dyn_cast<spirv::StoreOp>(op)) {
    Value pointer = store.getPtr(), root = getRootPointer(pointer);
    using enum spirv::StorageClass;
    if (!llvm::is_contained({Function, Private},
                            getStorageClass(root.getType())))
      return;
    // A pointer that was chosen at run time may point into any variable.
    if (root.getDefiningOp() &&
        !isa<spirv::VariableOp, spirv::AddressOfOp>(root.getDefiningOp()))
      enterBlock();
    unsigned number = get(pointer);
    contents[{number, getVersion(pointer) = ++lastVersion}] =
        forward(store.getValue());
  } else if (op->getNumRegions() || isa<spirv::FunctionCallOp>(op) ||
             (llvm::any_of(op->getOperandTypes(),
                           llvm::IsaPred<spirv::PointerType>) &&
              getOpcode(op) != spv::OpLoad && !isMemoryEffectFree(op) &&
              !isNonSemantic(op))) {
    enterBlock();
  }
}

Value ValueNumbers::forward(Value value) const {
  return forwarded.lookup_or(value, value);
}

unsigned ValueNumbers::get(ArrayRef<uint64_t> key) {
  if (auto found = keys.find(key); found != keys.end())
    return found->second;
  unsigned number = keys.size();
  return keys[key.copy(keyStorage)] = number;
}

unsigned ValueNumbers::get(Value value, unsigned depth) {
  value = forward(value);
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  auto identity = [](auto handle) {
    return reinterpret_cast<uint64_t>(handle.getAsOpaquePointer());
  };
  SmallVector<uint64_t, 8> key = {identity(value)};
  Operation *op = value.getDefiningOp();
  if (op && depth < maxDepth && op->getNumResults() == 1 &&
      !op->getNumRegions() &&
      (isMemoryEffectFree(op) || readsConstantMemory(op))) {
    key = {identity(op->getName()), identity(value.getType()),
           identity(op->getAttrDictionary())};
    for (Value operand : op->getOperands())
      key.push_back(get(operand, depth + 1));
  }
  unsigned number = get(key);
  return numbers[value] = number;
}

//===----------------------------------------------------------------------===//
// LinearForms
//===----------------------------------------------------------------------===//

void Linear::add(const Linear &other, uint64_t factor, unsigned bits) {
  constant = (constant + other.constant * factor) & lowBits(bits);
  for (auto [unknown, multiple] : other.terms) {
    auto *term = llvm::lower_bound(terms, std::pair(unknown, uint64_t(0)));
    if (term == terms.end() || term->first != unknown)
      term = terms.insert(term, {unknown, 0});
    term->second = (term->second + multiple * factor) & lowBits(bits);
    if (!term->second)
      terms.erase(term);
  }
}

void Linear::appendTerms(SmallVectorImpl<uint64_t> &key) const {
  for (auto [unknown, factor] : terms)
    key.append({unknown, factor});
}

unsigned LinearForms::getTermZeros(const Linear &form) const {
  unsigned zeros = 64;
  for (auto [unknown, factor] : form.terms)
    zeros = std::min(zeros,
                     unknownZeros.lookup(unknown) + llvm::countr_zero(factor));
  return zeros;
}

/// The low `bits` of `value`, extended as needed and shifted right. As much of
/// its constant as possible is taken out of the shift.
Linear LinearForms::shiftRight(Value value, unsigned amount, bool isSigned,
                               unsigned bits, unsigned depth) {
  unsigned width = getWidth(value);
  bool seesExtension = bits + amount > width;
  Linear inner = get(value, std::min(bits + amount, width), depth);
  if (amount == 0 && !seesExtension)
    return inner;
  unsigned zeros = std::min(getTermZeros(inner), width - 1);
  // Bits that the terms leave zero cannot carry, whatever is done above them.
  uint64_t outside = inner.constant & lowBits(zeros);
  if (!seesExtension)
    outside |= inner.constant & ~lowBits(amount);
  if (!seesExtension && inner.terms.empty())
    return {{}, inner.constant >> amount};
  uint64_t inside = inner.constant - outside;

  SmallVector<uint64_t> key = {width, amount, bits, isSigned && seesExtension,
                               inside};
  inner.appendTerms(key);
  unsigned unknown = numbers.get(key);
  unknownZeros[unknown] = std::max(zeros, amount) - amount;
  return {{{unknown, 1}}, outside >> amount};
}

std::optional<Linear> LinearForms::expand(Operation *op, unsigned bits,
                                          unsigned depth) {
  if (op->getNumOperands() == 0 || op->getNumOperands() > 2 ||
      !llvm::all_of(op->getOperands(), isScalarInteger))
    return std::nullopt;
  spv::Op opcode = getOpcode(op);
  Value left = op->getOperand(0), right = op->getOperands().back();
  if (getConstantInt(numbers.forward(left)) &&
      llvm::is_contained({spv::OpIMul, spv::OpBitwiseAnd, spv::OpBitwiseOr},
                         opcode))
    std::swap(left, right);
  Linear sum;
  auto addScaled = [&](Value value, uint64_t factor) {
    // The factor's zeros push as many bits out at the top.
    unsigned zeros = llvm::countr_zero(factor);
    if (zeros < bits)
      sum.add(get(value, bits - zeros, depth), factor, bits);
    return sum;
  };
  switch (opcode) {
  case spv::OpIAdd:
  case spv::OpISub:
    addScaled(left, 1);
    return addScaled(right, opcode == spv::OpIAdd ? 1 : -1);
  case spv::OpSNegate:
    return addScaled(left, -1);
  case spv::OpBitcast:
  case spv::OpCopyObject:
    return get(left, bits, depth);
  case spv::OpUConvert:
  case spv::OpSConvert:
    return shiftRight(left, 0, opcode == spv::OpSConvert, bits, depth);
  case spv::OpIMul:
  case spv::OpUDiv:
  case spv::OpBitwiseAnd:
  case spv::OpBitwiseOr:
  case spv::OpShiftLeftLogical:
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
    break;
  default:
    return std::nullopt;
  }

  Linear operand = get(right, getWidth(right), depth);
  if (!operand.terms.empty())
    return std::nullopt;
  uint64_t constant = operand.constant;
  if (opcode == spv::OpIMul)
    return addScaled(left, constant);
  if (opcode == spv::OpBitwiseOr) {
    addScaled(left, 1);
    if ((sum.constant & constant) || constant > lowBits(getTermZeros(sum)))
      return std::nullopt;
    sum.add(operand, 1, bits);
    return sum;
  }
  unsigned zeros = llvm::countr_zero(constant);
  if (opcode == spv::OpBitwiseAnd) {
    if (zeros >= bits || (~constant & lowBits(bits)) != lowBits(zeros))
      return std::nullopt;
    sum.add(shiftRight(left, zeros, false, bits - zeros, depth),
            uint64_t(1) << zeros, bits);
    return sum;
  }
  if (opcode == spv::OpUDiv && llvm::isPowerOf2_64(constant))
    return shiftRight(left, zeros, false, bits, depth);
  if (opcode == spv::OpUDiv || constant >= getWidth(left))
    return std::nullopt;
  if (opcode == spv::OpShiftLeftLogical)
    return addScaled(left, uint64_t(1) << constant);
  return shiftRight(left, constant, opcode == spv::OpShiftRightArithmetic, bits,
                    depth);
}

Linear LinearForms::get(Value value, unsigned bits, unsigned depth) {
  value = numbers.forward(value);
  if (std::optional<uint64_t> constant = getConstantInt(value))
    return {{}, *constant & lowBits(bits)};
  if (auto found = forms.find({value, bits}); found != forms.end())
    return found->second;
  std::optional<Linear> form;
  if (Operation *op = value.getDefiningOp(); op && depth < maxDepth)
    form = expand(op, bits, depth + 1);
  if (!form || form->terms.size() > maxTerms) {
    unsigned unknown = numbers.get(value);
    unknownZeros[unknown] = trailingZeros.get(value);
    form = {{{unknown, 1}}, 0};
  }
  return forms[{value, bits}] = *form;
}

} // namespace mlir::air
