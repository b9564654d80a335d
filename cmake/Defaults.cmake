# What a plain `cmake -B build` picks when the user has not chosen.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags")

find_program(AIR_CLANGXX clang++-22)
find_program(AIR_CLANG clang-22)
# A Python build sets CXX to the compiler that built Python.
if(AIR_CLANGXX AND NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  set(CMAKE_CXX_COMPILER ${AIR_CLANGXX})
  set(CMAKE_C_COMPILER ${AIR_CLANG})
endif()

find_program(AIR_CCACHE ccache)
if(AIR_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${AIR_CCACHE})
endif()
