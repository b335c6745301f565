cmake_minimum_required(VERSION 3.22)
include(cmake/DefaultTools.cmake)
include(cmake/Version.cmake)
project(tac-opt VERSION ${TAC_VERSION} LANGUAGES C CXX
        DESCRIPTION "Places the ops of a .tflite model on a device's CPU, GPU and DSP")

option(TAC_BUILD_TESTS "Build the tests and benchmarks" ON)

include(cmake/Toolchain.cmake)
include(cmake/StaticMLIR.cmake)
include(cmake/Libraries.cmake)

find_package(nlohmann_json 3.11 REQUIRED)

# Each folder uses only folders before it. scripts/check_layers.py holds the includes to that.
set(TAC_FOLDERS support solver schedule runtime dialect flatbuffer quantization targets
                cost_models transforms plugin report driver study compat)
foreach(folder ${TAC_FOLDERS} tools)
  add_subdirectory(${folder})
endforeach()

include(cmake/Portable.cmake)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(TAC_BUILD_TESTS)
  add_subdirectory(test)
  add_subdirectory(benchmarks)
  add_subdirectory(examples/vendor)
endif()
