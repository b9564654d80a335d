find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "air-opt needs LLVM and MLIR 22, found ${LLVM_PACKAGE_VERSION}")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/StaticLLVM.cmake)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(AIR_MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
foreach(part msl glsl core)
  find_library(AIR_SPIRV_CROSS_${part} libspirv-cross-${part}.a REQUIRED)
  list(APPEND AIR_SPIRV_CROSS ${AIR_SPIRV_CROSS_${part}})
endforeach()

# Static, since the shared libarchive loads a dozen others. Debian's libbz2.a is not relocatable.
foreach(name libarchive.a liblzma.a bz2 z zstd)
  find_library(AIR_ARCHIVES_${name} ${name} REQUIRED)
  list(APPEND AIR_ARCHIVES ${AIR_ARCHIVES_${name}})
endforeach()
