#include "solver/Subproblem.h"

namespace tac::solver {

std::optional<Subproblem> Subproblem::without(const Problem &whole,
                                              llvm::function_ref<bool(const Choice &)> isLeftOut) {
  auto losesSome = [&](const Node &node) { return llvm::any_of(node.choices, isLeftOut); };
  auto losesAll = [&](const Node &node) {
    return llvm::all_of(node.choices,
                        [&](const Choice &c) { return !c.isAllowed || isLeftOut(c); });
  };
  if (llvm::none_of(whole.nodes, losesSome) || llvm::any_of(whole.nodes, losesAll))
    return std::nullopt;

  Subproblem part;
  part.problem = whole;
  for (Node &node : part.problem.nodes) {
    auto &indices = part.wholeIndices.emplace_back();
    for (auto [index, choice] : llvm::enumerate(node.choices))
      if (!isLeftOut(choice))
        indices.push_back(static_cast<int>(index));
    llvm::erase_if(node.choices, isLeftOut);
  }
  auto mayJoin = [&](int node) {
    return llvm::any_of(part.problem.nodes[node].choices, std::mem_fn(&Choice::isJoint));
  };
  llvm::erase_if(part.problem.joints,
                 [&](Joint joint) { return !mayJoin(joint.first) && !mayJoin(joint.second); });
  return part;
}

Assignment Subproblem::inWhole(const Assignment &choices) const {
  Assignment result;
  for (auto [indices, choice] : llvm::zip_equal(wholeIndices, choices))
    result.push_back(indices[choice]);
  return result;
}

} // namespace tac::solver
