// Applies the decompositions of float activation functions to ops that this run has quantized.
#pragma once

#include "transforms/rewrites/Rewrite.h"

namespace tac::rewrites {

/// Extends a rewrite of float ops to those that are marked `tac.newly_quantized`. The effect is as
/// if it had been applied before they were quantized.
Rewrite alsoBeforeQuantization(Rewrite rewrite);

} // namespace tac::rewrites
