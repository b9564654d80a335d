cmake_minimum_required(VERSION 3.25)
project(strength-reduction LANGUAGES C CXX)

find_package(AirOpt 0.1 REQUIRED COMPONENTS MLIR)
add_library(DoubleByAdding MODULE DoubleByAdding.cpp)
target_link_libraries(DoubleByAdding PRIVATE AirOpt::Plugin)
