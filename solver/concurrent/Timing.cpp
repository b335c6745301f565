#include "solver/concurrent/Timing.h"

namespace tac::solver {

void forEachLeg(const Problem &problem, const Concurrency &concurrency, const Tensor &tensor,
                int source, int destination, llvm::function_ref<void(int, Cost)> charge) {
  auto linkOf = [&](int a, int b) {
    int high = std::max(a, b);
    return problem.deviceCount() + (high * (high - 1) / 2) + std::min(a, b);
  };
  int from = source / problem.forms;
  int to = destination / problem.forms;
  Cost whole = problem.move(tensor, source, destination);
  if (from == to)
    return charge(from, whole);
  if (!llvm::is_contained(concurrency.unlinked, std::pair(std::min(from, to), std::max(from, to))))
    return charge(linkOf(from, to), whole);
  int onHost = (problem.host * problem.forms) + (source % problem.forms);
  Cost first = std::min(problem.move(tensor, source, onHost), whole);
  charge(linkOf(from, problem.host), first);
  charge(linkOf(problem.host, to), whole - first);
}

namespace {

class Timer {
public:
  Timer(const Problem &problem, const Concurrency &concurrency, const Plan &plan,
        const Score &score)
      : problem(problem), concurrency(concurrency), plan(plan), score(score),
        partitionOf(problem.nodes.size(), kNone), usages(problem.sequences.size()),
        callsIn(problem.sequences.size()) {}

  Timing run() {
    timing.entries.resize(problem.sequences.size());
    for (const Call &call : problem.calls)
      callsIn[problem.nodes[call.node].sequence].push_back(&call);
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
      if (isEntry(problem.sequences[sequence]))
        numberPartitions(sequence);
    findPredecessors();
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
      if (isEntry(problem.sequences[sequence]))
        timeEntry(sequence);
    return std::move(timing);
  }

private:
  /// One run of a sequence, with the bodies that it calls.
  struct Usage {
    Cost total = 0;
    Loads loads;
    bool hasState = false;
  };
  /// A partition, with the transfers at its two ends.
  struct Task {
    int device;
    Cost duration;
    llvm::SmallVector<int, 2> received, sent;
  };

  const Choice &chosen(int node) const { return problem.nodes[node].choices[plan.choices[node]]; }

  const Usage &usageOf(int sequence) {
    if (!usages[sequence].loads.empty())
      return usages[sequence];
    const SequenceScore &own = score.sequences[sequence];
    Usage usage{own.total(), Loads(resourceCount(problem))};
    auto charge = [&](int resource, Cost cost) {
      usage.loads[resource] = add(usage.loads[resource], cost);
    };
    for (int node : plan.order[sequence]) {
      charge(chosen(node).device, chosen(node).cost);
      usage.hasState |= problem.nodes[node].hasState;
    }
    for (const Partition &partition : own.partitions)
      charge(partition.device, partition.isLaunched ? problem.devices[partition.device].launch : 0);
    for (const Move &move : own.transfers) {
      const Tensor &tensor = problem.tensors[move.tensor];
      forEachLeg(problem, concurrency, tensor, problem.origin(tensor, chosen(tensor.producer)),
                 move.destinationSite, charge);
    }
    for (const Call *call : callsIn[sequence]) {
      const Usage &body = usageOf(call->sequence);
      usage.total = add(usage.total, multiply(body.total, call->trips));
      usage.hasState |= body.hasState;
      for (auto [resource, load] : llvm::enumerate(body.loads))
        charge(static_cast<int>(resource), multiply(load, call->trips));
    }
    return usages[sequence] = std::move(usage);
  }

  void numberPartitions(int sequence) {
    const std::vector<Partition> &partitions = score.sequences[sequence].partitions;
    timing.entries[sequence].partitions.resize(partitions.size());
    for (auto [index, partition] : llvm::enumerate(partitions))
      for (int position = partition.begin; position < partition.end; ++position)
        partitionOf[plan.order[sequence][position]] = static_cast<int>(index);
  }

  void findPredecessors() {
    auto depend = [&](int first, int second) {
      int sequence = problem.nodes[second].sequence;
      if (partitionOf[first] != kNone && problem.nodes[first].sequence == sequence &&
          partitionOf[first] < partitionOf[second])
        timing.entries[sequence].partitions[partitionOf[second]].predecessors.push_back(
            partitionOf[first]);
    };
    for (const Tensor &tensor : problem.tensors)
      for (int consumer : tensor.consumers)
        if (problem.destination(tensor, consumer, chosen(consumer)) != kNone)
          depend(tensor.producer, consumer);
    for (int node = 0; node < problem.nodeCount(); ++node)
      for (int earlier : problem.nodes[node].after)
        depend(earlier, node);
    for (EntryTiming &entry : timing.entries)
      for (PartitionTiming &partition : entry.partitions) {
        llvm::sort(partition.predecessors);
        partition.predecessors.erase(llvm::unique(partition.predecessors),
                                     partition.predecessors.end());
      }
  }

  /// Returns the partitions in order. `unattached` gets the transfers from an input to an output.
  std::vector<Task> tasksOf(int sequence, llvm::SmallVectorImpl<int> &unattached) {
    const SequenceScore &own = score.sequences[sequence];
    std::vector<PartitionTiming> &partitions = timing.entries[sequence].partitions;
    std::vector<Task> tasks;
    tasks.reserve(own.partitions.size());
    for (const Partition &partition : own.partitions)
      tasks.push_back({partition.device, problem.devices[partition.device].launch, {}, {}});
    for (int node : plan.order[sequence]) {
      Cost &duration = tasks[partitionOf[node]].duration;
      duration = add(duration, chosen(node).cost);
      partitions[partitionOf[node]].hasState |= problem.nodes[node].hasState;
    }
    for (const Call *call : callsIn[sequence]) {
      const Usage &body = usageOf(call->sequence);
      Cost &duration = tasks[partitionOf[call->node]].duration;
      duration = add(duration, multiply(body.total, call->trips));
      partitions[partitionOf[call->node]].hasState |= body.hasState;
    }
    for (auto [index, move] : llvm::enumerate(own.transfers)) {
      const Tensor &tensor = problem.tensors[move.tensor];
      int first = INT32_MAX;
      for (int consumer : tensor.consumers)
        if (partitionOf[consumer] != kNone &&
            problem.destination(tensor, consumer, chosen(consumer)) == move.destinationSite)
          first = std::min(first, partitionOf[consumer]);
      int writer = partitionOf[tensor.producer];
      (first != INT32_MAX ? tasks[first].received
       : writer != kNone  ? tasks[writer].sent
                          : unattached)
          .push_back(static_cast<int>(index));
    }
    return tasks;
  }

  /// A body on other devices than its op's would keep those busy too, so such a plan stays serial.
  bool hasWholeBodies(int sequence) {
    return llvm::all_of(callsIn[sequence], [&](const Call *call) {
      const Usage &body = usageOf(call->sequence);
      return call->trips == 0 || body.loads[chosen(call->node).device] == body.total;
    });
  }

  void layOut(int sequence, llvm::ArrayRef<Task> tasks, llvm::ArrayRef<int> unattached) {
    EntryTiming &entry = timing.entries[sequence];
    const std::vector<Move> &transfers = score.sequences[sequence].transfers;
    entry.transferStarts.resize(transfers.size());
    Cost now = 0;
    auto send = [&](llvm::ArrayRef<int> indices) {
      for (int index : indices)
        now = add(entry.transferStarts[index] = now, transfers[index].cost);
    };
    send(unattached);
    // The caller wakes the devices, and the last of them wakes the caller.
    Cost wake = entry.overlaps ? concurrency.wake : 0;
    Loads free(problem.devices.size(), add(now, wake));
    Loads stateStarts(problem.devices.size(), kMaxCost);
    std::vector<Cost> ends;
    ends.reserve(tasks.size());
    entry.length = now;
    entry.stateSpan = 0;
    for (auto [task, partition] : llvm::zip_equal(tasks, entry.partitions)) {
      now = entry.overlaps ? free[task.device] : now;
      for (int earlier : partition.predecessors)
        now = std::max(now, add(ends[earlier], tasks[earlier].device == task.device ? 0 : wake));
      send(task.received);
      partition.start = now;
      now = add(now, task.duration);
      if (partition.hasState) {
        stateStarts[task.device] = std::min(stateStarts[task.device], partition.start);
        entry.stateSpan = std::max(entry.stateSpan, now - stateStarts[task.device]);
      }
      send(task.sent);
      free[task.device] = ends.emplace_back(now);
      entry.length = std::max(entry.length, add(now, wake));
    }
  }

  void timeEntry(int sequence) {
    EntryTiming &entry = timing.entries[sequence];
    llvm::SmallVector<int, 2> unattached;
    std::vector<Task> tasks = tasksOf(sequence, unattached);
    entry.loads = usageOf(sequence).loads;
    entry.overlaps = concurrency.mode != Concurrency::Serial && hasWholeBodies(sequence);
    layOut(sequence, tasks, unattached);
    if (entry.overlaps && entry.length >= usageOf(sequence).total) {
      entry.overlaps = false;
      layOut(sequence, tasks, unattached);
    }
    timing.length = add(timing.length, entry.length);
    timing.period = add(timing.period, entry.period());
  }

  const Problem &problem;
  const Concurrency &concurrency;
  const Plan &plan;
  const Score &score;
  /// By node, for the ops of entries.
  std::vector<int> partitionOf;
  /// By sequence.
  std::vector<Usage> usages;
  std::vector<llvm::SmallVector<const Call *, 0>> callsIn;
  Timing timing;
};

} // namespace

Timing timingOf(const Problem &problem, const Concurrency &concurrency, const Plan &plan,
                const Score &score) {
  return Timer(problem, concurrency, plan, score).run();
}

} // namespace tac::solver
