# Each fuzzer has its own sanitized copy of the parser, and takes the rest from the libraries.
function(air_fuzzer name source library)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source} Sanitizers.cpp ${ARGN})
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(fuzz-${name} PRIVATE -O1 -gline-tables-only ${flags})
  target_link_options(fuzz-${name} PRIVATE ${flags})
  target_link_libraries(fuzz-${name} PRIVATE ${library})
  # Or clang-tidy would read each parser twice.
  set_target_properties(fuzz-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  if(library MATCHES "AirImport|AirTarget")
    get_target_property(headers AirHeadersMLIR PRECOMPILE_HEADERS)
    target_precompile_headers(fuzz-${name} PRIVATE ${headers})
  endif()
endfunction()

air_fuzzer(container Container.cpp AirContainer Container/Identify.cpp Container/Metallib.cpp)
air_fuzzer(npy Npy.cpp AirRun Run/Array.cpp Run/Numbers.cpp Run/Texture.cpp Run/TextureSettings.cpp)
air_fuzzer(reflection Reflection.cpp AirRun Run/Vulkan/Reflection.cpp)
air_fuzzer(spirv Spirv.cpp AirTarget
  Target/SPIRV/ReadBinary.cpp Target/SPIRV/ReadDeclarations.cpp Target/SPIRV/ReadFunction.cpp)
air_fuzzer(metadata Metadata.cpp "AirImport;AirContainer"
  Import/Import.cpp Import/Interface.cpp Import/Metadata.cpp Import/Prepare.cpp)
