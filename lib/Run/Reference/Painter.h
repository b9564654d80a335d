// Rasterizes primitives, and runs the fragment function on them in quads.
#ifndef AIR_RUN_REFERENCE_PAINTER_H
#define AIR_RUN_REFERENCE_PAINTER_H

#include "Run/Reference/Entry.h"
#include "Run/Reference/Output.h"
#include "Run/Reference/Raster.h"

#include "llvm/ADT/StringSwitch.h"

namespace mlir::air::reference {

using Builtins = llvm::StringSwitch<std::optional<Texel>>;

/// Appends the value, and notes what its role says of the vertex.
llvm::Error addOutput(Vertex &vertex, llvm::StringRef role, const Texel &value);

struct Pixel {
  unsigned x, y;
  /// A bit for each sample that this run of the function is for.
  unsigned coverage;
};

struct FragmentStage : Stage {
  std::string describeThread(unsigned lane) const override {
    return lane < pixels.size() ? llvm::formatv("pixel ({0}, {1})",
                                                pixels[lane].x, pixels[lane].y)
                                      .str()
                                : "initializer";
  }
  std::optional<Texel> getBuiltin(llvm::StringRef role,
                                  unsigned lane) const override;
  std::optional<Step> decodeCall(const Operation &op) override;
  bool hasQuads() const override { return true; }
  Texel interpolate(uint64_t input, unsigned lane, double x, double y,
                    bool perspective) const override;
  llvm::ArrayRef<Texel> getSamples() const override { return samples; }
  Texel getCentroid(unsigned lane) const override;
  /// The offset in its pixel at which a fragment is shaded.
  Texel getOffset() const {
    return sample ? samples[*sample] : Texel{0.5, 0.5};
  }
  SamplePlace getPlace(unsigned lane, unsigned number) const {
    return {{pixels[lane].x, pixels[lane].y, figure->vertices[0]->layer},
            number};
  }

  llvm::ArrayRef<Texel> samples;
  /// Set if the function runs once for each sample.
  std::optional<unsigned> sample;
  const Figure *figure = nullptr;
  unsigned primitive = 0;
  std::vector<Pixel> pixels;
};

class Painter {
public:
  explicit Painter(const Setup &setup)
      : setup(setup), drawing(setup.memory.job.drawing),
        output(drawing, setup.memory.execution) {}

  /// The ports describe a vertex's outputs.
  llvm::Error open(llvm::ArrayRef<Port> outputs);
  llvm::Error drawFigure(llvm::ArrayRef<const Vertex *> vertices,
                         unsigned primitive);
  void finish() { output.resolve(); }

private:
  llvm::Error link(llvm::ArrayRef<Port> outputs);
  llvm::Error openImageblock();
  unsigned findCoverage(unsigned x, unsigned y) const;
  llvm::Error rasterize();
  llvm::Error shadePixels();
  void setInput(const Port &port);
  /// Between the port and the struct of the lane's own pixel.
  void copyImageblock(const Port &port, unsigned lane, bool stores);
  void writeOutputs(unsigned lane, unsigned coverage);
  unsigned test(unsigned lane, unsigned coverage,
                std::optional<double> depth = {},
                std::optional<uint8_t> stencil = {});

  const Setup &setup;
  const Drawing &drawing;
  RenderTargets targets;
  FragmentStage fragmentStage;
  Output output;
  /// Null in a draw without one.
  std::unique_ptr<EntryPoint> fragment;
  /// The index among a vertex's outputs, by link key.
  std::map<llvm::StringRef, unsigned> varyings;
  uint64_t imageblock = 0, imageblockStride = 0;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_PAINTER_H
