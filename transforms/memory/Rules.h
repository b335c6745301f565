// Which tensors take memory on a system, how much, and which may share it.
#pragma once

#include "cost_models/System.h"

namespace tac::memory {

struct Rules {
  /// Counts activations alone.
  Rules() = default;
  explicit Rules(const System &system);

  /// Whether the tensor takes memory only for a part of each run, unlike a constant or a variable.
  bool isTransient(mlir::Value tensor) const;
  int64_t bytesOf(mlir::Value tensor) const;
  llvm::SmallVector<int64_t, 2> scratchOf(tfl::Operator op) const;
  /// Whether the op's result may take the operand's memory, if no later op reads that.
  bool mayOverwrite(tfl::Operator op, mlir::Value operand) const;

  /// The host's arena, if it has one.
  const Arena *arena = nullptr;
  /// Whether tac-opt chooses the offsets in it. Another device's compiler, such as Vela, moves
  /// tensors and plans its own memory, and would keep offsets that no longer fit.
  bool packs = false;
};

} // namespace tac::memory
