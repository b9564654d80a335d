// Atomics, fences and barriers: AIR's intrinsics, and LLVM's own instructions.
#include "AirDialect/Dialect/Flow.h"
#include "Import/Importer.h"

namespace mlir::air {

using llvm::AtomicRMWInst;

/// Vulkan's atomics stay relaxed, with a fence on each side where AIR's are
/// not.
static Values emitOrdered(Emitter &e, std::optional<Scope> scope,
                          function_ref<Values()> emit) {
  auto fence = [&] {
    if (scope)
      e.make<FenceOp>(*scope, Memories::Device | Memories::Threadgroup);
  };
  fence();
  Values results = emit();
  fence();
  return results;
}

static Term emitAtomic(Emitter &e, Combine kind, Type type, Value pointer,
                       ValueRange inputs) {
  return e.term<AtomicOp>(type, kind, pointer, Value(), inputs);
}

//===-- AIR's intrinsics --------------------------------------------------===//

/// The narrower scopes are served by the threadgroup's, and an open one by the
/// device's.
static Scope toScope(Value operand) {
  std::optional<int64_t> scope = matchInteger(operand);
  return scope == 0 || scope == 1 || scope == 4 ? Scope::Threadgroup
                                                : Scope::Device;
}

static Memories nextFlags(Call &call) {
  constexpr int64_t imageblock = 8, objectData = 16;
  int64_t flags = matchInteger(call.next()).value_or(-1);
  Memories memories = Memories(flags) & allMemory;
  if (flags & imageblock)
    memories = memories | Memories::Device | Memories::Texture;
  return flags & objectData ? memories | Memories::Threadgroup : memories;
}

/// flags, [order,] scope
static void importBarrier(Call &call, Scope threads) {
  Memories flags = nextFlags(call), beyond = flags & ~Memories::Threadgroup;
  Values rest = call.rest();
  auto fence = [&] {
    if (beyond != Memories::None && !rest.empty() &&
        toScope(rest.back()) == Scope::Device)
      call.e.make<FenceOp>(Scope::Device, beyond);
  };
  fence();
  call.e.make<BarrierOp>(threads, flags);
  fence();
}

/// air.atomic.<space>.<operation>...
static Imported importAtomic(Call &call) {
  Emitter &e = call.e;
  auto [space, rest] = call.name.drop_front(strlen("air.atomic.")).split('.');
  if (space == "fence") {
    Memories flags = nextFlags(call);
    call.next();
    e.make<FenceOp>(toScope(call.next()), flags);
    return Values();
  }
  auto [operation, types] = rest.split('.');
  types.consume_front("weak.");
  std::optional<Combine> kind = call.parseCombine(operation);
  if (!kind || !areTypeNames(types) || kind == Combine::Mul ||
      (space != "global" && space != "local"))
    return std::nullopt;
  Value pointer = call.nextPointer(), expected;
  if (kind == Combine::CompareExchange)
    expected = call.nextPointer();
  Values inputs;
  if (kind != Combine::Load)
    inputs.push_back(call.next());
  Type type = inputs.empty() ? call.resultType() : inputs[0].getType();
  if (expected)
    inputs.push_back(e.load(type, expected, getBytes(type)));
  std::optional<Scope> scope;
  if (call.remaining() && matchInteger(call.next()) != 0)
    scope = space == "local" ? Scope::Threadgroup : Scope::Device;
  Term old = e(emitOrdered(e, scope, [&] {
    return Values{emitAtomic(e, *kind, type, pointer, inputs)};
  })[0]);
  if (expected)
    e.store(old, expected, getBytes(type));
  if (call.call.getType()->isVoidTy())
    return Values();
  if (expected && call.resultType().isInteger(1))
    return {{old.asInteger().eq(e(inputs[1]).asInteger())}};
  return {{old}};
}

Imported importSynchronization(Call &call) {
  if (call.name == "air.wg.barrier" || call.name == "air.simdgroup.barrier") {
    importBarrier(call,
                  call.stem == "wg" ? Scope::Threadgroup : Scope::Simdgroup);
    return Values();
  }
  if (call.name.starts_with("air.atomic."))
    return importAtomic(call);
  if (!call.name.contains("_coherent.") ||
      (call.stem != "load" && call.stem != "store"))
    return std::nullopt;
  Value value = call.stem == "store" ? Value(call.next()) : nullptr;
  Type type = value ? value.getType() : call.resultType();
  unsigned align = llvm::bit_floor(std::max(getBits(type) / 8, 1u));
  if (!value)
    return {{call.e.term<LoadOp>(type, call.nextPointer(), Value(), align,
                                 /*is_volatile=*/false, /*coherent=*/true)}};
  call.e.make<StoreOp>(call.nextPointer(), Value(), value, align,
                       /*is_volatile=*/false, /*coherent=*/true);
  return Values();
}

//===-- LLVM's instructions -----------------------------------------------===//

/// Nothing if the instruction orders no other thread's accesses.
static std::optional<Scope> getOrderingScope(llvm::Instruction &instruction,
                                             llvm::AtomicOrdering order) {
  llvm::SyncScope::ID id = *llvm::getAtomicSyncScopeID(&instruction);
  if (!llvm::isStrongerThanMonotonic(order) ||
      id == llvm::SyncScope::SingleThread)
    return std::nullopt;
  return instruction.getContext().getSyncScopeName(id) == "workgroup"
             ? Scope::Threadgroup
             : Scope::Device;
}

static std::optional<Combine> getCombine(AtomicRMWInst::BinOp operation) {
  static constexpr std::pair<AtomicRMWInst::BinOp, Combine> rows[] = {
      {AtomicRMWInst::Add, Combine::Add},  {AtomicRMWInst::FAdd, Combine::Add},
      {AtomicRMWInst::Sub, Combine::Sub},  {AtomicRMWInst::FSub, Combine::Sub},
      {AtomicRMWInst::And, Combine::And},  {AtomicRMWInst::Or, Combine::Or},
      {AtomicRMWInst::Xor, Combine::Xor},  {AtomicRMWInst::Min, Combine::Min},
      {AtomicRMWInst::Max, Combine::Max},  {AtomicRMWInst::UMin, Combine::UMin},
      {AtomicRMWInst::UMax, Combine::UMax}};
  for (auto [known, kind] : rows)
    if (known == operation)
      return kind;
  return std::nullopt;
}

static Term update(AtomicRMWInst::BinOp operation, Term old, Term input) {
  switch (operation) {
  case AtomicRMWInst::Nand:
    return ~(old & input);
  case AtomicRMWInst::FMin:
  case AtomicRMWInst::FMax:
    return pickExtreme(old, input, operation == AtomicRMWInst::FMax,
                       /*keepsNaN=*/false);
  case AtomicRMWInst::FMinimum:
  case AtomicRMWInst::FMaximum:
    return pickExtreme(old, input, operation == AtomicRMWInst::FMaximum,
                       /*keepsNaN=*/true);
  case AtomicRMWInst::UIncWrap:
    return old.ge(input).select(0, old + 1);
  case AtomicRMWInst::UDecWrap:
    return (old.eq(0) | old.gt(input)).select(input, old - 1);
  case AtomicRMWInst::USubCond:
    return old.ge(input).select(old - input, old);
  case AtomicRMWInst::USubSat:
    return old.max(input) - input;
  default:
    if (std::optional<Combine> kind = getCombine(operation))
      return old.getEmitter().combine(*kind, old, input);
    refuse("the atomic operation '{0}' is not supported",
           AtomicRMWInst::getOperationName(operation));
  }
}

/// The integer type that atomics move a value of this type as.
static Type getWordType(Emitter &e, Type type) {
  if (getBytes(type) > 8)
    refuse("atomics of more than 64 bits are not supported");
  return e.getIntegerType(8 * getBytes(type));
}

static Term toWord(Term value) {
  Emitter &e = value.getEmitter();
  return isReference(value.getType())
             ? e.term<ToIntegerOp>(e.getI64Type(), Value(value))
             : e.assemble(value, getWordType(e, value.getType()));
}

static Term fromWord(Term word, Type type) {
  Emitter &e = word.getEmitter();
  return isReference(type) ? e.term<FromIntegerOp>(type, Value(word))
                           : e.assemble(word, type);
}

static Term importUpdate(AtomicRMWInst::BinOp operation, Term pointer,
                         Term input) {
  Emitter &e = pointer.getEmitter();
  Type type = input.getType(), word = getWordType(e, type);
  if (operation == AtomicRMWInst::Xchg)
    return fromWord(
        emitAtomic(e, Combine::Exchange, word, pointer, toWord(input)), type);
  if (std::optional<Combine> kind = getCombine(operation);
      kind && (type == word || type.isF32()))
    return emitAtomic(e, *kind, type, pointer, input);
  Values seen = e.loop(
      emitAtomic(e, Combine::Load, word, pointer, {}), [&](Values &state) {
        Term expected = e(state[0]);
        Term next = toWord(update(operation, fromWord(expected, type), input));
        state[0] = emitAtomic(e, Combine::CompareExchange, word, pointer,
                              {next, expected});
        return expected.ne(state[0]);
      });
  seen[0].getDefiningOp<LoopOp>().setRetries(true);
  return fromWord(e(seen[0]), type);
}

Values Importer::importAtomic(llvm::Instruction &instruction) {
  auto ordered = [&](llvm::AtomicOrdering order, function_ref<Values()> emit) {
    return emitOrdered(e, getOrderingScope(instruction, order), emit);
  };
  if (auto *fence = dyn_cast<llvm::FenceInst>(&instruction)) {
    if (auto scope = getOrderingScope(instruction, fence->getOrdering()))
      e.make<FenceOp>(*scope, Memories::Device | Memories::Threadgroup);
    return {};
  }
  // Aligned words are loaded and stored whole without being atomics, which a
  // device may lack for 64 bits and for memory that is only read.
  if (auto *load = dyn_cast<llvm::LoadInst>(&instruction))
    return ordered(load->getOrdering(), [&] { return importLoad(*load); });
  if (auto *store = dyn_cast<llvm::StoreInst>(&instruction))
    return ordered(store->getOrdering(), [&] {
      importStore(*store);
      return Values();
    });
  Term pointer = get(instruction.getOperand(0));
  Term input = get(instruction.getOperand(1));
  if (auto *change = dyn_cast<AtomicRMWInst>(&instruction))
    return ordered(change->getOrdering(), [&] {
      return Values{importUpdate(change->getOperation(), pointer, input)};
    });
  auto &swap = cast<llvm::AtomicCmpXchgInst>(instruction);
  return ordered(swap.getMergedOrdering(), [&] {
    Term expected = toWord(input);
    Term old = emitAtomic(e, Combine::CompareExchange, expected.getType(),
                          pointer, {toWord(get(swap.getOperand(2))), expected});
    return Values{fromWord(old, input.getType()), old.eq(expected)};
  });
}

} // namespace mlir::air
