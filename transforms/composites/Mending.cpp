#include "transforms/composites/Mending.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

namespace {

bool isAbsent(Value operand) { return isa<NoneType>(operand.getType()); }

class Mending {
public:
  Mending(const Cluster &run, int device, const Judge &judge)
      : run(run), members(llvm::from_range, run), device(device), judge(judge) {}

  StringRef whyNot() const {
    bool hasInput = false;
    bool hasOutput = false;
    for (Operation *op : run) {
      hasInput |= llvm::any_of(op->getOperands(), [&](Value operand) {
        return !tfl::isConstant(operand) && !members.contains(operand.getDefiningOp());
      });
      hasOutput |= llvm::any_of(op->getUsers(), [&](Operation *u) { return !members.contains(u); });
      bool needsBias = llvm::any_of(op->getOperands(), isAbsent);
      bool needsCopy =
          llvm::any_of(op->getResults(), [&](Value r) { return isReadOnBothSides(r); });
      if (needsBias && !mayShorten(op) && !withZeroBias(op))
        return "an absent operand, which the runtime misreads when it inlines a composite";
      if (needsCopy && !llvm::all_of(op->getResults(), [&](Value r) { return canCopy(r); }))
        return "an output that is also read inside, and that the device cannot copy";
    }
    return hasInput && hasOutput ? "" : "no input or no output, and a composite needs both";
  }

  Cluster apply() {
    Cluster mended;
    for (Operation *op : run) {
      if (llvm::any_of(op->getOperands(), isAbsent))
        op = fillOperands(op);
      mended.push_back(op);
    }
    members = {llvm::from_range, mended};
    for (Operation *op : Cluster(mended))
      for (Value result : op->getResults())
        if (isReadOnBothSides(result))
          mended.push_back(exportCopy(result, mended.back()));
    return mended;
  }

private:
  bool isReadOnBothSides(Value result) const {
    auto isInside = [&](Operation *user) { return members.contains(user); };
    return llvm::any_of(result.getUsers(), isInside) && !llvm::all_of(result.getUsers(), isInside);
  }

  static bool mayShorten(Operation *op) {
    return cast<tfl::Operator>(op).getBuiltinName() == "transpose_conv";
  }

  static std::unique_ptr<Restatement> withZeroBias(Operation *op) {
    const Rewrite *rewrite = llvm::find_if(
        builtInRewrites(), [](const Rewrite &own) { return own.name == "add_zero_bias"; });
    return rewrite->restate(rewrite->opsWith(cast<tfl::Operator>(op)));
  }

  static Operation *fillOperands(Operation *op) {
    if (mayShorten(op)) {
      op->eraseOperand(op->getNumOperands() - 1);
      return op;
    }
    DictionaryAttr attributes = op->getDiscardableAttrDictionary();
    Operation *filled = nullptr;
    withZeroBias(op)->commit([&](Value, Value result) { filled = result.getDefiningOp(); });
    filled->setDiscardableAttrs(attributes);
    return filled;
  }

  /// A reshape to its own shape, built apart from the module. Null if no one shape fits.
  static std::unique_ptr<Restatement> copyOf(Value result) {
    if (!hasUsableShape(result))
      return nullptr;
    auto copy = std::make_unique<Restatement>(result.getDefiningOp<tfl::Operator>(), "copy");
    copy->reshape(result, shapeOf(result),
                  shapeOf(result).empty() ? std::nullopt : std::optional(0));
    return copy->isSound() ? std::move(copy) : nullptr;
  }

  bool canCopy(Value result) const {
    if (!isReadOnBothSides(result))
      return true;
    std::unique_ptr<Restatement> copy = copyOf(result);
    return copy && !judge.whyNot(copy->lastOp(), device) &&
           !judge.isRuledOut(copy->lastOp(), device);
  }

  /// The copy takes over the tensor's name, since that may be the name of an output.
  Operation *exportCopy(Value result, Operation *last) {
    Operation *copy = copyOf(result)->insertAfter(last);
    members.insert(copy);
    result.replaceUsesWithIf(copy->getResult(0),
                             [&](OpOperand &use) { return !members.contains(use.getOwner()); });
    tfl::copyIdentity(result, copy->getResult(0));
    for (StringRef name : {tfl::kDevice, tfl::kInferenceType})
      if (Attribute value = last->getDiscardableAttr(name))
        copy->setDiscardableAttr(name, value);
    return copy;
  }

  const Cluster &run;
  llvm::DenseSet<Operation *> members;
  int device;
  const Judge &judge;
};

} // namespace

StringRef whyNotMendable(const Cluster &run, int device, const Judge &judge) {
  return Mending(run, device, judge).whyNot();
}

Cluster mend(const Cluster &run, int device, const Judge &judge) {
  return Mending(run, device, judge).apply();
}

} // namespace tac
