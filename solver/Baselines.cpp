#include "solver/Baselines.h"

#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

static int plainChoice(const Node &node, int device) {
  for (auto [index, choice] : llvm::enumerate(node.choices))
    if (choice.device == device && choice.precision == 0 && choice.rewrite == 0)
      return static_cast<int>(index);
  return kNone;
}

/// Sends tied ops that disagree to the host, until none do.
static void settleTies(const Problem &problem, std::vector<int> &devices) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Tie &tie : problem.ties) {
      int &leader = devices[tie.leader];
      int &follower = devices[tie.follower];
      if (leader == follower || (tie.exceptOnHost && leader == problem.host))
        continue;
      leader = problem.host;
      follower = tie.exceptOnHost ? follower : problem.host;
      changed = true;
    }
  }
}

static std::optional<Plan> planFor(const Problem &problem, std::vector<int> devices, Order order) {
  settleTies(problem, devices);
  Plan plan{{}, std::move(order)};
  for (auto [node, device] : llvm::zip_equal(problem.nodes, devices))
    plan.choices.push_back(node.sequence == kNone ? 0 : plainChoice(node, device));
  if (llvm::is_contained(plan.choices, kNone))
    return std::nullopt;
  return plan;
}

/// `device` for each op that can go there together with all that it is tied to, and else the host.
static std::vector<int> offloadTo(const Problem &problem, int device) {
  std::vector<int> devices;
  devices.reserve(problem.nodes.size());
  for (const Node &node : problem.nodes)
    devices.push_back(plainChoice(node, device) == kNone ? problem.host : device);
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
