// The machine's branches, calls and returns as steps.
#include "Link/Link.h"
#include "Run/Reference/Machine.h"

using namespace llvm;

namespace mlir::air::reference {

Machine::Decoded Machine::decode(Instruction &instruction) {
  current = &instruction;
  if (instruction.isTerminator())
    return {current, decodeTerminator(instruction)};
  auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  if (callee && !callee->isDeclaration())
    return decodeCall(*call, *callee);

  Decoded decoded{current, decodeInstruction(*this, instruction)};
  StringRef name = callee ? callee->getName() : "";
  if (name == "air.wg.barrier")
    decoded.meeting = Meeting::Threadgroup;
  else if (name.starts_with("air.simd") || name.starts_with("air.quad") ||
           name.starts_with("air.is_uniform"))
    decoded.meeting = Meeting::SimdGroup;
  if (instruction.isAtomic() || name.starts_with("air.atomic")) {
    memory.execution.ranAtomics = true;
    decoded.isStaggered = variant.staggers() && !stage.hasQuads();
  }
  return decoded;
}

Machine::Edge Machine::decodeEdge(BasicBlock *from, BasicBlock *to) {
  Edge edge{&blocks[to], to};
  for (PHINode &phi : to->phis())
    edge.moves.emplace_back(get(&phi), get(phi.getIncomingValueForBlock(from)));
  return edge;
}

void Machine::follow(const Edge &edge, uint16_t lane) {
  // One phi may read another, so all read before any writes.
  movedValues.clear();
  for (const auto &[phi, value] : edge.moves)
    for (unsigned index = 0; index < value.count; ++index)
      movedValues.push_back(value.getBits(lane, index));
  const Bits *next = movedValues.data();
  for (const auto &[phi, value] : edge.moves)
    for (unsigned index = 0; index < phi.count; ++index)
      phi.set(lane, index, *next++);
  edge.target->waiting.push_back(lane);
  if (pairing && edge.to->getParent() == pairing->function &&
      !pairing->sides->contains(edge.to))
    pairing->isInside[lane] = false;
}

Step Machine::decodeTerminator(Instruction &terminator) {
  if (auto *ret = dyn_cast<ReturnInst>(&terminator)) {
    Routine &routine = getRoutine(*ret->getFunction());
    Value *value = ret->getReturnValue();
    return [this, ret, &routine,
            value =
                value ? std::optional(get(value)) : std::nullopt](Lanes lanes) {
      for (unsigned lane : lanes) {
        routine.isInside[lane] = false;
        if (pairing && ret->getFunction() == pairing->function)
          pairing->isInside[lane] = false;
        if (value)
          routine.result.copy(lane, *value);
      }
    };
  }
  if (!isa<BranchInst, SwitchInst, UnreachableInst>(terminator))
    refuse(terminator.getOpcodeName());
  if (!isa<BranchInst, SwitchInst>(terminator))
    return [this](Lanes lanes) {
      fault(lanes[0], "reached a point that must not be reached");
    };

  std::vector<Edge> edges;
  for (unsigned index = 0; index < terminator.getNumSuccessors(); ++index)
    edges.push_back(
        decodeEdge(terminator.getParent(), terminator.getSuccessor(index)));
  // A value that has no case takes edge 0, which for a branch is `true`.
  std::map<Bits, unsigned> cases;
  if (auto *choice = dyn_cast<SwitchInst>(&terminator))
    for (auto option : choice->cases())
      cases[toBits(option.getCaseValue()->getValue().zextOrTrunc(128))] =
          option.getSuccessorIndex();
  else if (edges.size() == 2)
    cases[0] = 1;
  Register selector =
      cases.empty() ? Register() : get(terminator.getOperand(0));
  BasicBlock *branch = isa<BranchInst>(terminator) && edges.size() == 2
                           ? terminator.getParent()
                           : nullptr;
  return [this, edges, cases, selector, branch](Lanes lanes) {
    if (branch && !pairing && lanes.size() > simdWidth)
      beginPairing(branch, lanes, selector);
    for (unsigned lane : lanes) {
      auto found =
          cases.empty() ? cases.end() : cases.find(selector.getBits(lane));
      follow(edges[found == cases.end() ? 0 : found->second], lane);
    }
  };
}

Machine::Decoded Machine::decodeCall(CallInst &call, Function &callee) {
  auto makeFault = [&](std::string what) {
    return Decoded{&call, [this, what = std::move(what)](Lanes lanes) {
                     fault(lanes[0], what);
                   }};
  };
  if (callee.hasFnAttribute(faultAttribute))
    return makeFault(
        callee.getFnAttribute(faultAttribute).getValueAsString().str());
  Function &caller = *call.getFunction();
  bool isRecursive = frames.isRecursive(caller, callee);
  Function *frame = isRecursive ? frames.descend(caller, callee) : &callee;
  if (!frame)
    return makeFault(
        formatv("recursion deeper than --max-call-depth={0}", frames.maxDepth));
  return {.instruction = &call,
          .step = decodeEntering(call, *frame),
          .callee = &getRoutine(*frame),
          .result = get(&call),
          .isRecursive = isRecursive};
}

Step Machine::decodeEntering(CallInst &call, Function &callee) {
  std::vector<std::pair<Register, Register>> arguments;
  std::vector<std::tuple<Register, uint64_t, uint64_t>> copies;
  for (auto [parameter, argument] : zip(callee.args(), call.args())) {
    arguments.emplace_back(get(&parameter), get(argument));
    if (Type *type = parameter.getParamByValType()) {
      uint64_t size = layout.getTypeAllocSize(type);
      copies.emplace_back(get(&parameter), allocatePerLane("an argument", size),
                          size);
    }
  }
  return [this, arguments, copies, routine = &getRoutine(callee)](Lanes lanes) {
    for (const auto &[parameter, argument] : arguments)
      for (unsigned lane : lanes)
        parameter.copy(lane, argument);
    for (const auto &[parameter, copy, size] : copies)
      for (unsigned lane : lanes) {
        if (Span source = locate(lane, parameter.get(lane), size, false))
          std::memmove(locate(lane, copy, size, true).bytes, source.bytes,
                       size);
        parameter.set(lane, 0, copy);
      }
    enter(*routine, lanes);
  };
}

} // namespace mlir::air::reference
