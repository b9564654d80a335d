air_library(AirTransforms HEADERS MLIR
  SOURCES AliasRawWords.cpp BufferTable.cpp ConvergeBarriers.cpp EmulateSimdGroups.cpp ExpandMath.cpp
          ExpandMatrices.cpp FloatMath.cpp GuardBounds.cpp IntegerMath.cpp KeepLockstep.cpp
          LegalizeTypes.cpp LiftEmbeddedResources.cpp LimitLoops.cpp LoopForest.cpp LowBits.cpp
          LowerPrivateAtomics.cpp LowerTextures.cpp Masking.cpp NeutralizeNullChains.cpp PointerAnalysis.cpp
          PointerBounds.cpp PointerParts.cpp ResolvePointers.cpp Sampling.cpp SetOptions.cpp
          SplitIntegers.cpp Structurize.cpp Uniformity.cpp WordAccess.cpp
  LINK AirDialect MLIRPass MLIRTransformUtils)
