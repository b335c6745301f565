find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

tac_library(tac_quantization USES_MLIR LINKS tac_dialect)
target_link_libraries(tac_quantization PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_include_directories(tac_quantization SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# Vector and scalar code must round alike.
target_compile_options(tac_quantization PRIVATE -ffp-contract=off)
set_source_files_properties(Vectorized.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
