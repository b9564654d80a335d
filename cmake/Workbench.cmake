# The commands of air_workbench, for the build tree and for `cmake --install`. A wheel has its own.
set(commands air-compare air-bisect air-reduce)
set(modules compare bisection reduction)
foreach(command module IN ZIP_LISTS commands modules)
  configure_file(cmake/workbench-command.in bin/${command} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${command} TYPE BIN)
endforeach()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/air-opt)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/air_workbench ${PROJECT_BINARY_DIR}/share/air-opt/air_workbench
  SYMBOLIC)
install(DIRECTORY air_workbench DESTINATION ${CMAKE_INSTALL_BINDIR}/../share/air-opt
  PATTERN __pycache__ EXCLUDE)
