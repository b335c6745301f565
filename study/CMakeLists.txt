tac_library(tac_study USES_MLIR LINKS tac_driver)
