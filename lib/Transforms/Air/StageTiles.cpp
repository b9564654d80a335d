// No one knows which lane of the device holds which cell of a tile. So cells
// pass through memory, of which each SIMD-group has a part:
//
//   %tile = air.tile_pack %m   ==>   air.store %m, %scratch[this lane's place]
//                                    %tile = air.tile_load %scratch
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Dialect/Lanes.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"

namespace mlir::air {

#define GEN_PASS_DEF_STAGETILES
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
/// The area of a pack or an unpack in memory, where it lies as the lanes hold
/// it.
class Area {
public:
  template <typename Op>
  Area(Emitter &e, Op op, Value scratch)
      : layout(op.getMatrices()[0].getType(), op.getSplit()),
        tile(cast<TileType>(op.getTiles()[0].getType())), e(e),
        scratch(scratch), columns(op.getColumns()),
        bytes(getBytes(tile.getElement())), isTransposed(op.getTransposed()) {
    unsigned rows =
        op.getMatrices().size() * layout.order * layout.order / columns;
    // Padding spreads the rows of 16 cells over the banks of memory.
    stride = bytes * ((isTransposed ? rows : columns) == 16 ? 24 : 8);
    start = e.builtin(Builtin::simdgroup_index_in_threadgroup) *
            (simdLanes * tileScratchBytes);
    Term lane = e.builtin(Builtin::thread_index_in_simdgroup);
    own = e(start) + getMatrixRow(lane) * stride +
          layout.getFirstColumn(lane) * bytes;
  }

  Value pointToTile(unsigned index) {
    return e.offset(
        scratch, e(start) + locate(index, tile.getRows(), tile.getColumns()));
  }
  Value pointToSlot(unsigned matrix, unsigned slot) {
    return e.offset(scratch,
                    e(own) + (locate(matrix, layout.order, layout.order) +
                              layout.getRowStep(slot) * stride +
                              layout.getColumnStep(slot) * bytes));
  }
  /// Of the cells of a lane that are neighbours.
  Type getRunType() const { return withLanes(tile.getElement(), layout.run); }

  LaneLayout layout;
  TileType tile;
  unsigned stride;

private:
  /// Of one of the equal parts that cover the area.
  unsigned locate(unsigned index, unsigned height, unsigned width) const {
    unsigned row = index / (columns / width) * height;
    unsigned column = index % (columns / width) * width;
    return isTransposed ? column * stride + row * bytes
                        : row * stride + column * bytes;
  }

  Emitter &e;
  Value scratch, start, own;
  unsigned columns, bytes;
  bool isTransposed;
};

template <typename Op>
struct StagingPattern : OpRewritePattern<Op> {
  StagingPattern(MLIRContext *context, Value scratch)
      : OpRewritePattern<Op>(context), scratch(scratch) {}
  Value scratch;
};

struct StagePack : StagingPattern<TilePackOp> {
  using StagingPattern::StagingPattern;

  LogicalResult matchAndRewrite(TilePackOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    Area area(e, op, scratch);
    Type run = area.getRunType();
    for (auto [index, matrix] : llvm::enumerate(op.getMatrices()))
      for (unsigned slot = 0; slot < area.layout.slots; slot += area.layout.run)
        e.store(e.assemble(matrix, run, slot * getBits(run)),
                area.pointToSlot(index, slot), getBytes(run));
    Values tiles;
    for (unsigned index : llvm::seq(op.getNumResults()))
      tiles.push_back(e.term<TileLoadOp>(area.tile, area.pointToTile(index),
                                         Value(), area.stride,
                                         op.getTransposed(), TypeAttr()));
    rewriter.replaceOp(op, tiles);
    return success();
  }
};

struct StageUnpack : StagingPattern<TileUnpackOp> {
  StageUnpack(MLIRContext *context, Value scratch)
      : StagingPattern(context, scratch) {
    Options options = Options::of(scratch.getDefiningOp());
    if (options.emulatesSimdGroups() && options.getDevice())
      subgroupLanes = options.getDevice()->subgroupSize;
  }

  LogicalResult matchAndRewrite(TileUnpackOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    Area area(e, op, scratch);
    auto storeTiles = [&] {
      for (auto [index, tile] : llvm::enumerate(op.getTiles()))
        e.make<TileStoreOp>(area.pointToTile(index), Value(), tile, area.stride,
                            op.getTransposed(), TypeAttr());
    };
    // Each subgroup of an emulated SIMD-group has computed the whole tile.
    if (subgroupLanes < simdLanes)
      e.when(e.builtin(Builtin::thread_index_in_simdgroup).lt(subgroupLanes),
             storeTiles);
    else
      storeTiles();
    Type run = area.getRunType();
    Values matrices;
    for (auto [index, type] : llvm::enumerate(op.getResultTypes())) {
      Values runs;
      for (unsigned slot = 0; slot < area.layout.slots; slot += area.layout.run)
        runs.push_back(
            e.load(run, area.pointToSlot(index, slot), getBytes(run)));
      matrices.push_back(e.assemble(runs, type));
    }
    rewriter.replaceOp(op, matrices);
    return success();
  }

  unsigned subgroupLanes = simdLanes;
};

struct StageTiles : EntryPass<impl::StageTilesBase<StageTiles>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (listOpsOf<TilePackOp, TileUnpackOp>(entry).empty())
      return success();
    if (entry.has(Guarantee::KeptLockstep))
      return emitError(entry.getLoc(),
                       "--stage-tiles must come before --keep-lockstep");
    Value scratch =
        Emitter(entry).variable(Space::Threadgroup, tileScratchBytes);
    scratch.getDefiningOp<VariableOp>().setPerThread(true);
    RewritePatternSet patterns(&getContext());
    populateStageTilesPatterns(patterns, scratch);
    applyPatterns(*this, entry, std::move(patterns));
    return success();
  }
};
} // namespace

void populateStageTilesPatterns(RewritePatternSet &patterns, Value scratch) {
  addPattern<StagePack>(patterns, "stage-packs", patterns.getContext(),
                        scratch);
  addPattern<StageUnpack>(patterns, "stage-unpacks", patterns.getContext(),
                          scratch);
}

} // namespace mlir::air
