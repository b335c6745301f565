// Checks the graph that will be written against the definition in docs/reference/placement.md. It
// reads neither the solver's problem nor the annotations that the problem was built from.
#include "transforms/placement/PlanChecker.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/placement/BodyRules.h"
#include "transforms/placement/FirstRefusal.h"
#include "transforms/placement/IoPlacement.h"
#include "transforms/placement/Weights.h"

using namespace mlir;
using llvm::formatv;

namespace tac {

namespace {

class PlanChecker {
public:
  PlanChecker(ModuleOp module, const tfl::Subgraphs &subgraphs, const PlacementSettings &settings)
      : subgraphs(subgraphs), settings(settings), system(settings.system),
        legalizer(settings, &subgraphs), signatures(tfl::signaturesOf(module)),
        weights(system.devices.size()) {}

  std::optional<std::string> run(double claimedUs) {
    for (func::FuncOp function : subgraphs.inFileOrder())
      readDevices(function);
    if (mismatch)
      return mismatch;
    llvm::DenseMap<Operation *, int64_t> runs = countRuns();
    solver::Cost total = 0;
    for (auto [index, function] : llvm::enumerate(subgraphs.inFileOrder())) {
      checkLegality(function, index);
      solver::Cost once = solver::add(solver::add(costOfOps(function), costOfLaunches(function)),
                                      costOfMoves(function));
      total = solver::add(total, solver::multiply(once, runs.lookup(function)));
    }
    checkWeights();
    if (toMicroseconds(total) != claimedUs)
      note(formatv("the ops, moves and launches cost {0:f4} us, not {1:f4} us",
                   toMicroseconds(total), claimedUs));
    return mismatch;
  }

private:
  /// Returns the placed ops. Constants and the ops that expand them are free on every device.
  auto placedOps(func::FuncOp function) const {
    return llvm::make_filter_range(function.getOps<tfl::Operator>(),
                                   [this](tfl::Operator op) { return devices.contains(op); });
  }

  void note(std::string text) {
    if (!mismatch)
      mismatch = std::move(text);
  }

  void noteAt(tfl::Operator op, const Twine &fault) {
    note(
        formatv("the {0} {1} {2}", printable(tfl::displayKind(op)), quote(tfl::opName(op)), fault));
  }

  void noteMisplaced(tfl::Operator op, const Twine &reason) {
    noteAt(op, "is on " + system.devices[devices.at(op)].name + ", but " + reason);
  }

  void readDevices(func::FuncOp function) {
    SmallVector<StringRef> names = system.deviceNames();
    for (tfl::Operator op : function.getOps<tfl::Operator>()) {
      if (tfl::expandsConstant(op))
        continue;
      StringAttr name = tfl::deviceOf(op);
      const auto *found = name ? llvm::find(names, name.getValue()) : names.end();
      if (found == names.end())
        noteAt(op, "is on no device of the system");
      devices[op] = static_cast<int>(found - names.begin());
    }
  }

  llvm::DenseMap<Operation *, int64_t> countRuns() const {
    llvm::DenseMap<Operation *, int64_t> runs;
    for (func::FuncOp function : subgraphs.callersFirst()) {
      int64_t own = subgraphs.isEntry(function) ? 1 : 0;
      for (Operation *caller : subgraphs.callersOf(function))
        if (devices.contains(caller))
          own = solver::add(
              own, solver::multiply(runs.lookup(caller->getParentOp()), bodyRuns(caller, system)));
      runs[function] = own;
    }
    return runs;
  }

  /// Returns the device of the op that runs this body, or nullopt for an entry or unused function.
  std::optional<int> callerDevice(func::FuncOp function) const {
    for (Operation *caller : subgraphs.callersOf(function))
      if (auto device = devices.find(caller);
          device != devices.end() && !subgraphs.isEntry(function))
        return device->second;
    return std::nullopt;
  }

  /// Only constraints by op kind apply to the ops that a rewrite adds.
  static bool mayApplyTo(const Constraint &constraint, tfl::Operator op) {
    return (constraint.op && !constraint.name) || !op->hasAttr(tfl::kOrigin);
  }

  void checkLegality(func::FuncOp function, size_t index) {
    std::optional<int> home = callerDevice(function);
    auto isExempt = llvm::map_to_vector(llvm::seq(system.deviceCount()), [&](int device) {
      return isInsideKernel(function, device, subgraphs, system);
    });
    for (tfl::Operator op : placedOps(function)) {
      int device = devices.at(op);
      if (auto refusal = isExempt[device] ? std::nullopt : legalizer.whyNot(op, device))
        noteMisplaced(op, "is refused there (" + refusal->message + ")");
      if (home && device != *home && (*home != system.host || settings.wholeBodies))
        noteMisplaced(op, "its body runs whole on " + system.devices[*home].name);
      for (const Constraint &constraint : system.constraints)
        if (!constraint.allows(device) && mayApplyTo(constraint, op) &&
            constraint.matchesKind(op) &&
            constraint.matchesPlace(op, tfl::subgraphName(function), index))
          noteMisplaced(op, constraint.origin + " rules that out");
      if (system.devices[device].maxWeightBytes)
        forEachWeight(op, [&](const void *identity, int64_t bytes) {
          weights[device].insert({identity, bytes});
        });
    }
    for (int device = 0; device < system.deviceCount(); ++device)
      forEachStoppedOp(function, device, legalizer, subgraphs, settings,
                       [&](tfl::Operator op, const Refusal &refusal) {
                         if (devices.lookup_or(op, solver::kNone) == device)
                           noteMisplaced(op, refusal.message);
                       });
  }

  void checkWeights() {
    for (auto [device, held] : llvm::zip_equal(system.devices, weights)) {
      int64_t bytes = 0;
      for (int64_t more : llvm::make_second_range(held))
        bytes = solver::add(bytes, more);
      if (device.maxWeightBytes && bytes > *device.maxWeightBytes)
        note(formatv("{0} holds {1} bytes of weights, over its max_weight_bytes of {2}",
                     device.name, bytes, *device.maxWeightBytes));
    }
  }

  solver::Cost costOfOps(func::FuncOp function) {
    solver::Cost sum = 0;
    for (tfl::Operator op : placedOps(function)) {
      llvm::Expected<double> microseconds = system.devices[devices.at(op)].costs.microseconds(op);
      if (microseconds)
        sum = solver::add(sum, toTicks(*microseconds));
      else
        noteMisplaced(op, llvm::toString(microseconds.takeError()));
    }
    return sum;
  }

  /// Also checks the number and the sizes of the partitions.
  solver::Cost costOfLaunches(func::FuncOp function) {
    struct Partition {
      int device, ops;
    };
    SmallVector<Partition> partitions;
    for (tfl::Operator op : placedOps(function)) {
      // A concurrent plan may start a new partition on the same device.
      if (partitions.empty() || partitions.back().device != devices.at(op) ||
          (settings.concurrency != solver::Concurrency::Serial &&
           tfl::partitionOf(op) == std::ssize(partitions)))
        partitions.push_back({devices.at(op), 0});
      ++partitions.back().ops;
      if (tfl::partitionOf(op) + 1 != std::ssize(partitions))
        noteAt(op, "is not numbered as in partition " + Twine(partitions.size() - 1));
    }
    bool continuesCaller = !partitions.empty() && partitions[0].device == callerDevice(function);
    SmallVector<int, 8> counts(system.devices.size());
    solver::Cost sum = 0;
    for (auto [index, ops] : llvm::drop_begin(partitions, continuesCaller ? 1 : 0)) {
      const Device &device = system.devices[index];
      sum = solver::add(sum, toTicks(device.costs.launchMicroseconds()));
      if (++counts[index] > device.maxPartitions.value_or(INT32_MAX))
        note(formatv("{0} has more partitions than its max_partitions of {1}", device.name,
                     counts[index] - 1));
      if (ops < device.minPartitionOps)
        note(formatv("{0} has a partition of {1}, under its min_partition_ops of {2}", device.name,
                     counted(ops, "op"), device.minPartitionOps));
    }
    return sum;
  }

  /// Returns the device that supplies an argument, or that receives a result.
  int boundaryDevice(func::FuncOp function, unsigned position, bool isInput) const {
    if (!subgraphs.isEntry(function))
      return callerDevice(function).value_or(system.host);
    for (const IoPlacement &placement : llvm::reverse(isInput ? system.inputs : system.outputs))
      if (isNamed(placement, signatures, function, position, isInput))
        return placement.device;
    return system.host;
  }

  solver::Cost costOfMoves(func::FuncOp function) const {
    solver::Cost sum = 0;
    auto addMoves = [&](Value tensor, int source) {
      SmallVector<int, 8> reached = {source};
      for (OpOperand &use : tensor.getUses()) {
        int device = use.getOwner()->hasTrait<OpTrait::IsTerminator>()
                         ? boundaryDevice(function, use.getOperandNumber(), false)
                         : devices.lookup_or(use.getOwner(), source);
        if (isa<NoneType>(tensor.getType()) || llvm::is_contained(reached, device))
          continue;
        reached.push_back(device);
        sum = solver::add(sum,
                          toTicks(system.moveMicroseconds(source, device, tfl::byteSize(tensor))));
      }
    };
    for (BlockArgument argument : function.getArguments())
      addMoves(argument, boundaryDevice(function, argument.getArgNumber(), true));
    for (tfl::Operator op : placedOps(function))
      for (Value result : op->getResults())
        addMoves(result, devices.at(op));
    return sum;
  }

  const tfl::Subgraphs &subgraphs;
  const PlacementSettings &settings;
  const System &system;
  Legalizer legalizer;
  SmallVector<tfl::Signature, 0> signatures;
  llvm::DenseMap<Operation *, int> devices;
  /// Indexed by device: the identity and size of each weight.
  std::vector<llvm::DenseSet<std::pair<const void *, int64_t>>> weights;
  std::optional<std::string> mismatch;
};

} // namespace

std::optional<std::string> findPlanMismatch(ModuleOp module, const tfl::Subgraphs &subgraphs,
                                            const PlacementSettings &settings, double claimedUs) {
  return PlanChecker(module, subgraphs, settings).run(claimedUs);
}

} // namespace tac
