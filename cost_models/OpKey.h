#pragma once

#include "dialect/Interfaces.h"

namespace tac {

/// Returns the op's key in a table of measurements. It holds what the time depends on besides the
/// op's kind: tensor types and working shapes, small index constants, and options. Stored cost
/// models contain these keys, so their syntax must not change; see docs/reference/profiling.md.
std::string keyOf(tfl::Operator op);

} // namespace tac
