#pragma once

#include "runtime/Program.h"

namespace tac::runtime {

/// Sets each wire's `owner`, so that wires between steps reuse memory within a frame.
void shareMemory(Program &program);

} // namespace tac::runtime
