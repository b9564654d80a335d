// --fit-atomics-to-webgpu. In SPIR-V an access is atomic; in WebGPU memory is,
// and then takes no other access:
//
//   atomicAdd(data.count, 1);        atomicAdd(data.count, 1);
//   Data copy = data;           =>   Data copy = {atomicLoad(data.count), ...};
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITATOMICSTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// One access becomes no more than these.
constexpr uint64_t maxParts = 4096;

/// Relaxed, as all of WebGPU's are.
static Value createAtomic(OpBuilder &builder, Location loc, StringRef opcode,
                          Value pointer, ValueRange inputs = {}) {
  auto constant = [&](uint32_t value) {
    return createConstantInt(builder, loc, builder.getI32Type(), value);
  };
  SmallVector<Value> operands = {pointer, constant(spv::ScopeDevice)};
  operands.append(inputs.size() == 2 ? 2 : 1, constant(0));
  llvm::append_range(operands, inputs);
  return createInst(builder, loc, opcode,
                    opcode == "OpAtomicStore" ? nullptr
                                              : getPointee(pointer.getType()),
                    operands);
}

namespace {

/// The variables that atomics reach.
struct AtomicMemory {
  explicit AtomicMemory(spirv::ModuleOp module)
      : module(module), symbols(module) {
    module.walk([&](Operation *op) {
      if (grammar::isAtomic(getOpcode(op)))
        if (spirv::GlobalVariableOp variable = find(op))
          variables.insert(variable);
    });
  }

  spirv::GlobalVariableOp find(Operation *access) const {
    auto address = getBasePointer(access->getOperand(0))
                       .getDefiningOp<spirv::AddressOfOp>();
    return address
               ? symbols.lookup<spirv::GlobalVariableOp>(address.getVariable())
               : nullptr;
  }
  static bool isWritable(spirv::GlobalVariableOp variable) {
    return !isDecoratedThroughout(variable, spirv::Decoration::NonWritable);
  }
  bool isAccessedBy(Operation *access) const {
    spirv::GlobalVariableOp variable = find(access);
    return variables.contains(variable) && isWritable(variable);
  }

  spirv::ModuleOp module;
  SymbolTable symbols;
  DenseSet<Operation *> variables;
};

struct AtomicPattern : InstructionPattern {
  AtomicPattern(const AtomicMemory &memory, ArrayRef<spv::Op> opcodes)
      : InstructionPattern(memory.symbols.getOp()->getContext(), opcodes),
        memory(memory) {}
  const AtomicMemory &memory;
};

struct LoadReadOnly : AtomicPattern {
  explicit LoadReadOnly(const AtomicMemory &memory)
      : AtomicPattern(memory, spv::OpAtomicLoad) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!memory.find(op) || memory.isAccessedBy(op))
      return rewriter.notifyMatchFailure(op, "its memory may be written");
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<spirv::LoadOp>(op, op->getOperand(0));
    return success();
  }
};

struct SplitAccess : AtomicPattern {
  explicit SplitAccess(const AtomicMemory &memory)
      : AtomicPattern(memory, {spv::OpLoad, spv::OpStore}) {}

  /// The accesses that a value of the type takes, or more than `maxParts`.
  uint64_t countAccesses(Type type) const {
    auto composite = dyn_cast<spirv::CompositeType>(type);
    if (!composite || isa<VectorType, spirv::MatrixType>(type))
      return 1;
    uint64_t count = 0;
    for (unsigned index = 0;
         count <= maxParts && index < countParts(memory.module, composite);
         ++index)
      count += countAccesses(composite.getElementType(index));
    return count;
  }

  Value access(OpBuilder &builder, Location loc, Value pointer,
               Value stored) const {
    Type type = getPointee(pointer.getType());
    if (!isa<spirv::ArrayType, spirv::StructType>(type))
      return stored ? (spirv::StoreOp::create(builder, loc, pointer, stored),
                       stored)
                    : spirv::LoadOp::create(builder, loc, pointer);
    SmallVector<Value> parts;
    for (int32_t index : llvm::seq<int32_t>(
             countParts(memory.module, cast<spirv::CompositeType>(type)))) {
      Value part = spirv::AccessChainOp::create(
          builder, loc, pointer,
          createConstantInt(builder, loc, builder.getI32Type(), index));
      parts.push_back(access(builder, loc, part,
                             stored ? spirv::CompositeExtractOp::create(
                                          builder, loc, stored, index)
                                    : Value()));
    }
    return stored
               ? stored
               : createInst(builder, loc, "OpCompositeConstruct", type, parts);
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    Type type = getPointee(op->getOperand(0).getType());
    if (!isa<spirv::ArrayType, spirv::StructType>(type) ||
        !memory.isAccessedBy(op))
      return rewriter.notifyMatchFailure(op, "it has no atomic parts");
    if (countAccesses(type) > maxParts)
      return rewriter.notifyMatchFailure(op, "it has too many parts");
    rewriter.setInsertionPoint(op);
    Value value = access(rewriter, op->getLoc(), op->getOperand(0),
                         op->getNumResults() ? Value() : op->getOperand(1));
    op->getNumResults() ? rewriter.replaceOp(op, value) : rewriter.eraseOp(op);
    return success();
  }
};

struct AccessAtomically : AtomicPattern {
  explicit AccessAtomically(const AtomicMemory &memory)
      : AtomicPattern(memory, {spv::OpLoad, spv::OpStore}) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    Value pointer = op->getOperand(0);
    if (!memory.isAccessedBy(op) || !isAtomicWord(pointer))
      return rewriter.notifyMatchFailure(op, "its word is not atomic");
    rewriter.setInsertionPoint(op);
    if (op->getNumResults()) {
      rewriter.replaceOp(
          op, createAtomic(rewriter, op->getLoc(), "OpAtomicLoad", pointer));
      return success();
    }
    createAtomic(rewriter, op->getLoc(), "OpAtomicStore", pointer,
                 op->getOperand(1));
    rewriter.eraseOp(op);
    return success();
  }
};

/// WebGPU takes the sign of a minimum or maximum from the memory.
struct ExtremeBySwap : AtomicPattern {
  explicit ExtremeBySwap(const AtomicMemory &memory)
      : AtomicPattern(memory, {spv::OpAtomicSMin, spv::OpAtomicSMax,
                               spv::OpAtomicUMin, spv::OpAtomicUMax}) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    StringRef extreme = getInstruction(op)->name.take_back(4);
    Value pointer = op->getOperand(0), input = op->getOperands().back();
    if (extreme.starts_with("S") == input.getType().isSignedInteger())
      return rewriter.notifyMatchFailure(op, "its memory has its sign");
    Location loc = op->getLoc();
    rewriter.setInsertionPoint(op);
    auto swap = [&](Value expected) -> std::pair<Value, Value> {
      Value wanted = createGLInst(rewriter, loc, extreme, input.getType(),
                                  {expected, input});
      Value found = createAtomic(rewriter, loc, "OpAtomicCompareExchange",
                                 pointer, {wanted, expected});
      return {found,
              spirv::INotEqualOp::create(rewriter, loc, found, expected)};
    };
    rewriter.replaceOp(
        op,
        createLoop(rewriter, loc,
                   createAtomic(rewriter, loc, "OpAtomicLoad", pointer), swap));
    return success();
  }
};

struct FitAtomicsToWebGPU : impl::FitAtomicsToWebGPUBase<FitAtomicsToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (AtomicMemory memory(module); !memory.variables.empty())
        fit(module, memory);
  }

  void fit(spirv::ModuleOp module, const AtomicMemory &memory) {
    RewritePatternSet parts(&getContext()), words(&getContext());
    addPattern<LoadReadOnly>(parts, "read-only-atomic", memory);
    addPattern<SplitAccess>(parts, "split-access", memory);
    applyPatternsToAllBlocks(*this, module, std::move(parts));
    // wgpu's reader of SPIR-V does the rest itself.
    if (!Options::of(module).wgsl)
      return;
    addPattern<AccessAtomically>(words, "plain-access", memory);
    addPattern<ExtremeBySwap>(words, "extreme-by-swap", memory);
    applyPatternsToAllBlocks(*this, module, std::move(words));
    for (auto variable : module.getOps<spirv::GlobalVariableOp>())
      if (memory.variables.contains(variable) && memory.isWritable(variable))
        variable->setAttr(atomicAttrName, UnitAttr::get(&getContext()));
  }
};

} // namespace
} // namespace mlir::air
