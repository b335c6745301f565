#include "transforms/quantize/BatchReductions.h"

#include "dialect/Resizing.h"
#include "dialect/TensorFacts.h"

#include <unordered_set>

using namespace mlir;

namespace tac::quantize {

static bool reducesBatch(tfl::Operator op, const std::unordered_set<tfl::SizeSymbol> &batches,
                         const tfl::Resizing &resizing) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  if (spec.keepsScale() || spec.rule == tfl::ScaleRule::Reads || op->getNumOperands() == 0 ||
      op->getNumResults() == 0)
    return false;
  tfl::SizeSymbols input = resizing.symbolsOf(op->getOperand(0));
  if (llvm::none_of(input, [&](tfl::SizeSymbol size) { return batches.contains(size); }))
    return false;
  bool normalizesRows = spec.isAbsolute && spec.rule == tfl::ScaleRule::Fixed;
  return (normalizesRows && batches.contains(input.back())) ||
         llvm::all_of(resizing.symbolsOf(op->getResult(0)),
                      [](tfl::SizeSymbol size) { return size == tfl::kFixedSize; });
}

DenseSet<Operation *> batchReductionsIn(ModuleOp module) {
  DenseSet<Operation *> found;
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return found;
  tfl::Resizing resizing(*subgraphs, tfl::Resizing::Sizes::Batch);
  for (func::FuncOp function : subgraphs->inFileOrder()) {
    std::unordered_set<tfl::SizeSymbol> batches;
    // A vector has no batch axis.
    for (Value input : function.getArguments())
      if (tfl::SizeSymbols sizes = resizing.symbolsOf(input);
          subgraphs->isEntry(function) && sizes.size() > 1 && sizes.front() != tfl::kFixedSize)
        batches.insert(sizes.front());
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      if (reducesBatch(op, batches, resizing))
        found.insert(op);
  }
  return found;
}

} // namespace tac::quantize
