#include "solver/pairwise/Elimination.h"

#include "llvm/ADT/STLExtras.h"

#include <queue>

namespace tac::solver {

namespace {

using Scope = llvm::SmallVector<int, 8>;

struct Bucket {
  int variable;
  /// Its neighbours at the time it is eliminated, sorted.
  Scope scope;
};

/// Plays the eliminations through on the graph alone.
class Planner {
public:
  Planner(const Network &network, OrderRule rule, int64_t mostSteps, Budget &budget)
      : network(network), rule(rule), stepsLeft(mostSteps), budget(budget),
        neighbours(network.variableCount()), keys(network.variableCount()) {
    for (const Network::Edge &edge : network.edges()) {
      neighbours[edge.u].push_back(edge.v);
      neighbours[edge.v].push_back(edge.u);
    }
    for (Scope &scope : neighbours) {
      llvm::sort(scope);
      scope.erase(llvm::unique(scope), scope.end());
    }
  }

  std::optional<std::vector<Bucket>> plan() {
    for (int variable = 0; variable < network.variableCount(); ++variable)
      enqueue(variable);
    std::vector<Bucket> buckets;
    while (!queue.empty()) {
      auto [key, variable] = queue.top();
      queue.pop();
      if (key != keys[variable])
        continue;
      stepsLeft -= tableSize(variable);
      if (stepsLeft < 0)
        return std::nullopt;
      keys[variable] = kNone;
      buckets.push_back({variable, std::move(neighbours[variable])});
      joinNeighbours(buckets.back());
    }
    return buckets;
  }

private:
  /// Stops counting once the table is too large to matter.
  int64_t tableSize(int variable) const {
    int64_t size = network.labelCount(variable);
    for (int other : neighbours[variable])
      if (size *= network.labelCount(other); size > kLargeTable)
        return kLargeTable;
    return size;
  }

  void enqueue(int variable) {
    const Scope &scope = neighbours[variable];
    int64_t key = tableSize(variable);
    if (rule == OrderRule::LeastFill) {
      int64_t fill = key == kLargeTable ? 1 << 20 : 0;
      for (size_t i = 0; key != kLargeTable && i < scope.size(); ++i)
        for (size_t k = 0; k < i; ++k)
          fill += !llvm::binary_search(neighbours[scope[i]], scope[k]);
      budget.spend(key == kLargeTable ? 0 : static_cast<int64_t>(4 * scope.size() * scope.size()));
      key += fill * kLargeTable;
    }
    budget.spend(40);
    if (std::exchange(keys[variable], key) != key)
      queue.emplace(key, variable);
  }

  void joinNeighbours(const Bucket &bucket) {
    for (int other : bucket.scope) {
      Scope &scope = neighbours[other];
      scope.erase(llvm::lower_bound(scope, bucket.variable));
      for (int joined : bucket.scope)
        if (auto *at = llvm::lower_bound(scope, joined);
            joined != other && (at == scope.end() || *at != joined))
          scope.insert(at, joined);
    }
    for (int other : bucket.scope)
      enqueue(other);
  }

  static constexpr int64_t kLargeTable = int64_t{1} << 36;

  const Network &network;
  OrderRule rule;
  int64_t stepsLeft;
  Budget &budget;
  std::vector<Scope> neighbours;
  std::vector<int64_t> keys;
  using Entry = std::pair<int64_t, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
};

/// A table over several variables, of which the last varies fastest.
struct Factor {
  Scope scope;
  const Cost *entries;
};

class Eliminator {
public:
  Eliminator(const Network &network, std::vector<Bucket> plan, Budget &budget)
      : network(network), buckets(std::move(plan)), budget(budget), ranks(buckets.size()),
        factors(buckets.size()), messages(buckets.size()) {
    for (auto [rank, bucket] : llvm::enumerate(buckets))
      ranks[bucket.variable] = rank;
    for (int variable = 0; variable < network.variableCount(); ++variable)
      file({{variable}, network.unary(variable)});
    for (auto [index, edge] : llvm::enumerate(network.edges()))
      file({{edge.u, edge.v}, network.table(static_cast<int>(index))});
  }

  Labelling run() {
    for (size_t rank = 0; rank < buckets.size(); ++rank)
      sendMessage(rank);
    Labelling labels(buckets.size());
    for (size_t rank = buckets.size(); rank-- > 0;)
      chooseLabel(rank, labels);
    return labels;
  }

private:
  /// A factor waits in the bucket of whichever of its variables goes first.
  void file(Factor factor) {
    size_t first = buckets.size();
    for (int variable : factor.scope)
      first = std::min(first, ranks[variable]);
    factors[first].push_back(std::move(factor));
  }

  size_t stride(const Factor &factor, int variable) const {
    size_t step = 1;
    for (int other : llvm::reverse(factor.scope)) {
      if (other == variable)
        return step;
      step *= network.labelCount(other);
    }
    return 0;
  }

  void sendMessage(size_t rank) {
    const auto &[variable, scope] = buckets[rank];
    if (scope.empty())
      return;
    size_t size = 1;
    for (int other : scope)
      size *= network.labelCount(other);
    size_t count = factors[rank].size();
    llvm::SmallVector<const Cost *, 8> cursors;
    llvm::SmallVector<size_t, 8> ownStrides;
    llvm::SmallVector<size_t, 64> strides;
    for (const Factor &factor : factors[rank]) {
      cursors.push_back(factor.entries);
      ownStrides.push_back(stride(factor, variable));
    }
    for (int other : scope)
      for (const Factor &factor : factors[rank])
        strides.push_back(stride(factor, other));

    int labels = network.labelCount(variable);
    Scope digits(scope.size());
    messages[rank].resize(size);
    for (Cost &entry : messages[rank]) {
      entry = kForbidden;
      for (int label = 0; label < labels; ++label) {
        Cost sum = 0;
        for (size_t i = 0; i < count; ++i)
          sum += cursors[i][label * ownStrides[i]];
        entry = std::min(entry, sum);
      }
      for (size_t place = scope.size(); place-- > 0;) {
        const size_t *step = &strides[place * count];
        if (++digits[place] < network.labelCount(scope[place])) {
          for (size_t i = 0; i < count; ++i)
            cursors[i] += step[i];
          break;
        }
        for (size_t i = 0; i < count; ++i)
          cursors[i] -= step[i] * (digits[place] - 1);
        digits[place] = 0;
      }
    }
    budget.spend(static_cast<int64_t>(size * labels * count));
    file({scope, messages[rank].data()});
  }

  void chooseLabel(size_t rank, Labelling &labels) const {
    int variable = buckets[rank].variable;
    Cost least = kMostCost;
    int best = 0;
    for (labels[variable] = 0; labels[variable] < network.labelCount(variable); ++labels[variable]) {
      Cost sum = 0;
      for (const Factor &factor : factors[rank]) {
        size_t index = 0;
        for (int other : factor.scope)
          index = (index * network.labelCount(other)) + labels[other];
        sum += factor.entries[index];
      }
      if (sum < least)
        std::tie(least, best) = std::pair(sum, labels[variable]);
    }
    labels[variable] = best;
  }

  const Network &network;
  std::vector<Bucket> buckets;
  Budget &budget;
  std::vector<size_t> ranks;
  /// By rank.
  std::vector<llvm::SmallVector<Factor, 4>> factors;
  std::vector<std::vector<Cost>> messages;
};

} // namespace

std::optional<Labelling> eliminate(const Network &network, OrderRule rule, int64_t mostSteps,
                                   Budget &budget) {
  std::optional<std::vector<Bucket>> plan = Planner(network, rule, mostSteps, budget).plan();
  if (!plan)
    return std::nullopt;
  return Eliminator(network, std::move(*plan), budget).run();
}

} // namespace tac::solver
