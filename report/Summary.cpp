#include "report/Plan.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>

namespace tac::report {

using llvm::formatv;

std::string duration(double microseconds) {
  if (microseconds >= 1e6)
    return formatv("{0:f2} s", microseconds / 1e6);
  return microseconds >= 1e3 ? formatv("{0:f2} ms", microseconds / 1e3).str()
                             : formatv("{0:f1} us", microseconds).str();
}

static void writePrediction(const Plan &plan, llvm::raw_ostream &out) {
  out << (plan.periodUs ? "Predicted period: " : "Predicted latency: ") << duration(plan.costUs());
  for (const Baseline &baseline : plan.baselines)
    if (baseline.strategy == solver::Strategy::Host) {
      out << ", against " << duration(baseline.totalUs) << " on " << plan.devices[plan.host].name
          << " alone";
      if (plan.costUs() > 0)
        out << formatv(" ({0:f2}x)", baseline.totalUs / plan.costUs());
    }
  out << ".\n";
  if (plan.periodUs > 0)
    out << formatv("That is {0:f1} frames a second, and one frame takes {1}. ", 1e6 / plan.costUs(),
                   duration(plan.totalUs));
  else if (plan.serialUs && plan.overlaps())
    out << "Devices work at once; the best serial plan takes " << duration(*plan.serialUs) << ". ";
  if (plan.periodUs > 0 || plan.overlaps())
    out << "This needs --emit-devices and tac-run, or its library.\n";
}

static void writeClaim(const Plan &plan, llvm::raw_ostream &out) {
  llvm::StringRef scope = plan.accuracy && plan.accuracy->floorDb
                              ? "for these costs, these formats and this op order"
                              : "for these costs and this op order";
  double percent = std::ceil(plan.gap() * 1e4) / 100;
  if (plan.strategy != solver::Strategy::Optimal)
    out << "This is the " << solver::nameOf(plan.strategy) << " baseline. ";
  if (plan.isOptimal)
    out << "Proved optimal " << scope << ".";
  else if (plan.isSerialOptimal && !plan.overlaps())
    out << formatv("No serial plan is faster {0}; overlap could gain {1:f2}% at most.", scope,
                   percent);
  else
    out << formatv("Not proved optimal: a plan up to {0:f2}% faster may exist.", percent);
}

static void writeVerdict(const Plan &plan, llvm::raw_ostream &out) {
  writePrediction(plan, out);
  writeClaim(plan, out);
  if (llvm::any_of(plan.devices, [](const Device &device) { return device.hasEstimatedCosts; }))
    out << " The costs are estimates.";
  out << '\n';
  if (llvm::any_of(plan.subgraphs, [](const Subgraph &subgraph) {
        return llvm::any_of(subgraph.ops, [](const Op &op) { return op.op == "while"; });
      }))
    out << "Loops are counted as "
        << (plan.hasRecordedTrips ? "calibration saw them, or else as " : "")
        << counted(plan.tripCount, "trip") << " (see --trip-count).\n";
}

static void writeSimplification(const Plan &plan, llvm::raw_ostream &out) {
  if (plan.declinesSimplification)
    out << "Not simplified, since the graph as it came has the better plan here.\n";
  if (plan.simplification.empty())
    return;
  out << "Simplified " << plan.simplification << '.';
  if (plan.sourceUs && plan.totalUs > 0)
    out << formatv(" As it came, it takes {0} on {1} ({2:f2}x).", duration(*plan.sourceUs),
                   plan.devices[plan.host].name, *plan.sourceUs / plan.totalUs);
  out << '\n';
}

static void writeCostSources(const Plan &plan, llvm::raw_ostream &out) {
  std::map<llvm::StringRef, size_t> counts;
  for (const Subgraph &subgraph : plan.subgraphs)
    for (const Op &op : subgraph.ops)
      ++counts[op.costSource];
  std::vector<std::string> parts;
  for (auto [source, words] :
       {std::pair{"measurement", "measured"}, {"plugin", "from a plugin"}, {"fit", "from a fit"}})
    if (counts[source] != 0)
      parts.push_back(formatv("{0} {1}", counts[source], words));
  if (!parts.empty())
    out << formatv("Op costs: {0}, {1} from a formula.\n", llvm::join(parts, ", "),
                   counts["formula"]);
}

static void writeDevices(const Plan &plan, llvm::raw_ostream &out) {
  struct Use {
    size_t ops = 0, partitions = 0;
    double microseconds = 0;
  };
  std::vector<Use> uses(plan.devices.size());
  Use moves;
  for (const Subgraph &subgraph : plan.subgraphs) {
    auto runs = static_cast<double>(subgraph.runs);
    for (const Op &op : subgraph.ops)
      ++uses[op.device].ops;
    for (const Partition &partition : subgraph.partitions) {
      ++uses[partition.device].partitions;
      uses[partition.device].microseconds += (partition.computeUs + partition.launchUs) * runs;
    }
    moves.ops += subgraph.transfers.size();
    for (const Transfer &transfer : subgraph.transfers)
      moves.microseconds += transfer.costUs * runs;
  }

  std::string movesLabel = counted(moves.ops, "move");
  size_t width = std::max<size_t>(movesLabel.size(), 6);
  for (const Device &device : plan.devices)
    width = std::max(width, device.name.size());
  auto row = [&](llvm::StringRef name, auto ops, auto partitions, llvm::StringRef time) {
    out << "  " << name;
    out.indent(width - name.size()) << formatv("  {0,6}  {1,10}  {2,10}\n", ops, partitions, time);
  };
  out << '\n';
  row("Device", "Ops", "Partitions", "Time");
  for (auto [device, use] : llvm::zip_equal(plan.devices, uses))
    row(device.name, use.ops, use.partitions, use.ops == 0 ? "-" : duration(use.microseconds));
  if (moves.ops != 0)
    row(movesLabel, "", "", duration(moves.microseconds));
}

static void writeRewrites(const Plan &plan, llvm::raw_ostream &out) {
  std::map<std::pair<std::string, int>, size_t> counts;
  for (const Subgraph &subgraph : plan.subgraphs)
    for (const Op &op : subgraph.ops)
      if (!op.rewrite.empty())
        ++counts[{op.rewrite, op.device}];
  if (counts.empty())
    return;
  out << "\nRewrites";
  if (plan.withoutRewritesUs && !plan.periodUs)
    out << ", which save "
        << duration(*plan.withoutRewritesUs - plan.serialUs.value_or(plan.totalUs));
  out << ":\n";
  for (const auto &[key, count] : counts)
    out << formatv("  {0} gives {1} on {2}\n", printable(key.first), counted(count, "op"),
                   plan.devices[key.second].name);
}

static void writeFixedSizeHints(const Plan &plan, llvm::raw_ostream &out) {
  std::map<int, size_t> counts;
  for (const Subgraph &subgraph : plan.subgraphs)
    for (const Op &op : subgraph.ops)
      for (int device : op.needsFixedSizes)
        ++counts[device];
  if (counts.empty())
    return;
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (auto [device, count] : counts)
    parts.push_back(formatv("{0} on {1}", counted(count, "more op"), plan.devices[device].name));
  out << "\nIf the inputs are never resized, pass --input-shape=NAME=SIZES for each. That allows "
      << llvm::join(parts, " and ") << ".\n";
}

void writeSummary(const Plan &plan, llvm::raw_ostream &out) {
  out << printable(plan.model) << " on " << printable(plan.config) << '\n';
  writeVerdict(plan, out);
  writeSimplification(plan, out);
  writeCostSources(plan, out);
  if (plan.accuracy)
    writeAccuracy(*plan.accuracy, plan.fileBytes, out);
  writeMemory(plan, out);
  writeDevices(plan, out);
  writeCauses(plan, out);
  writeRewrites(plan, out);
  writeFixedSizeHints(plan, out);
}

} // namespace tac::report
