// The machine's calls, loops and branches, and how it stops.
#include "Run/Reference/Machine.h"

#include <numeric>

using namespace llvm;

namespace mlir::air::reference {

Machine::Machine(Module &module, Memory &memory, const Stage &stage,
                 unsigned laneCount, unsigned variant, bool guardsBounds)
    : module(module), layout(module.getDataLayout()), memory(memory),
      stage(stage), laneCount(laneCount), variant(variant), isHelper(laneCount),
      guardsBounds(guardsBounds) {}

Machine::Routine &Machine::getRoutine(Function &function) {
  auto [found, isNew] = routines.try_emplace(&function);
  if (isNew)
    found->second = {schedule(function), allocate(function.getReturnType())};
  return found->second;
}

Register Machine::run(Function &function, unsigned lanes) {
  std::vector<uint16_t> all(lanes);
  std::iota(all.begin(), all.end(), 0);
  stepsLeft = memory.job.maxSteps;
  Routine &routine = getRoutine(function);
  runRoutine(routine, all);
  return routine.result;
}

void Machine::runRoutine(Routine &routine, Lanes lanes) {
  if (std::exchange(routine.isRunning, true))
    return refuse("recursion");
  blocks[routine.order.headers[0]].waiting = lanes;
  runLoop(routine.order);
  routine.isRunning = false;
}

void Machine::runLoop(const ScheduleNode &loop) {
  SmallVector<std::vector<uint16_t>, 1> entering(loop.headers.size());
  std::vector<uint16_t> lanes;
  while (!failure) {
    // Lanes that reach a header from now on belong to the next iteration.
    for (auto [header, list] : zip(loop.headers, entering))
      list.swap(blocks[header].waiting);
    if (all_of(entering, [](const auto &list) { return list.empty(); }))
      return;
    for (auto [header, list] : zip(loop.headers, entering))
      runBlock(header, list);
    for (const ScheduleNode &node : loop.body) {
      if (!node.block) {
        runLoop(node);
        continue;
      }
      lanes.swap(blocks[node.block].waiting);
      runBlock(node.block, lanes);
    }
  }
}

/// Decodes on the first visit, so that only code that runs can be refused.
/// Leaves `lanes` empty.
void Machine::runBlock(BasicBlock *source, std::vector<uint16_t> &lanes) {
  if (lanes.empty() || failure)
    return lanes.clear();
  Block &block = blocks[source];
  if (!std::exchange(block.isDecoded, true))
    for (Instruction &instruction :
         make_range(source->getFirstNonPHIIt(), source->end())) {
      current = &instruction;
      if (Step step = instruction.isTerminator()
                          ? decodeTerminator(instruction)
                          : decodeInstruction(*this, instruction))
        block.steps.emplace_back(current, std::move(step));
    }
  if (!is_sorted(lanes))
    sort(lanes);
  for (auto &[instruction, step] : block.steps) {
    current = instruction;
    if (!stepsLeft--)
      fault(lanes[0],
            formatv("runaway loop: more than {0} steps (see --max-steps)",
                    memory.job.maxSteps));
    if (failure)
      break;
    step(lanes);
  }
  lanes.clear();
}

Machine::Edge Machine::decodeEdge(BasicBlock *from, BasicBlock *to) {
  Edge edge{&blocks[to]};
  for (PHINode &phi : to->phis())
    edge.moves.emplace_back(get(&phi), get(phi.getIncomingValueForBlock(from)));
  return edge;
}

void Machine::follow(const Edge &edge, uint16_t lane) {
  // One phi may read another, so all read before any writes.
  movedValues.clear();
  for (const auto &[phi, value] : edge.moves)
    for (unsigned index = 0; index < value.count; ++index)
      movedValues.push_back(value.of(lane)[index]);
  const uint64_t *next = movedValues.data();
  for (const auto &[phi, value] : edge.moves)
    for (unsigned index = 0; index < phi.count; ++index)
      phi.of(lane)[index] = *next++;
  edge.target->waiting.push_back(lane);
}

Step Machine::decodeTerminator(Instruction &terminator) {
  if (auto *ret = dyn_cast<ReturnInst>(&terminator)) {
    if (!ret->getReturnValue())
      return {};
    return [result = getRoutine(*ret->getFunction()).result,
            value = get(ret->getReturnValue())](Lanes lanes) {
      for (unsigned lane : lanes)
        result.copy(lane, value);
    };
  }
  if (!isa<BranchInst, SwitchInst>(terminator))
    return [this](Lanes lanes) {
      fault(lanes[0], "reached a point that must not be reached");
    };

  std::vector<Edge> edges;
  for (unsigned index = 0; index < terminator.getNumSuccessors(); ++index)
    edges.push_back(
        decodeEdge(terminator.getParent(), terminator.getSuccessor(index)));
  // A value that has no case takes edge 0, which for a branch is `true`.
  std::map<uint64_t, unsigned> cases;
  if (auto *choice = dyn_cast<SwitchInst>(&terminator))
    for (auto option : choice->cases())
      cases[option.getCaseValue()->getLimitedValue()] =
          option.getSuccessorIndex();
  else if (edges.size() == 2)
    cases[0] = 1;
  Register selector =
      cases.empty() ? Register() : get(terminator.getOperand(0));
  return [this, edges, cases, selector](Lanes lanes) {
    for (unsigned lane : lanes) {
      auto found = cases.empty() ? cases.end() : cases.find(selector.get(lane));
      follow(edges[found == cases.end() ? 0 : found->second], lane);
    }
  };
}

Step Machine::decodeCall(CallInst &call, Function &callee) {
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
  return [this, arguments, copies, routine = &getRoutine(callee),
          result = get(&call)](Lanes lanes) {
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
    runRoutine(*routine, lanes);
    for (unsigned lane : lanes)
      result.copy(lane, routine->result);
  };
}

std::string Machine::describeEvent(unsigned lane, const Twine &what) const {
  std::string instruction;
  raw_string_ostream(instruction) << *current;
  return formatv("{0}: {1}, at '{2}' in {3}", stage.describeThread(lane),
                 what.str(), StringRef(instruction).split(", !").first.trim(),
                 current->getFunction()->getName());
}

void Machine::fault(unsigned lane, const Twine &what) {
  if (!failure)
    fail(Status::Fault, describeEvent(lane, what));
}

void Machine::refuse(const Twine &what) {
  fail(Status::Refused, "the reference does not support " + what);
}

void Machine::fail(Status status, const Twine &message) {
  if (!failure)
    failure = {status, message.str()};
}

Error Machine::getError() const {
  return failure ? make_error<StatusError>(failure->first, failure->second)
                 : Error(Error::success());
}

} // namespace mlir::air::reference
