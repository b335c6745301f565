tac_library(tac_cost_models USES_MLIR SOURCES CostModel.cpp Measurements.cpp OpKey.cpp System.cpp
  LINKS tac_targets)
