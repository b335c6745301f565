tac_library(tac_plugin USES_MLIR SOURCES Plugins.cpp LINKS tac_transforms ${CMAKE_DL_LIBS})
