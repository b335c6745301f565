// How an analysis of the whole graph tells a target that one op overflows f16.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tac {

/// On an op whose float values may overflow f16 by what the graph itself shows: the reason. A
/// target that computes in f16 refuses such an op.
inline constexpr llvm::StringLiteral kHalfOverflow = "tac.overflows_f16";

} // namespace tac
