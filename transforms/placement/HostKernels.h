// Keeps a model within the kernels of a host that lacks some.
//
// A host that loads only flat models gets the accelerators' ops in that file too. They stay there
// if a vendor's compiler declines them, and they are tested on the host's kernels. So wherever the
// host can run an op, its formats and rewrites on every device must be ones that the host runs.
#pragma once

#include "transforms/placement/Problem.h"
#include "transforms/quantize/FormatChooser.h"

namespace tac {

/// Returns the filter for `--quantize`, or null if the host runs every op.
quantize::FormatFilter formatFilterFor(const SharedSettings &settings);

/// Whether the host loads only flat models, and has no implementation of some op.
bool outgrowsHost(const ModelProblem &model, const System &system);

} // namespace tac
