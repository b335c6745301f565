tac_library(tac_driver USES_MLIR
  LINKS tac_flatbuffer tac_plugin tac_report MLIRBytecodeWriter MLIROptLib MLIRParser)
