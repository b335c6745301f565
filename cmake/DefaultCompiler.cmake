# Unless a compiler is chosen, as under pip, take the one that the project is tested with.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(TAC_CLANG clang-22)
  find_program(TAC_CLANGXX clang++-22)
  if(TAC_CLANG AND TAC_CLANGXX)
    set(CMAKE_C_COMPILER ${TAC_CLANG})
    set(CMAKE_CXX_COMPILER ${TAC_CLANGXX})
  endif()
endif()
