tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Placement)

tac_library(tac_placement USES_MLIR GENERATED ${generated}
  LINKS tac_cost_models tac_quantize tac_solver)
