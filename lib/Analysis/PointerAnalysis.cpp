// Finds the roots of every pointer and handle: the arguments and variables that
// it may lead into.
//
//   %p = air.offset %a[%i * 4]           %a at 4n
//   %q = arith.select %c, %p, %null      null, or %a at 4n
//   air.store %q, %variable
//   %n = air.load %variable : i64        the bytes of null, or of %a at 4n
//   %r = air.from_integer %n             null, or %a at 4n
//
// Every value starts with no root, and each op adds what its operands have to
// its results until nothing changes. There are three layers of rules:
//
// 1. Pointers pass through offsets, casts and merges. Most shaders need no
// more.
// 2. If pointers are kept in memory or as integers, numbers are followed too,
//    since a copy of a struct moves a pointer's bytes as any type.
// 3. Bytes that the program computes with or stores in a buffer cannot be
//    followed. Their root is *exposed*: a pointer that is made from unknown
//    data may lead to it. An exposed buffer's pointers are device addresses, if
//    the target has those, and so count as unknown data themselves.
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Memory.h"
#include "Analysis/VariableContents.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::air {

/// Whether the result's bytes are those of the operands, in some order.
static bool movesBytes(Operation *op) {
  return isa<ExtractOp, ComposeOp, arith::BitcastOp>(op);
}

/// Whether a number may be more than unknown data.
static bool mayHoldPointerBytes(Value number) {
  Operation *op = number.getDefiningOp();
  return isMerge(number) ||
         (op &&
          (movesBytes(op) ||
           isa<LoadOp, AtomicOp, ToIntegerOp, UndefOp, arith::AddIOp>(op)));
}

static bool turnsPointersIntoBytes(Operation *op) {
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  return access ? isReference(access->type)
                : isa<ToIntegerOp, FromIntegerOp>(op);
}

/// Whether a struct is declared to hold pointers or handles.
static bool declaresReferences(ArrayRef<MemberAttr> members) {
  return llvm::any_of(members, [](MemberAttr member) {
    return member.getKind().value_or(MemberKind::Constant) !=
               MemberKind::Constant ||
           declaresReferences(member.getMembers());
  });
}

class PointerAnalysis::Solver {
public:
  Solver(PointerAnalysis &result, EntryOp entry, ArrayRef<Operation *> ops)
      : result(result), entry(entry), ops(ops),
        followsBytes(llvm::any_of(ops, turnsPointersIntoBytes)) {}

  /// Finds all facts anew, but for which roots are exposed.
  void solve();

private:
  void initialize(Value value);
  bool isRelevant(Operation *op) const;

  void visit(Operation *op);
  void visitOffset(OffsetOp op);
  void visitAccess(const MemoryAccess &access);
  void visitOperand(OpOperand &use);

  Targets getBytesOf(Value value) const;
  Targets asPointer(Targets bytes) const;
  bool isShared(unsigned root) const;
  bool isHostMemory(unsigned root) const;
  Targets readHostMemory(unsigned root, Type type) const;
  bool dropAddresses(Targets &targets) const;

  void join(Value value, const Targets &more) {
    changed |= result.targets.find(value)->second.join(more);
  }
  void expose(const Targets &bytes) {
    if (!bytes.named().empty())
      changed |=
          result.exposed.join({SmallVector<unsigned, 2>(bytes.named()),
                               Offsets::anywhere(), Offsets::anywhere()});
  }

  PointerAnalysis &result;
  EntryOp entry;
  ArrayRef<Operation *> ops;
  /// Whether the second and third layer are needed.
  bool followsBytes;
  bool changed = false;
  DenseMap<unsigned, VariableContents> variables;
  /// The buffers in which the host is to put pointers or handles.
  DenseSet<unsigned> argumentBuffers;
};

//===-- The iteration -----------------------------------------------------===//

void PointerAnalysis::Solver::initialize(Value value) {
  if (!isReference(value.getType())) {
    if (followsBytes && mayHoldPointerBytes(value))
      result.targets.try_emplace(value);
    return;
  }
  Targets &targets = result.targets[value];
  if (value.getDefiningOp<NullOp>()) {
    targets.roots = {NullRoot};
  } else if (value.getDefiningOp<AddressZeroOp>()) {
    targets.roots = {AddressRoot};
  } else if (isRoot(value)) {
    unsigned root = result.roots.size();
    auto type = dyn_cast<PointerType>(value.getType());
    bool isBuffer =
        isa<BlockArgument>(value) && type && isBufferSpace(type.getSpace());
    targets.roots = {root};
    result.roots.push_back({value, isBuffer});
    if (isBuffer && followsBytes &&
        declaresReferences(getLayout(value).getMembers()))
      argumentBuffers.insert(root);
  }
}

bool PointerAnalysis::Solver::isRelevant(Operation *op) const {
  return followsBytes || llvm::any_of(op->getOperandTypes(), isReference);
}

void PointerAnalysis::Solver::solve() {
  result.targets.clear();
  result.roots.assign(AddressRoot + 1, {});
  variables.clear();
  for (Block &block : entry.getBody())
    for (Value argument : block.getArguments())
      initialize(argument);

  SmallVector<Operation *> relevant;
  // Otherwise each fact is complete before it is used, and one sweep will do.
  bool flowsBack = followsBytes;
  for (Operation *op : ops) {
    if (isa<LoopOp, FunctionOp>(op))
      for (Block &block : op->getRegion(0))
        for (Value argument : block.getArguments())
          initialize(argument);
    for (Value value : op->getResults())
      initialize(value);
    if (isRelevant(op)) {
      relevant.push_back(op);
      flowsBack |= op->getNumSuccessors() || isa<RepeatOp, CallOp>(op) ||
                   isa<FunctionOp>(op->getParentOp());
    }
  }
  do {
    changed = false;
    for (Operation *op : relevant)
      visit(op);
  } while (changed && flowsBack);
}

//===-- Between pointers and bytes ----------------------------------------===//

/// Removes the roots whose pointers are addresses. Returns whether it had any.
bool PointerAnalysis::Solver::dropAddresses(Targets &targets) const {
  size_t count = targets.roots.size();
  llvm::erase_if(targets.roots,
                 [&](unsigned root) { return result.showsAddress(root); });
  return targets.roots.size() != count;
}

/// What the bytes of a pointer or a number may be.
Targets PointerAnalysis::Solver::getBytesOf(Value value) const {
  auto known = result.targets.find(value);
  if (known == result.targets.end()) {
    bool isZero =
        matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
    return isZero ? Targets{{NullRoot}} : Targets::data();
  }
  Targets bytes = known->second;
  bytes.isWhole |= isReference(value.getType());
  if (dropAddresses(bytes))
    bytes.join(Targets::data());
  return bytes;
}

/// Where these bytes may lead when they are taken as a pointer.
Targets PointerAnalysis::Solver::asPointer(Targets bytes) const {
  if (bytes.has(AddressRoot)) {
    Targets exposed = result.exposed;
    dropAddresses(exposed);
    bytes.join(exposed);
  }
  return bytes;
}

/// Whether the host or another stage reads and writes the root.
bool PointerAnalysis::Solver::isShared(unsigned root) const {
  if (root == AddressRoot || result.isBuffer(root))
    return true;
  auto variable = result.getRoot(root).getDefiningOp<VariableOp>();
  return variable && variable.getPayload();
}

/// Whether the content of a root comes from outside the entry.
bool PointerAnalysis::Solver::isHostMemory(unsigned root) const {
  if (isShared(root))
    return true;
  auto variable = result.getRoot(root).getDefiningOp<VariableOp>();
  return variable && variable.getData();
}

Targets PointerAnalysis::Solver::readHostMemory(unsigned root,
                                                Type type) const {
  Targets loaded = Targets::data();
  loaded.isFromHost =
      isShared(root) && (isReference(type) || argumentBuffers.contains(root));
  return loaded;
}

//===-- The rules ---------------------------------------------------------===//

void PointerAnalysis::Solver::visit(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](OffsetOp offset) { visitOffset(offset); })
      .Case([&](SpaceCastOp cast) { join(cast, result.get(cast.getInput())); })
      .Case([&](ToIntegerOp cast) { join(cast, getBytesOf(cast.getInput())); })
      .Case([&](FromIntegerOp cast) {
        join(cast, asPointer(getBytesOf(cast.getInput())));
      })
      .Case<LoadOp, StoreOp, AtomicOp>([&](Operation *access) {
        if (followsBytes)
          visitAccess(*MemoryAccess::of(access));
      })
      .Default([&](Operation *other) {
        if (!result.isDifference(other))
          for (OpOperand &use : other->getOpOperands())
            visitOperand(use);
      });
}

void PointerAnalysis::Solver::visitOffset(OffsetOp op) {
  if (followsBytes)
    expose(getBytesOf(op.getIndex()));
  Targets moved = result.get(op.getBase());
  moved.advance(matchInteger(op.getIndex()), op.getStride(), op.getCount());
  join(op, moved);
}

void PointerAnalysis::Solver::visitAccess(const MemoryAccess &access) {
  const Targets &pointer = result.get(access.getPointer());
  SmallVector<unsigned, 2> reached =
      result.getMemory(pointer, getSpace(access.getPointer()));
  auto atomic = dyn_cast<AtomicOp>(access.op);

  Targets stored;
  if (auto store = dyn_cast<StoreOp>(access.op))
    stored = getBytesOf(store.getValue());
  else if (atomic)
    stored = Targets::data();
  // A pointer that may also lead to a variable is taken to lead there.
  if (stored.isWhole &&
      llvm::all_of(reached, [&](unsigned root) { return isShared(root); }))
    result.handedOut[access.op] = stored;
  else
    result.handedOut.erase(access.op);

  // An access through null gives zero, whose bytes are those of null.
  Targets throughNull;
  if (pointer.has(NullRoot))
    throughNull.roots = {NullRoot};
  Targets loaded = throughNull;
  VariableContents::Place place{pointer.offsets, pointer.window,
                                getBytes(access.type)};
  for (unsigned root : reached) {
    if (isHostMemory(root)) {
      expose(stored);
      loaded.join(readHostMemory(root, access.type));
      continue;
    }
    if (access.reads())
      loaded.join(variables[root].read(place));
    if (access.writes())
      changed |= variables[root].write(place, stored);
  }

  if (atomic) {
    // It computes with what it is given and with what it finds.
    for (Value input : atomic.getInputs())
      expose(getBytesOf(input));
    expose(loaded);
    join(atomic, Targets::data());
    join(atomic, throughNull);
  } else if (auto load = dyn_cast<LoadOp>(access.op)) {
    join(load, isReference(access.type) ? asPointer(loaded) : loaded);
  }
}

/// The rule for merges, and for all ops that compute with numbers.
void PointerAnalysis::Solver::visitOperand(OpOperand &use) {
  bool isNumber = !isReference(use.get().getType());
  if (isNumber && !followsBytes)
    return;
  Operation *op = use.getOwner();
  Targets source = isNumber ? getBytesOf(use.get()) : result.get(use.get());

  bool isPassedOn = false;
  forEachDestination(use, [&](Value merge) {
    isPassedOn = true;
    join(merge, source);
  });
  // A loop's argument and its result have one type, so they need the same
  // roots.
  if (isa<LoopOp>(op))
    join(op->getResult(use.getOperandNumber()), source);
  if (isPassedOn || !isNumber)
    return;

  if (!movesBytes(op))
    expose(source);
  // A sum may be the pointer still, at another offset.
  if (movesBytes(op) || isa<arith::AddIOp>(op)) {
    // It may be any other bytes too, as may lanes in another order.
    if (!source.nonNull().empty() && !isa<arith::BitcastOp>(op))
      source.join(Targets::data());
    join(op->getResult(0), source);
  }
}

//===-- PointerAnalysis ---------------------------------------------------===//

PointerAnalysis::PointerAnalysis(EntryOp entry)
    : targetHasAddresses(hasAddresses(Options::of(entry))) {
  auto countAddresses = [&] {
    return llvm::count_if(exposed.roots,
                          [&](unsigned root) { return showsAddress(root); });
  };
  SmallVector<Operation *> ops = listOpsAsCalled(entry);
  Solver solver(*this, entry, ops);
  // Once a buffer's pointers turn out to be addresses, all that was found of
  // their bytes is void. Facts only grow, so the solver has to start again.
  int64_t addresses;
  do {
    addresses = countAddresses();
    solver.solve();
  } while (countAddresses() != addresses);

  for (Operation *op : ops) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (access || isa<OffsetOp>(op))
      pointers[op] = op->getOperand(0);
    if (access && access->writes())
      for (unsigned root : get(access->getPointer()).named())
        roots[root].isWritten = true;
  }
}

const Targets &PointerAnalysis::get(Value value) const {
  static const Targets none;
  auto found = targets.find(value);
  return found == targets.end() ? none : found->second;
}

const Targets &PointerAnalysis::getPointerOf(Operation *op) const {
  return get(pointers.lookup(op));
}

const Targets *PointerAnalysis::findHandedOut(Operation *store) const {
  auto found = handedOut.find(store);
  return found == handedOut.end() ? nullptr : &found->second;
}

SmallVector<unsigned, 2> PointerAnalysis::getMemory(const Targets &pointer,
                                                    Space space) const {
  // Bytes that only overlap a pointer bring in roots that it cannot have.
  auto suitsSpace = [&](unsigned root) {
    auto type = dyn_cast<PointerType>(getRoot(root).getType());
    return type && (space == Space::Thread || space == type.getSpace() ||
                    (isBufferSpace(space) && isBufferSpace(type.getSpace())));
  };
  SmallVector<unsigned, 2> reached;
  llvm::copy_if(pointer.named(), std::back_inserter(reached), suitsSpace);
  // Where there are no addresses, only the host's intent makes data one.
  if (pointer.has(AddressRoot) && space != Space::Threadgroup &&
      (targetHasAddresses || pointer.isFromHost || reached.empty()))
    reached.insert(reached.begin(), AddressRoot);
  return reached;
}

bool PointerAnalysis::isDifference(Operation *op) const {
  auto difference = dyn_cast<arith::SubIOp>(op);
  if (!difference)
    return false;
  auto lhs = difference.getLhs().getDefiningOp<ToIntegerOp>();
  auto rhs = difference.getRhs().getDefiningOp<ToIntegerOp>();
  if (!lhs || !rhs)
    return false;
  Targets both = get(lhs.getInput());
  both.join(get(rhs.getInput()));
  return both.roots.size() <= 1;
}

} // namespace mlir::air
