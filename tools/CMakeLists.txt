add_executable(tac-opt tac-opt.cpp)
target_link_libraries(tac-opt PRIVATE tac_driver MLIRTransforms)
# Loading the shared C++ library takes a fifth of a small compile.
target_link_options(tac-opt PRIVATE -static-libstdc++ -static-libgcc)
target_precompile_headers(tac-opt REUSE_FROM tac_precompiled)
