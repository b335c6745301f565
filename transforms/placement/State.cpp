// Adds the placement constraints that come from state, bodies and control edges.
#include "transforms/placement/Problem.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "solver/Blocks.h"
#include "transforms/placement/SignatureLimits.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

namespace {

class StateRules {
public:
  StateRules(ModelProblem &model, const PlacementSettings &settings)
      : model(model), problem(model.problem), wholeBodies(settings.wholeBodies),
        mayMove(settings.solver.reorder) {}

  void add() {
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence) {
      tieToCallers(sequence);
      orderEffects(sequence);
      orderControlEdges(sequence);
    }
    llvm::DenseSet<Value> unfit;
    if (wholeBodies)
      unfit = tensorsUnfitForSignatures(model.subgraphs);
    for (auto [tensor, value] : llvm::zip_equal(problem.tensors, model.values)) {
      auto users = tensor.consumers;
      users.push_back(tensor.producer);
      if (tfl::elementOf(value.getType()) == tfl::Element::Resource)
        tieAll(users);
      if (unfit.contains(value))
        keepInOnePartition(users, tensor.sequence);
    }
    for (auto &[variable, users] : variableUsers) {
      tieAll(users);
      keepInOnePartition(users, problem.nodes[users.front()].sequence);
    }
    for (auto &[key, handles] : handlesByResource)
      tieAll(handles);
    solver::bindTogether(problem, groups, mayMove);
  }

private:
  void tieAll(ArrayRef<int> nodes) {
    for (auto [first, second] : llvm::zip(nodes, nodes.drop_front()))
      if (first != second)
        problem.ties.push_back({first, second});
  }

  /// This applies only to entry functions, since bodies are never split under `wholeBodies`.
  void keepInOnePartition(ArrayRef<int> users, int sequence) {
    auto ops = llvm::filter_to_vector<2>(
        users, [&](int n) { return problem.nodes[n].sequence == sequence; });
    if (wholeBodies && ops.size() > 1 &&
        model.subgraphs.isEntry(model.subgraphs.inFileOrder()[sequence]))
      groups.push_back(std::move(ops));
  }

  void tieToCallers(int sequence) {
    SmallVector<int> callers;
    for (Operation *caller : model.subgraphs.callersOf(model.subgraphs.inFileOrder()[sequence]))
      if (auto node = model.nodes.find(caller); node != model.nodes.end())
        callers.push_back(node->second);
    if (callers.empty())
      return;
    tieAll(callers);
    bool isWhole = wholeBodies || llvm::any_of(callers, [&](int caller) {
                     return model.ops[caller]->hasAttr(tfl::kWholeBodies);
                   });
    for (int node : problem.sequences[sequence].nodes)
      problem.ties.push_back({callers.front(), node, /*exceptOnHost=*/!isWhole});
  }

  void orderEffects(int sequence) {
    int previous = solver::kNone;
    for (int node : problem.sequences[sequence].nodes) {
      Operation *op = model.ops[node];
      bool hasEffects = !isMemoryEffectFree(op);
      // The effects of an op with bodies are those of their ops, which the solver sees too.
      problem.nodes[node].hasState = (hasEffects && model.subgraphs.bodiesOf(op).empty()) ||
                                     llvm::any_of(op->getOperands(), tfl::isVariable) ||
                                     llvm::any_of(op->getResults(), tfl::isVariable);
      for (Value operand : op->getOperands())
        if (tfl::isVariable(operand)) {
          variableUsers[operand].push_back(node);
          hasEffects = true;
        }
      for (Value result : op->getResults())
        if (tfl::isVariable(result))
          variableUsers[result].push_back(node);
      if (auto handle = dyn_cast<tfl::HandleOp>(op))
        handlesByResource[StringAttr::get(op->getContext(), handle.getResourceKey())].push_back(
            node);
      if (!hasEffects)
        continue;
      if (previous != solver::kNone)
        problem.nodes[node].after.push_back(previous);
      previous = node;
    }
  }

  void orderControlEdges(int sequence) {
    func::FuncOp function = model.subgraphs.inFileOrder()[sequence];
    llvm::DenseMap<int64_t, int> earlier;
    for (tfl::Operator op : function.getOps<tfl::Operator>()) {
      std::optional<int32_t> id = tfl::controlId(op);
      ArrayRef<int32_t> predecessors = tfl::controlPredecessors(op);
      if (!id && predecessors.empty())
        continue;
      auto node = model.nodes.find(op);
      // The solver has no node for an op that expands a constant, so preserve its control edge by
      // disabling reordering.
      if (node == model.nodes.end()) {
        problem.sequences[sequence].mayReorder = false;
        return;
      }
      for (int32_t predecessor : predecessors)
        if (auto found = earlier.find(predecessor); found != earlier.end())
          problem.nodes[node->second].after.push_back(found->second);
      if (id)
        earlier[*id] = node->second;
    }
  }

  ModelProblem &model;
  solver::Problem &problem;
  bool wholeBodies, mayMove;
  llvm::MapVector<Value, SmallVector<int>> variableUsers;
  llvm::MapVector<StringAttr, SmallVector<int>> handlesByResource;
  SmallVector<SmallVector<int, 2>> groups;
};

} // namespace

void addStateRules(ModelProblem &model, const PlacementSettings &settings) {
  StateRules(model, settings).add();
}

} // namespace tac
