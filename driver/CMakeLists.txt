tac_library(tac_driver USES_MLIR
  SOURCES Compile.cpp ConfigCheck.cpp ConfigText.cpp DeviceModels.cpp Diagnostics.cpp
          ModuleFiles.cpp OpList.cpp PassTesting.cpp PlanReport.cpp Schedule.cpp Settings.cpp Translate.cpp
  LINKS tac_flatbuffer tac_plugin tac_report MLIRBytecodeWriter MLIRParser)
