tac_library(tac_plugin USES_MLIR LINKS tac_transforms ${CMAKE_DL_LIBS})
