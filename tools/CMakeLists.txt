add_executable(tac-opt tac-opt.cpp)
target_link_libraries(tac-opt PRIVATE tac_driver MLIRTransforms)
target_precompile_headers(tac-opt REUSE_FROM tac_precompiled)
