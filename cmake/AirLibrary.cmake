include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -fvisibility-inlines-hidden)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
option(AIR_ASSERTIONS "Check invariants, and verify the IR after each pass" OFF)
if(AIR_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without the timestamp, ccache can reuse a precompiled header.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
  add_link_options(-fuse-ld=lld)
endif()

# One precompiled header per family of sources: SPIRVOps.h alone takes ten seconds to parse.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Empty.cpp CONTENT "")
function(air_precompile name)
  add_library(AirHeaders${name} OBJECT ${PROJECT_BINARY_DIR}/Empty.cpp)
  list(TRANSFORM ARGN REPLACE "(.+)" "<\\1>")
  target_precompile_headers(AirHeaders${name} PRIVATE ${ARGN})
endfunction()
air_precompile(LLVM
  llvm/IR/IRBuilder.h llvm/IR/Module.h llvm/IR/IntrinsicInst.h llvm/Support/CommandLine.h
  llvm/Support/Error.h llvm/Support/FormatVariadic.h llvm/Support/JSON.h llvm/Support/MemoryBuffer.h)
air_precompile(MLIR
  mlir/Dialect/Arith/IR/Arith.h mlir/Dialect/ControlFlow/IR/ControlFlowOps.h
  mlir/Dialect/SPIRV/IR/SPIRVDialect.h mlir/Dialect/SPIRV/IR/SPIRVOps.h
  mlir/Dialect/Vector/IR/VectorOps.h mlir/Dialect/UB/IR/UBOps.h mlir/IR/Dominance.h mlir/IR/IRMapping.h
  mlir/IR/Matchers.h mlir/IR/PatternMatch.h mlir/Pass/Pass.h mlir/Pass/PassManager.h
  mlir/Interfaces/ControlFlowInterfaces.h mlir/Transforms/DialectConversion.h
  mlir/Transforms/WalkPatternRewriteDriver.h llvm/ADT/TypeSwitch.h llvm/IR/IRBuilder.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h
  llvm/Support/FormatVariadic.h llvm/Support/JSON.h)

# air_library(NAME HEADERS LLVM|MLIR LINK ... DEPENDS ...) builds the sources in and below its folder.
function(air_library name)
  cmake_parse_arguments(ARG "" "HEADERS" "LINK;DEPENDS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM AirHeaders${ARG_HEADERS})
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
  endif()
  set_property(GLOBAL APPEND PROPERTY AIR_LIBRARIES ${name})
endfunction()

# Pass plugins find MLIR's and our symbols in the program. Exporting these libraries too would
# keep their dead code, and make a small compilation a quarter slower.
function(air_host_plugins program)
  set(hidden Analysis AsmParser AggressiveInstCombine BitReader BitWriter Core DebugInfoCodeView
    DebugInfoDWARF DebugInfoPDB InstCombine MC MCParser Object ProfileData ScalarOpts TargetParser
    TransformUtils)
  list(TRANSFORM hidden PREPEND LLVM)
  list(APPEND hidden archive lzma SPIRV-Tools spirv-cross-core spirv-cross-glsl spirv-cross-msl stdc++)
  list(TRANSFORM hidden REPLACE ".+" "-Wl,--exclude-libs=lib\\0.a")
  target_link_options(${program} PRIVATE ${hidden})
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

# air_tablegen(TARGET FILE.td "OUTPUT FLAG..." ...) generates each output from the file.
function(air_tablegen target source)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  foreach(row IN LISTS ARGN)
    separate_arguments(flags UNIX_COMMAND "${row}")
    list(POP_FRONT flags output)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(OUTPUT ${output}
      COMMAND ${AIR_MLIR_TBLGEN} ${flags} "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
              -I${PROJECT_SOURCE_DIR}/include ${source} --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${source} DEPFILE ${output}.d COMMAND_EXPAND_LISTS)
    list(APPEND outputs ${output})
  endforeach()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()
