cmake_minimum_required(VERSION 3.25)
project(strength-reduction LANGUAGES C CXX)

find_package(AirOpt 0.1 REQUIRED COMPONENTS MLIR)
foreach(plugin DivideByMaximum DoubleByAdding)
  add_library(${plugin} MODULE ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE AirOpt::Plugin)
endforeach()
