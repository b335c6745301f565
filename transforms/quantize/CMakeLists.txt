tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Quantize)

tac_library(tac_quantize USES_MLIR GENERATED ${generated}
  LINKS tac_rewrites)
