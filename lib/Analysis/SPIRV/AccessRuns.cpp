// Cuts each group of accesses into runs: wherever their offsets have a gap, or
// they are in different traces. An access that has no neighbour in its own arm
// counts, with its guard, as one of the trace around that:
//
//   load a[i + 1]
//   load a[i]               a run of two lanes, with the load above
//   if (c) load a[i + 5]
//   if (d) load a[i + 6]    after a gap, a run of two guarded lanes
#include "AirDialect/Analysis/SPIRV/AccessRuns.h"
#include "Analysis/SPIRV/AccessGroups.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

bool AccessRun::isOfStores() const { return isa<spirv::StoreOp>(front()); }

const AccessRun::Lane &AccessRun::getAnchor() const {
  auto byOrder = [](const Lane &a, const Lane &b) { return a.order < b.order; };
  return isOfStores() ? *llvm::max_element(lanes, byOrder)
                      : *llvm::min_element(lanes, byOrder);
}

AccessRun AccessRun::takeCertain() const {
  llvm::SmallDenseMap<unsigned, int64_t> steps;
  auto isCertain = [&](const Lane &lane) {
    return !lane.guard &&
           llvm::all_of(lane.provisos, [&](const Proviso &proviso) {
             return !proviso.stride &&
                    steps.try_emplace(proviso.family, proviso.step)
                            .first->second == proviso.step;
           });
  };
  return takeFront(lanes.take_while(isCertain).size());
}

using Member = AccessGroup::Member;
using Members = SmallVector<Member>;

static bool hasSameGuard(const AccessRun::Lane &lane, const Member &member) {
  auto isSame = [](const Proviso &a, const Proviso &b) {
    return a.family == b.family && a.step == b.step;
  };
  return bool(lane.guard) == bool(member.guard) &&
         (!lane.guard || llvm::equal(lane.provisos, member.provisos, isSame));
}

/// Gives `addRun` each row of neighbours in one trace, and returns the rest.
static Members cutIntoRuns(
    Members members, unsigned laneBytes,
    function_ref<void(SmallVector<AccessRun::Lane>, const Member &)> addRun) {
  llvm::sort(members, [](const auto &a, const auto &b) {
    return std::tuple(a.trace, a.offset, a.order) <
           std::tuple(b.trace, b.offset, b.order);
  });
  Members left;
  for (ArrayRef<Member> rest = members; !rest.empty();) {
    ArrayRef<Member> all = rest;
    SmallVector<AccessRun::Lane> lanes;
    auto isAt = [&](int64_t offset) {
      return !rest.empty() && rest.front().trace == all.front().trace &&
             rest.front().offset == offset;
    };
    for (int64_t offset = all.front().offset; isAt(offset);
         offset += laneBytes) {
      const Member &first = rest.consume_front();
      AccessRun::Lane lane{
          {first.op}, first.order, first.guard, first.provisos};
      while (isAt(offset))
        if (const Member &next = rest.consume_front();
            next.pointer == first.pointer && hasSameGuard(lane, next))
          lane.accesses.push_back(next.op);
      lanes.push_back(std::move(lane));
    }
    if (lanes.size() > 1)
      addRun(std::move(lanes), all.front());
    else
      llvm::append_range(left, all.drop_back(rest.size()));
  }
  return left;
}

AccessRuns::AccessRuns(Operation *module, AnalysisManager &analyses,
                       bool ofStores) {
  auto groups = findGroups(module, analyses, ofStores, interruptions);
  auto &addresses = analyses.getAnalysis<AlignmentAnalysis>();
  const auto &order = analyses.getAnalysis<ProgramOrder>();

  DenseSet<Operation *> taken;
  std::ranges::stable_partition(
      groups, [](const AccessGroup &group) { return !group.isDense; });
  for (AccessGroup &group : groups) {
    llvm::erase_if(group.members, [&](const Member &member) {
      return taken.contains(member.op);
    });
    if (group.members.size() < 2)
      continue;
    auto addRun = [&](SmallVector<AccessRun::Lane> lanes, const Member &first) {
      AccessRun run{storage.emplace_back(std::move(lanes)),
                    group.laneBytes,
                    group.proved + first.offset,
                    {},
                    first.trace,
                    group.lastObstacle};
      if (KnownAlignment known = group.baseAlignments.lookup(first.trace);
          known.modulus > run.alignment.modulus)
        run.alignment = known + first.offset;
      run.likelyAlignment = run.alignment;
      if (run.alignment.modulus < KnownAlignment::maxModulus)
        if (KnownAlignment likely =
                addresses.getLikelyAlignment(run.front(), run.getBytes());
            likely.modulus > run.alignment.modulus &&
            likely.remainder % run.alignment.modulus == run.alignment.remainder)
          run.likelyAlignment = likely;
      for (const AccessRun::Lane &lane : run.lanes)
        taken.insert_range(lane.accesses);
      runs.push_back(run);
    };
    // First within each arm, and then what is left with what is around the arm.
    DenseMap<Operation *, Guard> guards;
    for (Member &member : group.members)
      if (member.guard)
        guards[member.op] = std::exchange(member.guard, {});
    Members left =
        cutIntoRuns(std::move(group.members), group.laneBytes, addRun);
    if (left.size() < 2)
      continue;
    for (Member &member : left)
      if ((member.guard = guards.lookup(member.op))) {
        member.order = *order.getPosition(member.guard.start);
        member.trace = order.getTrace(member.guard.start->getBlock());
        member.provisos.append(addresses.getProvisos(member.guard));
      }
    left = cutIntoRuns(std::move(left), group.laneBytes, addRun);
    DenseSet<int64_t> offsets;
    for (const Member &member : left)
      offsets.insert(member.offset);
    for (const Member &member : left)
      if (!group.isDense && offsets.contains(member.offset - group.laneBytes))
        interruptions.push_back({member.op, nullptr});
  }

  SmallVector<std::pair<unsigned, AccessRun>> byAnchor;
  for (const AccessRun &run : runs)
    byAnchor.emplace_back(run.getAnchor().order, run);
  llvm::stable_sort(byAnchor, llvm::less_first());
  anchors = llvm::to_vector(llvm::make_first_range(byAnchor));
  runs = llvm::to_vector(llvm::make_second_range(byAnchor));
  for (const AccessRun &run : runs)
    for (AccessRun rest = run; rest.lanes.size() > 1; rest = rest.dropFront(1))
      rests.try_emplace(rest.front(), rest);
}

std::optional<AccessRun> AccessRuns::getRunFrom(Operation *access) const {
  auto found = rests.find(access);
  return found == rests.end() ? std::nullopt : std::optional(found->second);
}

} // namespace mlir::air
