add_executable(air-opt Batch.cpp Main.cpp)
target_link_libraries(air-opt PRIVATE AirDriver)
target_precompile_headers(air-opt REUSE_FROM AirHeadersMLIR)
