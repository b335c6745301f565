// Minimizes a network exactly by bucket elimination, a form of dynamic programming.
//
// Eliminating a variable replaces all tables that mention it by one table over its neighbours,
// which holds the minimum over the variable's labels. A backward pass then recovers the labels.
// Time and memory are exponential in the induced width of the order, so a greedy heuristic chooses
// the order first, and gives up if the tables would be too large.
//
// See Dechter, "Bucket elimination: a unifying framework for reasoning" (1999).

#include "solver/pairwise/Elimination.h"

#include "llvm/ADT/STLExtras.h"

#include <queue>

namespace tac::solver {

namespace {

using Scope = llvm::SmallVector<int, 8>;

using Bucket = EliminationOrder::Bucket;

/// Chooses an elimination order greedily, by simulating elimination on the graph without its costs.
class Planner {
public:
  Planner(const Network &network, OrderRule rule, int64_t mostEntries, Budget &budget)
      : network(network), rule(rule), mostEntries(mostEntries), budget(budget),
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

  std::optional<EliminationOrder> plan() {
    for (int variable = 0; variable < network.variableCount(); ++variable)
      enqueue(variable);
    EliminationOrder order;
    while (!queue.empty()) {
      auto [key, variable] = queue.top();
      queue.pop();
      if (key != keys[variable])
        continue;
      order.entries += tableSize(variable);
      if (order.entries > mostEntries)
        return std::nullopt;
      keys[variable] = kNone;
      order.buckets.push_back({variable, std::move(neighbours[variable])});
      joinNeighbours(order.buckets.back());
    }
    return order;
  }

private:
  /// Returns the size of the table over the variable and its neighbours, capped at `kLargeTable`.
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
    if (rule == OrderRule::MinFill) {
      bool exceedsCutoff = key > mostEntries;
      int64_t fill = exceedsCutoff ? 1 << 20 : 0;
      for (size_t i = 0; !exceedsCutoff && i < scope.size(); ++i)
        for (size_t k = 0; k < i; ++k)
          fill += !llvm::binary_search(neighbours[scope[i]], scope[k]);
      budget.spend(exceedsCutoff ? 0 : static_cast<int64_t>(4 * scope.size() * scope.size()));
      key += fill * kLargeTable;
    }
    budget.spend(40);
    if (std::exchange(keys[variable], key) != key)
      queue.emplace(key, variable);
  }

  // Removes the eliminated variable from the graph, and connects its neighbours into a clique.
  void joinNeighbours(const Bucket &bucket) {
    for (int other : bucket.scope) {
      Scope &scope = neighbours[other];
      budget.spend(std::ssize(scope) / 16);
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
  int64_t mostEntries;
  Budget &budget;
  std::vector<Scope> neighbours;
  std::vector<int64_t> keys;
  using Entry = std::pair<int64_t, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
};

/// A cost table over several variables, in row-major order.
struct Factor {
  Scope scope;
  const Cost *entries;
};

/// Minimizes the sum of a bucket's factors over its variable, for each labelling of its scope.
/// There is one nested loop per scope variable. Each factor is added in the innermost loop that it
/// depends on, so small factors cost almost nothing.
class MessageBuilder {
public:
  MessageBuilder(const Network &network, const Bucket &bucket, llvm::ArrayRef<Factor> factors)
      : network(network), scope(bucket.scope), labels(network.labelCount(bucket.variable)),
        loops(scope.size()), sums((scope.size() + 1) * labels), digits(scope.size()) {
    for (const Factor &factor : factors) {
      Term term{factor.entries, strideOf(factor, bucket.variable), {}};
      for (int other : scope)
        term.strides.push_back(strideOf(factor, other));
      while (!term.strides.empty() && term.strides.back() == 0)
        term.strides.pop_back();
      if (!term.strides.empty())
        loops[term.strides.size() - 1].push_back(term);
      for (size_t label = 0; term.strides.empty() && label < labels; ++label)
        sums[label] += factor.entries[label];
    }
  }

  std::vector<Cost> build() {
    size_t size = 1;
    for (int other : scope)
      size *= network.labelCount(other);
    message.reserve(size);
    loop(0);
    return std::move(message);
  }

private:
  struct Term {
    const Cost *entries;
    size_t ownStride;
    /// The stride for each scope variable, up to the last one that the factor depends on.
    llvm::SmallVector<size_t, 8> strides;
    const Cost *cursor = nullptr;
  };

  size_t strideOf(const Factor &factor, int variable) const {
    size_t step = 1;
    for (int other : llvm::reverse(factor.scope)) {
      if (other == variable)
        return step;
      step *= network.labelCount(other);
    }
    return 0;
  }

  void loop(size_t place) {
    auto &terms = loops[place];
    for (Term &term : terms) {
      term.cursor = term.entries;
      for (size_t outer = 0; outer < place; ++outer)
        term.cursor += term.strides[outer] * digits[outer];
    }
    const Cost *before = &sums[place * labels];
    Cost *after = &sums[(place + 1) * labels];
    for (int digit = 0; digit < network.labelCount(scope[place]); ++digit) {
      Cost least = kForbidden;
      for (size_t label = 0; label < labels; ++label) {
        Cost sum = before[label];
        for (const Term &term : terms)
          sum += term.cursor[label * term.ownStride];
        after[label] = sum;
        least = std::min(least, sum);
      }
      for (Term &term : terms)
        term.cursor += term.strides.back();
      digits[place] = digit;
      if (place + 1 == scope.size())
        message.push_back(least);
      else
        loop(place + 1);
    }
  }

  const Network &network;
  llvm::ArrayRef<int> scope;
  size_t labels;
  llvm::SmallVector<llvm::SmallVector<Term, 2>, 6> loops;
  /// The partial sum for each loop depth and label.
  llvm::SmallVector<Cost, 64> sums;
  Scope digits;
  std::vector<Cost> message;
};

class Eliminator {
public:
  Eliminator(const Network &network, llvm::ArrayRef<Bucket> plan, Budget &budget)
      : network(network), buckets(plan), budget(budget), ranks(buckets.size()),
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
  /// Puts the factor in the bucket of its variable that is eliminated first.
  void file(Factor factor) {
    size_t first = buckets.size();
    for (int variable : factor.scope)
      first = std::min(first, ranks[variable]);
    factors[first].push_back(std::move(factor));
  }

  void sendMessage(size_t rank) {
    const Bucket &bucket = buckets[rank];
    if (bucket.scope.empty())
      return;
    messages[rank] = MessageBuilder(network, bucket, factors[rank]).build();
    budget.spend(2 * std::ssize(messages[rank]) * network.labelCount(bucket.variable));
    file({bucket.scope, messages[rank].data()});
  }

  // Chooses the variable's best label, given the labels of all variables eliminated after it.
  void chooseLabel(size_t rank, Labelling &labels) const {
    int variable = buckets[rank].variable;
    Cost least = kMaxCost;
    int best = 0;
    for (labels[variable] = 0; labels[variable] < network.labelCount(variable);
         ++labels[variable]) {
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
  llvm::ArrayRef<Bucket> buckets;
  Budget &budget;
  std::vector<size_t> ranks;
  /// Indexed by position in the elimination order.
  std::vector<llvm::SmallVector<Factor, 4>> factors;
  std::vector<std::vector<Cost>> messages;
};

} // namespace

std::optional<EliminationOrder> planElimination(const Network &network, OrderRule rule,
                                                int64_t mostEntries, Budget &budget) {
  return Planner(network, rule, mostEntries, budget).plan();
}

Labelling eliminate(const Network &network, const EliminationOrder &order, Budget &budget) {
  return Eliminator(network, order.buckets, budget).run();
}

} // namespace tac::solver
