// Reorders ops to reduce the number of partitions, by list scheduling. It is a topological sort
// (Kahn, "Topological sorting of large networks", 1962) with one ready list for each kind of op,
// which stays with one kind until that list is empty. The result is not always the minimum.

#include "solver/Regroup.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

namespace {

/// A priority queue of the positions of ready ops. They mostly arrive in order, so a bit vector is
/// faster than a heap.
class ReadySet {
public:
  explicit ReadySet(int size) : bits(size) {}

  bool empty() const { return count == 0; }
  int first() const { return lowest; }

  void push(int position) {
    bits.set(position);
    lowest = std::min(lowest, position);
    ++count;
  }
  int pop() {
    bits.reset(lowest);
    return std::exchange(lowest, --count == 0 ? INT32_MAX : bits.find_next(lowest));
  }

private:
  llvm::BitVector bits;
  int lowest = INT32_MAX;
  int count = 0;
};

} // namespace

Regrouper::Regrouper(const Problem &problem) : problem(problem), dependencies(problem) {
  for (const Sequence &sequence : problem.sequences)
    for (size_t i = 1; sequence.mayReorder && i < sequence.nodes.size(); ++i)
      isFree |=
          !llvm::is_contained(dependencies.predecessors[sequence.nodes[i]], sequence.nodes[i - 1]);
}

Order Regrouper::regroup(const Order &order, llvm::ArrayRef<int> kinds, bool backwards) const {
  if (!isFree)
    return order;
  const auto &needs = backwards ? dependencies.successors : dependencies.predecessors;
  const auto &frees = backwards ? dependencies.predecessors : dependencies.successors;
  std::vector<int> positions(problem.nodes.size());
  std::vector<size_t> waiting(problem.nodes.size());
  std::vector<ReadySet> ready(*llvm::max_element(kinds) + 1, ReadySet(problem.nodeCount()));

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
      for (ReadySet &queue = *std::ranges::min_element(ready, {}, &ReadySet::first);
           !queue.empty();) {
        grouped.push_back(nodes[queue.pop()]);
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
