// Shortens a period by local search. For each device, the serial solver finds a *donor*: a plan
// that gives the device all that it can take. A move copies the choices of one run of consecutive
// ops from a donor. All runs from one start are scored in one incremental sweep, and the best few
// moves are then timed in full.
//
// The greatest load does not fall until every busiest device is relieved. So the first phase lowers
// a p-norm of the loads instead. The second lowers the period itself, and then the latency.
#include "solver/IncrementalScore.h"
#include "solver/Search.h"
#include "solver/concurrent/Bounds.h"
#include "solver/concurrent/Searches.h"

#include <cmath>

namespace tac::solver {

namespace {

/// A move that gains less is not worth the further partitions.
constexpr double kLeastGain = 0.005;

std::vector<Assignment> donorsFor(const Problem &problem, const Plan &serial, Budget &budget) {
  constexpr double kFavour = 1.0 / 64;
  std::vector<Assignment> donors = {serial.choices};
  for (int device = 0; device < problem.deviceCount() && !budget.isSpent(); ++device) {
    llvm::SmallVector<double, 4> weights(problem.devices.size(), 1);
    weights[device] = kFavour;
    Problem favoured = weighted(problem, weights, kFavour);
    // Only a part of the donor is taken, so its limits are checked then.
    favoured.devices[device].maxPartitions.reset();
    favoured.devices[device].weightBytes.reset();
    std::optional<Assignment> found =
        search(favoured, serial.order, &serial.choices, {}, budget).choices;
    if (found && !llvm::is_contained(donors, *found))
      donors.push_back(std::move(*found));
  }
  return donors;
}

class Balancer {
public:
  Balancer(const SchedulingTask &task, TimedPlan &best, Budget &budget)
      : task(task), problem(task.problem), best(best), budget(budget),
        donors(donorsFor(problem, best.plan, budget)), followers(followersOf(problem)) {}

  void balance(int entry) {
    sequence = entry;
    for (bool smooth : {true, false}) {
      isSmooth = smooth;
      current = best;
      while (!budget.isSpent() && step()) {
      }
    }
  }

private:
  /// The phase's measure of the loads, and then the time of one frame.
  using Value = std::pair<double, double>;
  struct Run {
    Value value;
    const Assignment *donor;
    int begin, end;
  };

  template <typename Loads>
  double measure(const Loads &loads, double stateSpan) const {
    double greatest = std::max(static_cast<double>(*llvm::max_element(loads)), stateSpan);
    if (!isSmooth || greatest <= 0)
      return greatest;
    auto eighthPower = [&](double load) {
      double square = (load / greatest) * (load / greatest);
      return (square * square) * (square * square);
    };
    double sum = stateSpan == greatest ? 1 : 0;
    for (auto load : loads)
      sum += eighthPower(static_cast<double>(load));
    return greatest * std::sqrt(std::sqrt(std::sqrt(sum)));
  }

  Value valueOf(const TimedPlan &own) const {
    const EntryTiming &entry = own.timing.entries[sequence];
    // The span is never under the load of its own device, so it counts only when it is over all.
    bool isHeld = entry.stateSpan > *llvm::max_element(entry.loads);
    return {measure(entry.loads, isHeld ? static_cast<double>(entry.stateSpan) : 0),
            static_cast<double>(entry.length)};
  }

  static bool improves(Value value, Value old) {
    return value.first < old.first * (1 - kLeastGain) ||
           (value.first <= old.first && value.second < old.second);
  }

  template <typename Set>
  void copyChoices(int position, const Assignment &source, Set set) const {
    int node = current.plan.order[sequence][position];
    set(node, source[node]);
    for (int follower : followers[node])
      set(follower, source[follower]);
  }

  /// Runs start at every op of a small graph. In a large one they are spread out.
  std::vector<int> starts() const {
    constexpr int kMostStarts = 256, kMostVisits = 200'000;
    int size = static_cast<int>(current.plan.order[sequence].size());
    int count = std::clamp(kMostVisits / std::max(size, 1), 1, kMostStarts);
    std::vector<int> positions;
    for (int position = 0; position < size; position += (size + count - 1) / count)
      positions.push_back(position);
    const std::vector<Partition> &partitions = current.score.sequences[sequence].partitions;
    for (const Partition &partition : llvm::ArrayRef(partitions).take_front(kMostStarts))
      positions.push_back(partition.begin);
    llvm::sort(positions);
    positions.erase(llvm::unique(positions), positions.end());
    return positions;
  }

  /// Returns the best run from each start and donor, if it improves on the present plan.
  std::vector<Run> promisingRuns() {
    constexpr int64_t kStepsPerChange = 150;
    budget.spend(kStepsPerChange * problem.nodeCount());
    IncrementalScore score(problem, current.plan.order, current.plan.choices, &task.concurrency);
    auto set = [&](int node, int choice) {
      budget.spend(score.choices()[node] == choice ? 1 : kStepsPerChange);
      score.set(node, choice);
    };
    // The score's loads include those of the other entries.
    llvm::SmallVector<double, 12> others(score.loads());
    for (auto [other, own] : llvm::zip_equal(others, current.timing.entries[sequence].loads))
      other -= static_cast<double>(own);
    llvm::SmallVector<double, 12> loads(others.size());
    auto estimate = [&] {
      for (auto [own, all, other] : llvm::zip_equal(loads, score.loads(), others))
        own = all - other;
      return Value(measure(loads, 0), score.cost());
    };
    Value present = estimate();
    present.first = std::max(present.first, valueOf(current).first);

    const std::vector<int> &nodes = current.plan.order[sequence];
    std::vector<Run> runs;
    for (int begin : starts())
      for (const Assignment &donor : donors) {
        std::optional<Run> found;
        int end = begin;
        while (end < std::ssize(nodes) && !budget.isSpent()) {
          copyChoices(end++, donor, set);
          Value value = estimate();
          if (improves(value, present) && (!found || value < found->value) &&
              score.violation() == 0)
            found = {value, &donor, begin, end};
        }
        for (int position = begin; position < end; ++position)
          copyChoices(position, current.plan.choices, set);
        if (found)
          runs.push_back(*found);
      }
    std::ranges::sort(runs, {},
                      [](const Run &run) { return std::tie(run.value, run.begin, run.donor); });
    return runs;
  }

  bool step() {
    // A sweep knows neither state nor overlap, so its ranking may be wrong.
    constexpr size_t kMostTimed = 64;
    std::vector<Run> runs = promisingRuns();
    std::optional<TimedPlan> found;
    size_t fewestPartitions = 0;
    for (const Run &run : llvm::ArrayRef(runs).take_front(kMostTimed)) {
      Plan plan = current.plan;
      for (int position = run.begin; position < run.end; ++position)
        copyChoices(position, *run.donor,
                    [&](int node, int choice) { plan.choices[node] = choice; });
      std::optional<TimedPlan> timed = task.time(std::move(plan), budget);
      if (!timed || !improves(valueOf(*timed), valueOf(current)))
        continue;
      size_t partitions = timed->score.sequences[sequence].partitions.size();
      // Each further partition must earn its place.
      auto charged = [&](const TimedPlan &own, size_t count) {
        Value value = valueOf(own);
        return Value(value.first * (1 + (kLeastGain * static_cast<double>(count))), value.second);
      };
      if (!found || charged(*timed, partitions) < charged(*found, fewestPartitions)) {
        found = std::move(timed);
        fewestPartitions = partitions;
      }
      if (budget.isSpent())
        break;
    }
    if (!found)
      return false;
    current = std::move(*found);
    if (task.rankOf(current) < task.rankOf(best))
      best = current;
    return true;
  }

  const SchedulingTask &task;
  const Problem &problem;
  TimedPlan &best;
  Budget &budget;
  std::vector<Assignment> donors;
  std::vector<llvm::SmallVector<int, 0>> followers;
  TimedPlan current;
  int sequence = 0;
  bool isSmooth = true;
};

} // namespace

void balanceLoads(const SchedulingTask &task, TimedPlan &best, Budget &budget) {
  Balancer balancer(task, best, budget);
  for (int sequence = 0; sequence < task.problem.sequenceCount() && !budget.isSpent(); ++sequence)
    if (isEntry(task.problem.sequences[sequence]))
      balancer.balance(sequence);
}

} // namespace tac::solver
