add_executable(tac-time-solver TimeSolver.cpp)
target_link_libraries(tac-time-solver PRIVATE tac_driver)
target_precompile_headers(tac-time-solver REUSE_FROM tac_precompiled)
