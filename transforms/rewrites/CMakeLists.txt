tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Rewrites)

tac_library(tac_rewrites USES_MLIR GENERATED ${generated}
  LINKS tac_quantization tac_simplify tac_targets MLIRParser)
