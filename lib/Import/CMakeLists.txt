air_library(AirImport HEADERS MLIR
  SOURCES Constants.cpp Fold.cpp Handles.cpp Import.cpp Inline.cpp Instructions.cpp Interface.cpp
          Intrinsics.cpp Memory.cpp Metadata.cpp Packing.cpp Prepare.cpp Simd.cpp Sizes.cpp
          SmallArrays.cpp Textures.cpp Unroll.cpp
  LINK AirDialect LLVMScalarOpts LLVMTransformUtils LLVMAnalysis LLVMCore)
