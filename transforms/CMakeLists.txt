# Each folder uses only folders above it.
foreach(folder simplify rewrites quantize placement memory partition)
  add_subdirectory(${folder})
endforeach()

tac_library(tac_pipelines USES_MLIR SOURCES Pipelines.cpp LINKS tac_memory tac_partition)
