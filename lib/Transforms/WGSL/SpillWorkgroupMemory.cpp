// --spill-workgroup-memory. Each workgroup gets an element of one buffer:
//
//   var<workgroup> tile: array<f32, 8192>;   var<storage> spill: array<Spill>;
//   tile[i] = x;                        =>   spill[group].tile[i] = x;
//   workgroupBarrier();                      workgroupBarrier();
//   storageBarrier();
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "SPIRV/WGSL/Layouts.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"
#include "Transforms/WGSL/Uniformity.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPILLWORKGROUPMEMORY
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

using spirv::GlobalVariableOp;
using spirv::StorageClass;

/// WebGPU rounds each variable up to this.
constexpr uint64_t granule = 16;

static bool isArrayOfWords(GlobalVariableOp variable,
                           const Addresses &addresses) {
  auto array = dyn_cast<spirv::ArrayType>(getPointee(variable.getType()));
  auto isOnlyIndexed = [](Operation *address) {
    return llvm::all_of(address->getUsers(), [](Operation *user) {
      return isAccessChain(user) && user->getNumOperands() == 2;
    });
  };
  return array && array.getElementType().isIntOrFloat() &&
         getPlainSize(array.getElementType()) == 4 &&
         llvm::all_of(addresses.lookup(variable.getSymNameAttr()),
                      isOnlyIndexed);
}

/// Whether --make-barriers-uniform may want a word.
static bool mayBroadcast(spirv::ModuleOp module) {
  // Later passes may yet fit the control flow.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  FailureOr<DoubtfulBranches> found = findDoubtfulBranches(module);
  return failed(found) || !found->varying.empty() || !found->suspect.empty();
}

/// None if all fit, or if too few can be moved.
static SmallVector<GlobalVariableOp> chooseSpilled(spirv::ModuleOp module) {
  if (!getChosenEntryPoint(module).first)
    return {};
  WGSLLayouts layouts(module);
  auto getBytes = [&](GlobalVariableOp variable) {
    std::optional<WGSLLayout> layout =
        layouts.get(getPointee(variable.getType()));
    return llvm::alignTo(layout ? layout->size : 0, granule);
  };
  auto shared =
      llvm::filter_to_vector(module.getOps<GlobalVariableOp>(), [](auto each) {
        return each.storageClass() == StorageClass::Workgroup;
      });
  uint64_t bytes = granule + llvm::sum_of(llvm::map_range(shared, getBytes));
  uint64_t limit =
      Options::of(module).getLimit(WebGPULimit::maxComputeWorkgroupStorageSize);
  if (bytes <= limit || (bytes - granule <= limit && !mayBroadcast(module)))
    return {};
  llvm::stable_sort(shared,
                    [&](auto a, auto b) { return getBytes(a) > getBytes(b); });
  Addresses addresses = findAddresses(module);
  SmallVector<GlobalVariableOp> spilled;
  for (GlobalVariableOp variable : shared)
    if (bytes > limit && isArrayOfWords(variable, addresses)) {
      spilled.push_back(variable);
      bytes -= getBytes(variable);
    }
  return bytes <= limit ? spilled : SmallVector<GlobalVariableOp>();
}

/// A private variable with the workgroup's number in the whole dispatch.
static GlobalVariableOp numberGroups(spirv::ModuleOp module,
                                     SymbolTable &symbols) {
  auto builder = OpBuilder::atBlockBegin(
      &symbols.lookup<spirv::FuncOp>(getChosenEntryPoint(module).first.getFn())
           .front());
  Location loc = module.getLoc();
  auto read = [&](spirv::BuiltIn builtin) {
    return splitLanes(builder, loc,
                      loadBuiltIn(builder, loc, module, builtin,
                                  VectorType::get(3, builder.getI32Type())));
  };
  GlobalVariableOp variable = addGlobal(
      symbols, "spill_group", builder.getI32Type(), StorageClass::Private);
  SmallVector<Value> place = read(spirv::BuiltIn::WorkgroupId);
  SmallVector<Value> count = read(spirv::BuiltIn::NumWorkgroups);
  Value number = place[2];
  for (unsigned axis : {1, 0})
    number = spirv::IAddOp::create(
        builder, loc, spirv::IMulOp::create(builder, loc, number, count[axis]),
        place[axis]);
  spirv::StoreOp::create(builder, loc, createReference(builder, loc, variable),
                         number);
  return variable;
}

static GlobalVariableOp addBuffer(Resources &resources, SymbolTable &symbols,
                                  ArrayRef<GlobalVariableOp> spilled) {
  SmallVector<Type> arrays;
  SmallVector<uint32_t> offsets;
  uint32_t bytes = 0;
  for (GlobalVariableOp variable : spilled) {
    auto array = cast<spirv::ArrayType>(getPointee(variable.getType()));
    unsigned words = countParts(resources.module, array);
    arrays.push_back(spirv::ArrayType::get(array.getElementType(), words, 4));
    offsets.push_back(std::exchange(bytes, bytes + 4 * words));
  }
  Type parts = spirv::RuntimeArrayType::get(
      spirv::StructType::get(arrays, offsets), bytes);
  GlobalVariableOp buffer =
      addGlobal(symbols, "spill", spirv::StructType::get(parts, 0),
                StorageClass::StorageBuffer);
  uint32_t set = Options::of(buffer).descriptorSet.value_or(0);
  buffer.setDescriptorSet(set);
  buffer.setBinding(resources.takeBinding(set));

  MLIRContext *context = buffer.getContext();
  Resource &resource = resources.reflection.addResource(
      buffer, TypeDescriber(resources.module).describeDescriptor(buffer));
  resource.kind = ResourceKind::ThreadgroupBuffer;
  resource.declared = DeclaredAttr::get(context, "spill");
  resource.layout = LayoutAttr::get(context, bytes, /*type_size=*/{},
                                    /*type_align=*/{}, /*members=*/{});
  resource.used = resource.read = resource.written = true;
  emitWarning(buffer.getLoc())
      << bytes
      << " bytes of threadgroup memory exceed maxComputeWorkgroupStorageSize: "
      << "bind a buffer with that many for each group to 'spill', or give "
         "--webgpu-limit, which is faster";
  return buffer;
}

static void spill(Resources &resources, ArrayRef<GlobalVariableOp> spilled) {
  spirv::ModuleOp module = resources.module;
  SymbolTable symbols(module);
  GlobalVariableOp buffer = addBuffer(resources, symbols, spilled);
  GlobalVariableOp group = numberGroups(module, symbols);
  Addresses addresses = findAddresses(module);
  IRRewriter rewriter(module.getContext());
  for (auto [member, variable] : llvm::enumerate(llvm::to_vector(spilled))) {
    for (Operation *address : addresses.lookup(variable.getSymNameAttr())) {
      for (Operation *chain : llvm::to_vector(address->getUsers())) {
        Location loc = chain->getLoc();
        rewriter.setInsertionPoint(chain);
        Type word = rewriter.getI32Type();
        SmallVector<Value> indices = {
            createConstantInt(rewriter, loc, word, 0),
            spirv::LoadOp::create(rewriter, loc,
                                  createReference(rewriter, loc, group)),
            createConstantInt(rewriter, loc, word, member),
            chain->getOperand(1)};
        rewriter.replaceOpWithNewOp<spirv::AccessChainOp>(
            chain, createReference(rewriter, loc, buffer), indices);
      }
      address->erase();
    }
    resources.retire(variable);
  }
  module.walk([&](Operation *op) {
    if (getOpcode(op) == spv::OpControlBarrier)
      orderMemories(op, spv::MemorySemanticsUniformMemoryMask);
  });
}

namespace {
struct SpillWorkgroupMemory
    : impl::SpillWorkgroupMemoryBase<SpillWorkgroupMemory> {
  void runOnOperation() override {
    auto mustSpill = [](spirv::ModuleOp module) {
      return !chooseSpilled(module).empty();
    };
    auto edit = [&](Resources &resources) {
      if (auto spilled = chooseSpilled(resources.module); !spilled.empty())
        spill(resources, spilled);
      return success();
    };
    if (llvm::any_of(getOperation().getOps<spirv::ModuleOp>(), mustSpill) &&
        failed(Resources::edit(getOperation(), edit)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::air
