tac_library(tac_cost_models USES_MLIR LINKS tac_targets)
