// Expresses the limits on the number and size of partitions as a finite automaton over a sequence's
// ops. With its state in each op's label, these global limits become constraints between
// consecutive ops. This is the `regular` constraint of Pesant, "A regular language membership
// constraint for finite sequences of variables" (2004).

#pragma once

#include "solver/Relaxation.h"

#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

/// An automaton that reads the devices of a sequence's ops, and accepts if they meet the limits
/// that a relaxation enforces. If no limit is enforced, it has a single state.
class PartitionCounter {
public:
  struct State {
    /// The partition count of each device with an enforced cap, packed as a mixed-radix number.
    int counts = 0;
    /// How many more ops the current partition needs to reach the minimum size.
    int opsNeeded = 0;

    auto operator<=>(const State &) const = default;
  };

  PartitionCounter(const Problem &problem, llvm::ArrayRef<PartitionTerms> terms)
      : devices(problem.devices), terms(terms) {
    for (auto [device, own] : llvm::zip_equal(devices, terms)) {
      places.push_back(own.enforcesCap ? static_cast<int>(countStates) : 0);
      if (own.enforcesCap)
        countStates = std::min(countStates * (int64_t{1} + device.maxPartitions.value_or(0)),
                               kMaxCountStates);
      isTrivial &= !own.enforcesCap && !own.enforcesMinimum;
    }
  }

  bool hasOneState() const { return isTrivial; }
  bool isTooLarge() const { return countStates == kMaxCountStates; }

  /// Returns the state after `choice`, or nullopt if the choice violates a limit.
  std::optional<State> next(State state, int previousDevice, const Choice &choice) const {
    int device = choice.device;
    if (device == previousDevice)
      return State{state.counts, std::max(state.opsNeeded - choice.ops, 0)};
    if (state.opsNeeded > 0 || (terms[device].enforcesCap && unused(state, device) == 0))
      return std::nullopt;
    return State{state.counts + places[device],
                 terms[device].enforcesMinimum
                     ? std::max(devices[device].minPartitionOps - choice.ops, 0)
                     : 0};
  }

  /// Returns the cost of ending a sequence in `state`, or nullopt if the state is not accepting.
  /// Unused partitions are charged like used ones, so the price of an enforced cap guides the
  /// search without changing the ranking of plans.
  std::optional<Cost> finish(State state) const {
    if (state.opsNeeded > 0)
      return std::nullopt;
    Cost cost = 0;
    for (int device = 0; device < static_cast<int>(devices.size()); ++device)
      if (terms[device].enforcesCap)
        cost = add(cost, multiply(terms[device].price, unused(state, device)));
    return cost;
  }

private:
  int unused(State state, int device) const {
    int cap = devices[device].maxPartitions.value_or(0);
    return cap - (state.counts / places[device] % (cap + 1));
  }

  static constexpr int64_t kMaxCountStates = 1 << 12;

  llvm::ArrayRef<Device> devices;
  llvm::ArrayRef<PartitionTerms> terms;
  llvm::SmallVector<int, 4> places;
  int64_t countStates = 1;
  bool isTrivial = true;
};

} // namespace tac::solver
