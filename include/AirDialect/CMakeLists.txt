add_subdirectory(SPIRV)

air_tablegen(AirDialectGen Ops.td
  "Dialect.h.inc -gen-dialect-decls -dialect=air" "Dialect.cpp.inc -gen-dialect-defs -dialect=air"
  "Types.h.inc -gen-typedef-decls -typedefs-dialect=air"
  "Types.cpp.inc -gen-typedef-defs -typedefs-dialect=air"
  "Ops.h.inc -gen-op-decls" "Ops.cpp.inc -gen-op-defs")
air_tablegen(AirEnumsGen Dialect.td "Enums.h.inc -gen-enum-decls" "Enums.cpp.inc -gen-enum-defs")
add_dependencies(AirDialectGen AirEnumsGen)
air_tablegen(AirPassesGen Passes.td "Passes.h.inc -gen-pass-decls -name=Air")
add_dependencies(AirDialectGen AirPassesGen)
file(CONFIGURE OUTPUT Version.h CONTENT "#define AIR_VERSION \"@PROJECT_VERSION@\"\n")
