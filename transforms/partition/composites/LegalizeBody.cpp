#include "transforms/partition/composites/LegalizeBody.h"

#include "transforms/partition/composites/Copies.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"

using namespace mlir;

namespace tac {

namespace {

bool isAbsent(Value operand) { return isa<NoneType>(operand.getType()); }

/// Whether the op has absent operands that inlining would misread. Ops on variable tensors are
/// exempt: the only LiteRT API that inlines composites cannot load such models.
bool needsOperandsFilled(Operation *op) {
  return llvm::any_of(op->getOperands(), isAbsent) &&
         llvm::none_of(op->getOperands(), tfl::isVariable);
}

/// Returns the op rewritten with a zero bias, or null if its weights are not constant, since the
/// bias would then fix their size.
std::unique_ptr<Restatement> withZeroBias(Operation *op) {
  const Rewrite *rewrite = llvm::find_if(
      builtInRewrites(), [](const Rewrite &own) { return own.name == "add_zero_bias"; });
  SmallVector<tfl::Operator> ops = rewrite->opsWith(cast<tfl::Operator>(op));
  return !ops.empty() && tfl::isConstant(op->getOperand(1)) ? rewrite->restate(ops) : nullptr;
}

void dropLastOperand(Operation *op) {
  op->eraseOperand(op->getNumOperands() - 1);
  auto shorter = cast<tfl::Operator>(op);
  if (tfl::neededVersion(shorter) > tfl::versionOf(shorter))
    tfl::updateVersion(shorter, op->getParentOfType<ModuleOp>());
}

class BodyLegalizer {
public:
  BodyLegalizer(const Cluster &run, int device, const ModuleAnalyses &analyses)
      : run(run), members(llvm::from_range, run), device(device), analyses(analyses) {
    auto isKnownEarly = [&](Value tensor) {
      return tfl::isConstant(tensor) || computedEarly.contains(tensor.getDefiningOp());
    };
    for (Operation *op : run)
      if (op->hasTrait<tfl::trait::ReadsShapeOnly>() ||
          (mayRunWhenPrepared(op) && llvm::all_of(op->getOperands(), isKnownEarly)))
        computedEarly.insert(op);
  }

  std::optional<IllegalOp> findObstacle() const {
    for (Operation *op : run) {
      if (needsOperandsFilled(op) && !withZeroBias(op) && !canDropLastOperand(op))
        return IllegalOp{op, "an absent operand, which the runtime misreads when it inlines a "
                             "composite"};
      for (Value result : op->getResults())
        if (needsCopy(result) && !canCopy(result))
          return IllegalOp{op, whyUncopyable(result), computedEarly.contains(op)};
    }
    return std::nullopt;
  }

  std::optional<size_t> findUncopyableRead() const {
    for (auto [position, op] : llvm::enumerate(run))
      for (Value operand : op->getOperands())
        if (members.contains(operand.getDefiningOp()) && needsCopy(operand) && !canCopy(operand))
          return position;
    return std::nullopt;
  }

  Cluster apply() {
    Cluster copies;
    for (Operation *op : run)
      for (Value result : op->getResults())
        if (needsCopy(result))
          copies.push_back(exportCopy(result, copies.empty() ? run.back() : copies.back()));
    Cluster legal = llvm::map_to_vector(
        run, [](Operation *op) { return needsOperandsFilled(op) ? fillOperands(op) : op; });
    llvm::append_range(legal, copies);
    return legal;
  }

private:
  bool needsCopy(Value result) const {
    auto isInside = [&](Operation *user) { return members.contains(user); };
    return !llvm::all_of(result.getUsers(), isInside) &&
           (computedEarly.contains(result.getDefiningOp()) ||
            llvm::any_of(result.getUsers(), isInside));
  }

  bool canDropLastOperand(Operation *op) const {
    if (!isMemoryEffectFree(op) || llvm::any_of(op->getOperands().drop_back(), isAbsent))
      return false;
    OwningOpRef<Operation *> shorter = op->clone();
    dropLastOperand(*shorter);
    return !analyses.legalizer.whyNot(cast<tfl::Operator>(*shorter), device);
  }

  static Operation *fillOperands(Operation *op) {
    std::unique_ptr<Restatement> biased = withZeroBias(op);
    if (!biased) {
      dropLastOperand(op);
      return op;
    }
    DictionaryAttr attributes = op->getDiscardableAttrDictionary();
    Operation *filled = nullptr;
    biased->commit([&](Value, Value result) { filled = result.getDefiningOp(); });
    filled->setDiscardableAttrs(attributes);
    return filled;
  }

  auto deviceAccepts() const {
    return [this](tfl::Operator op) {
      return !analyses.legalizer.whyNot(op, device) && !analyses.legalizer.isRuledOut(op, device);
    };
  }

  Operation *copyAfter(Value result, Operation *last) const {
    OpBuilder builder(last->getNextNode());
    bool isKnownEarly = computedEarly.contains(result.getDefiningOp());
    Operation *copy = buildCopy(builder, result, isKnownEarly, deviceAccepts());
    if (copy || isKnownEarly || analyses.resizing.canChangeRank(result))
      return copy;
    auto freeAxes =
        llvm::filter_to_vector(llvm::seq(tfl::storedShape(result).size()), [&](size_t axis) {
          return analyses.resizing.canChange(result, axis);
        });
    if (freeAxes.size() > 1)
      return nullptr;
    return buildReshapeCopy(builder, result,
                            freeAxes.empty() ? std::nullopt : std::optional(freeAxes.front()),
                            deviceAccepts());
  }

  /// Erases a trial copy. Returns false if `copy` is null.
  static bool discard(Operation *copy) {
    if (copy)
      eraseCopy(copy);
    return copy != nullptr;
  }

  bool canCopy(Value result) const { return discard(copyAfter(result, run.back())); }

  StringRef whyUncopyable(Value result) const {
    if (computedEarly.contains(result.getDefiningOp()))
      return "an output that follows from shapes and constants alone, and that the device cannot "
             "copy";
    OpBuilder builder(run.back()->getNextNode());
    if (discard(buildReshapeCopy(builder, result, std::nullopt, deviceAccepts())))
      return "an output that is also read inside, and that the device can copy only at fixed "
             "sizes; add --input-shape if the inputs are never resized";
    return "an output that is also read inside, and that the device cannot copy";
  }

  Operation *exportCopy(Value result, Operation *last) {
    Operation *copy = copyAfter(result, last);
    members.insert(copy);
    result.replaceUsesWithIf(copy->getResult(0),
                             [&](OpOperand &use) { return !members.contains(use.getOwner()); });
    placeLike(copy, last);
    tfl::updateVersion(cast<tfl::Operator>(copy), copy->getParentOfType<ModuleOp>());
    return copy;
  }

  const Cluster &run;
  llvm::DenseSet<Operation *> members;
  /// The ops that LiteRT may run as it prepares the body.
  llvm::DenseSet<Operation *> computedEarly;
  int device;
  const ModuleAnalyses &analyses;
};

} // namespace

std::optional<IllegalOp> whyNotLegalizable(const Cluster &run, int device,
                                           const ModuleAnalyses &analyses) {
  return BodyLegalizer(run, device, analyses).findObstacle();
}

std::optional<size_t> findUncopyableRead(const Cluster &run, int device,
                                         const ModuleAnalyses &analyses) {
  return BodyLegalizer(run, device, analyses).findUncopyableRead();
}

Cluster legalizeBody(const Cluster &run, int device, const ModuleAnalyses &analyses) {
  return BodyLegalizer(run, device, analyses).apply();
}

void placeLike(Operation *op, Operation *placed) {
  for (StringRef name : {tfl::kDevice, tfl::kPartition, tfl::kInferenceType})
    if (Attribute value = placed->getDiscardableAttr(name))
      op->setDiscardableAttr(name, value);
}

} // namespace tac
