tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Memory)

tac_library(tac_memory USES_MLIR GENERATED ${generated}
  LINKS tac_placement)
