// The graphs of one model that are planned for a system.
//
// Simplification knows no device, so a system may do better without it, and unrolling a loop pays
// only on some. Both come before quantization, so the solver cannot choose them op by op. Instead
// each graph is planned, and the cheapest plan is kept.
#pragma once

#include "transforms/Pipelines.h"

namespace tac {

struct CandidateGraph {
  enum Kind : uint8_t { Simplified, Unrolled, Unchanged };
  Kind kind;
  mlir::OwningOpRef<mlir::ModuleOp> module;

  /// Whether a plan under these settings may use the graph.
  bool suits(const PlacementSettings &settings) const;
};

/// Runs the pipeline that the function builds on the module.
using PipelineRunner = llvm::function_ref<llvm::Error(
    mlir::ModuleOp module, llvm::function_ref<void(mlir::OpPassManager &)> add)>;

/// Returns the distinct graphs of a prepared module, in the order in which they win a tie.
llvm::Expected<std::vector<CandidateGraph>>
candidateGraphs(mlir::OwningOpRef<mlir::ModuleOp> module,
                const std::optional<SimplifyOptions> &simplification, PipelineRunner run);

/// Removes the attributes that matter only within the run that has set them.
void dropRunAttributes(mlir::ModuleOp module);

} // namespace tac
