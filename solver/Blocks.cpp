// Forces groups of ops into one partition. Each group is extended to a convex set, by adding the
// ops on paths between its members. That set, a *block*, is made consecutive in the order and tied
// to one device.

#include "solver/Blocks.h"

#include "solver/Dependencies.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace tac::solver {

namespace {

class Binder {
public:
  Binder(Problem &problem, bool mayMove)
      : problem(problem), mayMove(mayMove), dependencies(problem), positions(problem.nodes.size()) {
    for (const Sequence &sequence : problem.sequences)
      for (auto [position, node] : llvm::enumerate(sequence.nodes))
        positions[node] = position;
  }

  void bind(llvm::ArrayRef<int> group) {
    Sequence &sequence = problem.sequences[problem.nodes[group.front()].sequence];
    auto [first, last] = std::ranges::minmax(group, {}, [&](int node) { return positions[node]; });
    size_t begin = positions[first];
    size_t end = positions[last] + 1;
    while (isBound(sequence.nodes[begin]))
      --begin;
    while (end < sequence.nodes.size() && isBound(sequence.nodes[end]))
      ++end;

    // Blocks that are already bound move as one.
    std::vector<llvm::SmallVector<int, 1>> blocks;
    for (int node : llvm::ArrayRef(sequence.nodes).slice(begin, end - begin))
      (isBound(node) ? blocks.back() : blocks.emplace_back()).push_back(node);
    llvm::DenseSet<int> below = reach(group, blocks, dependencies.predecessors);
    llvm::DenseSet<int> above = reach(group, llvm::reverse(blocks), dependencies.successors);
    std::array<std::vector<int>, 3> parts;
    auto &[before, inside, after] = parts;
    for (const auto &block : blocks) {
      bool isFixed = !mayMove || !sequence.mayReorder;
      bool follows = isFixed || below.contains(block.front());
      bool precedes = isFixed || above.contains(block.front());
      llvm::append_range(!follows ? before : precedes ? inside : after, block);
    }

    for (const std::vector<int> &part : parts)
      for (int node : part) {
        positions[node] = begin;
        sequence.nodes[begin++] = node;
      }
    for (auto [previous, node] : llvm::zip(inside, llvm::drop_begin(inside)))
      problem.nodes[node].directlyAfter = previous;
  }

  /// Ties the ops of each block to one device. Dependencies between blocks are repeated on their
  /// first and last ops, so that regrouping keeps each block contiguous.
  void finish() {
    std::vector<int> heads(problem.nodes.size());
    std::iota(heads.begin(), heads.end(), 0);
    std::vector<int> tails = heads;
    for (const Sequence &sequence : problem.sequences)
      for (int node : sequence.nodes)
        if (int previous = problem.nodes[node].directlyAfter; previous != kNone) {
          heads[node] = heads[previous];
          tails[heads[node]] = node;
          problem.ties.push_back({previous, node});
          problem.nodes[node].after.push_back(previous);
        }
    for (int node = 0; node < problem.nodeCount(); ++node)
      for (int earlier : dependencies.predecessors[node])
        if (int tail = tails[heads[earlier]];
            heads[earlier] != heads[node] && (tail != earlier || heads[node] != node))
          problem.nodes[heads[node]].after.push_back(tail);
  }

private:
  bool isBound(int node) const { return problem.nodes[node].directlyAfter != kNone; }

  /// Returns the nodes of every block that contains a member of the group or is reachable from one.
  template <typename Blocks>
  static llvm::DenseSet<int> reach(llvm::ArrayRef<int> group, const Blocks &blocks,
                                   const Dependencies::Lists &sources) {
    llvm::DenseSet<int> reached(group.begin(), group.end());
    auto isReached = [&](int node) { return reached.contains(node); };
    for (const auto &block : blocks)
      if (llvm::any_of(block,
                       [&](int n) { return isReached(n) || llvm::any_of(sources[n], isReached); }))
        reached.insert_range(block);
    return reached;
  }

  Problem &problem;
  bool mayMove;
  Dependencies dependencies;
  std::vector<size_t> positions;
};

} // namespace

void bindTogether(Problem &problem, llvm::ArrayRef<llvm::SmallVector<int, 2>> groups,
                  bool mayMove) {
  if (groups.empty())
    return;
  Binder binder(problem, mayMove);
  // Groups that share an op end up in one block, so it is faster to merge them first.
  llvm::IntEqClasses classes(problem.nodeCount());
  for (llvm::ArrayRef<int> group : groups)
    for (int node : group)
      classes.join(group.front(), node);
  classes.compress();
  llvm::MapVector<unsigned, llvm::SmallVector<int, 2>> merged;
  for (llvm::ArrayRef<int> group : groups)
    llvm::append_range(merged[classes[group.front()]], group);
  for (llvm::ArrayRef<int> group : llvm::make_second_range(merged))
    binder.bind(group);
  binder.finish();
}

} // namespace tac::solver
