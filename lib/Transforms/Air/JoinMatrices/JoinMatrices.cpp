// Decides which products tensor cores can compute as precisely as the kernel
// asks. Grids.cpp sorts those, Tiling.cpp rewrites them, and CarryTiles.cpp
// keeps their accumulators in tiles:
//
//   %a = arith.extf (air.load %shared[own cells])    %a = air.tile_load %shared
//   %d = air.matrix_multiply %a, %b, %c        ==>   %d = air.tile_multiply ...
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/SimdEmulation.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Dialect/TileSupport.h"
#include "Transforms/Air/JoinMatrices/Tiling.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

#define GEN_PASS_DEF_JOINMATRICES
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Whether narrowing the cell to `type` loses nothing. `budget` counts the
/// merges that may still be looked behind.
static bool fits(Cell cell, FloatType type, unsigned &budget) {
  cell = cell.getUnwidened();
  if (cell.getType() == type || type.isF32() ||
      cell.value.getDefiningOp<UndefOp>())
    return true;
  if (Attribute constant; matchPattern(cell.value, m_Constant(&constant))) {
    if (auto lanes = dyn_cast<DenseElementsAttr>(constant))
      constant = lanes.getValues<Attribute>()[cell.lane];
    bool losesBits = false;
    cast<FloatAttr>(constant).getValue().convert(
        type.getFloatSemantics(), APFloat::rmNearestTiesToEven, &losesBits);
    return !losesBits;
  }
  if (auto negation = cell.value.getDefiningOp<arith::NegFOp>())
    return fits(Cell::of(negation.getOperand(), cell.lane), type, budget);
  if (!isMerge(cell.value) || !budget)
    return false;
  --budget;
  bool all = true;
  forEachSource(cell.value, [&](OpOperand &source) {
    all = all && fits(Cell::of(source.get(), cell.lane), type, budget);
  });
  return all;
}

static bool operandsFit(MatrixMultiplyOp op, MatrixShape::Element element) {
  auto type = cast<FloatType>(getCellType(element, op.getContext()));
  for (Value matrix : {op.getA(), op.getB()})
    for (unsigned slot : llvm::seq(getLanes(matrix.getType())))
      if (unsigned budget = 16; !fits(Cell::of(matrix, slot), type, budget))
        return false;
  return true;
}

static std::optional<MatrixShape::Element>
chooseElement(MatrixMultiplyOp op, ArrayRef<MatrixShape> shapes,
              const Options &options) {
  auto isOffered = [&](MatrixShape::Element element) {
    return llvm::is_contained(
        llvm::map_range(shapes, std::mem_fn(&MatrixShape::operands)), element);
  };
  for (auto element :
       {MatrixShape::Half, MatrixShape::Bfloat, MatrixShape::Float})
    if (isOffered(element) && operandsFit(op, element))
      return element;
  auto rounded = options.matrixOperands == MatrixOperands::Half
                     ? MatrixShape::Half
                     : MatrixShape::Bfloat;
  if (options.matrixOperands != MatrixOperands::Exact && isOffered(rounded))
    return rounded;
  remarkMissed(op, "precision",
               "left, since no shape with sides of 8 or 16 holds its operands "
               "exactly (see "
               "--matrix-operands)");
  return std::nullopt;
}

static SmallVector<MatrixShape> listShapes(const Options &options) {
  SmallVector<MatrixShape> shapes;
  const DeviceProfile &device = *options.getDevice();
  auto isSide = [](unsigned cells) { return cells == 8 || cells == 16; };
  for (MatrixShape shape : device.matrixShapes)
    if (isSide(shape.m) && isSide(shape.n) && isSide(shape.k) &&
        (shape.operands != MatrixShape::Half ||
         options.has(Feature::Float16)) &&
        (shape.operands != MatrixShape::Bfloat ||
         (device.has("VK_KHR_shader_bfloat16") &&
          device.has("shaderBFloat16Type") &&
          device.has("shaderBFloat16CooperativeMatrix"))))
      shapes.push_back(shape);
  return shapes;
}

/// Why the entry as a whole can have no tiles; empty if it can.
static StringRef findObstacle(EntryOp entry, const Options &options) {
  if (entry.has(Guarantee::KeptLockstep) ||
      entry.has(Guarantee::ConvergedBarriers))
    return "--join-matrices must come before --keep-lockstep and "
           "--converge-barriers";
  if (llvm::any_of(listOpsOf<TextureOp>(entry), [](Operation *op) {
        return cast<TextureOp>(op).getTexture().getType().isStorage();
      }))
    return "the kernel has a storage texture, which Vulkan's memory model "
           "orders otherwise";
  // Where nothing bounds a group, reflection says how many threads fit.
  constexpr unsigned enoughThreads = 256, emulationBytes = 4;
  uint64_t threads = entry.getMaxThreads().value_or(enoughThreads);
  if (const Size3 &size = options.groupSize)
    threads = uint64_t((*size)[0]) * (*size)[1] * (*size)[2];
  uint64_t bytes =
      getStaticThreadgroupBytes(entry, widestWordBytes) +
      threads * (tileScratchBytes +
                 (options.emulatesSimdGroups() ? emulationBytes : 0));
  for (uint64_t fixed : llvm::make_second_range(options.threadgroupMemory))
    bytes += llvm::alignTo(fixed, widestWordBytes);
  if (bytes > options.maxThreadgroupMemory)
    return "threadgroup memory has no room to pass cells between lanes and "
           "tiles";
  return {};
}

namespace {
struct JoinMatrices : EntryPass<impl::JoinMatricesBase<JoinMatrices>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    countStatistic("products", 0);
    Options options = Options::of(entry);
    const DeviceProfile *device = options.getDevice();
    if (entry.getStage() != Stage::Kernel ||
        !options.cooperativeMatrices.value_or(device &&
                                              !device->matrixShapes.empty()))
      return success();
    SmallVector<Operation *> products = listOpsOf<MatrixMultiplyOp>(entry);
    if (products.empty())
      return success();
    if (failed(requireStructured(*this, entry)) ||
        failed(requireResolved(*this, entry)))
      return failure();
    StringRef lack = findLackForTiles(options);
    std::string obstacle = lack.empty() ? findObstacle(entry, options).str()
                                        : "it needs " + lack.str();
    if (!obstacle.empty() && options.cooperativeMatrices == true)
      return emitError(entry.getLoc(), "--cooperative-matrices: ") << obstacle;
    if (!obstacle.empty())
      remarkMissed(entry, "no-tiles", obstacle);
    else
      join(entry, products, options);
    return success();
  }

  void join(EntryOp entry, ArrayRef<Operation *> products,
            const Options &options) {
    SmallVector<MatrixShape> shapes = listShapes(options);
    llvm::SetVector<Block *> blocks;
    for (Operation *op : products)
      blocks.insert(op->getBlock());
    MatrixLoadAnalysis loads(entry);
    DenseSet<Operation *> roundings;
    std::vector<Grid> grids;
    for (Block *block : blocks)
      llvm::append_range(grids,
                         findGrids(*block, loads, [&](MatrixMultiplyOp op) {
                           return chooseElement(op, shapes, options);
                         }));
    if (grids.empty())
      return;
    for (const Grid &grid : grids)
      tileGrid(grid, shapes, loads, roundings);
    carryTiles(entry, roundings);
    removeDeadCode(entry);
    // Those between the lanes' loads now follow one another.
    RewritePatternSet patterns(&getContext());
    populateMergeBarriersPatterns(patterns);
    applyPatterns(*this, entry, std::move(patterns));
  }
};
} // namespace

} // namespace mlir::air
