# `cpack`: a .deb of all that `cmake --install` gives.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tac-opt maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "A compiler that finds the cheapest placement under a description of the\nhardware, quantizes, and writes models for the stock LiteRT runtime.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only for building plugins, and programs that link the compiler.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, cmake, libmlir-22-dev, llvm-22-dev")
include(CPack)
