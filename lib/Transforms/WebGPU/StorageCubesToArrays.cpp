#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_STORAGECUBESTOARRAYS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// A cube's size lacks the layers, and a cube array's counts whole cubes.
static void adjustSizeQuery(Operation *query, bool isArray) {
  Value size = query->getResult(0);
  Type type = size.getType(), scalar = getElementTypeOrSelf(type);
  auto layered = VectorType::get(3, scalar);
  auto uses = llvm::to_vector(llvm::make_pointer_range(size.getUses()));
  size.setType(layered);
  OpBuilder builder(query->getBlock(), std::next(query->getIterator()));
  Location loc = query->getLoc();
  Value adjusted;
  if (isArray) {
    auto lane = [&](int number) {
      return builder.getIntegerAttr(scalar, number);
    };
    auto faces = DenseElementsAttr::get(
        layered, ArrayRef<Attribute>{lane(1), lane(1), lane(6)});
    adjusted = spirv::SDivOp::create(
        builder, loc, size,
        spirv::ConstantOp::create(builder, loc, layered, faces));
  } else {
    adjusted = spirv::VectorShuffleOp::create(builder, loc, type, size, size,
                                              builder.getI32ArrayAttr({0, 1}));
  }
  for (OpOperand *use : uses)
    use->set(adjusted);
}

static bool isStorageCube(spirv::ImageType image) {
  return isStorageImage(image) && image.getDim() == spirv::Dim::Cube;
}

static LogicalResult convertCubes(Resources &resources) {
  using spirv::ImageArrayedInfo;
  for (spirv::GlobalVariableOp variable : resources.getVariables()) {
    spirv::ImageType cube = getImageType(variable);
    if (!isStorageCube(cube))
      continue;
    auto array = spirv::ImageType::get(
        cube.getElementType(), spirv::Dim::Dim2D, cube.getDepthInfo(),
        ImageArrayedInfo::Arrayed, cube.getSamplingInfo(),
        cube.getSamplerUseInfo(), cube.getImageFormat());
    resources.replace(
        variable,
        resources.derive(variable,
                         replaceImage(getPointee(variable.getType()), array)));
  }
  for (ResourceUse &use : resources.uses)
    if (spirv::ImageType cube = getImageType(use.path.variable);
        isStorageCube(cube) && getOpcode(use.op) == spv::OpImageQuerySize)
      adjustSizeQuery(use.op,
                      cube.getArrayedInfo() == ImageArrayedInfo::Arrayed);
  return success();
}

namespace {

struct StorageCubesToArrays
    : impl::StorageCubesToArraysBase<StorageCubesToArrays> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), convertCubes)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
