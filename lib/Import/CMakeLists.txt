air_library(AirImport HEADERS MLIR
  SOURCES Atomics.cpp Constants.cpp Fold.cpp Handles.cpp Import.cpp Inline.cpp Instructions.cpp
          Interface.cpp Intrinsics.cpp Keys.cpp LLVMIntrinsics.cpp Matrices.cpp Memory.cpp Metadata.cpp
          Normalize.cpp Packing.cpp Prepare.cpp Simd.cpp Sizes.cpp SmallArrays.cpp Textures.cpp Unroll.cpp
  LINK AirDialect LLVMScalarOpts LLVMTransformUtils LLVMAnalysis LLVMCore)
