#include "transforms/simplify/layout/MinCut.h"

#include <algorithm>

namespace tac::simplify {

int MinCut::addNode() {
  outgoing.emplace_back();
  return static_cast<int>(outgoing.size()) - 1;
}

void MinCut::addEdge(int from, int to, int64_t capacity) {
  outgoing[from].push_back(static_cast<int>(edges.size()));
  edges.push_back({to, capacity});
  outgoing[to].push_back(static_cast<int>(edges.size()));
  edges.push_back({from, 0});
}

void MinCut::findLevels(int source) {
  levels.assign(outgoing.size(), -1);
  levels[source] = 0;
  std::vector<int> queue = {source};
  for (size_t next = 0; next < queue.size(); ++next)
    for (int node = queue[next]; int edge : outgoing[node])
      if (auto [to, room] = edges[edge]; room > 0 && levels[to] < 0) {
        levels[to] = levels[node] + 1;
        queue.push_back(to);
      }
}

void MinCut::pushBlockingFlow(int source, int sink) {
  // For each node, the first edge that may still lead to the sink.
  std::vector<size_t> cursors(outgoing.size());
  std::vector<int> path;
  while (true) {
    int node = path.empty() ? source : edges[path.back()].to;
    if (node == sink) {
      int64_t flow = kInfinite;
      for (int edge : path)
        flow = std::min(flow, edges[edge].room);
      for (int edge : path) {
        edges[edge].room -= flow;
        edges[edge ^ 1].room += flow;
      }
      path.erase(std::ranges::find_if(path, [&](int edge) { return edges[edge].room == 0; }),
                 path.end());
    } else if (cursors[node] < outgoing[node].size()) {
      int edge = outgoing[node][cursors[node]];
      if (edges[edge].room > 0 && levels[edges[edge].to] == levels[node] + 1)
        path.push_back(edge);
      else
        ++cursors[node];
    } else if (path.empty()) {
      return;
    } else {
      levels[node] = -1;
      path.pop_back();
    }
  }
}

std::vector<bool> MinCut::solve(int source, int sink) {
  for (findLevels(source); levels[sink] >= 0; findLevels(source))
    pushBlockingFlow(source, sink);
  std::vector<bool> isReached(levels.size());
  std::transform(levels.begin(), levels.end(), isReached.begin(),
                 [](int level) { return level >= 0; });
  return isReached;
}

} // namespace tac::simplify
