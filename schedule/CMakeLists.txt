tac_library(tac_schedule LINKS tac_support)
