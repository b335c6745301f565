#include "transforms/placement/Passes.h"

#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

namespace {

class InspectPlacement : public PassWrapper<InspectPlacement, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InspectPlacement)

  explicit InspectPlacement(PlacementCallback inspect) : inspect(std::move(inspect)) {}

  StringRef getArgument() const override { return "tac-inspect-placement"; }
  StringRef getName() const override { return "InspectPlacement"; }

private:
  void runOnOperation() override {
    if (std::optional<Placement> &placement = getAnalysis<PlacementAnalysis>().placement)
      inspect(*placement);
    markAllAnalysesPreserved();
  }

  PlacementCallback inspect;
};

} // namespace

std::unique_ptr<Pass> createInspectPlacement(PlacementCallback inspect) {
  return std::make_unique<InspectPlacement>(std::move(inspect));
}

} // namespace tac
