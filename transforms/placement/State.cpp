// What state, bodies and control edges demand of a placement.
#include "transforms/placement/Problem.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

namespace {

class StateRules {
public:
  StateRules(ModelProblem &model, bool wholeBodies)
      : model(model), problem(model.problem), wholeBodies(wholeBodies) {}

  void add() {
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence) {
      tieToCallers(sequence);
      orderEffects(sequence);
      orderControlEdges(sequence);
      func::FuncOp function = model.subgraphs.inFileOrder()[sequence];
      if (wholeBodies && model.subgraphs.isEntry(function))
        mayBeEmpty.insert_range(tfl::tensorsSizedByInput(function));
    }
    for (auto [tensor, value] : llvm::zip_equal(problem.tensors, model.values)) {
      std::optional<tfl::Element> element = tfl::elementOf(value.getType());
      if (mayBeEmpty.contains(value)) {
        auto users = tensor.consumers;
        users.push_back(tensor.producer);
        keepInOnePartition(users);
      }
      if (element != tfl::Element::Resource && (element != tfl::Element::Variant || !wholeBodies))
        continue;
      auto users = tensor.consumers;
      users.push_back(tensor.producer);
      tieAll(users);
      if (!value.getDefiningOp<tfl::HandleOp>())
        keepInOnePartition(users);
    }
    for (auto &[variable, users] : variableUsers) {
      tieAll(users);
      keepInOnePartition(users);
    }
    for (auto &[key, handles] : handlesByResource)
      tieAll(handles);
  }

private:
  void tieAll(ArrayRef<int> nodes) {
    for (auto [first, second] : llvm::zip(nodes, nodes.drop_front()))
      if (first != second)
        problem.ties.push_back({first, second});
  }

  /// A signature can neither pass on such a tensor, nor share it with another. So everything from
  /// its first user to its last must be on one device.
  void keepInOnePartition(ArrayRef<int> users) {
    auto ops = llvm::filter_to_vector(users, [&](int node) { return model.ops[node] != nullptr; });
    if (!wholeBodies || ops.size() < 2)
      return;
    auto [first, last] = std::ranges::minmax(ops);
    int sequence = problem.nodes[first].sequence;
    if (first == last || sequence != problem.nodes[last].sequence)
      return;
    problem.sequences[sequence].mayReorder = false;
    // Nodes of one sequence are numbered in its order.
    for (int node = first; node < last; ++node)
      if (tiedToNext.insert(node).second)
        problem.ties.push_back({node, node + 1});
  }

  void tieToCallers(int sequence) {
    SmallVector<int> callers;
    for (Operation *caller : model.subgraphs.callersOf(model.subgraphs.inFileOrder()[sequence]))
      if (auto node = model.nodes.find(caller); node != model.nodes.end())
        callers.push_back(node->second);
    if (callers.empty())
      return;
    tieAll(callers);
    for (int node : problem.sequences[sequence].nodes)
      problem.ties.push_back({callers.front(), node, /*exceptOnHost=*/!wholeBodies});
  }

  void orderEffects(int sequence) {
    int previous = solver::kNone;
    for (int node : problem.sequences[sequence].nodes) {
      Operation *op = model.ops[node];
      bool hasEffects = !isMemoryEffectFree(op);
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
      // An edge on an expanded constant, which the solver does not see, holds if nothing moves.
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
  bool wholeBodies;
  llvm::MapVector<Value, SmallVector<int>> variableUsers;
  llvm::MapVector<StringAttr, SmallVector<int>> handlesByResource;
  /// The Python runtime cannot return such a tensor from a signature when it has no elements.
  llvm::DenseSet<Value> mayBeEmpty;
  llvm::DenseSet<int> tiedToNext;
};

} // namespace

void addStateRules(ModelProblem &model, bool wholeBodies) { StateRules(model, wholeBodies).add(); }

} // namespace tac
