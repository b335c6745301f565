# The runtime library uses this too, so it is built without LLVM, and with exceptions.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
# A cross-compiler must not see the other headers of the folder that RapidJSON is in.
file(COPY ${RAPIDJSON_INCLUDE_DIR}/rapidjson DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/include)

add_library(tac_schedule STATIC Backends.cpp Error.cpp Json.cpp Reader.cpp Writer.cpp)
set_property(GLOBAL APPEND PROPERTY TAC_LIBRARIES tac_schedule)
set_target_properties(tac_schedule PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(tac_schedule PRIVATE -fexceptions)
target_include_directories(tac_schedule SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
