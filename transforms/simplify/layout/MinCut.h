#pragma once

#include <cstdint>
#include <vector>

namespace tac::simplify {

/// Finds a minimum cut of a directed graph by Dinic's maximum flow algorithm (Dinitz, "Algorithm
/// for solution of a problem of maximum flow in a network with power estimation", 1970).
class MinCut {
public:
  static constexpr int64_t kInfinite = INT64_MAX / 2;

  explicit MinCut(int nodes) : outgoing(nodes) {}

  int addNode();
  void addEdge(int from, int to, int64_t capacity);
  /// Returns whether each node is on the source's side. Of all minimum cuts, that side is smallest.
  std::vector<bool> solve(int source, int sink);

private:
  /// Edges come in pairs, so the reverse of edge `e` is `e ^ 1`.
  struct Edge {
    int to;
    int64_t room;
  };
  void findLevels(int source);
  void pushBlockingFlow(int source, int sink);

  std::vector<Edge> edges;
  std::vector<std::vector<int>> outgoing;
  /// Each node's distance from the source along edges with room, or -1.
  std::vector<int> levels;
};

} // namespace tac::simplify
