#include "solver/Regroup.h"

#include "llvm/ADT/STLExtras.h"

#include <queue>

namespace tac::solver {

Regrouper::Regrouper(const Problem &problem)
    : problem(problem), predecessors(problem.nodes.size()), successors(problem.nodes.size()) {
  forEachDependency(problem, [&](int first, int second) {
    predecessors[second].push_back(first);
    successors[first].push_back(second);
  });
  for (const Sequence &sequence : problem.sequences)
    for (size_t i = 1; sequence.mayReorder && i < sequence.nodes.size(); ++i)
      isFree |= !llvm::is_contained(predecessors[sequence.nodes[i]], sequence.nodes[i - 1]);
}

Order Regrouper::regroup(const Order &order, llvm::ArrayRef<int> kinds, bool backwards) const {
  if (!isFree)
    return order;
  const auto &needs = backwards ? successors : predecessors;
  const auto &frees = backwards ? predecessors : successors;
  std::vector<int> positions(problem.nodes.size());
  std::vector<size_t> waiting(problem.nodes.size());
  using Queue = std::priority_queue<int, std::vector<int>, std::greater<>>;
  std::vector<Queue> ready(*llvm::max_element(kinds) + 1);
  auto firstReady = [](const Queue &queue) { return queue.empty() ? INT32_MAX : queue.top(); };

  Order result = order;
  for (auto [sequence, grouped] : llvm::zip_equal(problem.sequences, result)) {
    if (!sequence.mayReorder)
      continue;
    std::vector<int> nodes = std::exchange(grouped, {});
    if (backwards)
      std::ranges::reverse(nodes);
    for (auto [position, node] : llvm::enumerate(nodes)) {
      positions[node] = static_cast<int>(position);
      waiting[node] = needs[node].size();
      if (waiting[node] == 0)
        ready[kinds[node]].push(positions[node]);
    }
    while (grouped.size() < nodes.size())
      for (Queue &queue = *std::ranges::min_element(ready, {}, firstReady); !queue.empty();) {
        grouped.push_back(nodes[queue.top()]);
        queue.pop();
        for (int next : frees[grouped.back()])
          if (--waiting[next] == 0)
            ready[kinds[next]].push(positions[next]);
      }
    if (backwards)
      std::ranges::reverse(grouped);
  }
  return result;
}

} // namespace tac::solver
