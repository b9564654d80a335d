// --check-for-msl. It refuses the first thing that MSL cannot say, so that the
// writer only prints. MSL from AIR must also be bound as the original was: a
// host that swaps one for the other changes nothing else.
#include "AirDialect/Limits.h"
#include "AirDialect/Transforms/MSL/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/MetalInterface.h"

namespace mlir::air {

#define GEN_PASS_DEF_CHECKFORMSL
#include "AirDialect/Transforms/MSL/Passes.h.inc"

static InFlightDiagnostic refuse(Operation *op) {
  return emitError(op->getLoc(), "no MSL: ");
}

static LogicalResult cannotKeep(Operation *op, const Twine &feature) {
  return refuse(op) << "cannot keep " << feature;
}

//===-- Any module --------------------------------------------------------===//

static LogicalResult checkStage(spirv::EntryPointOp entry) {
  using enum spirv::ExecutionModel;
  if (llvm::is_contained({Vertex, TessellationControl, TessellationEvaluation,
                          Fragment, GLCompute},
                         entry.getExecutionModel()))
    return success();
  return refuse(entry) << "there is none for the stage "
                       << stringifyExecutionModel(entry.getExecutionModel());
}

static LogicalResult checkAtomic(Operation *op) {
  spv::Op opcode = getOpcode(op);
  auto pointer = op->getNumOperands()
                     ? dyn_cast<spirv::PointerType>(op->getOperand(0).getType())
                     : nullptr;
  Type held = pointer ? pointer.getPointeeType() : nullptr;
  if (spirv::ImageType image = held ? getImageType(held) : nullptr;
      opcode == spv::OpImageTexelPointer && image &&
      (image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed ||
       (image.getDim() != spirv::Dim::Dim2D &&
        image.getDim() != spirv::Dim::Dim1D &&
        image.getDim() != spirv::Dim::Buffer)))
    return refuse(op)
           << "an atomic on an image goes to a buffer, which has no layers";
  if (const grammar::Instruction *instruction = getInstruction(op);
      instruction && StringRef(instruction->family) == "Atomic" && held &&
      held.isInteger(64) &&
      !(isa<spirv::AtomicUMinOp, spirv::AtomicUMaxOp>(op) && op->use_empty()))
    return refuse(op) << "MSL's 64-bit atomics are the unsigned minimum and "
                         "maximum, without a result";
  if (opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT)
    return refuse(op) << "MSL has no atomic minimum or maximum of floats";
  if (opcode != spv::OpAtomicFAddEXT || op->getNumOperands() == 0)
    return success();
  if (!pointer || !pointer.getPointeeType().isF32() ||
      pointer.getStorageClass() == spirv::StorageClass::Image)
    return refuse(op) << "MSL has atomic addition only for a float in a buffer "
                         "or in threadgroup memory";
  return success();
}

/// The ops of the entry point's function, and of those that it calls.
static SmallVector<Operation *> listReachedOps(spirv::EntryPointOp entry) {
  SymbolTable symbols(entry->getParentOp());
  SmallVector<Operation *> ops;
  llvm::SetVector<StringRef> functions;
  functions.insert(entry.getFn());
  for (size_t next = 0; next < functions.size(); ++next)
    if (Operation *function = symbols.lookup(functions[next]))
      function->walk([&](Operation *op) {
        ops.push_back(op);
        if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
          functions.insert(call.getCallee());
      });
  return ops;
}

/// SPIRV-Cross visits a function once for each chain of calls that leads to it.
static LogicalResult checkCalls(spirv::EntryPointOp entry) {
  SymbolTable symbols(entry->getParentOp());
  SmallVector<StringRef> pending{entry.getFn()};
  struct Body {
    uint64_t size = 0;
    SmallVector<StringRef> callees;
  };
  llvm::StringMap<Body> bodies;
  for (uint64_t visited = 0; !pending.empty();) {
    auto [row, isNew] = bodies.try_emplace(pending.pop_back_val());
    Body &body = row->second;
    if (Operation *function = isNew ? symbols.lookup(row->first()) : nullptr)
      function->walk([&](Operation *op) {
        ++body.size;
        if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
          body.callees.push_back(call.getCallee());
      });
    if (!isNew && (visited += body.size) > limits::instructions)
      return refuse(entry) << "more than the limit of " << limits::instructions
                           << " instructions, were the calls inlined";
    llvm::append_range(pending, body.callees);
  }
  return success();
}

//===-- A module from AIR -------------------------------------------------===//

static LogicalResult checkSampler(Operation *variable, SamplerStateAttr state) {
  if (state.getMinFilter() == Filter::Bicubic ||
      state.getMagFilter() == Filter::Bicubic)
    return cannotKeep(variable, "a bicubic constexpr sampler");
  if (state.getReduction() != Reduction::WeightedAverage ||
      state.getLodBias() != 0)
    return cannotKeep(variable,
                      "a constexpr sampler with a reduction or a bias");
  return success();
}

/// A view of a buffer is an array of numbers, which becomes a pointer.
static LogicalResult checkView(spirv::GlobalVariableOp variable) {
  if (variable->hasAttr(spellingAttrName))
    return success();
  Type type = getPointee(variable.getType());
  if (auto block = dyn_cast<spirv::StructType>(type);
      block && block.getNumElements() == 1)
    type = block.getElementType(0);
  Type element = getArrayElement(type);
  if (!element || !getElementTypeOrSelf(element).isIntOrFloat())
    return cannotKeep(variable, "an array of buffers");
  return success();
}

static LogicalResult checkArgument(spirv::GlobalVariableOp variable,
                                   const Resource &resource) {
  if (resource.embedded || resource.heap)
    return cannotKeep(variable,
                      "a texture or sampler inside an argument buffer");
  if (!resource.slot || resource.kind == ResourceKind::BufferTable ||
      resource.kind == ResourceKind::AddressRanges)
    return cannotKeep(
        variable,
        "the addresses or lengths of buffers, which Metal does not bind");
  if (isBufferArgument(resource))
    return checkView(variable);
  spirv::ImageType image =
      getImageType(stripArrays(getPointee(variable.getType())));
  if (image && image.getDim() != spirv::Dim::Cube &&
      !variable->hasAttr(spellingAttrName) &&
      (resource.shape == Shape::Cube || resource.shape == Shape::CubeArray))
    return cannotKeep(variable,
                      "a cube texture that is read or written by face");
  return success();
}

static bool keepsGate(const Resource &resource) {
  GateAttr gate = resource.declared ? resource.declared.getGate() : nullptr;
  return gate && !gate.getCondition().empty();
}

namespace {

/// Checks that a module from AIR can stand in for the original function.
class StandInChecker {
public:
  explicit StandInChecker(spirv::ModuleOp module)
      : module(module), reflection(Reflection::of(module)) {}
  LogicalResult check(ArrayRef<Operation *> ops);

private:
  LogicalResult checkVariable(spirv::GlobalVariableOp variable);
  LogicalResult checkFence(spirv::MemoryBarrierOp fence);

  spirv::ModuleOp module;
  Reflection reflection;
  std::string version = Options::of(module).mslVersion;
  DenseMap<std::pair<ResourceKind, int64_t>, const Resource *> slotOwners;
  /// `fence()` is a method of one texture.
  bool hasReadWriteTextureArray = false;
};

} // namespace

LogicalResult StandInChecker::checkVariable(spirv::GlobalVariableOp variable) {
  if (variable.storageClass() == spirv::StorageClass::PushConstant)
    return cannotKeep(variable, "a value that only a Vulkan host pushes");
  const Resource *resource = reflection.findResource(variable);
  if (!resource || isBufferAddress(variable))
    return success();
  if (resource->state)
    return checkSampler(variable, resource->state);
  if (failed(checkArgument(variable, *resource)))
    return failure();
  unsigned slot = resource->slot.value_or(0);
  const Resource *first =
      slotOwners.try_emplace({resource->kind, slot}, resource).first->second;
  if (first != resource && !(keepsGate(*first) && keepsGate(*resource))) {
    StringRef kind = resource->kind == ResourceKind::ThreadgroupBuffer
                         ? "threadgroup"
                         : stringifyEnum(resource->kind);
    return cannotKeep(
        variable,
        "two arguments at " + kind + "(" + Twine(slot) +
            "); choose one by its function constant (use --constant)");
  }
  hasReadWriteTextureArray |= !isBufferArgument(*resource) && resource->read &&
                              resource->written &&
                              getArrayElement(getPointee(variable.getType()));
  return success();
}

LogicalResult StandInChecker::checkFence(spirv::MemoryBarrierOp fence) {
  if (hasReadWriteTextureArray &&
      bitEnumContainsAny(fence.getMemorySemantics(),
                         spirv::MemorySemantics::ImageMemory))
    return cannotKeep(fence, "a fence on an array of textures");
  auto isUnnamed = [](const Resource &resource) {
    return (resource.embedded || resource.heap) && resource.read &&
           resource.written;
  };
  if (fence.getMemoryScope() == spirv::Scope::Workgroup &&
      bitEnumContainsAny(fence.getMemorySemantics(),
                         spirv::MemorySemantics::ImageMemory) &&
      llvm::any_of(reflection.resources, isUnnamed))
    return cannotKeep(fence, "a fence on a texture of an argument buffer");
  if (fence->getParentOfType<spirv::FuncOp>().getName() !=
          getChosenEntryPoint(module).first.getFn() &&
      bitEnumContainsAny(fence.getMemorySemantics(),
                         spirv::MemorySemantics::ImageMemory))
    return cannotKeep(fence, "a fence on textures outside the entry");
  return success();
}

LogicalResult StandInChecker::check(ArrayRef<Operation *> ops) {
  // Unless a version is given, the writer takes one that is late enough.
  if (llvm::VersionTuple given; !given.tryParse(version))
    if (NeededVersion needed = findNeededVersion(module); given < needed.least)
      return cannotKeep(needed.op, needed.feature + " before MSL " +
                                       needed.least.getAsString());
  for (Operation *op : ops) {
    spv::Op opcode = getOpcode(op);
    if (opcode == spv::OpImageTexelPointer)
      return cannotKeep(op, "an atomic on a texture");
    if (opcode == spv::OpArrayLength)
      return cannotKeep(op,
                        "the lengths of buffers, which Metal does not bind");
  }
  DenseSet<Operation *> live = findLiveVariables(module, reflection);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (live.contains(variable) && failed(checkVariable(variable)))
      return failure();
  for (Operation *op : ops)
    if (auto fence = dyn_cast<spirv::MemoryBarrierOp>(op);
        fence && failed(checkFence(fence)))
      return failure();
  return success();
}

static LogicalResult check(spirv::ModuleOp module) {
  spirv::EntryPointOp entry = getChosenEntryPoint(module).first;
  if (!entry)
    return refuse(module) << "the module has no entry point";
  if (failed(checkStage(entry)) || failed(checkCalls(entry)))
    return failure();
  SmallVector<Operation *> ops = listReachedOps(entry);
  countStatistic("checked-ops", ops.size());
  if (isFromAir(module) && failed(StandInChecker(module).check(ops)))
    return failure();
  for (Operation *op : ops)
    if (failed(checkAtomic(op)))
      return failure();
  return success();
}

namespace {

struct CheckForMSL : impl::CheckForMSLBase<CheckForMSL> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(check(module)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace mlir::air
