# SPIRV-Tools and the headers of SPIR-V and Vulkan: those under AIR_KHRONOS_ROOT, or else the
# system's. Nothing is cached, so that a build folder follows when the root changes.
set(AIR_KHRONOS_ROOT "$ENV{AIR_KHRONOS_ROOT}" CACHE PATH
  "A prefix with SPIRV-Tools, SPIRV-Headers and Vulkan-Headers")
if(AIR_KHRONOS_ROOT AND NOT IS_DIRECTORY ${AIR_KHRONOS_ROOT}/include)
  message(FATAL_ERROR "AIR_KHRONOS_ROOT: there is no ${AIR_KHRONOS_ROOT}/include")
endif()
set(where HINTS ${AIR_KHRONOS_ROOT} NO_CACHE REQUIRED)
find_path(AIR_SPIRV_HEADERS spirv/unified1/spirv.core.grammar.json PATH_SUFFIXES include ${where})
find_path(spirv_tools_headers spirv-tools/libspirv.hpp PATH_SUFFIXES include ${where})
find_path(vulkan_headers vulkan/vulkan_core.h PATH_SUFFIXES include ${where})
find_library(spirv_tools NAMES libSPIRV-Tools.a SPIRV-Tools-shared SPIRV-Tools NAMES_PER_DIR
  PATH_SUFFIXES lib lib64 ${where})
include_directories(SYSTEM ${AIR_SPIRV_HEADERS} ${spirv_tools_headers} ${vulkan_headers})
message(STATUS "SPIRV-Tools: ${spirv_tools}; headers: ${AIR_SPIRV_HEADERS}, ${vulkan_headers}")

file(STRINGS ${AIR_SPIRV_HEADERS}/spirv/unified1/spirv.hpp in_spirv REGEX MaximallyReconvergesKHR)
file(STRINGS ${vulkan_headers}/vulkan/vulkan_core.h in_vulkan REGEX shaderMaximalReconvergence)
if(in_spirv AND in_vulkan)
  set(AIR_HAS_MAXIMAL_RECONVERGENCE ON)
endif()
# Those of bfloat came last.
file(STRINGS ${AIR_SPIRV_HEADERS}/spirv/unified1/spirv.hpp in_spirv REGEX BFloat16CooperativeMatrixKHR)
file(STRINGS ${vulkan_headers}/vulkan/vulkan_core.h in_vulkan REGEX shaderBFloat16CooperativeMatrix)
if(in_spirv AND in_vulkan)
  set(AIR_HAS_COOPERATIVE_MATRICES ON)
endif()
file(CONFIGURE OUTPUT include/AirDialect/Toolchain.h CONTENT
  "#cmakedefine01 AIR_HAS_MAXIMAL_RECONVERGENCE\n#cmakedefine01 AIR_HAS_COOPERATIVE_MATRICES\n")

set(AIR_SPIRV_TOOLS ${spirv_tools})
if(NOT spirv_tools MATCHES "\\.a$")
  # A shared library is carried along, in a folder of its own: the one that it comes from may hold
  # other versions of the system's libraries.
  cmake_path(GET spirv_tools FILENAME name)
  set(AIR_CARRIED_LIBRARY ${PROJECT_BINARY_DIR}/lib/air-opt/${name})
  configure_file(${spirv_tools} ${AIR_CARRIED_LIBRARY} COPYONLY)
  set(folder ${CMAKE_INSTALL_LIBDIR}/air-opt)
  set(AIR_SPIRV_TOOLS $<BUILD_INTERFACE:${AIR_CARRIED_LIBRARY}>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${folder}/${name}>)
  install(FILES ${AIR_CARRIED_LIBRARY} DESTINATION ${folder})
  file(RELATIVE_PATH from_tools ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${from_tools}/air-opt $ORIGIN/air-opt)
endif()
