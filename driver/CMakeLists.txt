tac_library(tac_driver USES_MLIR
  SOURCES Bytecode.cpp Compile.cpp ConfigCheck.cpp ConfigText.cpp DeviceModels.cpp Diagnostics.cpp
          Explain.cpp ForeignFiles.cpp ModuleChecks.cpp ModuleFiles.cpp OpList.cpp OptionChecks.cpp
          PassTesting.cpp PlanReport.cpp Schedule.cpp Settings.cpp Translate.cpp
          study/Compare.cpp study/Diff.cpp study/Journal.cpp study/Robustness.cpp
          study/Subjects.cpp study/Sweep.cpp study/WhatIf.cpp
  LINKS tac_flatbuffer tac_plugin tac_report MLIRBytecodeWriter MLIRParser)
