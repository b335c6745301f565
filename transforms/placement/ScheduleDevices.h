// The parts of concurrent planning that need every number format, and so run before one is applied.
#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Returns the solution with the choices of a balanced pipeline. Its devices may want other formats
/// than those of the fastest serial plan. Its lower bound stays that of the serial problem.
solver::Solution withPipelineFormats(const ModelProblem &model, const PlacementSettings &settings,
                                     solver::Solution solution);

/// Returns a lower bound on the concurrent objective over all of the problem's choices.
solver::Cost concurrentBound(const ModelProblem &model, const PlacementSettings &settings,
                             solver::Solution solution);

} // namespace tac
