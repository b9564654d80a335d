# Debian's static MLIR targets link the shared libLLVM, and LLVMSupport links libz3. Loading
# either takes longer than compiling most shaders, so both are cut from the imported targets.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS ITEMS LLVMSupport)
  if(NOT TARGET ${target})
    continue()
  endif()
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" "LLVMSupport")
    list(FILTER libraries EXCLUDE REGEX "z3")
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endforeach()
