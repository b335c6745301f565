# With TAC_GLIBC_ENV set, links all that is installed against glibc 2.28, as manylinux_2_28 asks.
# Only the links change, so the objects are those of the ordinary build. A function that the old
# library lacks is a link error, and GlibcFallbacks.cpp is the place to define it.

set(TAC_GLIBC_ENV "" CACHE PATH
    "A conda-forge environment with glibc 2.28's sysroot and libgcc, as scripts/package makes it")

# Built in either case, so that the tests and the linters see it.
add_library(tac_glibc_fallbacks OBJECT ${PROJECT_SOURCE_DIR}/cmake/GlibcFallbacks.cpp)
set_target_properties(tac_glibc_fallbacks PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

function(tac_link_portably)
  file(GLOB sysroot ${TAC_GLIBC_ENV}/*-conda-linux-gnu/sysroot)
  # This system's static unwinder needs glibc 2.35.
  file(GLOB libgcc ${TAC_GLIBC_ENV}/lib/gcc/*-conda-linux-gnu/*)
  if(NOT sysroot OR NOT libgcc)
    message(FATAL_ERROR "${TAC_GLIBC_ENV} lacks the sysroot or libgcc. Run scripts/package to make "
                        "it, or pass -DTAC_GLIBC_ENV= to link against this system's C library.")
  endif()
  foreach(target ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:tac_glibc_fallbacks>)
    target_link_options(${target} PRIVATE
      -B${sysroot}/usr/lib64 -L${sysroot}/usr/lib64 -L${libgcc} LINKER:--sysroot=${sysroot} -pthread
      # The C++ library is private, since LiteRT and plugins load the system's. The runtime still
      # shares the system's unwinder, so that it can catch what LiteRT throws.
      -static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--no-undefined
      # This system's shared libraries need a newer glibc, but are not the ones that a user loads.
      LINKER:--allow-shlib-undefined)
  endforeach()
endfunction()

if(TAC_GLIBC_ENV)
  tac_link_portably(tac-opt tac-opt-plugin-host tac-run tac-study tac-translate tac_runtime)
  # An application's copy of a standard template must not replace one that works with our C++
  # library, so only the C interface is exported.
  file(CONFIGURE OUTPUT runtime-exports.map CONTENT "{ global: tac*; local: *; };")
  target_link_options(tac_runtime PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/runtime-exports.map)
endif()
