#pragma once

#include "transforms/placement/Problem.h"

#include "mlir/Pass/Pass.h"

namespace tac {

/// Carries the problem, and then its solution, from one stage of placement to the next. As an MLIR
/// analysis, it is dropped if any other pass changes the module in between.
struct PlacementAnalysis {
  explicit PlacementAnalysis(mlir::Operation *) {}

  std::optional<Placement> placement;
  /// If devices run at once and the solver chose the formats: a bound that holds for all formats.
  std::optional<solver::Cost> boundOverFormats;
};

/// The base of a stage of placement. `Base` is the class that TableGen has generated for it.
template <typename Base>
class PlacementPass : public Base {
public:
  explicit PlacementPass(SharedSettings settings) : settings(std::move(settings)) {}

protected:
  /// Returns the placement from the earlier stages. If it is missing, or lacks a required plan,
  /// reports which pass must run first and returns null.
  Placement *placement(bool needsPlan) {
    std::optional<Placement> &current = analysis().placement;
    if (current && (current->solution.plan || !needsPlan))
      return &*current;
    mlir::emitError(this->getOperation().getLoc())
        << this->getArgument() << " must come directly after "
        << (needsPlan ? "tac-solve" : "tac-enumerate");
    return nullptr;
  }
  PlacementAnalysis &analysis() { return this->template getAnalysis<PlacementAnalysis>(); }

  SharedSettings settings;

private:
  /// Whether the pass preserves `PlacementAnalysis`. Return false if it makes the placement stale.
  virtual bool isStage() const { return true; }
  virtual mlir::LogicalResult run(mlir::ModuleOp module) = 0;

  void runOnOperation() final {
    if (!settings)
      mlir::emitError(this->getOperation().getLoc())
          << this->getArgument() << " needs a system; pass --config";
    if (!settings || failed(run(this->getOperation())))
      this->signalPassFailure();
    if (isStage())
      this->template markAnalysesPreserved<PlacementAnalysis>();
  }
};

} // namespace tac
