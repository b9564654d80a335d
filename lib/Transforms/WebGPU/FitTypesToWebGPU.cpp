// --fit-types-to-webgpu. wgpu reads every type that a module declares, also one
// that no buffer has any more. Values of such a type lose its layout:
//
//   struct<(mat2x2 [0, RowMajor, MatrixStride=16])>   =>   struct<(mat2x2)>
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITTYPESTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// `type` without the layout of any struct whose matrices WebGPU cannot
/// declare. No buffer has such a struct any more, but values may.
static Type dropMatrixLayouts(Type type, DenseMap<Type, Type> &known) {
  if (Type found = known.lookup(type))
    return found;
  Type result = known[type] = type;
  auto drop = [&](Type part) { return dropMatrixLayouts(part, known); };
  if (auto pointer = dyn_cast<spirv::PointerType>(type)) {
    result = spirv::PointerType::get(drop(pointer.getPointeeType()),
                                     pointer.getStorageClass());
  } else if (auto function = dyn_cast<FunctionType>(type)) {
    result = function.clone(llvm::map_to_vector(function.getInputs(), drop),
                            llvm::map_to_vector(function.getResults(), drop));
  } else if (auto array = dyn_cast<spirv::ArrayType>(type)) {
    if (Type element = drop(array.getElementType());
        element != array.getElementType())
      result = spirv::ArrayType::get(element, array.getNumElements());
  } else if (auto members = dyn_cast<spirv::StructType>(type)) {
    auto parts = llvm::map_to_vector(members.getElementTypes(), drop);
    if (!llvm::equal(parts, members.getElementTypes()) ||
        hasForeignMatrix(members))
      result = spirv::StructType::get(parts);
  }
  countStatistic("changed-types", result != type);
  return known[type] = result;
}

static void dropMatrixLayouts(spirv::ModuleOp module) {
  DenseMap<Type, Type> known;
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      value.setType(dropMatrixLayouts(value.getType(), known));
  };
  module.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block) {
      retype(op.getResults());
      if (op.getParentOp() != module || isa<TypeInfoOp>(op))
        continue;
      for (StringRef name : {"type", "function_type"})
        if (auto type = op.getAttrOfType<TypeAttr>(name))
          op.setAttr(name,
                     TypeAttr::get(dropMatrixLayouts(type.getValue(), known)));
    }
  });
}

namespace {

struct FitTypesToWebGPU : impl::FitTypesToWebGPUBase<FitTypesToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      dropMatrixLayouts(module);
  }
};

} // namespace
} // namespace mlir::air
