find_package(GTest REQUIRED)

add_executable(tac-solver-tests
  solver/BaselinesTest.cpp solver/CheckerTest.cpp solver/CompletionTest.cpp solver/MemoryTest.cpp
  solver/MinimizeTest.cpp
  solver/RandomProblem.cpp solver/ScheduleTest.cpp solver/SideConstraintTest.cpp
  solver/SolverTest.cpp)
target_link_libraries(tac-solver-tests PRIVATE tac_solver GTest::gtest_main)

add_executable(tac-unit-tests
  dialect/ExpressionTest.cpp dialect/KernelLimitsTest.cpp dialect/ResultsTest.cpp
  dialect/WeightLimitsTest.cpp flatbuffer/SchemaTest.cpp quantization/ArithmeticTest.cpp
  quantization/RoundingTest.cpp support/SupportTest.cpp transforms/CatalogTest.cpp
  transforms/RecipeTest.cpp transforms/ResizingTest.cpp)
target_link_libraries(tac-unit-tests PRIVATE tac_driver GTest::gtest_main)
target_precompile_headers(tac-unit-tests REUSE_FROM tac_precompiled)

# lit finds the suite through this file: run it on the build's test folder.
file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [[
config.tools = ["@CMAKE_RUNTIME_OUTPUT_DIRECTORY@", "@LLVM_TOOLS_BINARY_DIR@"]
config.test_exec_root = "@CMAKE_CURRENT_BINARY_DIR@"
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py")
]] @ONLY)

add_library(tac-test-delegate MODULE end_to_end/Delegate.cpp)
set_target_properties(tac-test-delegate PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_executable(tac-fuzz fuzz/Fuzz.cpp)
target_link_libraries(tac-fuzz PRIVATE tac_driver)
target_compile_definitions(tac-fuzz PRIVATE TAC_FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fuzz")
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  target_link_options(tac-fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(tac-fuzz PRIVATE fuzz/Replay.cpp)
endif()

# runtime/ is a project of its own. Its sources are compiled here too, so that lint covers them.
add_library(tac_runtime_test_objects OBJECT runtime/Fuzz.cpp runtime/RuntimeTest.cpp)
target_link_libraries(tac_runtime_test_objects PRIVATE tac::runtime tac_runtime_objects GTest::gtest)
