#pragma once

#include "dialect/Bodies.h"

namespace tac {

/// The results of ops that must not pass from one signature to another, because LiteRT's Python
/// interpreter cannot return them or cannot take them back.
llvm::DenseSet<mlir::Value> tensorsUnfitForSignatures(const tfl::Subgraphs &subgraphs);

} // namespace tac
