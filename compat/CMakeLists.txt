tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Compat)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/runtime_metadata.fbs)
set(header ${TAC_GENERATED_DIR}/compat/runtime_metadata_generated.h)
add_custom_command(
  OUTPUT ${header}
  COMMAND ${FLATC} --cpp -o ${TAC_GENERATED_DIR}/compat ${schema}
  DEPENDS ${schema})

tac_library(tac_compat USES_MLIR GENERATED ${generated} ${header} LINKS tac_driver)
