tac_library(tac_driver USES_MLIR
  SOURCES Compile.cpp ConfigText.cpp DeviceModels.cpp Diagnostics.cpp ModuleFiles.cpp OpList.cpp
          PassTesting.cpp PlanReport.cpp Schedule.cpp Settings.cpp Translate.cpp
  LINKS tac_flatbuffer tac_report tac_transforms MLIRBytecodeWriter MLIRParser)
