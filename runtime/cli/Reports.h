// Measured beside predicted time, in each form.
#pragma once

#include "runtime/cli/Measure.h"

#include <string>

namespace tac::cli {

std::string toTable(const Measurement &measurement);
std::string toJson(const Measurement &measurement, const std::string &signature);
/// The Trace Event format, which Perfetto opens.
std::string toTrace(const Measurement &measurement);

} // namespace tac::cli
