add_library(AirOptMain OBJECT Batch.cpp BatchTimes.cpp Folder.cpp Info.cpp Main.cpp Pipeline.cpp
  Reporter.cpp Sources.cpp)
target_link_libraries(AirOptMain PUBLIC AirPipeline LLVMRemarks)
target_precompile_headers(AirOptMain REUSE_FROM AirHeadersMLIR)
add_executable(air-opt)
target_link_libraries(air-opt PRIVATE AirOptMain)
air_host_plugins(air-opt)
# Relocating the program and the C++ library would take a fifth of a small compilation.
target_link_options(air-opt PRIVATE -no-pie -static-libstdc++)
