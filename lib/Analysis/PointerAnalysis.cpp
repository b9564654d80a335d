#include "AirDialect/Analysis/PointerAnalysis.h"
#include "Dialect/Info.h"

#include <numeric>

namespace mlir::air {

constexpr unsigned pointerBytes = 8;
constexpr Offsets anywhere{/*modulus=*/1};

static Targets getData() { return {{AddressRoot}, anywhere, anywhere}; }

static uint64_t magnitude(uint64_t value) {
  return int64_t(value) < 0 ? -value : value;
}

static uint64_t getCommonStep(Offsets a, Offsets b) {
  return std::gcd(std::gcd(a.modulus, b.modulus),
                  magnitude(uint64_t(a.residue) - b.residue));
}

static Offsets join(Offsets a, Offsets b) {
  Offsets both{getCommonStep(a, b), a.residue, std::max(a.span, b.span)};
  // Spans that touch cover everything, and must not go on growing.
  return both.modulus && both.span >= both.modulus ? anywhere : both;
}

static bool overlaps(Offsets a, uint64_t aBytes, Offsets b, uint64_t bBytes) {
  int64_t aEnd = a.span + aBytes, bEnd = b.span + bBytes;
  int64_t distance = uint64_t(b.residue) - a.residue;
  int64_t modulus = std::gcd(a.modulus, b.modulus);
  if (modulus <= 0)
    return distance > -bEnd && distance < aEnd;
  distance = llvm::mod(distance, modulus);
  return distance < aEnd || modulus - distance < bEnd;
}

bool Targets::add(const Targets &other) {
  auto before = std::tuple(offsets, window, isFromHost, isWhole, roots.size());
  if (!other.nonNull().empty()) {
    bool isFirst = nonNull().empty();
    offsets = isFirst ? other.offsets : join(offsets, other.offsets);
    window = isFirst ? other.window : join(window, other.window);
  }
  isFromHost |= other.isFromHost;
  isWhole |= other.isWhole;
  if (!llvm::includes(roots, other.roots)) {
    SmallVector<unsigned, 2> all;
    std::ranges::set_union(roots, other.roots, std::back_inserter(all));
    roots = std::move(all);
  }
  return before !=
         std::tuple(offsets, window, isFromHost, isWhole, roots.size());
}

std::optional<std::pair<Value, Value>>
matchDifference(Operation *op, const PointerAnalysis &analysis) {
  if (!isa<arith::SubIOp>(op))
    return std::nullopt;
  auto a = op->getOperand(0).getDefiningOp<ToIntegerOp>();
  auto b = op->getOperand(1).getDefiningOp<ToIntegerOp>();
  if (!a || !b)
    return std::nullopt;
  Targets both = analysis.get(a->getOperand(0));
  both.add(analysis.get(b->getOperand(0)));
  if (both.roots.size() > 1)
    return std::nullopt;
  return {{a->getOperand(0), b->getOperand(0)}};
}

SmallVector<unsigned, 2> PointerAnalysis::getMemory(Value pointer,
                                                    Space space) const {
  const Targets &all = get(pointer);
  SmallVector<unsigned, 2> reached;
  // Bytes that overlap a pointer bring in roots that it cannot have.
  for (unsigned root : all.named())
    if (auto type = dyn_cast<PointerType>(getRoot(root).getType());
        type && (space == Space::Thread || space == type.getSpace() ||
                 (isBufferSpace(space) && isBufferSpace(type.getSpace()))))
      reached.push_back(root);
  // Where there are no addresses, only the host's intent makes data one.
  if (all.has(AddressRoot) && space != Space::Threadgroup &&
      (hasAddresses || all.isFromHost || reached.empty()))
    reached.insert(reached.begin(), AddressRoot);
  return reached;
}

Targets PointerAnalysis::getBytesOf(Value value) const {
  auto known = targets.find(value);
  if (known == targets.end())
    return matchPattern(value, m_Zero()) ||
                   matchPattern(value, m_PosZeroFloat())
               ? Targets{{NullRoot}}
               : getData();
  Targets bytes = known->second;
  bytes.isWhole |= isReference(value.getType());
  size_t count = bytes.roots.size();
  llvm::erase_if(bytes.roots,
                 [&](unsigned root) { return showsAddress(root); });
  if (bytes.roots.size() != count)
    bytes.add(getData());
  return bytes;
}

Targets PointerAnalysis::toPointer(Targets bytes) const {
  if (!bytes.has(AddressRoot))
    return bytes;
  Targets others = exposed;
  llvm::erase_if(others.roots,
                 [&](unsigned root) { return showsAddress(root); });
  bytes.add(others);
  return bytes;
}

void PointerAnalysis::add(Value value, const Targets &more) {
  changed |= targets.find(value)->second.add(more);
}

void PointerAnalysis::expose(const Targets &bytes) {
  if (!bytes.named().empty())
    changed |= exposed.add(
        {SmallVector<unsigned, 2>(bytes.named()), anywhere, anywhere});
}

Targets PointerAnalysis::read(const Root &root, const Place &place) const {
  Targets bytes;
  auto meet = [&](const Place &cell, const Targets &held) {
    if (!overlaps(place.offsets, place.bytes, cell.offsets, cell.bytes) ||
        !overlaps(place.window, place.bytes, cell.window, cell.bytes))
      return;
    Targets seen = held;
    // Parts of pointers can be put together into anything.
    if (!held.nonNull().empty() &&
        (place.bytes != pointerBytes || cell.bytes != pointerBytes ||
         getCommonStep(place.offsets, cell.offsets) % pointerBytes)) {
      seen.add(getData());
      seen.isWhole = false;
    }
    bytes.add(seen);
  };
  // Cells at fixed places come first, in the order of those.
  auto cell = root.cells.begin();
  if (int64_t at = place.offsets.residue;
      !place.offsets.modulus && magnitude(at) < UINT32_MAX) {
    auto varying = root.cells.lower_bound({{1, INT64_MIN}});
    for (cell = root.cells.lower_bound({{0, at - root.widest}});
         cell != varying && cell->first.offsets.residue < at + place.bytes;
         ++cell)
      meet(cell->first, cell->second);
    cell = varying;
  }
  for (; cell != root.cells.end(); ++cell)
    meet(cell->first, cell->second);
  return bytes;
}

void PointerAnalysis::visitAccess(const MemoryAccess &access) {
  Operation *op = access.op;
  const Targets &where = get(access.getPointer());
  Place place{where.offsets, where.window, getBytes(access.type)};
  Targets loaded, stored;
  if (auto store = dyn_cast<StoreOp>(op))
    stored = getBytesOf(store.getValue());
  if (where.has(NullRoot))
    loaded.roots = {NullRoot};
  // An atomic computes with what it is given and with what it finds.
  auto atomic = dyn_cast<AtomicOp>(op);
  if (atomic) {
    for (Value input : atomic.getInputs())
      expose(getBytesOf(input));
    stored = loaded = getData();
  }

  SmallVector<unsigned, 2> reached = getMemory(access.getPointer());
  // A pointer that may also lead to a variable is taken to lead there.
  if (stored.isWhole && llvm::all_of(reached, [&](unsigned root) {
        return root == AddressRoot || isBuffer(root);
      }))
    handedOut[op] = stored;
  else
    handedOut.erase(op);
  for (unsigned index : reached) {
    Root &root = roots[index];
    auto variable =
        root.value ? root.value.getDefiningOp<VariableOp>() : nullptr;
    if (index == AddressRoot || root.isBuffer ||
        (variable && variable.getData())) {
      expose(stored);
      Targets data = getData();
      data.isFromHost =
          !variable && (root.holdsReferences || isReference(access.type));
      loaded.add(data);
      continue;
    }
    if (access.reads())
      loaded.add(read(root, place));
    if (access.writes()) {
      changed |= root.cells[place].add(stored);
      root.widest = std::max(root.widest, place.bytes);
    }
  }
  if (atomic)
    expose(loaded);
  else if (access.reads())
    add(op->getResult(0),
        isReference(access.type) ? toPointer(loaded) : loaded);
}

void PointerAnalysis::visitOffset(OffsetOp step) {
  Targets moved = get(step.getBase());
  Offsets &offsets = moved.offsets, &window = moved.window;
  uint64_t stride = step.getStride();
  if (std::optional<int64_t> index = matchInteger(step.getIndex())) {
    uint64_t bytes = *index * stride;
    offsets.residue = offsets.residue + bytes;
    window.residue = window.residue + bytes;
    // A step back may start one past the end of the array.
    if (window.span && int64_t(bytes) < 0)
      window = offsets;
  } else {
    offsets.modulus = std::gcd(offsets.modulus, magnitude(stride));
    if (std::optional<uint32_t> count = step.getCount(); count > 1u)
      window.span += (*count - 1) * magnitude(stride);
    else
      window.modulus = std::gcd(window.modulus, magnitude(stride));
  }
  if (window.span > UINT32_MAX)
    window = anywhere;
  add(step, moved);
}

/// Whether the result's bytes are those of the operands, in some order.
static bool movesBytes(Operation *op) {
  return isa<ExtractOp, ComposeOp, arith::BitcastOp>(op);
}

void PointerAnalysis::visit(Operation *op) {
  if (auto step = dyn_cast<OffsetOp>(op)) {
    expose(getBytesOf(step.getIndex()));
    return visitOffset(step);
  }
  if (auto cast = dyn_cast<SpaceCastOp>(op))
    return add(cast, get(cast.getInput()));
  if (auto cast = dyn_cast<ToIntegerOp>(op))
    return add(cast, getBytesOf(cast.getInput()));
  if (auto cast = dyn_cast<FromIntegerOp>(op))
    return add(cast, toPointer(getBytesOf(cast.getInput())));
  if (auto access = MemoryAccess::of(op)) {
    if (followsBytes)
      visitAccess(*access);
    return;
  }
  if (matchDifference(op, *this))
    return;

  for (OpOperand &use : op->getOpOperands()) {
    bool isNumber = !isReference(use.get().getType());
    if (isNumber && !followsBytes)
      continue;
    Targets source = isNumber ? getBytesOf(use.get()) : get(use.get());
    bool isPassedOn = false;
    forEachDestination(use, [&](Value to) {
      isPassedOn = true;
      add(to, source);
    });
    // An argument and its result get one type.
    if (isa<LoopOp>(op))
      add(op->getResult(use.getOperandNumber()), source);
    if (!isNumber || isPassedOn)
      continue;
    if (!movesBytes(op))
      expose(source);
    if (!movesBytes(op) && !isa<arith::AddIOp>(op))
      continue;
    // A sum, or lanes in another order, may be any other bytes too.
    if (!source.nonNull().empty() && !isa<arith::BitcastOp>(op))
      source.add(getData());
    add(op->getResult(0), source);
  }
}

static bool declaresReferences(const Info &info) {
  return llvm::any_of(info.list("members"), [](const Info &member) {
    return (member.has("kind") && !member.is("constant")) ||
           declaresReferences(member);
  });
}

/// Gives each value its start, and returns the ops that can add to any.
SmallVector<Operation *> PointerAnalysis::track(EntryOp entry,
                                                ArrayRef<Operation *> ops) {
  targets.clear();
  roots.assign(2, {});
  auto start = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (!isReference(value.getType())) {
      if (followsBytes &&
          (isMerge(value) ||
           (op && (movesBytes(op) ||
                   isa<LoadOp, ToIntegerOp, UndefOp, arith::AddIOp>(op)))))
        targets[value];
      return false;
    }
    Targets &known = targets[value];
    if (isa_and_nonnull<NullOp>(op)) {
      known.roots = {NullRoot};
    } else if (isa_and_nonnull<AddressZeroOp>(op)) {
      known.roots = {AddressRoot};
    } else if (isRoot(value)) {
      known.roots = {unsigned(roots.size())};
      auto type = dyn_cast<PointerType>(value.getType());
      bool isBuffer = !op && type && isBufferSpace(type.getSpace());
      roots.push_back(
          {value, isBuffer,
           isBuffer && followsBytes && declaresReferences(Info::of(value))});
    }
    return true;
  };
  for (Block &block : entry.getBody())
    llvm::for_each(block.getArguments(), start);
  SmallVector<Operation *> relevant;
  for (Operation *op : ops) {
    if (!followsBytes && isa<arith::ArithDialect>(op->getDialect()) &&
        !isa<arith::SelectOp>(op))
      continue;
    if (auto loop = dyn_cast<LoopOp>(op))
      llvm::for_each(loop.getBody().getArguments(), start);
    if (llvm::count_if(op->getResults(), start) || followsBytes ||
        llvm::any_of(op->getOperandTypes(), isReference))
      relevant.push_back(op);
  }
  return relevant;
}

PointerAnalysis::PointerAnalysis(EntryOp entry, ArrayRef<Operation *> ops)
    : hasAddresses(air::hasAddresses(Options::of(entry))) {
  bool looksBack = false;
  SmallVector<Value> written;
  for (Operation *op : ops) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    followsBytes |= access ? isReference(access->type)
                           : isa<ToIntegerOp, FromIntegerOp>(op);
    looksBack |= op->getNumSuccessors() || isa<RepeatOp>(op);
    if (access && access->writes())
      written.push_back(access->getPointer());
  }
  auto countAddresses = [&] {
    return llvm::count_if(exposed.roots,
                          [&](unsigned root) { return showsAddress(root); });
  };
  // An exposed buffer's pointers have other bytes, so the work starts again.
  for (int64_t known = -1; known != countAddresses();) {
    known = countAddresses();
    SmallVector<Operation *> relevant = track(entry, ops);
    do {
      changed = false;
      for (Operation *op : relevant)
        visit(op);
    } while (changed && (looksBack || followsBytes));
  }
  for (Value pointer : written)
    for (unsigned root : get(pointer).named())
      roots[root].isWritten = true;
}

} // namespace mlir::air
