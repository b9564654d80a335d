// Enumerations.def as tables.
#ifndef AIR_PIPELINE_ENUMERATIONS_H
#define AIR_PIPELINE_ENUMERATIONS_H

#include "llvm/ADT/StringRef.h"

#include <vulkan/vulkan_core.h>

namespace mlir::air::metal {

struct Enumerator {
  llvm::StringRef name;
  uint32_t value;
  uint32_t vulkan = 0;
  llvm::StringRef vulkanName = "";
};

struct VertexFormat : Enumerator {
  llvm::StringRef fetched;
  unsigned alignment;
  bool isRequired;
};

struct BlendFactor : Enumerator {
  uint32_t inRed;
};

#define AIR_ENUMERATOR(name, value, vulkan) {#name, value, vulkan, #vulkan}

inline constexpr VertexFormat vertexFormats[] = {
    {AIR_ENUMERATOR(Invalid, 0, VK_FORMAT_UNDEFINED), "", 1, false},
#define AIR_VERTEX_FORMAT(name, value, fetched, vulkan, alignment, isRequired) \
  {AIR_ENUMERATOR(name, value, VK_FORMAT_##vulkan), fetched, alignment,        \
   isRequired},
#include "Pipeline/Enumerations.def"
};

inline constexpr Enumerator colorFormats[] = {
#define AIR_COLOR_FORMAT(name, value, vulkan)                                  \
  AIR_ENUMERATOR(name, value, VK_FORMAT_##vulkan),
#include "Pipeline/Enumerations.def"
};

inline constexpr Enumerator depthFormats[] = {
#define AIR_DEPTH_FORMAT(name, value, vulkan)                                  \
  AIR_ENUMERATOR(name, value, VK_FORMAT_##vulkan),
#include "Pipeline/Enumerations.def"
};

inline constexpr BlendFactor blendFactors[] = {
#define AIR_BLEND_FACTOR(name, value, vulkan, inRed)                           \
  {AIR_ENUMERATOR(name, value, VK_BLEND_FACTOR_##vulkan),                      \
   VK_BLEND_FACTOR_##inRed},
#include "Pipeline/Enumerations.def"
};

inline constexpr Enumerator blendOperations[] = {
#define AIR_BLEND_OPERATION(name, value, vulkan)                               \
  AIR_ENUMERATOR(name, value, VK_BLEND_OP_##vulkan),
#include "Pipeline/Enumerations.def"
};

#undef AIR_ENUMERATOR

/// `step` is as in --stage-in.
struct StepFunction : Enumerator {
  llvm::StringRef step;
};

/// The first of each is the default.
inline constexpr StepFunction vertexSteps[] = {
    {{"PerVertex", 1}, "vertex"},
    {{"PerInstance", 2}, "instance"},
    {{"Constant", 0}, "constant"},
    {{"PerPatch", 3}, "patch"},
    {{"PerPatchControlPoint", 4}, "point"}};
inline constexpr StepFunction kernelSteps[] = {
    {{"ThreadPositionInGridX", 5}, "x"},
    {{"ThreadPositionInGridY", 6}, "y"},
    {{"Constant", 0}, "constant"}};

/// `word` is the value of the setting's flag.
struct Setting : Enumerator {
  llvm::StringRef word;
};

inline constexpr Setting partitions[] = {
    {{"Pow2", 0}, "pow2"},
    {{"Integer", 1}, "integer"},
    {{"FractionalOdd", 2}, "fractional_odd"},
    {{"FractionalEven", 3}, "fractional_even"}};
inline constexpr Setting windings[] = {
    {{"Clockwise", 0}, "clockwise"},
    {{"CounterClockwise", 1}, "counter_clockwise"}};
inline constexpr Setting factorSteps[] = {
    {{"Constant", 0}, "constant"},
    {{"PerPatch", 1}, "patch"},
    {{"PerInstance", 2}, "instance"},
    {{"PerPatchAndPerInstance", 3}, "patch_and_instance"}};
inline constexpr Setting pointIndexTypes[] = {
    {{"None", 0}, "none"}, {{"UInt16", 1}, "u16"}, {{"UInt32", 2}, "u32"}};
inline constexpr Enumerator factorFormats[] = {{"Half", 0}};

inline constexpr Enumerator topologies[] = {
    {"Unspecified", 0}, {"Point", 1}, {"Line", 2}, {"Triangle", 3}};

inline constexpr Enumerator writeMaskBits[] = {
    {"None", 0},
    {"Alpha", 1, VK_COLOR_COMPONENT_A_BIT},
    {"Blue", 2, VK_COLOR_COMPONENT_B_BIT},
    {"Green", 4, VK_COLOR_COMPONENT_G_BIT},
    {"Red", 8, VK_COLOR_COMPONENT_R_BIT},
    {"All", 15, 15}};

} // namespace mlir::air::metal

#endif // AIR_PIPELINE_ENUMERATIONS_H
