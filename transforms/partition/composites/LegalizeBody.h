// Changes a partition so that LiteRT runs it rightly as the body of a composite.
//
// When it inlines a composite, LiteRT misreads absent operands, and outputs that the body also
// reads. When it calls one, it loses outputs that a kernel computed as it was prepared. So absent
// operands are filled or dropped, and such outputs leave through a copy.
#pragma once

#include "transforms/partition/Outliner.h"
#include "transforms/placement/Legalizer.h"

#include "dialect/Resizing.h"

namespace tac {

/// What is known of a module before any of its partitions is changed.
struct ModuleAnalyses {
  ModuleAnalyses(const PlacementSettings &settings, const tfl::Subgraphs &subgraphs)
      : legalizer(settings, &subgraphs), resizing(subgraphs) {}

  Legalizer legalizer;
  tfl::Resizing resizing;
};

/// An op that keeps a partition out of a composite.
struct Obstacle {
  mlir::Operation *op;
  /// Completes "it holds ...".
  llvm::StringRef reason;
  /// Whether the op works on shapes and constants alone, so that it costs little anywhere.
  bool isComputedEarly = false;
};

/// None if the partition can be legalized.
std::optional<Obstacle> whyNotLegalizable(const Cluster &run, int device,
                                          const ModuleAnalyses &analyses);

/// The position of the first op that reads an output of the partition which the device cannot copy.
std::optional<size_t> findUncopyableRead(const Cluster &run, int device,
                                         const ModuleAnalyses &analyses);

/// Returns the partition's ops as they are afterwards. It must be legalizable.
Cluster legalizeBody(const Cluster &run, int device, const ModuleAnalyses &analyses);

/// Gives a new op the device, partition and inference type of another.
void placeLike(mlir::Operation *op, mlir::Operation *placed);

} // namespace tac
