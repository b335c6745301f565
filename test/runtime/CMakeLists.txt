# The runtime library's tests, as a project of their own, so that each sanitizer's build is small.
# test/end_to_end/test_runtime_library.py builds them, and writes the plans that they open.
cmake_minimum_required(VERSION 3.22)
project(tac-runtime-tests LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

# RapidJSON 1.1 adds to a null pointer when it tests whether an empty stack has room.
add_compile_options(-fno-sanitize=pointer-overflow)

find_package(GTest REQUIRED)
add_subdirectory(../../runtime runtime)
add_executable(tac-runtime-tests RuntimeTest.cpp)
target_link_libraries(tac-runtime-tests PRIVATE tac::runtime GTest::gtest_main)

# libFuzzer on the readers of schedules and .npy files; see scripts/fuzz.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(tac-runtime-fuzz Fuzz.cpp ../../runtime/cli/Npy.cpp)
  target_include_directories(tac-runtime-fuzz PRIVATE ../..)
  target_link_libraries(tac-runtime-fuzz PRIVATE tac_runtime_objects)
  target_link_options(tac-runtime-fuzz PRIVATE -fsanitize=fuzzer)
endif()
