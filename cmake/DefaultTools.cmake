# Chooses Clang 22, unless the user names a compiler.

# scikit-build-core sets CXX to Python's compiler, so pyproject.toml passes the user's own value.
if(NOT DEFINED TAC_USER_CXX)
  set(TAC_USER_CXX "$ENV{CXX}")
endif()
if(NOT CMAKE_CXX_COMPILER AND NOT TAC_USER_CXX)
  find_program(TAC_CLANG clang-22)
  find_program(TAC_CLANGXX clang++-22)
  if(TAC_CLANG AND TAC_CLANGXX)
    set(CMAKE_C_COMPILER ${TAC_CLANG})
    set(CMAKE_CXX_COMPILER ${TAC_CLANGXX})
  endif()
endif()
