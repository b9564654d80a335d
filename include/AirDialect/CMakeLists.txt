air_tablegen(AirEnumsGen Enums.td "Enums.h.inc -gen-enum-decls" "Enums.cpp.inc -gen-enum-defs")
air_tablegen(AirOptionEnumsGen OptionEnums.td
  "OptionEnums.h.inc -gen-enum-decls" "OptionEnums.cpp.inc -gen-enum-defs")
air_tablegen(AirAttributesGen Attributes.td
  "Dialect.h.inc -gen-dialect-decls -dialect=air" "Dialect.cpp.inc -gen-dialect-defs -dialect=air"
  "Types.h.inc -gen-typedef-decls -typedefs-dialect=air"
  "Types.cpp.inc -gen-typedef-defs -typedefs-dialect=air"
  "Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=air"
  "Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=air")
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Dialect)
air_tablegen(AirConvergenceGen Dialect/Convergence.td
  "Dialect/Convergence.h.inc -gen-op-interface-decls"
  "Dialect/Convergence.cpp.inc -gen-op-interface-defs")
air_tablegen(AirDialectGen Ops.td "Ops.h.inc -gen-op-decls" "Ops.cpp.inc -gen-op-defs")
air_tablegen(AirSPIRVOpsIncGen SPIRV/ExtraOps.td
  "SPIRV/ExtraOps.h.inc -gen-op-decls" "SPIRV/ExtraOps.cpp.inc -gen-op-defs")
add_dependencies(AirDialectGen AirEnumsGen AirOptionEnumsGen AirAttributesGen AirConvergenceGen)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/SPIRV)
foreach(folder Transforms/Air Conversion Transforms/SPIRV Transforms/WebGPU Transforms/WGSL
               Transforms/MSL)
  cmake_path(GET folder FILENAME group)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  air_tablegen(Air${group}PassesGen ${folder}/Passes.td
    "${folder}/Passes.h.inc -gen-pass-decls -name=${group}")
  add_dependencies(AirDialectGen Air${group}PassesGen)
endforeach()
file(CONFIGURE OUTPUT Version.h CONTENT "#define AIR_VERSION \"@PROJECT_VERSION@\"\n")
