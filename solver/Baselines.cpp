#include "solver/Baselines.h"

#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

namespace {

/// Looks up the choices that are available when no op is rewritten or changes precision.
class PlainChoices {
public:
  explicit PlainChoices(const Problem &problem) : problem(problem), levels(problem.nodes.size()) {
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (problem.nodes[node].auxiliaryOf != kNone)
        levels[node] = problem.nodes[node].choices[on(node, kNone)].level;
  }

  /// Returns the index of the node's choice on `device`, or `kNone` if it has none. The device is
  /// ignored for a node that is not an op.
  int on(int node, int device) const {
    auto holds = [&](const Condition &condition) {
      return condition.holds({.device = kNone, .level = levels[condition.node]});
    };
    for (auto [index, choice] : llvm::enumerate(problem.nodes[node].choices))
      if ((choice.device == device || problem.nodes[node].sequence == kNone) &&
          choice.format == 0 && choice.variant == 0 &&
          llvm::all_of(problem.conditionsOf(choice), holds))
        return static_cast<int>(index);
    return kNone;
  }

private:
  const Problem &problem;
  std::vector<int> levels;
};

} // namespace

/// Moves tied ops that are on different devices to the host, until every tie holds.
static void settleTies(const Problem &problem, std::vector<int> &devices) {
  if (problem.ties.empty())
    return;
  std::vector<llvm::SmallVector<const Tie *, 2>> tiesOf(problem.nodes.size());
  std::vector<const Tie *> pending;
  for (const Tie &tie : problem.ties) {
    tiesOf[tie.leader].push_back(&tie);
    tiesOf[tie.follower].push_back(&tie);
    pending.push_back(&tie);
  }
  auto sendToHost = [&](int node) {
    if (std::exchange(devices[node], problem.host) != problem.host)
      llvm::append_range(pending, tiesOf[node]);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
  for (size_t next = 0; next < pending.size(); ++next) {
    auto [leader, follower, exceptOnHost] = *pending[next];
    if (devices[leader] == devices[follower])
      continue;
    sendToHost(leader);
    if (!exceptOnHost)
      sendToHost(follower);
  }
}

static std::optional<Plan> planFor(const Problem &problem, std::vector<int> devices, Order order) {
  settleTies(problem, devices);
  Plan plan{{}, std::move(order)};
  PlainChoices plain(problem);
  for (int node = 0; node < problem.nodeCount(); ++node)
    plan.choices.push_back(plain.on(node, devices[node]));
  if (llvm::is_contained(plan.choices, kNone))
    return std::nullopt;
  return plan;
}

/// Returns a device for each node: `device` if the op and all ops tied to it can run there, and
/// otherwise the host.
static std::vector<int> offloadTo(const Problem &problem, int device) {
  std::vector<int> devices;
  devices.reserve(problem.nodes.size());
  PlainChoices plain(problem);
  for (int node = 0; node < problem.nodeCount(); ++node) {
    int choice = plain.on(node, device);
    bool fits = choice != kNone && problem.nodes[node].choices[choice].device == device;
    devices.push_back(fits ? device : problem.host);
  }
  settleTies(problem, devices);
  return devices;
}

std::optional<Plan> hostPlan(const Problem &problem) {
  return planFor(problem, std::vector(problem.nodes.size(), problem.host), sourceOrder(problem));
}

std::optional<Plan> greedyPlan(const Problem &problem) {
  std::vector<int> devices(problem.nodes.size(), problem.host);
  for (int device = 0; device < problem.deviceCount(); ++device)
    for (std::vector<int> offered = offloadTo(problem, device);
         auto [chosen, offer] : llvm::zip_equal(devices, offered))
      chosen = chosen == problem.host ? offer : chosen;
  return planFor(problem, std::move(devices), sourceOrder(problem));
}

std::optional<Plan> delegatePlan(const Problem &problem, int device, const Regrouper *regrouper) {
  std::vector<int> devices = offloadTo(problem, device);
  auto grouped = [&] {
    return regrouper ? regrouper->regroup(sourceOrder(problem), devices) : sourceOrder(problem);
  };
  const Device &limits = problem.devices[device];
  Order order = grouped();
  std::vector<int> supported = devices;
  for (const std::vector<int> &nodes : order) {
    std::vector<llvm::ArrayRef<int>> groups;
    for (llvm::ArrayRef<int> rest = nodes; !rest.empty();) {
      rest = rest.drop_while([&](int node) { return devices[node] != device; });
      groups.push_back(rest.take_while([&](int node) { return devices[node] == device; }));
      rest = rest.drop_front(groups.back().size());
    }
    llvm::sort(groups, [](llvm::ArrayRef<int> a, llvm::ArrayRef<int> b) {
      return std::pair(b.size(), a.data()) < std::pair(a.size(), b.data());
    });
    for (auto [rank, group] : llvm::enumerate(groups))
      if (std::cmp_greater_equal(rank, limits.maxPartitions.value_or(INT32_MAX)) ||
          std::cmp_less(group.size(), limits.minPartitionOps))
        for (int node : group)
          devices[node] = problem.host;
  }
  settleTies(problem, devices);
  return planFor(problem, devices, devices == supported ? std::move(order) : grouped());
}

} // namespace tac::solver
