add_executable(tac-opt tac-opt.cpp)
target_link_libraries(tac-opt PRIVATE tac_driver MLIRTransforms)
# Saves loading the shared C++ library on every start.
target_link_options(tac-opt PRIVATE -static-libstdc++ -static-libgcc)
target_precompile_headers(tac-opt REUSE_FROM tac_precompiled)
