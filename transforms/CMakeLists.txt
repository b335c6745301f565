tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Tac)

tac_tablegen(generated compat/Passes.td compat/Passes.h.inc -gen-pass-decls -name Compat)

tac_tablegen(generated quantize/Passes.td quantize/Passes.h.inc -gen-pass-decls -name Quantize)

tac_library(tac_transforms USES_MLIR
  GENERATED ${generated}
  LINKS tac_cost_models tac_quantization tac_solver MLIRParser MLIRPass MLIRTransformUtils
        ${FLATBUFFERS_LIBRARY})
