// LLVM's instructions that move values, and the way to all the others.
#include "Run/Reference/Operation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace mlir::air::reference {

static bool namesMetalType(StringRef word) {
  word = word.rtrim("0123456789");
  return word.ends_with("int") || word.ends_with("float") ||
         word.ends_with("half") || word.ends_with("bool");
}

/// Whether the name has a word, such as "rtz" or "sat", that would make it
/// another function than its stem.
static bool hasUnknownWord(const Operation &op) {
  if (!op.isAir() || op.stem == "convert" || op.name.contains("pack.") ||
      op.name.ends_with("barrier") || op.name == "air.atomic.fence")
    return false;
  // An atomic's memory and operation come first.
  ArrayRef<StringRef> words = op.tokens;
  if (op.stem == "atomic")
    words = words.drop_front(std::min<size_t>(words.size(), 2));
  for (StringRef word : words) {
    // A pointer's type may have dots in it.
    if (word.starts_with("p") && word.size() > 1 && isDigit(word[1]))
      return false;
    if (word.consume_front("v"))
      word = word.ltrim("0123456789");
    if (!word.ends_with("_coherent") &&
        !is_contained({"s", "u", "i", "f", "bf", "weak"},
                      word.rtrim("0123456789")))
      return true;
  }
  return false;
}

Operation::Operation(Machine &machine, Instruction &instruction)
    : machine(machine), instruction(instruction),
      name(instruction.getOpcodeName()), stem(name),
      result(machine.get(&instruction)) {
  auto *call = dyn_cast<CallInst>(&instruction);
  for (Value *operand : call ? call->args() : instruction.operands())
    operands.push_back(machine.get(operand));
  if (!call)
    return;
  stem = name = call->getCalledOperand()->getName();
  if (stem.consume_front("___metal_")) {
    // The names of the types follow, as in "___metal_fract_float".
    while (namesMetalType(stem.rsplit('_').second))
      stem = stem.rsplit('_').first;
  } else if (stem.consume_front("air.") || stem.consume_front("llvm.")) {
    stem.split(tokens, '.');
    stem = tokens[0];
    tokens.erase(tokens.begin());
    isFast = stem.consume_front("fast_");
  } else {
    stem = "";
  }
}

Register Operation::operator[](size_t index) const {
  if (index < operands.size())
    return operands[index];
  machine.refuse(name + " with so few operands");
  return result;
}

Step Operation::refuse() const {
  if (stem.empty())
    machine.fail(Status::Refused,
                 "no library defines '" + name + "' (see --link-library)");
  machine.refuse(name);
  return {};
}

std::optional<bool> Operation::isSigned() const {
  for (StringRef token : tokens) {
    if (token.consume_front("v"))
      token = token.ltrim("0123456789");
    token = token.rtrim("0123456789");
    if (token == "s" || token == "u")
      return token == "s";
  }
  return std::nullopt;
}

Register Operation::getResultPart(unsigned index) const {
  return machine.getPart(result, instruction.getType(), index);
}

bool Operation::isAir() const {
  return isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction);
}

static Step decodeComparison(const Operation &op, CmpInst &comparison) {
  Register a = op[0], b = op[1];
  // The bits of a float predicate: equal, greater, less, unordered.
  if (comparison.isFPPredicate())
    return eachScalar(
        op.result, [a, b, accepted = unsigned(comparison.getPredicate())](
                       unsigned lane, unsigned index) {
          double x = a.getReal(lane, index), y = b.getReal(lane, index);
          return accepted >> (x == y ? 0 : x > y ? 1 : x < y ? 2 : 3);
        });
  auto holds = [&](int x, int y) {
    return ICmpInst::compare(APInt(8, x), APInt(8, y),
                             comparison.getPredicate());
  };
  unsigned accepted = holds(0, 0) | holds(1, 0) << 1 | holds(0, 1) << 2;
  Bits flip = Bits(comparison.isSigned()) << (a.width - 1);
  bool isPointer = comparison.getOperand(0)->getType()->isPtrOrPtrVectorTy();
  return eachScalar(op.result, [=](unsigned lane, unsigned index) {
    Bits x = a.getBits(lane, index), y = b.getBits(lane, index);
    if (isPointer) {
      x = Memory::toInteger(x);
      y = Memory::toInteger(y);
    }
    return accepted >> (x == y ? 0 : (x ^ flip) > (y ^ flip) ? 1 : 2);
  });
}

static Step decodeShuffle(const Operation &op, ArrayRef<int> mask) {
  return eachScalar(op.result, [&machine = op.machine, a = op[0], b = op[1],
                                mask](unsigned lane, unsigned index) {
    unsigned source = mask[index];
    return mask[index] < 0    ? machine.getGarbage()
           : source < a.count ? a.getBits(lane, source)
                              : b.getBits(lane, source - a.count);
  });
}

static Step copy(Register result, Register source) {
  return eachScalar(result, [source](unsigned lane, unsigned index) {
    return source.getBits(lane, index);
  });
}

static std::optional<Step> decodeMove(const Operation &op) {
  Machine &machine = op.machine;
  Instruction &instruction = op.instruction;
  switch (instruction.getOpcode()) {
  case Instruction::Freeze:
  case Instruction::AddrSpaceCast:
    return copy(op.result, op[0]);
  case Instruction::Select:
    return eachScalar(op.result, [test = op[0], a = op[1],
                                  b = op[2]](unsigned lane, unsigned index) {
      return (test.get(lane, index) ? a : b).getBits(lane, index);
    });
  case Instruction::ShuffleVector:
    return decodeShuffle(op,
                         cast<ShuffleVectorInst>(instruction).getShuffleMask());
  case Instruction::ExtractElement:
    return eachScalar(op.result, [&machine, vector = op[0],
                                  at = op[1]](unsigned lane, unsigned) {
      return at.getBits(lane) < vector.count
                 ? vector.getBits(lane, at.get(lane))
                 : machine.getGarbage();
    });
  case Instruction::InsertElement:
    return eachScalar(op.result,
                      [&machine, vector = op[0], value = op[1],
                       at = op[2]](unsigned lane, unsigned index) -> Bits {
                        if (at.getBits(lane) >= vector.count)
                          return machine.getGarbage();
                        return at.get(lane) == index
                                   ? value.getBits(lane)
                                   : vector.getBits(lane, index);
                      });
  case Instruction::ExtractValue:
    return copy(
        op.result,
        machine.getPart(op[0], instruction.getOperand(0)->getType(),
                        cast<ExtractValueInst>(instruction).getIndices()));
  case Instruction::InsertValue:
    return eachLane(
        [result = op.result, whole = op[0], value = op[1],
         part = machine.getPart(
             op.result, instruction.getType(),
             cast<InsertValueInst>(instruction).getIndices())](unsigned lane) {
          result.copy(lane, whole);
          part.copy(lane, value);
        });
  }
  return std::nullopt;
}

static bool isLog(const Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == "air.os_log";
}

/// What only informs an optimizer or a debugger, and messages, which are
/// dropped.
static std::optional<Step> decodeHint(const Operation &op) {
  if (isLog(op.instruction) || isa<FenceInst>(op.instruction))
    return Step();
  auto *call = dyn_cast<IntrinsicInst>(&op.instruction);
  switch (call ? call->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::vastart:
  case Intrinsic::vaend:
    if (none_of(instructions(call->getFunction()), isLog))
      op.machine.refuse("variadic functions that do not log");
    return Step();
  case Intrinsic::assume:
  case Intrinsic::donothing:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::fake_use:
  case Intrinsic::invariant_start:
  case Intrinsic::invariant_end:
  case Intrinsic::is_constant:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::prefetch:
  case Intrinsic::sideeffect:
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
    return Step();
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
    return copy(op.result, op[0]);
  case Intrinsic::trap:
  case Intrinsic::debugtrap:
    return [&machine = op.machine](Lanes lanes) {
      machine.fault(lanes[0], "reached a trap");
    };
  default:
    return std::nullopt;
  }
}

/// No function that runs here reads its variadic arguments, so these may have
/// any type: a float that is logged becomes a double.
static bool isOnlyVariadicArgument(const Instruction &instruction) {
  return isa<CastInst>(instruction) &&
         all_of(instruction.uses(), [](const Use &use) {
           auto *call = dyn_cast<CallInst>(use.getUser());
           return call && call->isArgOperand(&use) &&
                  use.getOperandNo() >= call->getFunctionType()->getNumParams();
         });
}

static std::optional<Step> decodeComputation(const Operation &op) {
  if (auto *comparison = dyn_cast<CmpInst>(&op.instruction))
    return decodeComparison(op, *comparison);
  for (auto decode :
       {decodeConversion, decodeFloatMath, decodeIntegerMath,
        decodeIntegerLibrary, decodeVectorReduction, decodeAtomic, decodeSimd,
        decodeMatrix, decodeStageCall, decodeTexture, decodeRayQuery})
    if (std::optional<Step> step = decode(op))
      return step;
  return std::nullopt;
}

Step decodeInstruction(Machine &machine, Instruction &instruction) {
  // A constant expression has no block, and no uses.
  if (instruction.getParent() && isOnlyVariadicArgument(instruction))
    return {};
  if (auto *call = dyn_cast<CallInst>(&instruction);
      call && !call->getCalledFunction())
    machine.refuse("calls through function pointers");
  Operation op(machine, instruction);
  if (std::optional<Step> step = machine.stage.decodeCall(op))
    return std::move(*step);
  auto isWide = [](const Register &value) { return value.width > 64; };
  if (hasUnknownWord(op) ||
      (op.isAir() && (isWide(op.result) || any_of(op.operands, isWide))))
    return op.refuse();
  if (machine.hasFailed())
    return {};
  for (auto decode : {decodeAccess, decodeMove, decodeHint})
    if (std::optional<Step> step = decode(op))
      return std::move(*step);
  // A bitcast keeps every bit, even of a denormal or a NaN.
  std::optional<Step> step = isa<BitCastInst>(instruction)
                                 ? decodeConversion(op)
                                 : decodeWithLiberties(op, decodeComputation);
  return step ? std::move(*step) : op.refuse();
}

} // namespace mlir::air::reference
