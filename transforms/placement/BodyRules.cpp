#include "transforms/placement/BodyRules.h"

using namespace mlir;

namespace tac {

bool isInsideKernel(func::FuncOp function, int device, const tfl::Subgraphs &subgraphs,
                    const System &system) {
  llvm::SmallSetVector<func::FuncOp, 4> enclosing;
  enclosing.insert(function);
  for (size_t next = 0; next < enclosing.size(); ++next)
    for (Operation *caller : subgraphs.callersOf(enclosing[next])) {
      auto op = dyn_cast<tfl::Operator>(caller);
      if (!op || !op->hasAttr(tfl::kWholeBodies))
        continue;
      if (system.devices[device].target.namesComposite(op) &&
          !system.devices[device].target.check({op}))
        return true;
      enclosing.insert(op->getParentOfType<func::FuncOp>());
    }
  return false;
}

SmallVector<func::FuncOp, 0> bodiesRunOn(int device, tfl::Operator op,
                                         const tfl::Subgraphs &subgraphs,
                                         const PlacementSettings &settings) {
  if (device == settings.system.host && !settings.wholeBodies)
    return {};
  llvm::SetVector<func::FuncOp> bodies;
  auto addBodiesOf = [&](tfl::Operator caller) {
    if (!settings.system.devices[device].target.namesComposite(caller))
      bodies.insert_range(subgraphs.bodiesOf(caller));
  };
  addBodiesOf(op);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
  for (size_t next = 0; next < bodies.size(); ++next)
    llvm::for_each(func::FuncOp(bodies[next]).getOps<tfl::Operator>(), addBodiesOf);
  return bodies.takeVector();
}

bool acceptsAll(int device, ArrayRef<func::FuncOp> bodies, const Legalizer &legalizer) {
  return llvm::all_of(bodies, [&](func::FuncOp body) {
    return llvm::none_of(body.getOps<tfl::Operator>(), [&](tfl::Operator op) {
      return legalizer.whyNot(op, device).has_value();
    });
  });
}

} // namespace tac
