#include "transforms/memory/Dataflow.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::memory {

using solver::memory::Step;

/// Keeps the order of the ops that have effects, and of those that control edges join.
static void addPrecedence(FunctionDataflow &flow) {
  std::optional<int> lastWithEffects;
  llvm::DenseMap<int64_t, int> byControlId;
  for (auto [position, op, step] : llvm::enumerate(flow.ops, flow.graph.steps)) {
    auto index = static_cast<int>(position);
    if (!isMemoryEffectFree(op) || llvm::any_of(op->getOperands(), tfl::isVariable) ||
        llvm::any_of(op->getResults(), tfl::isVariable)) {
      if (lastWithEffects)
        step.after.push_back(*lastWithEffects);
      lastWithEffects = index;
    }
    for (int32_t id : tfl::controlPredecessors(op))
      if (auto earlier = byControlId.find(id); earlier != byControlId.end())
        step.after.push_back(earlier->second);
    if (std::optional<int32_t> id = tfl::controlId(op))
      byControlId[*id] = index;
  }
}

std::vector<tfl::Operator> stepsOf(func::FuncOp function) {
  std::vector<tfl::Operator> ops;
  for (tfl::Operator op : function.getOps<tfl::Operator>())
    if (!tfl::expandsConstant(op) || tfl::controlId(op) || !tfl::controlPredecessors(op).empty())
      ops.push_back(op);
  return ops;
}

static FunctionDataflow dataflowOf(func::FuncOp function, const Rules &rules) {
  FunctionDataflow flow{.ops = stepsOf(function)};
  llvm::DenseMap<Value, int> indices;
  auto add = [&](Value tensor) {
    flow.values.push_back(tensor);
    flow.graph.tensors.push_back({rules.isTransient(tensor) ? rules.bytesOf(tensor) : 0});
    return indices[tensor] = static_cast<int>(flow.values.size()) - 1;
  };
  llvm::for_each(function.getArguments(), add);
  for (tfl::Operator op : flow.ops) {
    Step &step = flow.graph.steps.emplace_back();
    step.scratchBytes = llvm::sum_of(rules.scratchOf(op));
    for (Value operand : llvm::SmallSetVector<Value, 4>(llvm::from_range, op->getOperands())) {
      auto index = indices.find(operand);
      if (index == indices.end()) {
        step.scratchBytes += rules.isTransient(operand) ? rules.bytesOf(operand) : 0;
        continue;
      }
      step.inputs.push_back(index->second);
      if (rules.mayOverwrite(op, operand))
        step.overwritable.push_back(index->second);
    }
    llvm::append_range(step.outputs, llvm::map_to_vector(op->getResults(), add));
  }
  for (Value output : function.front().getTerminator()->getOperands())
    if (auto index = indices.find(output); index != indices.end())
      flow.graph.tensors[index->second].isKept = true;
  addPrecedence(flow);
  return flow;
}

void forEachDataflow(const tfl::Subgraphs &subgraphs, const Rules &rules,
                     function_ref<int64_t(func::FuncOp, FunctionDataflow &)> visit) {
  llvm::DenseMap<func::FuncOp, int64_t> peaks;
  for (func::FuncOp function : llvm::reverse(subgraphs.callersFirst())) {
    FunctionDataflow flow = dataflowOf(function, rules);
    for (auto [op, step] : llvm::zip_equal(flow.ops, flow.graph.steps)) {
      int64_t most = 0;
      for (func::FuncOp body : subgraphs.bodiesOf(op))
        most = std::max(most, peaks.lookup(body));
      step.scratchBytes += most;
    }
    peaks[function] = visit(function, flow);
  }
}

} // namespace tac::memory
