// The forms of a model that the host's runtime can load.
#pragma once

#include "cost_models/System.h"
#include "driver/Compile.h"
#include "driver/Session.h"

namespace tac {

/// Gives the module a form that the host's runtime loads, or fails if the options or the weights
/// rule that out. Warns about the parts of the output that the runtime cannot use.
llvm::Error chooseFormForHost(const System &system, const CompileOptions &options,
                              Session &session);

/// Warns if the plan uses an accelerator, which firmware cannot do with the flat model.
void warnOfIdleAccelerators(const report::Plan &plan, Session &session);

} // namespace tac
