foreach(tool tac-opt tac-study tac-translate)
  add_library(${tool}-main OBJECT ${tool}.cpp)
  target_link_libraries(${tool}-main PUBLIC tac_compat tac_study MLIRTransforms)
  set_source_files_properties(${tool}.cpp PROPERTIES
    COMPILE_DEFINITIONS TAC_VERSION="${PROJECT_VERSION}")
  target_precompile_headers(${tool}-main REUSE_FROM tac_precompiled)
  # Saves loading the shared C++ library on every start.
  target_link_options(${tool}-main INTERFACE -static-libstdc++ -static-libgcc)
  add_executable(${tool} $<TARGET_OBJECTS:${tool}-main>)
  target_link_libraries(${tool} PRIVATE ${tool}-main)
endforeach()

# tac-opt again, for plugins to find MLIR and our own libraries in: it keeps and exports all of them,
# which makes it slower to start. It hides the C++ library, since a plugin loads its own.
add_executable(tac-opt-plugin-host $<TARGET_OBJECTS:tac-opt-main>)
target_link_libraries(tac-opt-plugin-host PRIVATE tac-opt-main)
set_target_properties(tac-opt-plugin-host PROPERTIES ENABLE_EXPORTS ON)
set(whole tac_support tac_dialect tac_quantization MLIRIR MLIRPass MLIRRewrite MLIRTransformUtils)
list(TRANSFORM whole REPLACE ".+" "$<TARGET_FILE:\\0>")

# Like the others, it needs no library but libc and zlib. So it gets LLVMSupport without the binding
# to Z3, and a static zstd where there is one.
set(support ${CMAKE_CURRENT_BINARY_DIR}/libLLVMSupportWithoutZ3.a)
add_custom_command(
  OUTPUT ${support}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:LLVMSupport> ${support}
  COMMAND ${CMAKE_AR} d ${support} Z3Solver.cpp.o
  DEPENDS $<TARGET_FILE:LLVMSupport>)
target_sources(tac-opt-plugin-host PRIVATE ${support})
set_target_properties(tac-opt-plugin-host PROPERTIES LINK_DEPENDS ${support})
target_link_options(tac-opt-plugin-host PRIVATE
  LINKER:--whole-archive ${whole} ${support} LINKER:--no-whole-archive
  LINKER:--exclude-libs,libstdc++.a:libgcc.a:libgcc_eh.a:libzstd.a)
if(TARGET zstd::libzstd_static)
  target_link_options(tac-opt-plugin-host PRIVATE $<TARGET_FILE:zstd::libzstd_static>)
endif()
