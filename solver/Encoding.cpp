// Encodes placement, for a fixed order of ops, as a pairwise cost network. The same form is known
// as a pairwise Markov random field, or as PBQP (Scholz and Eckstein, "Register allocation for
// irregular architectures", 2002).
//
// Each node becomes a variable, whose labels pair a choice with a state of the PartitionCounter. Op
// costs are unary terms. Launch costs are edges between consecutive ops, and transfer costs are
// edges between producers and consumers. Ties, joints and conditions are edges that forbid pairs of
// labels. A cost that several ops share, such as one transfer to several consumers or one weight
// with several users, is charged once through an extra variable.

#include "solver/Encoding.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

namespace tac::solver {

namespace {

/// An extra variable that selects the subset of sites to which a tensor with several consumers is
/// sent. A consumer at a site outside the subset pays for the most expensive transfer to that site.
/// This penalty is never cheaper than sending the tensor, so the optimum is exact. It is also
/// finite, so dead-end elimination still applies.
struct Destinations {
  /// Bit i of a subset stands for `sites[i]`.
  llvm::SmallVector<int, 4> sites;
  llvm::SmallVector<uint8_t, 8> subsets;
  int variable;
};

/// Larger sets of sites are split over several variables, to limit the number of subsets.
constexpr size_t kMaxSitesPerVariable = 6;

class Encoder {
public:
  Encoder(const Problem &problem, const Order &order, const Relaxation &relaxation, Scale scale,
          int64_t mostEntries)
      : problem(problem), order(order), relaxation(relaxation), scale(scale),
        mostEntries(mostEntries), network(encoding.network), labels(encoding.labels),
        excluded(problem.nodes.size()), readers(problem.tensors.size()),
        lastEdge(problem.nodes.size(), kNone) {
    labels.resize(problem.nodes.size());
    encoding.variables.resize(problem.nodes.size());
    for (const auto &terms : relaxation.partitions)
      counters.emplace_back(problem, terms);
  }

  std::optional<Encoding> run(Budget &budget) {
    excludeWeights();
    if (chooseLabels()) {
      // Reserve a few edges per op, including those that reductions add, to avoid reallocation.
      size_t entries = 0;
      for (const auto &own : labels)
        entries += 8 * own.size() * own.size();
      network.reserve(std::min<size_t>(entries, mostEntries));
      addVariables();
      for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
        addSequence(sequence);
      for (size_t tensor = 0; tensor < problem.tensors.size(); ++tensor)
        addTensor(problem.tensors[tensor], readers[tensor]);
      addTies();
      addConditions();
      addWeightPrices();
    }
    budget.spend((2 * network.entryCount()) + (int64_t{100} * problem.nodeCount()));
    return isTooLarge ? std::nullopt : std::optional(std::move(encoding));
  }

private:
  /// A tensor's consumers, classified by the sites that their choices allow.
  struct Readers {
    /// The sites that need the tensor in every assignment.
    llvm::SmallVector<int, 2> certain;
    /// The consumers that may need the tensor at some other site.
    llvm::SmallVector<int, 2> free;
    llvm::SmallVector<Destinations, 0> groups;
  };

  const Choice &choiceOf(int node, const Label &label) const {
    return problem.nodes[node].choices[label.choice];
  }

  void excludeWeights() {
    for (auto [device, rules] : llvm::enumerate(relaxation.weightRules))
      for (auto [weight, rule] : llvm::zip(problem.weights, rules))
        if (rule == WeightRule::Excluded)
          for (auto [user, variant] : weight.users)
            excluded[user].emplace_back(static_cast<int>(device), variant);
  }

  template <typename Visit>
  void forEachChoice(int node, Visit visit) const {
    for (auto [index, choice] : llvm::enumerate(problem.nodes[node].choices))
      if (choice.isAllowed &&
          !llvm::is_contained(excluded[node], std::pair(choice.device, choice.variant)))
        visit(static_cast<int>(index), choice);
  }

  /// Gives each op one label for each reachable pair of a choice and a counter state. Returns false
  /// if the tables would be too large.
  bool chooseLabels() {
    for (int node = 0; node < problem.nodeCount(); ++node)
      forEachChoice(node, [&](int index, const Choice &) { labels[node].push_back({index, {}}); });
    int64_t entries = 0;
    for (auto [sequence, counter, nodes] : llvm::zip_equal(problem.sequences, counters, order)) {
      if (counter.hasOneState())
        continue;
      llvm::SmallVector<std::pair<int, PartitionCounter::State>> before;
      if (sequence.caller == kNone)
        before.push_back({kNone, {}});
      else
        forEachChoice(sequence.caller,
                      [&](int, const Choice &c) { before.push_back({c.device, {}}); });
      for (int node : nodes) {
        auto &own = labels[node];
        own.clear();
        entries += static_cast<int64_t>(before.size() * before.size());
        if (counter.isTooLarge() || entries > mostEntries) {
          isTooLarge = true;
          return false;
        }
        forEachChoice(node, [&](int index, const Choice &choice) {
          for (auto [device, state] : before)
            if (auto next = counter.next(state, device, choice))
              own.push_back({index, *next});
        });
        llvm::sort(own);
        own.erase(llvm::unique(own), own.end());
        before.clear();
        for (const Label &label : own)
          before.emplace_back(choiceOf(node, label).device, label.state);
      }
    }
    return true;
  }

  Readers classify(const Tensor &tensor) const {
    Readers result;
    auto sitesOf = [&](int node) {
      llvm::SmallVector<int, 8> sites;
      forEachChoice(node, [&](int, const Choice &choice) {
        if (int site = problem.destination(tensor, node, choice); !llvm::is_contained(sites, site))
          sites.push_back(site);
      });
      return sites;
    };
    if (tensor.consumers.size() == 1 && tensor.consumers.front() != tensor.producer) {
      result.free = tensor.consumers;
      return result;
    }
    for (int consumer : tensor.consumers)
      if (auto sites = sitesOf(consumer); sites.size() == 1 && sites.front() != kNone &&
                                          consumer != tensor.producer &&
                                          !llvm::is_contained(result.certain, sites.front()))
        result.certain.push_back(sites.front());
    llvm::SmallVector<int, 8> open;
    for (int consumer : tensor.consumers) {
      bool isFree = false;
      for (int site : sitesOf(consumer))
        if (site != kNone && consumer != tensor.producer &&
            !llvm::is_contained(result.certain, site)) {
          isFree = true;
          if (!llvm::is_contained(open, site))
            open.push_back(site);
        }
      if (isFree)
        result.free.push_back(consumer);
    }
    llvm::sort(result.free);
    result.free.erase(llvm::unique(result.free), result.free.end());
    if (result.free.size() > 1)
      result.groups =
          groupSites(open, result.free.size(), result.certain.empty() && tensor.unreadBy.empty());
    return result;
  }

  // Splits the sites into groups, and lists the subsets of each group that the consumers can need.
  static llvm::SmallVector<Destinations, 0> groupSites(llvm::ArrayRef<int> sites,
                                                       size_t readerCount, bool coversAll) {
    llvm::SmallVector<Destinations, 0> groups;
    size_t groupCount = llvm::divideCeil(sites.size(), kMaxSitesPerVariable);
    for (size_t left = groupCount; left > 0; --left) {
      Destinations &group = groups.emplace_back();
      group.sites.assign(sites.take_front(llvm::divideCeil(sites.size(), left)));
      sites = sites.drop_front(group.sites.size());
      bool mayBeEmpty = !coversAll || groupCount > 1;
      for (unsigned subset = mayBeEmpty ? 0 : 1; subset < 1U << group.sites.size(); ++subset)
        if (static_cast<size_t>(std::popcount(subset)) <= readerCount)
          group.subsets.push_back(subset);
    }
    return groups;
  }

  /// Adds the variables and their unary costs in op order, which is the order of message passing.
  void addVariables() {
    std::vector<llvm::SmallVector<int, 1>> produced(problem.nodes.size());
    for (auto [index, tensor] : llvm::enumerate(problem.tensors)) {
      readers[index] = classify(tensor);
      if (!readers[index].groups.empty())
        produced[tensor.producer].push_back(static_cast<int>(index));
    }
    auto addNode = [&](int node) {
      encoding.variables[node] = network.addVariable(static_cast<int>(labels[node].size()));
      int64_t runs = problem.runs(problem.nodes[node].sequence);
      addUnary(node, [&](const Label &l) { return multiply(choiceOf(node, l).cost, runs); });
      for (int tensor : produced[node])
        for (Destinations &group : readers[tensor].groups)
          group.variable = network.addVariable(static_cast<int>(group.subsets.size()));
    };
    std::vector<llvm::SmallVector<int, 0>> auxiliaries(problem.nodes.size());
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (int op = problem.nodes[node].auxiliaryOf; op != kNone)
        auxiliaries[op].push_back(node);
      else if (problem.nodes[node].sequence == kNone)
        addNode(node);
    for (const std::vector<int> &nodes : order)
      for (int node : nodes) {
        addNode(node);
        llvm::for_each(auxiliaries[node], addNode);
      }
  }

  void charge(Cost &entry, Cost ticks) const {
    entry = std::min(entry + scale.in(ticks), kForbidden);
  }

  template <typename CostOf>
  void addUnary(int node, CostOf costOf) {
    Cost *entry = network.unary(encoding.variables[node]);
    for (const Label &label : labels[node])
      charge(*entry++, costOf(label));
  }

  /// Adds `costOf(row, column)` to the edge from `variable` to `node`. `rows` and `columns` have
  /// one element for each label of `variable` and `node` respectively.
  template <typename Rows, typename Columns, typename CostOf>
  void addEdge(int variable, const Rows &rows, int node, const Columns &columns, CostOf costOf) {
    // Reuse the last edge if possible: a producer and its consumer are often consecutive ops.
    int &edge = lastEdge[node];
    if (edge == kNone || network.edges()[edge].u != variable) {
      isTooLarge |= network.entryCount() > mostEntries;
      if (isTooLarge)
        return;
      edge = network.addEdge(variable, encoding.variables[node]);
    }
    Cost *entry = network.table(edge);
    for (const auto &row : rows)
      for (const auto &column : columns)
        charge(*entry++, costOf(row, column));
  }

  template <typename CostOf>
  void addPair(int first, int second, CostOf costOf) {
    addEdge(encoding.variables[first], labels[first], second, labels[second], costOf);
  }

  // Adds an edge between each two consecutive ops. It charges a launch when the device changes, and
  // forbids transitions that the partition counter does not make.
  void addSequence(int sequence) {
    const PartitionCounter &counter = counters[sequence];
    llvm::SmallVector<Cost, 8> launches;
    for (auto [device, terms] : llvm::zip_equal(problem.devices, relaxation.partitions[sequence]))
      launches.push_back(
          add(multiply(device.launch, relaxation.chargesLaunches ? problem.runs(sequence) : 0),
              terms.price));
    if (order[sequence].empty() || (counter.hasOneState() && *llvm::max_element(launches) == 0))
      return;

    int previous = problem.sequences[sequence].caller;
    for (auto [position, node] : llvm::enumerate(order[sequence])) {
      auto step = [&](int previousDevice, PartitionCounter::State state, const Label &label) {
        int device = choiceOf(node, label).device;
        if (!counter.hasOneState() &&
            counter.next(state, previousDevice, choiceOf(node, label)) != label.state)
          return kMaxCost;
        return device == previousDevice ? 0 : launches[device];
      };
      if (previous == kNone)
        addUnary(node, [&](const Label &label) { return step(kNone, {}, label); });
      else
        addPair(previous, node, [&](const Label &before, const Label &label) {
          return step(choiceOf(previous, before).device,
                      position == 0 ? PartitionCounter::State() : before.state, label);
        });
      previous = node;
    }
    addUnary(previous, [&](const Label &l) { return counter.finish(l.state).value_or(kMaxCost); });
  }

  // Adds the costs of transferring the tensor to each site that needs it.
  void addTensor(const Tensor &tensor, const Readers &own) {
    int producer = tensor.producer;
    auto siteOf = [&](int node, const Label &l) {
      return problem.site(tensor, node, choiceOf(node, l));
    };
    auto sitesOf = [&](int node) {
      return llvm::map_to_vector<8>(labels[node], [&](const Label &l) {
        return node == producer ? siteOf(node, l)
                                : problem.destination(tensor, node, choiceOf(node, l));
      });
    };
    int64_t runs = problem.runs(tensor.sequence);
    auto move = [&](int source, int site) {
      return multiply(problem.move(tensor, source, site), runs);
    };
    auto sources = sitesOf(producer);
    for (int site : own.certain)
      addUnary(producer, [&](const Label &source) { return move(siteOf(producer, source), site); });
    if (own.free.size() == 1) {
      addEdge(encoding.variables[producer], sources, own.free.front(), sitesOf(own.free.front()),
              [&](int source, int site) {
                return site == kNone || llvm::is_contained(own.certain, site) ? 0
                                                                              : move(source, site);
              });
    }

    for (const Destinations &group : own.groups) {
      addEdge(group.variable, group.subsets, producer, sources, [&](unsigned subset, int source) {
        Cost cost = 0;
        for (auto [bit, site] : llvm::enumerate(group.sites))
          cost = add(cost, subset >> bit & 1 ? move(source, site) : 0);
        return cost;
      });
      llvm::SmallVector<Cost, 8> costliest(group.sites.size());
      for (auto [cost, site] : llvm::zip_equal(costliest, group.sites))
        for (int source : sources)
          cost = std::max(cost, move(source, site));
      for (int reader : own.free) {
        auto bits = sitesOf(reader);
        for (int &bit : bits)
          bit = static_cast<int>(llvm::find(group.sites, bit) - group.sites.begin());
        addEdge(group.variable, group.subsets, reader, bits, [&](unsigned subset, size_t bit) {
          return bit == group.sites.size() || subset >> bit & 1 ? 0 : costliest[bit];
        });
      }
    }
  }

  void addTies() {
    for (const Joint &joint : problem.joints)
      addPair(joint.first, joint.second, [&](const Label &first, const Label &second) {
        return Joint::holds(choiceOf(joint.first, first), choiceOf(joint.second, second))
                   ? 0
                   : kMaxCost;
      });
    for (const Tie &tie : problem.ties)
      if (tie.leader != tie.follower)
        addPair(tie.leader, tie.follower, [&](const Label &leader, const Label &follower) {
          int device = choiceOf(tie.leader, leader).device;
          bool holds = device == choiceOf(tie.follower, follower).device ||
                       (tie.exceptOnHost && device == problem.host);
          return holds ? 0 : kMaxCost;
        });
  }

  void addConditions() {
    for (int node = 0; node < problem.nodeCount(); ++node) {
      llvm::SmallSetVector<int, 4> others;
      for (const Choice &choice : problem.nodes[node].choices)
        for (const Condition &condition : problem.conditionsOf(choice))
          others.insert(condition.node);
      for (int other : others)
        addPair(other, node, [&](const Label &theirs, const Label &own) {
          auto holds = [&](auto &c) { return c.node != other || c.holds(choiceOf(other, theirs)); };
          return llvm::all_of(problem.conditionsOf(choiceOf(node, own)), holds) ? 0 : kMaxCost;
        });
    }
  }

  /// Charges `price` once if the device holds the weight. A weight with several users needs an
  /// extra Boolean variable for this.
  void addWeightPrice(const Weight &weight, int device, Cost price) {
    auto uses = [&](Use use, const Label &l) {
      return needsOn(device, use, choiceOf(use.node, l));
    };
    if (Use use = weight.users.front(); weight.users.size() == 1)
      return addUnary(use.node, [&](const Label &label) { return uses(use, label) ? price : 0; });
    int holds = network.addVariable(2);
    charge(network.unary(holds)[1], price);
    for (Use use : weight.users)
      addEdge(
          holds, std::array{false, true}, use.node, labels[use.node],
          [&](bool isHeld, const Label &label) { return !isHeld && uses(use, label) ? price : 0; });
  }

  void addWeightPrices() {
    for (int device = 0; device < problem.deviceCount(); ++device)
      for (auto [weight, rule] : llvm::zip(problem.weights, relaxation.weightRules[device])) {
        double price = std::min(relaxation.bytePrices[device] * static_cast<double>(weight.bytes),
                                static_cast<double>(kMaxCost));
        if (rule == WeightRule::Priced && price >= 1)
          addWeightPrice(weight, device, static_cast<Cost>(price));
      }
  }

  const Problem &problem;
  const Order &order;
  const Relaxation &relaxation;
  Scale scale;
  int64_t mostEntries;
  bool isTooLarge = false;
  Encoding encoding;
  Network &network;
  std::vector<llvm::SmallVector<Label, 4>> &labels;
  std::vector<PartitionCounter> counters;
  /// For each node, the (device, rewrite) pairs that an excluded weight rules out.
  std::vector<llvm::SmallVector<std::pair<int, int>, 0>> excluded;
  std::vector<Readers> readers;
  std::vector<int> lastEdge;
};

} // namespace

Assignment Encoding::decode(const Labelling &labelling) const {
  Assignment choices;
  for (auto [variable, own] : llvm::zip_equal(variables, labels))
    choices.push_back(own[labelling[variable]].choice);
  return choices;
}

std::optional<Encoding> encode(const Problem &problem, const Order &order,
                               const Relaxation &relaxation, Scale scale, int64_t mostEntries,
                               Budget &budget) {
  return Encoder(problem, order, relaxation, scale, mostEntries).run(budget);
}

} // namespace tac::solver
