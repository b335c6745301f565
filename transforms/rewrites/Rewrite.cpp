#include "transforms/rewrites/Rewrite.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "transforms/rewrites/Checks.h"
#include "transforms/rewrites/Patterns.h"

using namespace mlir;

namespace tac {

static bool hasPlainTensorsAndOrder(tfl::Operator op) {
  bool areTensorsPlain = true;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    areTensorsPlain &= hasUsableShape(tensor.value) && !tfl::isVariable(tensor.value);
  });
  return areTensorsPlain && !tfl::expandsConstant(op) && !tfl::controlId(op) &&
         tfl::controlPredecessors(op).empty() && !op->hasAttr(tfl::kOptionsTable);
}

bool isRestatable(tfl::Operator op) {
  return hasPlainTensorsAndOrder(op) && isMemoryEffectFree(op);
}

SmallVector<tfl::Operator> Rewrite::opsWith(tfl::Operator op) const {
  if ((!builtins.empty() && !llvm::is_contained(builtins, op.getBuiltinName())) ||
      (isFor && !isFor(op)))
    return {};
  return group ? group(op) : SmallVector<tfl::Operator>{op};
}

std::unique_ptr<Restatement> Rewrite::restate(ArrayRef<tfl::Operator> ops,
                                              const RewriteContext &context,
                                              std::string *whyNot) const {
  auto refuse = [&](StringRef reason) {
    if (whyNot)
      *whyNot = reason.empty() ? "it has another form than the rewrite takes" : reason.str();
    return nullptr;
  };
  auto mayRestate = [&](tfl::Operator op) {
    bool isVouchedFor = !builtins.empty() &&
                        llvm::is_contained({"custom", "stablehlo_composite"}, op.getBuiltinName());
    return isVouchedFor ? hasPlainTensorsAndOrder(op) : isRestatable(op);
  };
  if (ops.empty() || !llvm::all_of(ops, mayRestate))
    return refuse("it has state or a control edge, or a tensor that is empty or of unknown rank");
  // Rewrites index axes by the stored rank, so the rank must be fixed.
  auto canChangeRank = [&](Value tensor) { return context.resizing.canChangeRank(tensor); };
  for (tfl::Operator op : ops)
    if (llvm::any_of(op->getOperands(), canChangeRank) ||
        llvm::any_of(op->getResults(), canChangeRank))
      return refuse(kReliesOnSize);

  auto buildInto = [&](Restatement &out) {
    return llvm::all_of(ops, [&](tfl::Operator op) {
      return succeeded(build(op, out)) && succeeded(out.finishOp());
    });
  };
  auto out = std::make_unique<Restatement>(ops, name, context, sizeTracking);
  if (!buildInto(*out))
    return refuse(out->whyDeclined());
  auto buildsTheSame = [&] {
    Restatement probe(ops, name, context, sizeTracking);
    return buildInto(probe) && areSameButForShapes(out->newBlock(), probe.newBlock());
  };
  if (sizeTracking == SizeTracking::Probed &&
      !holdsAtOtherSizes(ops, context.resizing, buildsTheSame))
    return refuse(kReliesOnSize);
  return out;
}

SmallVector<SmallVector<tfl::Operator>, 0> Rewrite::sitesIn(Operation *root) const {
  SmallVector<SmallVector<tfl::Operator>, 0> work;
  llvm::DenseSet<Operation *> seen;
  root->walk([&](tfl::Operator op) {
    // Skip ops that expand constants, since they may be erased along with their user.
    if (seen.contains(op) || tfl::expandsConstant(op))
      return;
    if (SmallVector<tfl::Operator> ops = opsWith(op); !ops.empty())
      seen.insert_range(work.emplace_back(std::move(ops)));
  });
  return work;
}

bool Rewrite::applyEverywhere(Operation *root, const RewriteContext &context) const {
  bool isChanged = false;
  for (ArrayRef<tfl::Operator> ops : sitesIn(root))
    if (std::unique_ptr<Restatement> restated = restate(ops, context)) {
      restated->commit();
      isChanged = true;
    }
  return isChanged;
}

static Rewrite restrictedTo(bool isQuantized, Rewrite rewrite) {
  rewrite.build = [isQuantized, build = rewrite.build](tfl::Operator op, Restatement &out) {
    return tfl::isQuantized(op->getResult(0)) == isQuantized ? build(op, out) : failure();
  };
  rewrite.changesResults = isQuantized;
  return rewrite;
}

Rewrite rewrites::onFloats(Rewrite rewrite) { return restrictedTo(false, std::move(rewrite)); }
Rewrite rewrites::onQuantized(Rewrite rewrite) { return restrictedTo(true, std::move(rewrite)); }

ArrayRef<Rewrite> builtInRewrites() {
  static const std::vector<Rewrite> all = [] {
    using namespace rewrites;
    std::vector<Rewrite> list;
    for (auto *rewritesOfFile : {layoutRewrites, sliceRewrites, collapseRewrites, gatherRewrites,
                                 repeatRewrites, arithmeticRewrites, activationRewrites,
                                 layerRewrites, meanRewrites, floatRewrites, winogradRewrites})
      llvm::append_range(list, rewritesOfFile());
    return list;
  }();
  return all;
}

} // namespace tac
