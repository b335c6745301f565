# The pages' files are compiled in, so that a report needs nothing beside the executable.
foreach(name page.html page.css common.js accuracy.js memory.js plan.js study.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} text)
  string(APPEND entries "{\"${name}\", R\"page(${text})page\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${TAC_GENERATED_DIR}/report/PageFiles.inc CONTENT "@entries@" @ONLY)

tac_library(tac_report LINKS tac_solver tac_support)
