// A finished plan as plain data. docs/outputs.md describes each field.
#pragma once

#include "solver/Solver.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace tac::report {

/// A reason for each of some devices, by the device's index.
using Reasons = llvm::SmallVector<std::pair<int, std::string>, 2>;

struct Op {
  std::string op, name, precision;
  /// Empty unless it is a custom op.
  std::string customCode;
  int device = 0;
  int partition = 0;
  double costUs = 0;
  /// "measurement", "plugin", "fit" or "formula"; empty for an op that is free.
  llvm::StringRef costSource;
  /// It expands a constant: it is free, and goes where its first reader goes.
  bool isConstant = false;
  /// It only changes the type of data.
  bool isConversion = false;
  /// The rows of the ops whose results it reads, without constants.
  llvm::SmallVector<int, 2> producers;
  Reasons unsupported;
  /// Devices that support the op, but that a constraint or shared state rules out.
  Reasons excluded;
  /// The rewrite that gave this op, and the builtin that it stands for. Empty for the model's own.
  std::string rewrite, rewrittenFrom;
  /// Why quantization left it in float; empty if it did not.
  std::string staysFloat;
  /// For each device that could run it after a rewrite, the cheapest such rewrite.
  Reasons costedRewrites;
  /// The devices that could run it if `--input-shape` fixed the sizes of the inputs.
  llvm::SmallVector<int, 0> needsFixedSizes;
};

struct Partition {
  int device = 0;
  int ops = 0;
  double computeUs = 0, launchUs = 0;
  /// Of the subgraphs that its ops call, with all their trips.
  double bodiesUs = 0;
  /// The partitions whose results it reads.
  llvm::SmallSetVector<int, 2> reads;
};

struct Transfer {
  std::string tensor;
  int from = 0, to = 0;
  double bytes = 0, costUs = 0;
  /// The first partition that needs it; one past the last for an output.
  int before = 0;
};

struct Subgraph {
  std::string name;
  /// How many times it counts towards the plan's total.
  int64_t runs = 1;
  /// One run, with the bodies that it calls.
  double totalUs = 0;
  std::vector<Op> ops;
  std::vector<Partition> partitions;
  std::vector<Transfer> transfers;
};

struct Device {
  std::string name;
  bool hasEstimatedCosts = false;
  /// Counted only where the config has a weight budget.
  std::optional<int64_t> weightBytes;
  /// It has a weight budget, or as many partitions as it may have.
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
  /// One run of each, where it is now.
  double opsUs = 0;
  /// What the whole plan would save without the rule. None if that was not worked out.
  std::optional<double> gainUs;
};

struct Plan {
  std::string model, config;
  std::vector<Device> devices;
  int host = 0;
  solver::Strategy strategy = solver::Strategy::Optimal;
  double totalUs = 0, lowerBoundUs = 0;
  /// Stated where there were rewrites to choose from, and a plan without them.
  std::optional<double> withoutRewritesUs;
  bool isOptimal = false;
  bool isReordered = false;
  bool hasWholeBodies = false;
  int64_t tripCount = 1;
  /// Whether calibration gave some loop a count of its own.
  bool hasRecordedTrips = false;
  std::vector<Baseline> baselines;
  std::vector<Subgraph> subgraphs;
  /// Worked out only for a page, since each takes a solve.
  std::optional<std::vector<Fallback>> fallbacks;

  /// The most by which a cheaper plan could exist, as a fraction of this one.
  double gap() const { return totalUs == 0 ? 0 : (totalUs - lowerBoundUs) / totalUs; }
  bool fallsBack(const Op &op) const { return op.device == host && !op.isConstant; }
};

void writeJson(const Plan &plan, llvm::raw_ostream &out);

/// A few lines for a terminal.
void writeSummary(const Plan &plan, llvm::raw_ostream &out);

/// Such as "2.58 ms".
std::string duration(double microseconds);

/// Why an op is on the host, one clause for each other device.
std::string fallbackReason(const Plan &plan, const Op &op);

} // namespace tac::report
