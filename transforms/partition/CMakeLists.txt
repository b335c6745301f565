tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Partition)

tac_library(tac_partition USES_MLIR GENERATED ${generated}
  LINKS tac_placement)
