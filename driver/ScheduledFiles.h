// The names of the models in an --emit-devices folder.
#pragma once

#include "schedule/Schedule.h"

#include "llvm/ADT/StringRef.h"

namespace tac {

/// Gives the device a unique file name made of safe characters.
void addFile(Schedule &schedule, llvm::StringRef device);

/// Returns the files that an earlier run wrote to the folder: the models, and then the schedule.
std::vector<std::string> scheduledFiles(llvm::StringRef folder);

} // namespace tac
