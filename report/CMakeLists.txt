tac_library(tac_report SOURCES PlanJson.cpp Summary.cpp LINKS tac_solver)
