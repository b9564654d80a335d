// LLVM's instructions that move values, and the way to all the others.
#include "Run/Reference/Operation.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace mlir::air::reference {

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
    stem = stem.split('_').first;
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
  machine.refuse(name);
  return {};
}

static Step decodeAddress(const Operation &op) {
  const DataLayout &layout = op.machine.layout;
  uint64_t fixed = 0;
  SmallVector<std::pair<Register, uint64_t>, 2> scaled;
  for (auto it = gep_type_begin(op.instruction),
            end = gep_type_end(op.instruction);
       it != end; ++it) {
    Register index = op.machine.get(it.getOperand());
    if (StructType *structure = it.getStructTypeOrNull())
      fixed +=
          layout.getStructLayout(structure)->getElementOffset(index.get(0));
    else if (!index.stride && index.count == 1)
      fixed += index.getSigned(0) *
               it.getSequentialElementStride(layout).getFixedValue();
    else
      scaled.emplace_back(index, it.getSequentialElementStride(layout));
  }
  return eachScalar(op.result,
                    [base = op[0], fixed, scaled](unsigned lane, unsigned at) {
                      uint64_t bytes = fixed;
                      for (const auto &[index, stride] : scaled)
                        bytes += index.getSigned(lane, at) * stride;
                      return Memory::advance(base.get(lane, at), bytes);
                    });
}

static Step decodeAlloca(const Operation &op, AllocaInst &alloca) {
  std::optional<TypeSize> size = alloca.getAllocationSize(op.machine.layout);
  if (!size)
    return op.refuse();
  uint64_t address = op.machine.allocatePerLane("a thread variable", *size);
  return eachScalar(op.result, [&machine = op.machine, address,
                                object = op.machine.memory.find(address)](
                                   unsigned lane, unsigned) {
    machine.fillWithGarbage(object->bytes + lane * object->size, object->size);
    return address;
  });
}

/// The bytes from the first scalar to the end of the last.
static uint64_t getExtent(const Operation &op, Type *type) {
  if (type->isVectorTy() && type->getScalarSizeInBits() % 8)
    op.machine.refuse("vectors of bits in memory");
  ArrayRef<Leaf> leaves = op.machine.getLeaves(type);
  return leaves.empty() ? 0 : leaves.back().offset + leaves.back().getBytes();
}

static Step decodeLoad(const Operation &op, Register pointer,
                       uint64_t alignment) {
  Type *type = op.instruction.getType();
  return eachLane([=, &machine = op.machine, result = op.result,
                   size = getExtent(op, type),
                   leaves = op.machine.getLeaves(type)](unsigned lane) {
    Span span = machine.locate(lane, pointer.get(lane), size, false, alignment);
    uint64_t *out = result.of(lane);
    for (const Leaf &leaf : leaves) {
      uint64_t bits =
          span ? machine.read(lane, span, leaf.offset, leaf.getBytes()) : 0;
      bool isUnproven =
          leaf.isPointer && !bits && span && span.object->storedFloats;
      *out++ = isUnproven ? Memory::unprovenNull
                          : bits & maskTrailingOnes<uint64_t>(leaf.width);
    }
  });
}

static Step decodeStore(const Operation &op, Register value, Register pointer,
                        uint64_t alignment) {
  Type *type = op.instruction.getOperand(0)->getType();
  if (op.machine.hasFailed())
    return {};
  return eachLane([=, &machine = op.machine, size = getExtent(op, type),
                   leaves = op.machine.getLeaves(type)](unsigned lane) {
    Span span = machine.locate(lane, pointer.get(lane), size, true, alignment);
    if (!span)
      return;
    const uint64_t *in = value.of(lane);
    for (const Leaf &leaf : leaves) {
      uint64_t bits = *in++;
      machine.write(lane, span, leaf.offset, leaf.getBytes(),
                    leaf.isPointer && span.object->storedFloats
                        ? Memory::toInteger(bits)
                        : bits,
                    leaf.real);
    }
  });
}

static Step decodeFill(const Operation &op, MemIntrinsic &call) {
  auto *copy = dyn_cast<MemTransferInst>(&call);
  uint64_t toAlignment = call.getDestAlign().valueOrOne().value();
  uint64_t fromAlignment =
      copy ? copy->getSourceAlign().valueOrOne().value() : 1;
  return eachLane([=, &machine = op.machine, to = op[0], from = op[1],
                   length = op[2]](unsigned lane) {
    uint64_t size = length.get(lane);
    if (!size)
      return;
    Span source =
        copy ? machine.locate(lane, from.get(lane), size, false, fromAlignment)
             : Span();
    Span target = machine.locate(lane, to.get(lane), size, true, toAlignment);
    bool backward = source && source.bytes < target.bytes;
    for (uint64_t done = 0; target && done < size; done += 8) {
      unsigned part = std::min<uint64_t>(8, size - done);
      uint64_t offset = backward ? size - done - part : done;
      machine.write(lane, target, offset, part,
                    source ? machine.read(lane, source, offset, part)
                    : copy ? 0
                           : from.get(lane) * 0x0101010101010101);
    }
  });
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
  uint64_t flip = comparison.isSigned() ? uint64_t(1) << (a.width - 1) : 0;
  bool isPointer = comparison.getOperand(0)->getType()->isPtrOrPtrVectorTy();
  return eachScalar(op.result, [=](unsigned lane, unsigned index) {
    uint64_t x = a.get(lane, index), y = b.get(lane, index);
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
           : source < a.count ? a.get(lane, source)
                              : b.get(lane, source - a.count);
  });
}

static Step copy(Register result, Register source) {
  return eachScalar(result, [source](unsigned lane, unsigned index) {
    return source.get(lane, index);
  });
}

static std::optional<Step> decodeMove(const Operation &op) {
  Machine &machine = op.machine;
  Instruction &instruction = op.instruction;
  switch (instruction.getOpcode()) {
  case Instruction::GetElementPtr:
    return decodeAddress(op);
  case Instruction::Alloca:
    return decodeAlloca(op, cast<AllocaInst>(instruction));
  case Instruction::Load:
    return decodeLoad(op, op[0], getLoadStoreAlignment(&instruction).value());
  case Instruction::Store:
    return decodeStore(op, op[0], op[1],
                       getLoadStoreAlignment(&instruction).value());
  case Instruction::ICmp:
  case Instruction::FCmp:
    return decodeComparison(op, cast<CmpInst>(instruction));
  case Instruction::Select:
    return eachScalar(op.result, [test = op[0], a = op[1],
                                  b = op[2]](unsigned lane, unsigned index) {
      return (test.get(lane, index) ? a : b).get(lane, index);
    });
  case Instruction::ShuffleVector:
    return decodeShuffle(op,
                         cast<ShuffleVectorInst>(instruction).getShuffleMask());
  case Instruction::ExtractElement:
    return eachScalar(op.result, [&machine, vector = op[0],
                                  at = op[1]](unsigned lane, unsigned) {
      return at.get(lane) < vector.count ? vector.get(lane, at.get(lane))
                                         : machine.getGarbage();
    });
  case Instruction::InsertElement:
    return eachScalar(op.result, [&machine, vector = op[0], value = op[1],
                                  at = op[2]](unsigned lane, unsigned index) {
      if (at.get(lane) >= vector.count)
        return machine.getGarbage();
      return at.get(lane) == index ? value.get(lane) : vector.get(lane, index);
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
  if (auto *call = dyn_cast<MemIntrinsic>(&instruction))
    return decodeFill(op, *call);
  if (op.stem == "load")
    return decodeLoad(op, op[0], 1);
  if (op.stem == "store")
    return decodeStore(op, op[0], op[1], 1);
  if (is_contained({"freeze", "expect"}, op.stem))
    return copy(op.result, op[0]);
  if (is_contained({"lifetime", "assume", "dbg", "experimental", "invariant",
                    "donothing", "fence"},
                   op.stem))
    return Step();
  return std::nullopt;
}

Step decodeInstruction(Machine &machine, Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction)) {
    Function *callee = call->getCalledFunction();
    if (!callee)
      machine.refuse("calls through function pointers");
    else if (!callee->isDeclaration())
      return machine.decodeCall(*call, *callee);
  }
  Operation op(machine, instruction);
  if (machine.hasFailed())
    return {};
  for (auto decode :
       {decodeMove, decodeConversion, decodeFloatMath, decodeIntegerMath,
        decodeAtomic, decodeSimd, decodeMatrix, decodeStageCall, decodeTexture})
    if (std::optional<Step> step = decode(op))
      return std::move(*step);
  return op.refuse();
}

} // namespace mlir::air::reference
