tac_library(tac_support
  SOURCES Json.cpp JsonFormat.cpp MappedFile.cpp OutputFiles.cpp Pattern.cpp Text.cpp
  LINKS LLVMSupport)
target_link_libraries(tac_support PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
