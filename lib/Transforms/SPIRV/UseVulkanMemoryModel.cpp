// Under GLSL's memory model, threadgroup memory and `Coherent` buffers are
// shared by nature. Under Vulkan's, each access and each barrier says so:
//
//   spirv.Load "Workgroup" %p            ==>   OpLoad %p NonPrivatePointer
//   spirv.ControlBarrier AcquireRelease  ==>   ... MakeAvailable | MakeVisible
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/ExtraOps.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_USEVULKANMEMORYMODEL
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

static bool hasCooperativeMatrices(spirv::ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return llvm::any_of(op->getResultTypes(),
                            llvm::IsaPred<spirv::CooperativeMatrixType>)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static void markAccess(Operation *op, const SymbolTable &symbols) {
  Value pointer = op->getOperand(0);
  SmallVector<uint32_t, 4> literals = getLiterals(op);
  if (literals.empty())
    literals.push_back(0);
  SmallVector<Value> operands(op->getOperands());
  OpBuilder builder(op);
  spirv::StorageClass storage = getStorageClass(pointer.getType());
  if (storage != spirv::StorageClass::Workgroup) {
    auto variable = cast_or_null<spirv::GlobalVariableOp>(
        findRootVariable(pointer, symbols));
    // An address has no variable, so there it is volatile that means coherent.
    if (variable ? !getDecoration(variable, spirv::Decoration::Coherent)
                 : storage != spirv::StorageClass::PhysicalStorageBuffer ||
                       !(literals[0] & spv::MemoryAccessVolatileMask))
      return;
    literals[0] |= op->getNumResults()
                       ? spv::MemoryAccessMakePointerVisibleMask
                       : spv::MemoryAccessMakePointerAvailableMask;
    operands.push_back(createConstantInt(
        builder, op->getLoc(), builder.getI32Type(), spv::ScopeQueueFamily));
  }
  countStatistic("accesses");
  literals[0] |= spv::MemoryAccessNonPrivatePointerMask;
  Value result =
      createInst(builder, op->getLoc(), getInstruction(op)->name,
                 op->getNumResults() ? op->getResult(0).getType() : Type(),
                 operands, literals);
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

static bool isAccess(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  return instruction &&
         llvm::is_contained({"OpLoad", "OpStore", "OpCooperativeMatrixLoadKHR",
                             "OpCooperativeMatrixStoreKHR"},
                            instruction->name);
}

namespace {
struct UseVulkanMemoryModel
    : impl::UseVulkanMemoryModelBase<UseVulkanMemoryModel> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (module.getMemoryModel() != spirv::MemoryModel::Vulkan &&
          isFromAir(module) && hasCooperativeMatrices(module))
        upgrade(module);
  }

  static void upgrade(spirv::ModuleOp module) {
    SymbolTable symbols(module);
    module.walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<spirv::ControlBarrierOp, spirv::MemoryBarrierOp>(
              [](auto barrier) {
                using enum spirv::MemorySemantics;
                if (barrier.getMemorySemantics() != None)
                  barrier.setMemorySemantics(barrier.getMemorySemantics() |
                                             MakeAvailable | MakeVisible);
              })
          .Default([&](Operation *) {
            if (isAccess(op))
              markAccess(op, symbols);
          });
    });
    for (auto variable : module.getOps<spirv::GlobalVariableOp>())
      variable->removeAttr("coherent");
    module.setMemoryModel(spirv::MemoryModel::Vulkan);
  }
};
} // namespace

} // namespace mlir::air
