# Helpers that declare one library per source folder.

include_directories(${PROJECT_SOURCE_DIR})
# Generated code counts as a system header, so that warnings and lint cover only what we write.
set(TAC_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
include_directories(SYSTEM ${TAC_GENERATED_DIR} ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

add_library(tac_precompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_precompile_headers(tac_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
if(SKBUILD AND CCACHE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  include(cmake/RelocatableCache.cmake)
endif()

# tac_library(NAME [USES_MLIR] [SOURCES ...] [GENERATED ...] LINKS ...)
# By default it holds every source under the current folder.
function(tac_library name)
  cmake_parse_arguments(ARG "USES_MLIR" "" "SOURCES;GENERATED;LINKS" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(${name} STATIC ${ARG_SOURCES} ${ARG_GENERATED})
  set_property(GLOBAL APPEND PROPERTY TAC_LIBRARIES ${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
  if(ARG_USES_MLIR)
    target_precompile_headers(${name} REUSE_FROM tac_precompiled)
  endif()
endfunction()

# tac_tablegen(LIST_VAR FILE.td OUTPUT FLAGS...) generates OUTPUT and appends it to LIST_VAR.
function(tac_tablegen list_var source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${TAC_GENERATED_DIR}/${folder}/${output})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(tool ${MLIR_TBLGEN})
  if(-gen-searchable-tables IN_LIST ARGN)
    set(tool ${LLVM_TBLGEN})
  endif()
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${tool} ${ARGN} -I${PROJECT_SOURCE_DIR} ${includes} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d)
  set(${list_var} ${${list_var}} ${path} PARENT_SCOPE)
endfunction()
