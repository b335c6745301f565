// The forms of a model that the host's runtime can load.
#pragma once

#include "cost_models/System.h"
#include "driver/Compile.h"
#include "driver/Session.h"

namespace tac {

/// Fails if the host's runtime could not load the model that the options ask for. Warns about the
/// parts of the output that it cannot use.
llvm::Error checkHostLoads(const System &system, const CompileOptions &options, Session &session);

} // namespace tac
