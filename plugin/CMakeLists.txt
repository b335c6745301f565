tac_library(tac_plugin USES_MLIR LINKS tac_pipelines ${CMAKE_DL_LIBS})
