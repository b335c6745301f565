find_package(GTest REQUIRED)

add_executable(tac-solver-tests
  solver/BaselinesTest.cpp solver/CheckerTest.cpp solver/MinimizeTest.cpp solver/RandomProblem.cpp
  solver/SolverTest.cpp)
target_link_libraries(tac-solver-tests PRIVATE tac_solver GTest::gtest_main)

add_executable(tac-unit-tests flatbuffer/SchemaTest.cpp support/SupportTest.cpp)
target_link_libraries(tac-unit-tests PRIVATE tac_driver GTest::gtest_main)
target_precompile_headers(tac-unit-tests REUSE_FROM tac_precompiled)
