#pragma once

#include "dialect/Interfaces.h"

namespace tac::quantization {

/// Returns how a quantized op violates its kernel's constraints on scales, or an empty string. The
/// runtime checks few of these constraints, and computes wrong values instead.
std::string whyScalesAreIllegal(tfl::Operator op);

} // namespace tac::quantization
