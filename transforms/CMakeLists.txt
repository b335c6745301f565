tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Tac)

tac_library(tac_transforms USES_MLIR
  SOURCES Annotate.cpp Calls.cpp FoldConstants.cpp InlineCalls.cpp Normalize.cpp Outline.cpp
          Passes.cpp Place.cpp RegionsToFunctions.cpp RemoveDeadArguments.cpp
          placement/Exclusions.cpp placement/Problem.cpp placement/State.cpp placement/Weights.cpp
          placement/Wires.cpp
          ${generated}
  LINKS tac_cost_models tac_solver MLIRPass MLIRTransformUtils)
