tac_library(tac_solver LINKS tac_support)
# Its loops over a few labels gain from unrolling.
target_compile_options(tac_solver PRIVATE $<$<CONFIG:Release>:-O3>)
