#include "AirDialect/Conversion/Module/SpecConstants.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Dialect/Memory.h"
#include "SPIRV/ExtraOps.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::air {

Operation *SpecConstants::add(StringRef name, TypedAttr initial, unsigned id) {
  OpBuilder builder = module.atModuleLevel();
  Operation *constant = spirv::SpecConstantOp::create(
      builder, module.entry.getLoc(), module.makeSymbol(name), initial);
  decorate(constant, spirv::Decoration::SpecId, id);
  return constant;
}

std::pair<Operation *, unsigned> SpecConstants::addLength(StringRef name) {
  unsigned id = nextId++;
  return {add(name, Builder(module.getContext()).getI32IntegerAttr(1), id), id};
}

//===-- The threadgroup size ----------------------------------------------===//

LogicalResult SpecConstants::declareGroupSize() {
  EntryOp entry = module.entry;
  const Options &options = module.options;
  if (!hasThreadgroups(entry.getStage()))
    return success();
  uint64_t limit = entry.getMaxThreads().value_or(maxGroupThreads);
  if (const Size3 &fixed = options.groupSize) {
    if ((*fixed)[0] * (*fixed)[1] * (*fixed)[2] > limit)
      return emitError(entry.getLoc(),
                       "--group-size is more than the kernel's limit of ")
             << limit << " threads";
  } else if (options.has(Capability::SpecializedSizes)) {
    OpBuilder builder = module.atModuleLevel();
    SmallVector<Attribute> symbols;
    for (StringRef axis : {"group_size_x", "group_size_y", "group_size_z"}) {
      groupSize.push_back(
          add(axis, builder.getI32IntegerAttr(1), groupSize.size()));
      symbols.push_back(SymbolRefAttr::get(groupSize.back()));
    }
    createWorkgroupSize(builder, entry.getLoc(),
                        module.makeSymbol("group_size"), symbols);
  } else if (!options.has(Capability::MetalInterface)) {
    return emitError(entry.getLoc(), "WebGPU needs the threadgroup size at "
                                     "compile time: give --group-size");
  }
  if (entry.getMaxThreads() && options.has(Capability::MetalInterface)) {
    OpBuilder builder = module.atModuleLevel();
    builder.getBlock()->getParentOp()->setAttr(limitsThreadsAttrName,
                                               builder.getUnitAttr());
  }
  reflectGroupSize(limit);
  return success();
}

/// Memory that each thread takes lowers the limit.
void SpecConstants::reflectGroupSize(uint64_t maxThreads) {
  const Options &options = module.options;
  uint64_t staticBytes = getStaticThreadgroupBytes(module.entry,
                                                   module.threadgroupGranule),
           perThread = 0;
  for (VariableOp variable : module.entry.getBody().getOps<VariableOp>())
    perThread += variable.getPerThread() ? variable.getSize() : 0;
  if (perThread && staticBytes < options.maxThreadgroupMemory)
    maxThreads = std::min(
        maxThreads, (options.maxThreadgroupMemory - staticBytes) / perThread);
  if (const DeviceProfile *device = options.getDevice()) {
    Stage stage = module.entry.getStage();
    maxThreads = std::min<uint64_t>(
        maxThreads, stage == Stage::Mesh ? device->maxMeshWorkGroupInvocations
                    : stage == Stage::Object
                        ? device->maxTaskWorkGroupInvocations
                        : device->maxComputeWorkGroupInvocations);
    if (uint64_t subgroups = device->maxComputeWorkgroupSubgroups;
        subgroups && llvm::any_of(listOps(module.entry), needsSimdGroup))
      maxThreads = std::min(maxThreads, subgroups * options.subgroupSize);
  }
  ArrayRef<unsigned> fixed;
  if (options.groupSize)
    fixed = *options.groupSize;
  module.reflection.groupSize = GroupSizeAttr::get(
      module.getContext(), fixed,
      llvm::to_vector(llvm::seq<unsigned>(groupSize.size())), maxThreads);
  module.reflection.threadgroupMemory =
      ThreadgroupMemoryAttr::get(module.getContext(), staticBytes, perThread);
}

//===-- Function constants ------------------------------------------------===//

static SpecType getSpecType(Type element) {
  if (element.isF32())
    return SpecType::F32;
  return element.isInteger(64) ? SpecType::U64 : SpecType::U32;
}

LogicalResult
SpecConstants::declareFunctionConstants(ArrayRef<Operation *> ops) {
  struct Reads {
    FunctionConstantOp value, defined;
  };
  std::map<unsigned, Reads> byIndex;
  for (Operation *op : ops)
    if (auto read = dyn_cast<FunctionConstantOp>(op)) {
      Reads &reads = byIndex[read.getIndex()];
      if (auto &first = read.getDefined() ? reads.defined : reads.value; !first)
        first = read;
    }

  Builder builder(module.getContext());
  const NamedValues &given = module.options.constants;
  for (auto [index, reads] : byIndex) {
    FunctionConstantOp any = reads.defined ? reads.defined : reads.value;
    StringRef name = any.getConstantName();
    if (given.contains(name.str()) || given.contains(std::to_string(index)))
      return emitError(module.entry.getLoc(),
                       "--constant must be given when AIR is imported, and '")
             << name << "' was not";
    SmallVector<unsigned> ids;
    std::optional<SpecType> type;
    if (reads.value) {
      Type element = getElementTypeOrSelf(reads.value);
      type = getSpecType(element);
      while (ids.size() < air::getLanes(reads.value.getType())) {
        ids.push_back(nextId++);
        lanes[{index, false}].push_back(
            add(name, builder.getZeroAttr(element), ids.back()));
      }
    }
    std::optional<unsigned> definedId;
    if (reads.defined) {
      definedId = nextId++;
      lanes[{index, true}] = {add((name + "_defined").str(),
                                  builder.getI32IntegerAttr(0), *definedId)};
    }
    module.reflection.constants.push_back(FunctionConstantAttr::get(
        module.getContext(), name, index, any.getTypeName(), any.getRequired(),
        ids, type, definedId));
  }
  return success();
}

ArrayRef<Operation *> SpecConstants::getLanes(FunctionConstantOp op) const {
  return lanes.at({op.getIndex(), op.getDefined()});
}

} // namespace mlir::air
