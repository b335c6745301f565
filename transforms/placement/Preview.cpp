#include "transforms/placement/Preview.h"

#include "dialect/Constants.h"

using namespace mlir;

namespace tac {

static void assign(OpOperand &operand, Value tensor) {
  if (tensor)
    operand.set(tensor);
  else
    operand.drop();
}

DetachedRewrite::DetachedRewrite(std::unique_ptr<Restatement> built)
    : restatement(std::move(built)) {
  for (auto [position, old] : llvm::enumerate(oldOps())) {
    ops.push_back(llvm::filter_to_vector<2>(restatement->newOps(position),
                                            std::not_fn(tfl::expandsConstant)));
    for (auto [result, replacement] :
         llvm::zip_equal(old->getResults(), restatement->newResults(position)))
      results.emplace_back(result, replacement);
  }
  Block &block = restatement->newBlock();
  for (Operation &op : block)
    for (OpOperand &operand : op.getOpOperands()) {
      Value tensor = operand.get();
      if (!isa<tfl::Operator>(op)) {
        resultUses.emplace_back(&operand, tensor);
      } else if (tensor.getParentBlock() != &block) {
        inputUses.emplace_back(&operand, tensor);
        inputs.insert(tensor);
      } else {
        continue;
      }
      operand.drop();
    }
}

std::unique_ptr<Restatement> DetachedRewrite::attach() && {
  for (const auto *uses : {&inputUses, &resultUses})
    for (auto [operand, tensor] : *uses)
      operand->set(tensor);
  return std::move(restatement);
}

Preview::~Preview() {
  for (auto [operand, tensor] : llvm::reverse(undoLog))
    assign(*operand, tensor);
}

void Preview::set(OpOperand &operand, Value tensor) {
  undoLog.emplace_back(&operand, operand.get());
  assign(operand, tensor);
}

void Preview::add(const DetachedRewrite &rewrite) {
  for (tfl::Operator old : rewrite.oldOps())
    for (OpOperand &operand : old->getOpOperands())
      set(operand, nullptr);
  for (auto [operand, tensor] : rewrite.inputUses)
    set(*operand, replacements.lookup_or(tensor, tensor));
  for (auto [result, replacement] : rewrite.results) {
    replacements[result] = replacement;
    for (OpOperand &use : llvm::make_early_inc_range(result.getUses()))
      set(use, replacement);
  }
}

} // namespace tac
