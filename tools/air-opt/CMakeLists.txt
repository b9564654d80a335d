add_library(AirOptMain OBJECT Batch.cpp Main.cpp)
target_link_libraries(AirOptMain PUBLIC AirEmbed MLIRPluginsLib)
target_precompile_headers(AirOptMain REUSE_FROM AirHeadersMLIR)
add_executable(air-opt)
target_link_libraries(air-opt PRIVATE AirOptMain)
# Pass plugins find MLIR's and our symbols in the program. Exporting these libraries too would
# keep their dead code, and make a small compilation a quarter slower.
set(hidden Analysis AsmParser AggressiveInstCombine BitReader BitWriter Core DebugInfoCodeView
  DebugInfoDWARF DebugInfoPDB InstCombine MC MCParser Object ProfileData ScalarOpts TargetParser
  TransformUtils)
list(TRANSFORM hidden PREPEND LLVM)
list(APPEND hidden SPIRV-Tools spirv-cross-core spirv-cross-glsl spirv-cross-msl stdc++)
list(TRANSFORM hidden REPLACE ".+" "-Wl,--exclude-libs=lib\\0.a")
# Relocating the program and the C++ library would take a fifth of a small compilation.
target_link_options(air-opt PRIVATE ${hidden} -no-pie -static-libstdc++)
set_target_properties(air-opt PROPERTIES ENABLE_EXPORTS ON)
