// The state of a draw beside its shaders.
#ifndef AIRDIALECT_RUN_RENDERSTATE_H
#define AIRDIALECT_RUN_RENDERSTATE_H

#include "AirDialect/Run/Texture.h"

namespace mlir::air {

// These are in Vulkan's order.
enum class Primitive { Point, Line, LineStrip, Triangle, TriangleStrip };
enum class Cull { None, Front, Back };
enum class Winding { CounterClockwise, Clockwise };
enum class BlendOperation { Add, Subtract, ReverseSubtract, Min, Max };
enum class StencilOperation {
  Keep,
  Zero,
  Replace,
  IncrementClamp,
  DecrementClamp,
  Invert,
  IncrementWrap,
  DecrementWrap
};

struct BlendFactor {
  enum class Source {
    Zero,
    Color,
    Destination,
    SecondColor,
    Constant,
    Saturated
  };
  Source source = Source::Zero;
  bool takesAlpha = false, isOneMinus = false;
};

struct BlendEquation {
  /// Of the source and of the destination.
  std::array<BlendFactor, 2> factors = {{{.isOneMinus = true}, {}}};
  BlendOperation operation = BlendOperation::Add;
};

/// Of one colour target.
struct Blending {
  bool isEnabled() const { return color || alpha; }
  bool isPlain() const { return !isEnabled() && writeMask == 0xF; }
  BlendEquation getColor() const { return color.value_or(BlendEquation()); }
  BlendEquation getAlpha() const { return alpha.value_or(getColor()); }

  std::optional<BlendEquation> color, alpha;
  /// Red is the lowest bit.
  unsigned writeMask = 0xF;
};

struct StencilTest {
  Compare compare = Compare::Always;
  StencilOperation fail = StencilOperation::Keep,
                   depthFail = StencilOperation::Keep,
                   pass = StencilOperation::Keep;
  uint8_t readMask = 0xFF, writeMask = 0xFF, reference = 0;
};

/// In pixels from the top left corner.
struct Viewport {
  float x = 0, y = 0, width = 0, height = 0, near = 0, far = 1;
};

struct Scissor {
  unsigned x = 0, y = 0, width = 0, height = 0;
};

struct DepthBias {
  float constant = 0, slope = 0, clamp = 0;
};

struct RenderState {
  static constexpr unsigned maxColors = 8;

  /// Where no test is given, a fragment that passes leaves a 1.
  StencilTest getStencil(bool isFront) const {
    return stencil
               ? (*stencil)[!isFront]
               : StencilTest{.pass = StencilOperation::Replace, .reference = 1};
  }

  Cull cull = Cull::None;
  Winding winding = Winding::Clockwise;
  std::optional<Viewport> viewport;
  std::optional<Scissor> scissor;
  Compare depthTest = Compare::Less;
  bool writesDepth = true;
  std::optional<DepthBias> depthBias;
  /// Of front faces and of back faces.
  std::optional<std::array<StencilTest, 2>> stencil;
  std::array<Blending, maxColors> blending;
  std::array<float, 4> blendColor = {};
};

} // namespace mlir::air

#endif // AIRDIALECT_RUN_RENDERSTATE_H
