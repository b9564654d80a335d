find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(AirPython NB_SUPPRESS_WARNINGS Device.cpp Native.cpp)
target_link_libraries(AirPython PRIVATE AirPipeline AirRun)
# The package reads bitcode through it.
add_dependencies(AirPython air-opt)
# Mesa brings an LLVM of its own into the process.
target_link_options(AirPython PRIVATE -Wl,--exclude-libs,ALL)

# The build's python folder holds the whole package, for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/air_opt)
set_target_properties(AirPython PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/air_opt air_opt/*.py*)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/air_opt/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS AirPython DESTINATION air_opt COMPONENT Python)
  install(TARGETS air-lsp-server air-opt air-run DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT Python)
  if(AIR_CARRIED_LIBRARY)
    # One for the module and one for the tools, since installers put them where they like.
    foreach(folder air_opt ${SKBUILD_DATA_DIR}/${CMAKE_INSTALL_LIBDIR})
      install(FILES ${AIR_CARRIED_LIBRARY} DESTINATION ${folder}/air-opt COMPONENT Python)
    endforeach()
  endif()
endif()
