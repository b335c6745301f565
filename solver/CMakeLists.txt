tac_library(tac_solver
  SOURCES Baselines.cpp Blocks.cpp Checker.cpp Draft.cpp Encoding.cpp Prices.cpp Regroup.cpp Relaxation.cpp
          Repair.cpp Search.cpp Solver.cpp
          pairwise/Dual.cpp pairwise/Elimination.cpp pairwise/Minimize.cpp pairwise/Reducer.cpp
  LINKS tac_support)
# Its loops over a few labels gain from unrolling.
target_compile_options(tac_solver PRIVATE $<$<CONFIG:Release>:-O3>)
