add_subdirectory(SPIRV)
