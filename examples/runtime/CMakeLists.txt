cmake_minimum_required(VERSION 3.22)
project(classify LANGUAGES C)

find_package(tac-runtime REQUIRED)
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE tac::runtime)
