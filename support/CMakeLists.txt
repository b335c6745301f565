tac_library(tac_support LINKS LLVMSupport)
target_link_libraries(tac_support PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
