# The runtime library and tac-run. This folder also builds alone, with no MLIR or LLVM:
#   cmake -S runtime -B build-runtime [-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++]
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET tac_schedule)
  include(../cmake/Version.cmake)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  project(tac-runtime VERSION ${TAC_VERSION} LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  include_directories(..)
  add_subdirectory(../schedule schedule)
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_library(tac_runtime_objects OBJECT
  Binding.cpp CInterface.cpp DeviceModel.cpp Dispatcher.cpp Frame.cpp LiteRt.cpp Plan.cpp Program.cpp
  Runner.cpp Sharing.cpp Tensors.cpp)
set_target_properties(tac_runtime_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(tac_runtime_objects PUBLIC -fexceptions)
target_link_libraries(tac_runtime_objects PUBLIC tac_schedule Threads::Threads ${CMAKE_DL_LIBS})

add_library(tac_runtime SHARED)
add_library(tac::runtime ALIAS tac_runtime)
target_link_libraries(tac_runtime PRIVATE $<BUILD_INTERFACE:tac_runtime_objects>)
target_include_directories(tac_runtime INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tac_runtime PROPERTIES
  EXPORT_NAME runtime SOVERSION 1 PUBLIC_HEADER "tac_runtime.h;tac_runtime.hpp")

# It holds its own copy of the library, so that one file can be copied to a device.
add_executable(tac-run
  cli/Arguments.cpp cli/Inputs.cpp cli/Log.cpp cli/Main.cpp cli/Measure.cpp cli/Npy.cpp
  cli/Outputs.cpp cli/Reports.cpp)
target_link_libraries(tac-run PRIVATE tac_runtime_objects)
target_compile_definitions(tac-run PRIVATE TAC_VERSION="${PROJECT_VERSION}")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tac-runtime)
write_basic_package_version_file(tac-runtime-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS tac_runtime EXPORT tac-runtime-config
        LIBRARY COMPONENT runtime PUBLIC_HEADER COMPONENT runtime)
install(EXPORT tac-runtime-config NAMESPACE tac:: DESTINATION ${package_dir} COMPONENT runtime)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tac-runtime-config-version.cmake
        DESTINATION ${package_dir} COMPONENT runtime)
if(PROJECT_NAME STREQUAL tac-runtime)
  install(TARGETS tac-run)
endif()
