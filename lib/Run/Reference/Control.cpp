// Which lanes the machine runs next, and how it stops.
#include "Link/Lines.h"
#include "Run/Reference/Machine.h"

#include <numeric>

using namespace llvm;

namespace mlir::air::reference {

/// A loop that reads the same values from the same places this often spins.
constexpr unsigned spinIterations = 256;
/// A variant that staggers lets this many parts of a group run apart.
constexpr unsigned staggeredParts = 8;

Machine::Machine(Module &module, Memory &memory, Stage &stage,
                 unsigned laneCount, Variant variant, const Program &program)
    : module(module), layout(module.getDataLayout()), memory(memory),
      stage(stage), laneCount(laneCount), variant(variant),
      guardsBounds(program.request.guardsBounds()), isHelper(laneCount),
      maxIterations(memory.job.check ? program.request.options.maxIterations
                                     : std::nullopt),
      frames(program.request.options.maxCallDepth) {}

Machine::Routine &Machine::getRoutine(Function &function) {
  auto [found, isNew] = routines.try_emplace(&function);
  if (isNew)
    found->second = {schedule(function), allocate(function.getReturnType()),
                     std::vector<bool>(laneCount)};
  return found->second;
}

Register Machine::start(Function &function, unsigned lanes) {
  std::vector<uint16_t> all(lanes);
  std::iota(all.begin(), all.end(), 0);
  steps = groupIterations = 0;
  pairing.reset();
  iterations.assign(lanes, 0);
  running = &getRoutine(function);
  enter(*running, all);
  return running->result;
}

bool Machine::proceed() {
  ++turn;
  if (pairing && !is_contained(pairing->isInside, true))
    pairing.reset();
  runLoop(running->order, /*isFunction=*/true);
  return failure || !heldCount;
}

Register Machine::run(Function &function, unsigned lanes) {
  Register result = start(function, lanes);
  while (!proceed())
    continue;
  return result;
}

void Machine::enter(Routine &routine, Lanes lanes) {
  append_range(blocks[routine.order.headers[0]].waiting, lanes);
  for (unsigned lane : lanes)
    routine.isInside[lane] = true;
}

void Machine::countIterations(unsigned lane, uint64_t certain, uint64_t most) {
  if (!maxIterations)
    return;
  iterations[lane] = SaturatingAdd(iterations[lane], certain);
  if (iterations[lane] > *maxIterations)
    fail(Status::Undetermined,
         formatv("{0} takes more than --max-iterations={1}, after which the "
                 "device ends its loops and copies",
                 stage.describeThread(lane), *maxIterations));
  // Around a barrier, a thread also counts the iterations of the others.
  groupIterations = SaturatingAdd(groupIterations, most);
  memory.execution.mayBeCut |= groupIterations > *maxIterations;
}

void Machine::setAside(std::vector<uint16_t> &lanes,
                       std::vector<uint16_t> &held, bool isLate,
                       function_ref<bool(unsigned)> isHeld) {
  erase_if(lanes, [&](unsigned lane) {
    if (!isHeld(lane))
      return false;
    held.push_back(lane);
    ++heldCount;
    lateLanes[lane / simdWidth] |= uint32_t(isLate) << lane % simdWidth;
    return true;
  });
}

void Machine::takeBack(std::vector<uint16_t> &lanes,
                       std::vector<uint16_t> &held) {
  if (held.empty())
    return;
  for (unsigned lane : held)
    lateLanes[lane / simdWidth] &= ~(1u << lane % simdWidth);
  heldCount -= held.size();
  append_range(lanes, held);
  held.clear();
  sort(lanes);
}

void Machine::runLoop(const ScheduleNode &loop, bool isFunction) {
  SmallVector<std::vector<uint16_t>, 1> entering(loop.headers.size());
  std::vector<uint16_t> lanes;
  for (BasicBlock *header :
       heldCount ? ArrayRef(loop.headers) : ArrayRef<BasicBlock *>())
    takeBack(blocks[header].waiting, blocks[header].spinning);
  uint64_t lastPolls = 0;
  for (uint64_t iteration = 0, repeats = 0; !failure; ++iteration) {
    // Lanes that reach a header from now on belong to the next iteration.
    for (auto [header, list] : zip(loop.headers, entering)) {
      list.swap(blocks[header].waiting);
      if (repeats == spinIterations)
        setAside(list, blocks[header].spinning, /*isLate=*/true,
                 [](unsigned) { return true; });
    }
    // Lanes that were set aside in the body go on in its first iteration.
    if (all_of(entering, [](const auto &list) { return list.empty(); }) &&
        (iteration || !heldCount))
      return;
    if (maxIterations && !isFunction)
      for (const auto &list : entering)
        for (unsigned lane : list)
          countIterations(lane, iteration != 0, lane == list.front());

    uint64_t pollsBefore = polls;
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
    uint64_t newPolls = polls - pollsBefore;
    repeats = newPolls && newPolls == lastPolls ? repeats + 1 : 0;
    lastPolls = newPolls;
  }
}

/// Decodes on the first visit, so that only code that runs can be refused.
/// Leaves `lanes` empty.
void Machine::runBlock(BasicBlock *source, std::vector<uint16_t> &lanes) {
  if ((lanes.empty() && !heldCount) || failure)
    return lanes.clear();
  Block &block = blocks[source];
  if (!lanes.empty() && !std::exchange(block.isDecoded, true))
    for (Instruction &instruction :
         make_range(source->getFirstNonPHIIt(), source->end()))
      if (Decoded decoded = decode(instruction); decoded.step)
        block.steps.push_back(std::move(decoded));
  if (!is_sorted(lanes))
    sort(lanes);
  uint64_t maxSteps = SaturatingMultiply<uint64_t>(
      memory.job.maxSteps, variant.staggers() ? staggeredParts : 1);
  for (Decoded &decoded : block.steps) {
    current = decoded.instruction;
    if (!decoded.callee && (heldCount || pairing || decoded.isStaggered))
      holdBack(decoded, lanes);
    if (!lanes.empty() && ++steps > maxSteps)
      fault(lanes[0],
            formatv("runaway loop: more than {0} steps (see --max-steps)",
                    memory.job.maxSteps));
    if (failure)
      break;
    if (memory.tracksHistory)
      noteTogether(lanes);
    if (!lanes.empty())
      decoded.step(lanes);
    if (decoded.callee)
      runCall(decoded, lanes);
  }
  lanes.clear();
}

/// Leaves in `lanes` those that run the instruction now.
void Machine::holdBack(Decoded &decoded, std::vector<uint16_t> &lanes) {
  takeBack(lanes, decoded.held);
  if (pairing)
    holdForPairing(decoded, lanes);
  if (lanes.empty())
    return;
  if (decoded.isStaggered) {
    unsigned size = divideCeil(laneCount, staggeredParts),
             part = lanes[scramble(++staggerTurn) % lanes.size()] / size;
    setAside(lanes, decoded.held, /*isLate=*/true,
             [&](unsigned lane) { return lane / size != part; });
  } else if (decoded.meeting != Meeting::None) {
    bool holdsAll = decoded.meeting == Meeting::Threadgroup &&
                    lateLanes != decltype(lateLanes)();
    setAside(lanes, decoded.held, /*isLate=*/false, [&](unsigned lane) {
      return holdsAll || lateLanes[lane / simdWidth];
    });
  }
}

/// Leaves in `lanes` those that have returned.
void Machine::runCall(Decoded &call, std::vector<uint16_t> &lanes) {
  auto countIteration = [&] {
    if (call.isRecursive)
      for (unsigned lane : lanes)
        countIterations(lane, 1, lane == lanes.front());
  };
  countIteration();
  // A lane that is held at a call may be late inside it, and stays so.
  std::array<uint32_t, maxSimdGroups> late = lateLanes;
  takeBack(lanes, call.held);
  lateLanes = late;
  if (lanes.empty())
    return;
  runLoop(call.callee->order, /*isFunction=*/true);
  setAside(lanes, call.held, /*isLate=*/false,
           [&](unsigned lane) { return call.callee->isInside[lane]; });
  for (unsigned lane : lanes)
    call.result.copy(lane, call.callee->result);
  countIteration();
}

std::string Machine::describeEvent(unsigned lane, const Twine &what) const {
  std::string instruction;
  raw_string_ostream(instruction) << *current;
  std::string line;
  if (const DILocation *position = findOwnLine(current->getDebugLoc()))
    line = formatv(" ({0}:{1})", position->getFilename(), position->getLine());
  return formatv("{0}: {1}, at '{2}' in {3}{4}", stage.describeThread(lane),
                 what.str(), StringRef(instruction).split(", !").first.trim(),
                 frames.getName(*current->getFunction()), line);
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
