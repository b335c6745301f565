tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Simplify)

tac_library(tac_simplify USES_MLIR GENERATED ${generated}
  LINKS tac_dialect tac_quantization MLIRPass MLIRTransformUtils ${FLATBUFFERS_LIBRARY})
