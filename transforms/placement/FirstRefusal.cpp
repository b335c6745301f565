#include "transforms/placement/FirstRefusal.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/placement/BodyRules.h"

using namespace mlir;

namespace tac {

tfl::Operator FirstRefusalTracker::stopBefore(tfl::Operator op) const {
  for (Value operand : op->getOperands())
    if (tfl::Operator stop = reached.lookup(operand))
      return stop;
  return nullptr;
}

bool FirstRefusalTracker::hasStarted(tfl::Operator op) const {
  return llvm::any_of(op->getOperands(), [&](Value tensor) { return reached.contains(tensor); });
}

std::optional<Refusal> FirstRefusalTracker::whyStopped(tfl::Operator op) const {
  tfl::Operator stop = stopBefore(op);
  if (!stop)
    return std::nullopt;
  return Refusal{"stops_at_first_refusal",
                 llvm::formatv("it follows the {0} {1}, where the device stops",
                               printable(tfl::displayKind(stop)), quote(tfl::opName(stop)))};
}

void FirstRefusalTracker::pass(tfl::Operator op, bool isAccepted) {
  if (tfl::expandsConstant(op) || (!hasStarted(op) && !isAccepted))
    return;
  tfl::Operator stop = stopBefore(op);
  for (Value result : op->getResults())
    reached[result] = stop || isAccepted ? stop : op;
}

void FirstRefusalTracker::passUndecided(tfl::Operator op) { pass(op, hasStarted(op)); }

void forEachStoppedOp(func::FuncOp function, int device, const Legalizer &legalizer,
                      const tfl::Subgraphs &subgraphs, const PlacementSettings &settings,
                      function_ref<void(tfl::Operator, const Refusal &)> visit) {
  if (!settings.system.devices[device].target.stopsAtFirstRefusal ||
      isInsideKernel(function, device, subgraphs, settings.system))
    return;
  FirstRefusalTracker tracker;
  for (tfl::Operator op : function.getOps<tfl::Operator>()) {
    std::optional<Refusal> refusal = tracker.whyStopped(op);
    if (refusal)
      visit(op, *refusal);
    tracker.pass(op,
                 !refusal && !legalizer.whyNot(op, device) &&
                     acceptsAll(device, bodiesRunOn(device, op, subgraphs, settings), legalizer));
  }
}

} // namespace tac
