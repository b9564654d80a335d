// --storage-cubes-to-arrays. A storage cube is addressed by texel and face, as
// a 2D array is by texel and layer. So only its type and its size change:
//
//   imageCubeArray cubes;         image2DArray cubes;
//   imageSize(cubes)              imageSize(cubes) / ivec3(1, 1, 6)
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_STORAGECUBESTOARRAYS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// A cube's size lacks the layers, and a cube array's counts whole cubes.
static void adjustSizeQuery(RewriterBase &rewriter, Operation *query,
                            bool isArray) {
  Value size = query->getResult(0);
  Type type = size.getType(), scalar = getElementTypeOrSelf(type);
  auto layered = VectorType::get(3, scalar);
  rewriter.modifyOpInPlace(query, [&] { size.setType(layered); });
  rewriter.setInsertionPointAfter(query);
  Location loc = query->getLoc();
  Operation *adjusted;
  if (isArray) {
    auto lane = [&](int number) {
      return rewriter.getIntegerAttr(scalar, number);
    };
    auto faces = DenseElementsAttr::get(
        layered, ArrayRef<Attribute>{lane(1), lane(1), lane(6)});
    adjusted = spirv::SDivOp::create(
        rewriter, loc, size,
        spirv::ConstantOp::create(rewriter, loc, layered, faces));
  } else {
    adjusted = spirv::VectorShuffleOp::create(rewriter, loc, type, size, size,
                                              rewriter.getI32ArrayAttr({0, 1}));
  }
  rewriter.replaceAllUsesExcept(size, adjusted->getResult(0), adjusted);
}

namespace {

struct CubeToArray : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    using enum spirv::ImageArrayedInfo;
    spirv::ImageType cube = getImageType(variable);
    if (!isStorageImage(cube) || cube.getDim() != spirv::Dim::Cube)
      return rewriter.notifyMatchFailure(variable, "not a storage cube");
    auto array = spirv::ImageType::get(
        cube.getElementType(), spirv::Dim::Dim2D, cube.getDepthInfo(), Arrayed,
        cube.getSamplingInfo(), cube.getSamplerUseInfo(),
        cube.getImageFormat());
    Type pointee = replaceImage(getPointee(variable.getType()), array);
    resources.replace(variable, resources.derive(variable, pointee));
    for (ResourceUse *use : resources.getUsesOf(variable))
      if (getOpcode(use->op) == spv::OpImageQuerySize)
        adjustSizeQuery(rewriter, use->op, cube.getArrayedInfo() == Arrayed);
    return success();
  }
};

struct StorageCubesToArrays
    : impl::StorageCubesToArraysBase<StorageCubesToArrays> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateStorageCubesToArraysPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateStorageCubesToArraysPatterns(RewritePatternSet &patterns,
                                          Resources &resources) {
  addPattern<CubeToArray>(patterns, "storage-cube", resources);
}

} // namespace mlir::air
