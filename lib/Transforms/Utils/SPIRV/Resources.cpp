#include "Transforms/Utils/SPIRV/Resources.h"

#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

using spirv::StorageClass;

constexpr size_t maxCopiedOps = 4'000'000;

Value getIndexValue(OpBuilder &builder, Location loc, OpFoldResult index) {
  if (auto value = dyn_cast<Value>(index))
    return value;
  auto number = cast<IntegerAttr>(cast<Attribute>(index));
  return spirv::ConstantOp::create(builder, loc, number.getType(), number);
}

Type replaceElement(Type type, Type element) {
  Type inner = getArrayElement(type);
  if (!inner)
    return element;
  inner = replaceElement(inner, element);
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return spirv::ArrayType::get(inner, array.getNumElements());
  return spirv::RuntimeArrayType::get(inner);
}

Type replaceImage(Type pointee, spirv::ImageType image) {
  bool isCombined = !isa<spirv::ImageType>(stripArrays(pointee));
  return replaceElement(pointee,
                        isCombined ? getSampledImageType(image) : image);
}

spirv::ImageType getImageType(spirv::GlobalVariableOp variable) {
  return getImageType(stripArrays(getPointee(variable.getType())));
}

static bool holdsHandles(Type type) { return isHandleType(stripArrays(type)); }

static bool isResourceType(Type type) {
  auto pointer = dyn_cast<spirv::PointerType>(type);
  if (!pointer)
    return holdsHandles(type);
  return holdsHandles(pointer.getPointeeType()) ||
         llvm::is_contained({StorageClass::Uniform, StorageClass::StorageBuffer,
                             StorageClass::PushConstant},
                            pointer.getStorageClass());
}

static bool takesResources(spirv::FuncOp function) {
  return llvm::any_of(function.getArgumentTypes(), isResourceType);
}

/// Builds a value that stands for `origin`, and is of the same kind as `like`.
static Value materialize(OpBuilder &builder, Location loc, const Origin &origin,
                         Type like) {
  auto mark = [&](Value value) {
    if (origin.isNonUniform)
      decorate(value.getDefiningOp(), spirv::Decoration::NonUniform);
    return value;
  };
  auto address = [&](Path path) -> Value {
    Value base = createReference(builder, loc, path.variable);
    if (path.indices.empty())
      return base;
    return mark(spirv::AccessChainOp::create(
        builder, loc, base,
        llvm::map_to_vector(path.indices, [&](OpFoldResult index) {
          return getIndexValue(builder, loc, index);
        })));
  };
  auto pointer = dyn_cast<spirv::PointerType>(like);
  if (pointer && !origin.sampler.variable)
    return address(origin.path);
  Value handle =
      mark(spirv::LoadOp::create(builder, loc, address(origin.path)));
  spirv::ImageType image = getImageType(handle.getType());
  if (!image)
    return handle;
  if (handle.getType() != image &&
      (isa<spirv::ImageType>(like) || origin.sampler.variable))
    handle = mark(createInst(builder, loc, "OpImage", image, handle));
  if (isa<spirv::ImageType>(like) || !origin.sampler.variable)
    return handle;
  Value sampler =
      mark(spirv::LoadOp::create(builder, loc, address(origin.sampler)));
  return mark(createInst(builder, loc, "OpSampledImage",
                         getSampledImageType(image), {handle, sampler}));
}

void dropDebugInformation(spirv::ModuleOp module) {
  SmallVector<Operation *> dropped;
  module.walk([&](Operation *op) {
    if (isNonSemantic(op) ||
        (isa<GlobalInstOp>(op) && getOpcode(op) == spv::OpExtInst))
      dropped.push_back(op);
  });
  eraseWithOperands(dropped);
}

Resources::Resources(spirv::ModuleOp module)
    : module(module), reflection(Reflection::of(module)), symbols(module) {
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (std::optional<uint32_t> binding = variable.getBinding()) {
      uint32_t &free = freeBindings[variable.getDescriptorSet().value_or(0)];
      free = std::max(free, *binding + 1);
    }
}

SmallVector<spirv::GlobalVariableOp> Resources::getVariables() {
  return llvm::filter_to_vector(
      module.getOps<spirv::GlobalVariableOp>(), [&](auto variable) {
        return !retired.contains(variable) &&
               (variable.getBinding() ||
                variable.storageClass() == StorageClass::PushConstant);
      });
}

/// If `op` only carries a resource along, notes where it goes.
bool Resources::forward(Operation *op) {
  spv::Op opcode = getOpcode(op);
  if (opcode == spv::OpStore && holdsHandles(op->getOperand(1).getType())) {
    // A variable that is stored to twice could hold either.
    Origin stored = origins.lookup(op->getOperand(1));
    return stored.path.variable &&
           op->getOperand(0).getDefiningOp<spirv::VariableOp>() &&
           origins.try_emplace(op->getOperand(0), stored).second;
  }
  Origin origin = origins.lookup(op->getOperand(0));
  if (!origin.path.variable || op->getNumResults() != 1)
    return false;
  Builder builder(op);
  if (isAccessChain(op)) {
    for (Value index : op->getOperands().drop_front()) {
      std::optional<uint64_t> number = getConstantInt(index);
      origin.path.indices.push_back(
          number ? OpFoldResult(builder.getI32IntegerAttr(*number)) : index);
    }
  } else if (opcode == spv::OpCompositeExtract) {
    for (uint32_t index : getLiterals(op))
      origin.path.indices.push_back(builder.getI32IntegerAttr(index));
  } else if (opcode == spv::OpSampledImage && op->getNumOperands() == 2) {
    origin.sampler = origins.lookup(op->getOperand(1)).path;
    if (!origin.sampler.variable)
      return false;
  } else if (opcode == spv::OpImage) {
    origin.sampler = {};
  } else if (opcode != spv::OpCopyObject &&
             !(opcode == spv::OpLoad &&
               holdsHandles(op->getResultTypes()[0]))) {
    return false;
  }
  origin.isNonUniform |= bool(getDecoration(op, spirv::Decoration::NonUniform));
  origins[op->getResult(0)] = std::move(origin);
  return true;
}

/// Copies the callee with the call's resources built in. Their dynamic indices
/// become its last parameters.
spirv::FuncOp Resources::copyFunction(spirv::FuncOp callee,
                                      spirv::FunctionCallOp call) {
  spirv::FuncOp copy = callee.clone();
  copy->setAttr(nameAttrName,
                Builder(copy).getStringAttr(getDebugName(callee)));
  symbols.insert(copy, Block::iterator(callee));
  copy.walk([&](Operation *) { ++copiedOps; });
  auto builder = OpBuilder::atBlockBegin(&copy.front());
  BitVector replaced(callee.getNumArguments());
  for (auto [position, argument] : llvm::enumerate(call.getArguments())) {
    if (!isResourceType(argument.getType()))
      continue;
    Origin origin = origins.lookup(argument);
    for (OpFoldResult &index : llvm::concat<OpFoldResult>(
             origin.path.indices, origin.sampler.indices))
      if (auto dynamic = dyn_cast<Value>(index)) {
        unsigned last = copy.getNumArguments();
        (void)copy.insertArgument(last, dynamic.getType(), {}, copy.getLoc());
        index = copy.getArgument(last);
      }
    copy.getArgument(position).replaceAllUsesWith(
        materialize(builder, copy.getLoc(), origin, argument.getType()));
    replaced.set(position);
  }
  replaced.resize(copy.getNumArguments());
  (void)copy.eraseArguments(replaced);
  pending.push_back(copy);
  return copy;
}

LogicalResult Resources::specialize(spirv::FunctionCallOp call) {
  auto callee = symbols.lookup<spirv::FuncOp>(call.getCallee());
  SmallVector<const void *> key = {callee};
  SmallVector<Value> arguments, dynamicIndices;
  for (Value argument : call.getArguments()) {
    if (!isResourceType(argument.getType())) {
      arguments.push_back(argument);
      continue;
    }
    Origin origin = origins.lookup(argument);
    for (Path *path : {&origin.path, &origin.sampler}) {
      key.push_back(path->variable);
      for (OpFoldResult index : path->indices) {
        auto dynamic = dyn_cast<Value>(index);
        if (dynamic)
          dynamicIndices.push_back(dynamic);
        key.push_back(dynamic ? dynamic.getType().getAsOpaquePointer()
                              : cast<Attribute>(index).getAsOpaquePointer());
      }
    }
  }
  spirv::FuncOp &copy = copies[key];
  if (!copy)
    copy = copyFunction(callee, call);
  if (copiedOps > maxCopiedOps)
    return emitError(call.getLoc(), "a copy of each function for each set of "
                                    "resources takes more than ")
           << maxCopiedOps << " instructions";
  arguments.append(dynamicIndices);
  call->setOperands(arguments);
  call.setCallee(copy.getName());
  return success();
}

LogicalResult Resources::visit(Operation *op) {
  if (auto address = dyn_cast<spirv::AddressOfOp>(op)) {
    if (isResourceType(address.getType())) {
      origins[address] = {
          {symbols.lookup<spirv::GlobalVariableOp>(address.getVariable())}};
      carriers.insert(op);
    }
    return success();
  }
  if (isa<spirv::VariableOp>(op) && isResourceType(op->getResultTypes()[0]))
    carriers.insert(op);
  if (llvm::none_of(op->getOperandTypes(), isResourceType))
    return success();
  if (forward(op)) {
    carriers.insert(op);
    return success();
  }
  auto isLost = [&](Value value) {
    return isResourceType(value.getType()) && !origins.contains(value);
  };
  if (llvm::any_of(op->getOperands(), isLost) ||
      llvm::any_of(op->getResultTypes(), isResourceType) ||
      op->hasTrait<OpTrait::IsTerminator>() ||
      (getOpcode(op) == spv::OpStore &&
       isResourceType(op->getOperand(1).getType())))
    return emitError(op->getLoc(), "cannot tell which binding a texture, "
                                   "sampler or buffer pointer comes from");
  if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
    return specialize(call);
  for (OpOperand &operand : op->getOpOperands())
    if (auto origin = origins.find(operand.get()); origin != origins.end())
      addUse({origin->second, op, operand.getOperandNumber()});
  return success();
}

LogicalResult Resources::analyze() {
  SmallVector<spirv::FuncOp> originals;
  for (auto function : module.getOps<spirv::FuncOp>())
    (takesResources(function) ? originals : pending).push_back(function);
  for (size_t next = 0; next < pending.size(); ++next) {
    spirv::FuncOp function = pending[next];
    auto visitOp = [&](Operation *op) { return WalkResult(visit(op)); };
    if (function.walk<WalkOrder::PreOrder>(visitOp).wasInterrupted())
      return failure();
  }
  for (spirv::FuncOp function : originals)
    symbols.erase(function);
  return success();
}

void Resources::addUse(ResourceUse use) {
  ResourceUse *added = &uses.emplace_back(std::move(use));
  usesByOp[added->op].push_back(added);
  for (Path *path : {&added->path, &added->sampler}) {
    if (path->variable)
      usesByVariable[path->variable].push_back(added);
    for (OpFoldResult index : path->indices)
      if (auto dynamic = dyn_cast<Value>(index))
        usesByIndex[dynamic].push_back(added);
  }
}

SmallVector<ResourceUse *>
Resources::getUsesOf(spirv::GlobalVariableOp variable) const {
  SmallVector<ResourceUse *> found = usesByVariable.lookup(variable);
  llvm::erase_if(found, [](ResourceUse *use) { return !use->op; });
  return found;
}

SmallVector<ResourceUse *, 1> Resources::getUsesBy(Operation *op) const {
  return usesByOp.lookup(op);
}

/// What is loaded from one resource may be an index into another.
void Resources::notifyOperationReplaced(Operation *op, ValueRange values) {
  for (auto [from, to] : llvm::zip_equal(op->getResults(), values)) {
    UseList indexed = usesByIndex.lookup(from);
    usesByIndex.erase(from);
    for (ResourceUse *use : indexed) {
      for (Path *path : {&use->path, &use->sampler})
        llvm::replace(path->indices, OpFoldResult(from), OpFoldResult(to));
      usesByIndex[to].push_back(use);
    }
  }
}

void Resources::notifyOperationErased(Operation *op) {
  for (ResourceUse *use : usesByOp.lookup(op))
    use->op = nullptr;
  usesByOp.erase(op);
  carriers.remove(op);
}

uint32_t Resources::takeBinding(uint32_t set) { return freeBindings[set]++; }

spirv::GlobalVariableOp Resources::derive(spirv::GlobalVariableOp from,
                                          Type pointee, StringRef part) {
  spirv::GlobalVariableOp variable = from.clone();
  variable.setType(spirv::PointerType::get(pointee, from.storageClass()));
  Builder builder(module);
  StringRef name = getDebugName(from);
  std::string suffix = part.empty() ? "" : "_" + part.str();
  variable.setSymName((from.getSymName() + suffix).str());
  variable->setAttr(nameAttrName, builder.getStringAttr(
                                      name.empty() ? Twine() : name + suffix));
  symbols.insert(variable, Block::iterator(from));
  if (part.empty())
    return variable;
  // Views of one binding stay views of one binding.
  uint32_t set = from.getDescriptorSet().value_or(0);
  auto [binding, isNew] = partBindings.try_emplace(
      {set, from.getBinding().value_or(0), part.str()});
  if (isNew)
    binding->second = takeBinding(set);
  variable.setBinding(binding->second);
  module->setAttr(reboundAttrName, builder.getUnitAttr());
  return variable;
}

void Resources::retire(spirv::GlobalVariableOp variable) {
  retired.insert(variable);
  module->setAttr(reboundAttrName, UnitAttr::get(module.getContext()));
}

void Resources::replace(spirv::GlobalVariableOp from,
                        spirv::GlobalVariableOp to) {
  replacements[from] = to;
  retire(from);
}

spirv::GlobalVariableOp
Resources::getLatest(spirv::GlobalVariableOp variable) const {
  while (spirv::GlobalVariableOp next = replacements.lookup(variable))
    variable = next;
  return variable;
}

std::string
Resources::getOriginalBinding(spirv::GlobalVariableOp variable) const {
  const Resource *resource = reflection.findResource(variable);
  if (resource && resource->kind == ResourceKind::PushConstants)
    return "push";
  if (resource && resource->set && resource->binding)
    return llvm::formatv("{0}.{1}", *resource->set, *resource->binding);
  return llvm::formatv("{0}.{1}", variable.getDescriptorSet().value_or(0),
                       variable.getBinding().value_or(0));
}

LogicalResult Resources::commit() {
  if (module->hasAttr(reflectionAttrName) || !reflection.resources.empty() ||
      reflection.sharedLayout)
    reflection.store(module);
  for (ResourceUse &use : uses) {
    if (!use.op)
      continue;
    for (Path *path : {&use.path, &use.sampler}) {
      path->variable = getLatest(path->variable);
      if (retired.contains(path->variable))
        return emitError(use.op->getLoc(),
                         "no pattern has rewritten this use of ")
               << path->variable.getSymName() << ", which is gone";
    }
    Value old = use.op->getOperand(use.operand);
    if (isa<spirv::PointerType>(old.getType()) &&
        origins.lookup(old).path.variable == use.path.variable)
      continue;
    OpBuilder builder(use.op);
    use.op->setOperand(use.operand, materialize(builder, use.op->getLoc(), use,
                                                old.getType()));
  }
  for (Operation *op : llvm::reverse(carriers))
    if (op->use_empty())
      op->erase();

  DenseSet<Attribute> gone;
  for (Operation *variable : retired) {
    gone.insert(FlatSymbolRefAttr::get(variable));
    symbols.erase(variable);
  }
  for (auto entry : module.getOps<spirv::EntryPointOp>())
    entry.setInterfaceAttr(ArrayAttr::get(
        module.getContext(),
        llvm::filter_to_vector(entry.getInterface(), [&](Attribute symbol) {
          return !gone.contains(symbol);
        })));
  return success();
}

InFlightDiagnostic Resources::refuse(Location loc) {
  isRefused = true;
  return emitError(loc);
}

LogicalResult Resources::applyPatterns(const Pass &pass, Populate populate) {
  RewritePatternSet patterns(module.getContext());
  populate(patterns, *this);
  PatternDriver driver(pass, module, std::move(patterns), this);
  for (spirv::GlobalVariableOp variable : getVariables())
    if (!isRefused)
      driver.apply(variable);
  // By number, since a pattern may add uses.
  for (size_t next = 0; next < uses.size() && !isRefused; ++next)
    if (Operation *op = uses[next].op)
      driver.apply(op);
  return failure(isRefused);
}

LogicalResult Resources::edit(ModuleOp outer,
                              function_ref<LogicalResult(Resources &)> edit) {
  for (auto module : outer.getOps<spirv::ModuleOp>()) {
    dropDebugInformation(module);
    Resources resources(module);
    if (failed(resources.analyze()) || failed(edit(resources)) ||
        failed(resources.commit()))
      return failure();
  }
  return success();
}

LogicalResult Resources::rewrite(const Pass &pass, ModuleOp module,
                                 Populate populate) {
  return edit(module, [&](Resources &resources) {
    return resources.applyPatterns(pass, populate);
  });
}

LogicalResult
ResourceUsePattern::matchAndRewrite(Operation *op,
                                    PatternRewriter &rewriter) const {
  for (ResourceUse *use : resources.getUsesBy(op))
    if (succeeded(rewriteUse(*use, rewriter)))
      return success();
  return failure();
}

} // namespace mlir::air
