add_executable(air-run Command.cpp Main.cpp)
target_link_libraries(air-run PRIVATE AirRun)
