add_executable(air-lsp-server Main.cpp)
target_link_libraries(air-lsp-server PRIVATE AirDriver MLIRLspServerLib LLVMSupportLSP)
