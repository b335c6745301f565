#include "driver/PlanReport.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "report/Formats.h"
#include "support/Error.h"
#include "support/Text.h"

using namespace mlir;

namespace tac {

namespace {

class Describer {
public:
  Describer(const Placement &placement, const System &system)
      : model(placement.model), problem(model.problem), score(placement.solution.score),
        plan(placement.solution.plan.value_or(solver::Plan())), system(system),
        names(system.deviceNames()) {}

  std::vector<report::Subgraph> subgraphs() const {
    std::vector<report::Subgraph> result;
    llvm::DenseMap<func::FuncOp, int> sequences;
    for (func::FuncOp function : model.subgraphs.inFileOrder()) {
      sequences[function] = static_cast<int>(result.size());
      result.push_back(describe(function, sequences[function]));
    }
    // Visit bodies before their callers, so that a body's total is complete when it is added.
    std::vector<solver::Cost> totals(result.size());
    for (func::FuncOp function : llvm::reverse(model.subgraphs.callersFirst())) {
      auto own = sequences.find(function);
      if (own == sequences.end())
        continue;
      solver::Cost total = solver::add(totals[own->second], score.sequences[own->second].total());
      result[own->second].totalUs = toMicroseconds(total);
      for (Operation *caller : model.subgraphs.callersOf(function))
        if (auto node = model.nodes.find(caller); node != model.nodes.end()) {
          int outer = problem.nodes[node->second].sequence;
          solver::Cost allTrips = solver::multiply(total, bodyRuns(caller, system));
          totals[outer] = solver::add(totals[outer], allTrips);
          result[outer].partitions[tfl::partitionOf(caller)].bodiesUs += toMicroseconds(allTrips);
        }
    }
    return result;
  }

private:
  double costOf(int node) const {
    return toMicroseconds(problem.nodes[node].choices[plan.choices[node]].cost);
  }

  report::Subgraph describe(func::FuncOp function, int sequence) const {
    report::Subgraph subgraph{tfl::subgraphName(function).str(), problem.runs(sequence)};
    subgraph.ops.reserve(plan.order[sequence].size());
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      subgraph.ops.push_back(describe(op));
    for (const solver::Partition &partition : score.sequences[sequence].partitions) {
      report::Partition &row = subgraph.partitions.emplace_back();
      row.device = partition.device;
      row.ops = partition.ops;
      row.launchUs = partition.isLaunched ? toMicroseconds(problem.devices[row.device].launch) : 0;
      for (int position = partition.begin; position < partition.end; ++position)
        row.computeUs += costOf(plan.order[sequence][position]);
    }
    addEdges(function, subgraph);
    for (const solver::Move &move : score.sequences[sequence].transfers) {
      Value tensor = model.values[move.tensor];
      subgraph.transfers.push_back({tfl::tensorName(tensor).str(), move.sourceDevice,
                                    move.destinationDevice, tfl::byteSize(tensor),
                                    toMicroseconds(move.cost),
                                    firstReader(tensor, move.destinationDevice, subgraph)});
    }
    return subgraph;
  }

  static void addEdges(func::FuncOp function, report::Subgraph &subgraph) {
    llvm::DenseMap<Operation *, int> rows;
    for (auto [index, op] : llvm::enumerate(function.getOps<tfl::Operator>())) {
      report::Op &row = subgraph.ops[index];
      if (row.isConstant)
        continue;
      rows[op] = static_cast<int>(index);
      for (Value operand : op->getOperands()) {
        auto producer = rows.find(operand.getDefiningOp());
        if (producer == rows.end() || llvm::is_contained(row.producers, producer->second))
          continue;
        row.producers.push_back(producer->second);
        if (int source = subgraph.ops[producer->second].partition; source != row.partition)
          subgraph.partitions[row.partition].reads.insert(source);
      }
    }
  }

  static int firstReader(Value tensor, int device, const report::Subgraph &subgraph) {
    auto first = static_cast<int>(subgraph.partitions.size());
    for (Operation *user : tensor.getUsers())
      if (int partition = tfl::partitionOf(user);
          partition != tfl::kNoPartition && subgraph.partitions[partition].device == device)
        first = std::min(first, partition);
    return first;
  }

  report::Reasons costedRewritesOf(int node) const {
    report::Reasons costedRewrites;
    for (int device = 0; device < system.deviceCount(); ++device) {
      const solver::Choice *cheapest = nullptr;
      for (const solver::Choice &choice : problem.nodes[node].choices)
        if (choice.format == kAsWritten && model.variants[node][choice.variant].rewrite.rewrite &&
            choice.device == device && (!cheapest || choice.cost < cheapest->cost))
          cheapest = &choice;
      if (cheapest)
        costedRewrites.emplace_back(device,
                                    model.variants[node][cheapest->variant].rewrite.rewrite.str());
    }
    return costedRewrites;
  }

  report::Op describe(tfl::Operator op) const {
    report::Op row{op.getBuiltinName().str(), tfl::opName(op).str(), tfl::precisionOf(op).str()};
    if (row.op == "custom")
      row.customCode = tfl::displayKind(op).str();
    row.device = static_cast<int>(llvm::find(names, tfl::deviceOf(op).getValue()) - names.begin());
    row.partition = tfl::partitionOf(op);
    if (auto reason = op->getAttrOfType<StringAttr>(tfl::kStaysFloat))
      row.staysFloat = reason.str();
    auto node = model.nodes.find(op);
    row.isConstant = node == model.nodes.end();
    row.isConversion = !row.isConstant && op->hasTrait<tfl::trait::Converts>();
    row.costUs = row.isConstant ? 0 : costOf(node->second);
    if (!row.isConstant)
      row.costSource = nameOf(system.devices[row.device].costs.sourceFor(op));
    if (auto origin = tfl::readRecord<tfl::Origin>(op->getDiscardableAttr(tfl::kOrigin));
        origin.rewrite && origin.from) {
      row.rewrite = origin.rewrite.str();
      row.rewrittenFrom = origin.from.str();
    }
    if (!row.isConstant && !model.ops[node->second])
      row.costUs = toMicroseconds(
          toTicks(llvm::cantFail(system.devices[row.device].costs.microseconds(op))));
    else if (!row.isConstant)
      row.costedRewrites = costedRewritesOf(node->second);
    auto unsupported = op->getAttrOfType<DictionaryAttr>(tfl::kUnsupported);
    auto resized = op->getAttrOfType<ArrayAttr>(tfl::kNeedsFixedSizes);
    for (int device = 0; device < system.deviceCount(); ++device) {
      if (device == row.device)
        continue;
      bool needsFixedSizes =
          resized && llvm::is_contained(resized, StringAttr::get(op.getContext(), names[device]));
      if (needsFixedSizes)
        row.needsFixedSizes.push_back(device);
      if (auto reason = unsupported ? unsupported.getAs<StringAttr>(names[device]) : nullptr)
        row.unsupported.emplace_back(
            device,
            reason.str() + (needsFixedSizes ? " (it could run there with --input-shape)" : ""));
      if (!row.isConstant && model.exclusions.contains({node->second, device}))
        row.excluded.emplace_back(device, model.exclusions.lookup({node->second, device}));
    }
    return row;
  }

  const ModelProblem &model;
  const solver::Problem &problem;
  const solver::Score &score;
  solver::Plan plan;
  const System &system;
  SmallVector<StringRef> names;
};

} // namespace

static void addTiming(const Placement &placement, std::vector<report::Subgraph> &subgraphs) {
  const solver::Solution &solution = placement.solution;
  solver::Timing timing = solution.concurrent ? solution.concurrent->timing
                                              : solver::timingOf(placement.model.problem, {},
                                                                 planOf(placement), solution.score);
  for (auto [subgraph, entry] : llvm::zip_equal(subgraphs, timing.entries)) {
    if (entry.loads.empty())
      continue;
    subgraph.overlaps = entry.overlaps;
    subgraph.totalUs = toMicroseconds(entry.length);
    if (solution.isPipelined())
      subgraph.periodUs = toMicroseconds(entry.period());
    for (auto [row, own] : llvm::zip_equal(subgraph.partitions, entry.partitions)) {
      row.startUs = toMicroseconds(own.start);
      row.hasState = own.hasState;
      for (int earlier : own.predecessors)
        if (!row.reads.contains(earlier))
          row.after.push_back(earlier);
    }
    for (auto [row, start] : llvm::zip_equal(subgraph.transfers, entry.transferStarts))
      row.startUs = toMicroseconds(start);
  }
}

report::Plan describePlacement(const Placement &placement, const PlacementSettings &settings) {
  const System &system = settings.system;
  const solver::Solution &solution = placement.solution;
  report::Plan plan;
  plan.config = system.name;
  plan.host = system.host;
  for (auto [device, bytes] : llvm::zip_equal(system.devices, solution.score.weightBytes))
    plan.devices.push_back({device.name, device.costs.isEstimate(),
                            device.maxWeightBytes ? std::optional(bytes) : std::nullopt});
  plan.strategy = settings.solver.strategy;
  plan.totalUs = toMicroseconds(solution.latency());
  if (solution.isPipelined())
    plan.periodUs = toMicroseconds(solution.cost());
  else if (solution.concurrent) {
    plan.serialUs = toMicroseconds(solution.concurrent->serialTotal);
    plan.isSerialOptimal = solution.concurrent->isSerialOptimal;
  }
  plan.lowerBoundUs = toMicroseconds(solution.lowerBound);
  if (solution.withoutRewrites)
    plan.withoutRewritesUs = toMicroseconds(*solution.withoutRewrites);
  plan.isOptimal = solution.isOptimal();
  // Nodes are numbered in the order of the source.
  plan.isReordered = solution.plan && !llvm::all_of(solution.plan->order, std::ranges::is_sorted);
  plan.hasWholeBodies = settings.wholeBodies;
  plan.tripCount = system.tripCount;
  plan.hasRecordedTrips =
      system.usesRecordedTrips && llvm::any_of(placement.model.ops, [](mlir::Operation *op) {
        return op && op->hasAttr(tfl::kTrips);
      });
  for (const solver::Baseline &baseline : solution.baselines)
    plan.baselines.push_back(
        {baseline.strategy, toMicroseconds(baseline.cost), baseline.meetsConstraints});
  plan.subgraphs = Describer(placement, system).subgraphs();
  addTiming(placement, plan.subgraphs);
  for (int index = 0; index < system.deviceCount(); ++index) {
    const Device &device = system.devices[index];
    auto reachesCap = [&](const report::Subgraph &subgraph) {
      return device.maxPartitions ==
             std::ranges::count(subgraph.partitions, index, &report::Partition::device);
    };
    plan.devices[index].mayBeFull =
        device.maxWeightBytes || llvm::any_of(plan.subgraphs, reachesCap);
  }
  return plan;
}

llvm::Error refuseFallbacks(const report::Plan &plan) {
  std::string list;
  size_t count = 0;
  for (const report::Subgraph &subgraph : plan.subgraphs)
    for (const report::Op &op : subgraph.ops)
      if (plan.fallsBack(op)) {
        list += llvm::formatv("\n  {0} {1} - {2}", printable(op.op), quote(op.name),
                              report::fallbackReason(plan, op));
        ++count;
      }
  if (count == 0)
    return llvm::Error::success();
  return makeError("--fail-on-fallback: {0} would stay on {1}:{2}", counted(count, "op"),
                   plan.devices[plan.host].name, list);
}

} // namespace tac
