find_path(AIR_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
find_library(AIR_LIBPNG png REQUIRED)

air_library(AirRun HEADERS LLVM
  SOURCES Array.cpp Check.cpp Comparison.cpp Execution.cpp Job.cpp Numbers.cpp Png.cpp
          Relevance.cpp Runner.cpp Texture.cpp TextureSettings.cpp
          Reference/Access.cpp Reference/Atomics.cpp Reference/Branches.cpp Reference/Control.cpp
          Reference/Conversions.cpp Reference/Dispatch.cpp Reference/Draw.cpp Reference/Entry.cpp
          Reference/FloatMath.cpp Reference/Instructions.cpp Reference/IntegerLibrary.cpp
          Reference/IntegerMath.cpp Reference/Liberties.cpp Reference/Memory.cpp
          Reference/Raster.cpp Reference/Reductions.cpp Reference/Sampling.cpp
          Reference/Schedule.cpp Reference/Simd.cpp Reference/StageCalls.cpp
          Reference/Textures.cpp Reference/Transfers.cpp Reference/Values.cpp
          Vulkan/Adapter.cpp Vulkan/Bindings.cpp Vulkan/Dispatch.cpp Vulkan/Draw.cpp
          Vulkan/Features.cpp Vulkan/Images.cpp Vulkan/Interface.cpp Vulkan/Pipeline.cpp
          Vulkan/Reflection.cpp Vulkan/Submission.cpp
  LINK AirDriver ${AIR_SPIRV_TOOLS} ${AIR_LIBPNG} ${CMAKE_DL_LIBS})
