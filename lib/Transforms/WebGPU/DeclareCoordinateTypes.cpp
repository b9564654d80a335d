// --declare-coordinate-types. To cut the layer off a coordinate, wgpu looks for
// the shorter vector among the module's types, and panics if it is not there.
// A constant keeps each such type in the module:
//
//   spirv.mlir.global @coordinate_type_0_2 "OpConstantNull" [] : vector<2xi32>
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_DECLARECOORDINATETYPES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static void declareCoordinateTypes(spirv::ModuleOp module) {
  auto hasImage = [](spirv::GlobalVariableOp variable) {
    return bool(getImageType(variable));
  };
  if (llvm::none_of(module.getOps<spirv::GlobalVariableOp>(), hasImage))
    return;
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  for (auto signedness : {IntegerType::Signed, IntegerType::Signless})
    for (int lanes : {2, 3}) {
      std::string name =
          llvm::formatv("coordinate_type_{0}_{1}", int(signedness), lanes);
      Type type = VectorType::get(
          lanes, IntegerType::get(module.getContext(), 32, signedness));
      if (module.lookupSymbol(name))
        continue;
      countStatistic("coordinate-types");
      GlobalInstOp::create(builder, module.getLoc(), name, "OpConstantNull",
                           builder.getArrayAttr({}), TypeAttr::get(type));
    }
}

namespace {

struct DeclareCoordinateTypes
    : impl::DeclareCoordinateTypesBase<DeclareCoordinateTypes> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      declareCoordinateTypes(module);
  }
};

} // namespace
} // namespace mlir::air
