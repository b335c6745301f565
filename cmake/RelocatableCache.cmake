# Lets ccache reuse objects from one `pip install git+...` in the next. pip clones into a new folder
# each time, so ccache must see no absolute path into the sources.

list(INSERT CMAKE_CXX_COMPILER_LAUNCHER -1 CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1)

# A precompiled header holds absolute paths. So it is never cached, and in its place ccache hashes a
# .sum file, which is made here from the header's preprocessed text.
set_target_properties(tac_precompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
function(tac_write_header_sum)
  set(includes ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -isystem)
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++${CMAKE_CXX_STANDARD} -DNDEBUG ${includes} -E -P -dD
            -x c++-header ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h
    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(SHA256 sum "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/tac_precompiled.dir/cmake_pch.hxx.pch.sum ${sum})
endfunction()
tac_write_header_sum()

# By default CMake also passes the header's source, by a path that ccache does not rewrite.
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
