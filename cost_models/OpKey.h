#pragma once

#include "dialect/Interfaces.h"

namespace tac {

/// What an op's time depends on besides its kind: the types and working shapes of its tensors, the
/// values of small index constants, and its options. Stored cost models hold these keys, so the
/// spelling is part of their format; docs/profiling.md gives it.
std::string keyOf(tfl::Operator op);

} // namespace tac
