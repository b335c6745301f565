// Legalizes a partition so that LiteRT runs it correctly as the body of a composite.
//
// When LiteRT inlines a composite, it mishandles absent operands, and outputs that are also used
// inside the body. When it calls one, it loses outputs that a kernel computed during Prepare. So
// absent operands are filled in or dropped, and such outputs are returned through a copy.
#pragma once

#include "transforms/partition/Outliner.h"
#include "transforms/placement/Legalizer.h"

#include "dialect/Resizing.h"

namespace tac {

/// Analyses of the module, computed before any partition is changed.
struct ModuleAnalyses {
  ModuleAnalyses(const PlacementSettings &settings, const tfl::Subgraphs &subgraphs)
      : legalizer(settings, &subgraphs), resizing(subgraphs) {}

  Legalizer legalizer;
  tfl::Resizing resizing;
};

/// An op that keeps a partition out of a composite.
struct IllegalOp {
  mlir::Operation *op;
  /// Completes the message "it holds ...".
  llvm::StringRef reason;
  /// Whether the op depends only on shapes and constants, and so is cheap on any device.
  bool isComputedEarly = false;
};

/// Returns the op that prevents legalization, or nullopt if the partition can be legalized.
std::optional<IllegalOp> whyNotLegalizable(const Cluster &run, int device,
                                           const ModuleAnalyses &analyses);

/// Returns the position of the first op that uses a partition output which the device cannot copy.
std::optional<size_t> findUncopyableRead(const Cluster &run, int device,
                                         const ModuleAnalyses &analyses);

/// Legalizes the partition, which must be legalizable, and returns its updated list of ops.
Cluster legalizeBody(const Cluster &run, int device, const ModuleAnalyses &analyses);

/// Gives a new op the device, partition and inference type of another.
void placeLike(mlir::Operation *op, mlir::Operation *placed);

} // namespace tac
