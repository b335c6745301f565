// Chooses each op's number format for the objective, under the accuracy floor.
#pragma once

#include "transforms/placement/Problem.h"
#include "transforms/quantize/FormatChooser.h"

namespace tac {

/// Under `--precision=auto`: checks the formats of the fastest plan. If the floor or the objective
/// calls for others, it rules out all but those in the problem, and returns true.
mlir::FailureOr<bool> fixFormatsIfNeeded(ModelProblem &model, const PlacementSettings &settings,
                                         const solver::Assignment &fastest);

/// Returns the policy for `--quantize`. With no settings, it plans for LiteRT on one CPU.
quantize::FormatPolicy formatPolicyFor(const SharedSettings &settings);

} // namespace tac
