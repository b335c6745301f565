# The built-in configs are compiled in, so that the tool works wherever it is copied.
file(GLOB configs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/configs
     ${PROJECT_SOURCE_DIR}/configs/*/*.json ${PROJECT_SOURCE_DIR}/configs/*/*.mlir)
list(FILTER configs EXCLUDE REGEX "^schemas/")
foreach(config ${configs})
  set(path ${PROJECT_SOURCE_DIR}/configs/${config})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  cmake_path(GET config PARENT_PATH folder)
  cmake_path(GET config STEM LAST_ONLY name)
  string(APPEND entries "{\"${folder}\", \"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${TAC_GENERATED_DIR}/targets/BuiltIns.inc CONTENT "@entries@" @ONLY)

tac_library(tac_targets USES_MLIR LINKS tac_dialect)
target_link_libraries(tac_targets PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
