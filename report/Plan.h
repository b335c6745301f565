// A finished plan as plain data. docs/reference/outputs.md describes each field.
#pragma once

#include "report/Accuracy.h"
#include "report/Memory.h"
#include "solver/Solver.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace tac::report {

/// Pairs of a device index and a reason.
using Reasons = llvm::SmallVector<std::pair<int, std::string>, 2>;

struct Op {
  std::string op, name, precision;
  /// Empty unless it is a custom op.
  std::string customCode;
  int device = 0;
  int partition = 0;
  double costUs = 0;
  /// The memory that is live while it runs.
  int64_t liveBytes = 0;
  /// "measurement", "plugin", "fit" or "formula"; empty for an op that is free.
  llvm::StringRef costSource;
  /// Whether the op expands a constant. Such an op is free, and is placed with its first user.
  bool isConstant = false;
  /// Whether the op only converts data to another type.
  bool isConversion = false;
  /// The indices of the ops that define its operands, excluding constants.
  llvm::SmallVector<int, 2> producers;
  Reasons unsupported;
  /// Devices that support the op, but that a constraint or shared state rules out.
  Reasons excluded;
  /// The rewrite that produced this op, and the builtin that it replaced. Empty for original ops.
  std::string rewrite, rewrittenFrom;
  /// Why quantization left it in float; empty if it did not.
  std::string staysFloat;
  /// For each device that could run it after a rewrite, the cheapest such rewrite.
  Reasons costedRewrites;
  /// The devices that could run it if `--input-shape` fixed the sizes of the inputs.
  llvm::SmallVector<int, 0> needsFixedSizes;

  const std::string &kind() const { return customCode.empty() ? op : customCode; }
};

struct Partition {
  int device = 0;
  int ops = 0;
  double computeUs = 0, launchUs = 0;
  /// The time of the subgraphs that its ops call, over all iterations.
  double bodiesUs = 0;
  /// The partitions whose results it reads.
  llvm::SmallSetVector<int, 2> reads;
  /// The other partitions that it waits for, to keep effects in order.
  llvm::SmallVector<int, 0> after;
  /// These two are set for the partitions of an entry only.
  double startUs = 0;
  bool hasState = true;
};

struct Transfer {
  std::string tensor;
  int from = 0, to = 0;
  double bytes = 0, costUs = 0;
  /// The first partition that needs the tensor, or one past the last for a model output.
  int before = 0;
  double startUs = 0;
};

struct Subgraph {
  std::string name;
  /// How many times the subgraph counts towards the plan's total.
  int64_t runs = 1;
  /// The time of one run, including the bodies that it calls.
  double totalUs = 0;
  /// Whether some of its partitions run at once.
  bool overlaps = false;
  /// Set for an entry of a throughput plan.
  std::optional<double> periodUs;
  std::vector<Op> ops;
  std::vector<Partition> partitions;
  std::vector<Transfer> transfers;
};

struct Device {
  std::string name;
  bool hasEstimatedCosts = false;
  /// Counted only where the config has a weight budget.
  std::optional<int64_t> weightBytes;
  /// Whether the device has a weight budget, or has reached its partition limit.
  bool mayBeFull = false;
};

struct Baseline {
  solver::Strategy strategy;
  double totalUs;
  bool meetsConstraints;
};

/// Ops of one kind that one rule keeps off a device.
struct Fallback {
  int device = 0;
  std::string kind, reason;
  size_t ops = 0;
  /// The total time of one run of each op, on its current device.
  double opsUs = 0;
  /// What the whole plan would save without the rule, if that was computed.
  std::optional<double> gainUs;
};

/// What one device holds against some ops, and what the plan would gain without it.
struct Cause {
  /// An op that stays on the host because of it.
  struct HeldOp {
    std::string kind, name;
    /// Whether it is not refused itself.
    bool onlyFollows = false;
  };

  int device = 0;
  /// The kinds of the refused ops, the most expensive first, and why that first is refused.
  std::vector<std::string> kinds;
  std::string reason;
  size_t ops = 0;
  double gainUs = 0;
  /// Whether it stands for all of the device's refusals together.
  bool isJoint = false;
  std::string remedy;
  std::vector<HeldOp> heldOps;
};

struct Plan {
  std::string model, config;
  std::vector<Device> devices;
  int host = 0;
  solver::Strategy strategy = solver::Strategy::Optimal;
  /// The bound is on the period if there is one, and otherwise on the total.
  double totalUs = 0, lowerBoundUs = 0;
  std::optional<double> periodUs;
  /// If partitions may overlap: the total of the best serial plan, and whether that is proved.
  std::optional<double> serialUs;
  bool isSerialOptimal = false;
  /// The time of the model as it came, on the host. Unset if the host has no cost for some op.
  std::optional<double> sourceUs;
  /// What simplification has changed, as a phrase. Empty if it has changed nothing.
  std::string simplification;
  /// Whether the graph is kept as it came because that gives the better plan.
  bool declinesSimplification = false;
  /// The cost of the best plan without rewrites. Set if rewrites were available and such a plan
  /// exists.
  std::optional<double> withoutRewritesUs;
  /// The size of the flat model. Unset if no .tflite file can hold it.
  std::optional<uint64_t> fileBytes;
  /// Unset unless this run has rounded or widened something.
  std::optional<Accuracy> accuracy;
  std::optional<Frontier> frontier;
  Memory memory;
  bool isOptimal = false;
  bool isReordered = false;
  bool hasWholeBodies = false;
  int64_t tripCount = 1;
  /// Whether any loop uses a trip count from calibration.
  bool hasRecordedTrips = false;
  std::vector<Baseline> baselines;
  std::vector<Subgraph> subgraphs;
  /// The greatest gain first.
  std::vector<Cause> causes;
  /// Computed only for the HTML report, since each one needs a solve.
  std::optional<std::vector<Fallback>> fallbacks;

  /// The optimality gap, as a fraction of this plan's cost.
  double gap() const { return costUs() == 0 ? 0 : (costUs() - lowerBoundUs) / costUs(); }
  double costUs() const { return periodUs.value_or(totalUs); }
  bool overlaps() const { return llvm::any_of(subgraphs, std::mem_fn(&Subgraph::overlaps)); }
  bool fallsBack(const Op &op) const { return op.device == host && !op.isConstant; }
};

void writeJson(const Plan &plan, llvm::raw_ostream &out);

/// Writes a short summary for a terminal.
void writeSummary(const Plan &plan, llvm::raw_ostream &out);

/// Writes the part of the summary that says why ops are not on an accelerator.
void writeCauses(const Plan &plan, llvm::raw_ostream &out);

/// Writes the part of the summary that is about memory.
void writeMemory(const Plan &plan, llvm::raw_ostream &out);

/// Names the ops during which the most memory is live.
std::string describePeak(const Plan &plan);

/// Formats a time, such as "2.58 ms".
std::string duration(double microseconds);

/// Why an op is on the host, one clause for each other device.
std::string fallbackReason(const Plan &plan, const Op &op);

} // namespace tac::report
