# It needs no LLVM, so that a host whose shaders are all cached can do without the compiler.
add_library(AirVulkanStatic STATIC Arguments.cpp Device.cpp Dispatch.cpp Graphics.cpp Program.cpp)
set_property(GLOBAL APPEND PROPERTY AIR_LIBRARIES AirVulkanStatic)

add_library(AirVulkan SHARED ${PROJECT_BINARY_DIR}/Empty.cpp)
set(exports ${PROJECT_SOURCE_DIR}/lib/CAPI/Exports.map)
target_link_libraries(AirVulkan PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,AirVulkanStatic>)
target_link_options(AirVulkan PRIVATE -Wl,--version-script=${exports} -Wl,--no-undefined)
target_include_directories(AirVulkan INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(AirVulkan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
