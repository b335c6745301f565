// Plans each graph of a model, and keeps the best.
#pragma once

#include "driver/Graphs.h"
#include "driver/MemoryOptions.h"
#include "driver/Session.h"
#include "report/Plan.h"

namespace tac {

struct PlanningOptions {
  SharedSettings settings;
  std::optional<SimplifyOptions> simplification;
  /// If set, each graph is quantized as a whole before it is placed.
  std::optional<quantize::Options> quantization;
  MemoryOptions memory;
  /// Whether `Planned::unplaced` is needed.
  bool keepsUnplaced = false;
};

struct Planned {
  report::Plan plan;
  /// The graph with its number formats, but before any rewrite.
  mlir::OwningOpRef<mlir::ModuleOp> unplaced;
  /// The settings under which that graph gives the plan.
  SharedSettings settings;
};

/// Replaces the session's prepared module by the placed graph. Only that graph's diagnostics are
/// reported. If no graph has a plan, the error is that of the first.
llvm::Expected<Planned> planBestGraph(Session &session, PlanningOptions options);

} // namespace tac
