#pragma once

#include "transforms/partition/Passes.h"
#include "transforms/placement/Passes.h"
#include "transforms/rewrites/Passes.h"
#include "transforms/simplify/Passes.h"

namespace tac {

/// Makes the passes known by name. `settings` is called whenever one is added to a pipeline.
void registerPasses(const std::function<SharedSettings()> &settings);

} // namespace tac
