// Decides, before any pattern runs, which integers each pointer becomes. They
// depend on the value and not on its type, so an operand may have to be
// brought to the form of the merge that it is passed on to:
//
//   %p = air.offset %a[%i]              offset = %i * stride
//   %q = select %c, %p, %b      ==>     selector = %c ? root a : root b
//                                       offset = %c ? offset : 0
#include "AirDialect/Transforms/Utils/Memory/PointerConverter.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

Values PointerParts::dispatch(ArrayRef<unsigned> roots,
                              function_ref<Values(unsigned)> body) const {
  if (roots.size() == 1)
    return body(roots.front());
  size_t half = roots.size() / 2;
  return selector.getEmitter().branch(
      selector.lt(getSelector(roots[half])),
      [&] { return dispatch(roots.take_front(half), body); },
      [&] { return dispatch(roots.drop_front(half), body); });
}

//===-- The width of offsets ----------------------------------------------===//

bool PointerConverter::isByAddress(unsigned root) const {
  return !options.has(Capability::Pointers) &&
         (root == AddressRoot || analysis.showsAddress(root) ||
          (analysis.isBuffer(root) && options.buffers == Buffers::Addresses));
}

bool PointerConverter::isHeapOfAddresses(unsigned root) const {
  return options.has(Capability::Pointers) && root != NullRoot &&
         root != AddressRoot && getRole<HeapAttr>(analysis.getRoot(root));
}

/// 32 bits reach all of a descriptor, but they wrap. That is too few for an
/// offset that is added to an address, or whose whole value this use can see.
static bool needsWideOffset(OpOperand &use, const PointerConverter &converter,
                            bool isGuarded) {
  const PointerAnalysis &analysis = converter.analysis;
  ArrayRef<unsigned> roots = analysis.get(use.get()).roots;
  bool hasBuffer = llvm::any_of(
      roots, [&](unsigned root) { return analysis.isBuffer(root); });
  if ((hasBuffer && converter.options.has(Capability::Pointers) &&
       converter.options.has(Feature::Int64)) ||
      llvm::any_of(roots, [&](unsigned root) {
        return root == AddressRoot || converter.isByAddress(root) ||
               converter.isHeapOfAddresses(root);
      }))
    return true;

  Operation *user = use.getOwner();
  if (auto test = dyn_cast<CompareOp>(user)) {
    bool isOrdering = test.getPredicate() != arith::CmpIPredicate::eq &&
                      test.getPredicate() != arith::CmpIPredicate::ne;
    return !analysis.get(test.getLhs()).nonNull().empty() &&
           !analysis.get(test.getRhs()).nonNull().empty() &&
           (hasBuffer || isOrdering);
  }
  auto store = dyn_cast<StoreOp>(user);
  if (isa<ToIntegerOp>(user) || (store && store.getValue() == use.get()))
    return hasBuffer || isGuarded;
  return isa<InBoundsOp>(user);
}

/// Adds all pointers whose offsets flow into those of `wide`.
static void addSources(llvm::SetVector<Value> &wide) {
  DenseSet<OpOperand *> shared;
  for (size_t next = 0; next < wide.size(); ++next) {
    Value pointer = wide[next];
    forEachSource(pointer, [&](OpOperand &use) {
      wide.insert(use.get());
      // A loop's argument and its result have one type, as have the results of
      // all calls of a function.
      if (isa<RepeatOp, YieldOp>(use.getOwner()) && shared.insert(&use).second)
        forEachDestination(use, [&](Value merge) { wide.insert(merge); });
    });
    if (Operation *op = pointer.getDefiningOp();
        isa_and_nonnull<OffsetOp, SpaceCastOp>(op))
      wide.insert(op->getOperand(0));
  }
}

//===-- Types -------------------------------------------------------------===//

PointerConverter::PointerConverter(EntryOp entry,
                                   const PointerAnalysis &analysis)
    : analysis(analysis), options(Options::of(entry)), table(entry) {
  SmallVector<Value> pointers;
  auto addPointers = [&](ValueRange values) {
    llvm::copy_if(values, std::back_inserter(pointers),
                  [](Value value) { return isReference(value.getType()); });
  };
  entry.walk([&](Operation *op) {
    addPointers(op->getResults());
    for (Region &region : op->getRegions())
      addPointers(region.getArguments());
    if (analysis.isDifference(op))
      differences.insert(op);
  });

  llvm::SetVector<Value> wide;
  bool isGuarded = entry.has(Guarantee::GuardedMemory);
  for (Value pointer : pointers)
    if (llvm::any_of(pointer.getUses(), [&](OpOperand &use) {
          return needsWideOffset(use, *this, isGuarded);
        }))
      wide.insert(pointer);
  addSources(wide);

  for (Value pointer : pointers) {
    Form form{&analysis.get(pointer), wide.contains(pointer) ? 64u : 32u,
              isRoot(pointer)};
    forms[pointer] = form;
    // A merge is replaced before the terminators that feed it.
    forEachSource(pointer, [&](OpOperand &use) { destinations[&use] = form; });
  }

  addConversion([this](Value value, SmallVectorImpl<Type> &types) {
    if (!isPending(value)) {
      types.push_back(value.getType());
      return success();
    }
    Form form = getForm(value);
    if (form.hasSelector())
      types.push_back(IntegerType::get(value.getContext(), 32));
    types.push_back(IntegerType::get(value.getContext(), form.offsetBits));
    return success();
  });
}

PointerConverter::Form PointerConverter::getForm(Value pointer) const {
  return forms.at(pointer);
}

bool PointerConverter::isPending(Value value) const {
  if (!isReference(value.getType()))
    return false;
  auto form = forms.find(value);
  return form != forms.end() && !form->second.isRoot;
}

bool PointerConverter::isResolved(Operation *op) const {
  auto isPendingValue = [&](Value value) { return isPending(value); };
  if (llvm::any_of(op->getOperands(), isPendingValue) ||
      llvm::any_of(op->getResults(), isPendingValue))
    return false;
  // These must change even if they use a root.
  if (auto load = dyn_cast<LoadOp>(op))
    return !findOverride(load);
  if (auto store = dyn_cast<StoreOp>(op))
    return !isReference(store.getValue().getType());
  if (auto function = dyn_cast<FunctionOp>(op))
    return llvm::none_of(function.getBody().getArgumentTypes(), isReference);
  if (isa<YieldOp, RepeatOp, CallOp>(op))
    return llvm::none_of(op->getOperandTypes(), isReference);
  return !isa<CompareOp, InBoundsOp, ToIntegerOp>(op);
}

const Targets &PointerConverter::getTargets(Value pointer) const {
  return *getForm(pointer).targets;
}

SmallVector<unsigned, 2> PointerConverter::getMemory(Value pointer) const {
  return analysis.getMemory(getTargets(pointer), getSpace(pointer));
}

unsigned PointerConverter::getOffsetBits(Value pointer) const {
  return getForm(pointer).offsetBits;
}

const Values *PointerConverter::findOverride(LoadOp load) const {
  if (overrides.empty())
    return nullptr;
  for (Operation *op = load; op; op = op->getParentOp())
    if (auto found = overrides.find({op->getBlock(), load.getPointer()});
        found != overrides.end())
      return &found->second;
  return nullptr;
}

//===-- Values ------------------------------------------------------------===//

PointerParts PointerConverter::getParts(Emitter &e, Value pointer,
                                        ValueRange converted) const {
  Form form = getForm(pointer);
  const Targets &targets = *form.targets;
  if (form.hasSelector())
    return {e(converted[0]), e(converted[1]), targets};
  unsigned root = targets.roots.empty() ? NullRoot : targets.roots.front();
  return {e.i32(getSelector(root)),
          form.isRoot ? e.constant(e.getIntegerType(form.offsetBits), 0)
                      : e(converted[0]),
          targets};
}

Values PointerConverter::passOn(Emitter &e, OpOperand &use,
                                ValueRange converted) const {
  if (!isReference(use.get().getType()))
    return converted;
  Form merge = destinations.at(&use);
  PointerParts parts = getParts(e, use.get(), converted);
  Values values;
  if (merge.hasSelector())
    values.push_back(parts.selector);
  values.push_back(parts.offset.resize(merge.offsetBits, /*isSigned=*/true));
  // An undefined offset takes nothing from the alignment of the merge.
  if (parts.targets.roots.empty())
    for (Value &value : values)
      value = e.undef(value.getType());
  return values;
}

void PointerConverter::replace(ConversionPatternRewriter &rewriter,
                               Operation *op, Term selector,
                               Term offset) const {
  Form form = getForm(op->getResult(0));
  SmallVector<Value> values;
  if (form.hasSelector())
    values.push_back(selector);
  values.push_back(offset.resize(form.offsetBits));
  rewriter.replaceOpWithMultiple(op, {std::move(values)});
}

void PointerConverter::notifyOperationReplaced(Operation *op,
                                               ValueRange values) {
  for (auto [result, standIn] : llvm::zip(op->getResults(), values)) {
    if (!isPending(result))
      continue;
    Form form = getForm(result);
    forms.erase(result);
    // A result without uses has none.
    if (standIn)
      forms[standIn] = form;
  }
}

void PointerConverter::convertArguments(ConversionPatternRewriter &rewriter,
                                        Block &block) {
  std::optional<SignatureConversion> signature = convertBlockSignature(&block);
  assert(signature && "every value has a conversion");
  // No listener hears what replaces an argument, but its uses show it.
  SmallVector<std::pair<OpOperand *, Form>> uses;
  for (Value argument : block.getArguments()) {
    if (!isPending(argument))
      continue;
    if (!argument.use_empty())
      uses.emplace_back(&*argument.use_begin(), getForm(argument));
    forms.erase(argument);
  }
  rewriter.applySignatureConversion(&block, *signature, this);
  for (auto [use, form] : uses)
    forms[use->get()] = form;
}

} // namespace mlir::air
