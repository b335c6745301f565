tac_library(tac_support
  SOURCES Json.cpp JsonFormat.cpp JsonParse.cpp MappedFile.cpp MlirText.cpp OutputFiles.cpp
          Pattern.cpp Renames.cpp Text.cpp
  LINKS LLVMSupport)
target_link_libraries(tac_support PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
