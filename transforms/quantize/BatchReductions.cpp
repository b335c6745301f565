#include "transforms/quantize/BatchReductions.h"

#include "dialect/Resizing.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac::quantize {

static bool reducesBatch(tfl::Operator op, tfl::SizeSymbol batch, const tfl::Resizing &resizing) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  if (spec.keepsScale() || spec.rule == tfl::ScaleRule::Reads || op->getNumOperands() == 0 ||
      op->getNumResults() == 0)
    return false;
  tfl::SizeSymbols input = resizing.symbolsOf(op->getOperand(0));
  if (!llvm::is_contained(input, batch))
    return false;
  bool normalizesRows = spec.isAbsolute && spec.rule == tfl::ScaleRule::Fixed;
  return (normalizesRows && input.back() == batch) ||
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
    llvm::SmallSetVector<tfl::SizeSymbol, 2> batches;
    // A vector has no batch axis.
    for (Value input : function.getArguments())
      if (tfl::SizeSymbols sizes = resizing.symbolsOf(input);
          subgraphs->isEntry(function) && sizes.size() > 1 && sizes.front() != tfl::kFixedSize)
        batches.insert(sizes.front());
    for (tfl::SizeSymbol batch : batches)
      for (tfl::Operator op : function.getOps<tfl::Operator>())
        if (reducesBatch(op, batch, resizing))
          found.insert(op);
  }
  return found;
}

} // namespace tac::quantize
