find_program(FLATC flatc REQUIRED)
find_library(FLATBUFFERS_LIBRARY NAMES libflatbuffers.a flatbuffers REQUIRED)

set(out ${TAC_GENERATED_DIR}/flatbuffer)
set(generated ${out}/model_generated.h ${out}/model_bfbs_generated.h)
file(GLOB schemas CONFIGURE_DEPENDS schema/*.fbs)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${FLATC} --cpp --scoped-enums --gen-all --bfbs-gen-embed --bfbs-builtins --binary --schema
          -o ${out} ${CMAKE_CURRENT_SOURCE_DIR}/schema/model.fbs
  DEPENDS ${schemas})

tac_library(tac_flatbuffer USES_MLIR
  GENERATED ${generated}
  LINKS tac_dialect ${FLATBUFFERS_LIBRARY})
