#include "report/Plan.h"

#include "support/Text.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <cmath>

namespace tac::report {

namespace {

using llvm::json::OStream;

/// Writes a number rounded to the solver's resolution, which hides floating-point noise.
void decimal(OStream &json, llvm::StringRef key, double value, const char *format = "%.4f") {
  llvm::SmallString<32> text;
  llvm::raw_svector_ostream(text) << llvm::format(format, value);
  while (text.ends_with("0") && !text.ends_with(".0"))
    text.pop_back();
  json.attributeBegin(key);
  json.rawValue(text);
  json.attributeEnd();
}

class JsonWriter {
public:
  JsonWriter(const Plan &plan, llvm::raw_ostream &out) : plan(plan), json(out, 2) {}

  void write() {
    json.object([&] {
      json.attribute("version", 1);
      json.attribute("model", validUtf8(plan.model));
      json.attribute("config", validUtf8(plan.config));
      json.attribute("strategy", solver::nameOf(plan.strategy));
      decimal(json, "total_us", plan.totalUs);
      if (plan.periodUs)
        decimal(json, "period_us", *plan.periodUs);
      decimal(json, "lower_bound_us", plan.lowerBoundUs);
      json.attribute("optimal", plan.isOptimal);
      decimal(json, "gap", plan.gap(), "%.9f");
      if (plan.serialUs) {
        decimal(json, "serial_us", *plan.serialUs);
        json.attribute("serial_optimal", plan.isSerialOptimal);
      }
      if (plan.sourceUs)
        decimal(json, "source_us", *plan.sourceUs);
      if (plan.withoutRewritesUs)
        decimal(json, "without_rewrites_us", *plan.withoutRewritesUs);
      if (plan.fileBytes)
        json.attribute("file_bytes", *plan.fileBytes);
      json.attribute("peak_bytes", plan.memory.peakBytes);
      json.attributeObject("memory", [&] { writeMemoryKeys(plan.memory); });
      if (plan.accuracy)
        writeAccuracy(*plan.accuracy);
      if (plan.frontier)
        json.attributeObject("frontier", [&] { writeFrontier(*plan.frontier); });
      json.attribute("reordered", plan.isReordered);
      json.attribute("whole_bodies", plan.hasWholeBodies);
      json.attribute("trip_count", plan.tripCount);
      json.attributeObject("baselines_us", [&] {
        for (const Baseline &baseline : plan.baselines)
          decimal(json, solver::nameOf(baseline.strategy), baseline.totalUs);
      });
      json.attributeObject("baselines_meet_constraints", [&] {
        for (const Baseline &baseline : plan.baselines)
          json.attribute(solver::nameOf(baseline.strategy), baseline.meetsConstraints);
      });
      json.attribute("host", nameOf(plan.host));
      rows("devices", plan.devices);
      rows("causes", plan.causes);
      if (plan.fallbacks)
        rows("fallbacks", *plan.fallbacks);
      json.attributeArray("subgraphs", [&] {
        for (const Subgraph &subgraph : plan.subgraphs)
          json.object([&] { writeSubgraph(subgraph); });
      });
    });
  }

private:
  llvm::StringRef nameOf(int device) const { return plan.devices[device].name; }

  /// Writes one row per line, so that plans work with grep and diff.
  template <typename Row>
  void rows(llvm::StringRef key, const std::vector<Row> &list) {
    json.attributeArray(key, [&] {
      for (const Row &row : list)
        json.rawValue([&](llvm::raw_ostream &out) {
          OStream line(out);
          line.object([&] { writeRow(line, row); });
        });
    });
  }

  void writeAccuracy(const Accuracy &accuracy) {
    if (std::isfinite(accuracy.snrDb))
      decimal(json, "expected_snr_db", accuracy.snrDb, "%.2f");
    json.attribute("noise", accuracy.isMeasured ? "measured" : "estimated");
    if (accuracy.floorDb)
      decimal(json, "floor_db", *accuracy.floorDb);
    if (!accuracy.widened.empty())
      rows("widened", accuracy.widened);
  }

  void writeMemoryKeys(const Memory &memory) {
    json.attribute("source_peak_bytes", memory.sourcePeakBytes);
    if (memory.limitBytes)
      json.attribute("limit_bytes", *memory.limitBytes);
    if (memory.orderGapBytes)
      json.attribute("order_gap_bytes", *memory.orderGapBytes);
    if (memory.arenaBytes) {
      json.attribute("arena_bytes", *memory.arenaBytes);
      json.attribute("bookkeeping_bytes", memory.bookkeepingBytes);
      json.attribute("has_offsets", memory.hasOffsets);
    }
    rows("tensors_at_peak", memory.tensorsAtPeak);
    if (memory.tiledStages.empty())
      return;
    rows("tiled_stages", memory.tiledStages);
    decimal(json, "tiling_us", memory.tilingUs);
    decimal(json, "tiling_work", memory.tilingWorkShare);
    json.attribute("tiling_bookkeeping_bytes", memory.tilingBookkeepingBytes);
  }

  static void writeRow(OStream &line, const LiveTensor &tensor) {
    line.attribute("name", validUtf8(tensor.name));
    line.attribute("bytes", tensor.bytes);
    if (tensor.isScratch)
      line.attribute("scratch", true);
  }

  static void writeRow(OStream &line, const TiledStage &stage) {
    line.attribute("first", validUtf8(stage.first));
    line.attribute("last", validUtf8(stage.last));
    line.attribute("ops", stage.ops);
    line.attribute("rows", stage.rows);
    line.attribute("columns", stage.columns);
  }

  void writeFrontier(const Frontier &frontier) {
    if (frontier.floorDb)
      decimal(json, "floor_db", *frontier.floorDb);
    rows("points", frontier.points);
  }

  static void writeRow(OStream &line, const WidenedOp &widened) {
    line.attribute("op", validUtf8(widened.op));
    line.attribute("name", validUtf8(widened.name));
    line.attribute("scheme", validUtf8(widened.scheme));
    line.attribute("reason", validUtf8(widened.reason));
  }

  static void writeRow(OStream &line, const Frontier::Point &point) {
    decimal(line, "time_us", point.timeUs);
    line.attribute("is_timed", point.isTimed);
    line.attribute("bytes", point.bytes);
    if (point.snrDb)
      decimal(line, "snr_db", *point.snrDb, "%.2f");
    line.attribute("is_chosen", point.isChosen);
  }

  void writeSubgraph(const Subgraph &subgraph) {
    json.attribute("name", validUtf8(subgraph.name));
    json.attribute("runs", subgraph.runs);
    decimal(json, "total_us", subgraph.totalUs);
    if (subgraph.periodUs)
      decimal(json, "period_us", *subgraph.periodUs);
    writesStarts = subgraph.overlaps;
    if (subgraph.overlaps)
      json.attribute("overlaps", true);
    rows("partitions", subgraph.partitions);
    rows("transfers", subgraph.transfers);
    rows("ops", subgraph.ops);
  }

  static void writeRow(OStream &line, const Device &device) {
    line.attribute("name", device.name);
    line.attribute("estimated", device.hasEstimatedCosts);
    if (device.weightBytes)
      line.attribute("weight_bytes", *device.weightBytes);
  }

  void writeRow(OStream &line, const Partition &partition) const {
    line.attribute("device", nameOf(partition.device));
    line.attribute("ops", partition.ops);
    decimal(line, "compute_us", partition.computeUs);
    decimal(line, "launch_us", partition.launchUs);
    if (partition.bodiesUs != 0)
      decimal(line, "bodies_us", partition.bodiesUs);
    line.attribute("reads", llvm::json::Array(partition.reads));
    if (writesStarts)
      decimal(line, "start_us", partition.startUs);
    if (writesStarts && !partition.after.empty())
      line.attribute("after", llvm::json::Array(partition.after));
  }

  void writeRow(OStream &line, const Transfer &transfer) const {
    line.attribute("tensor", validUtf8(transfer.tensor));
    line.attribute("from", nameOf(transfer.from));
    line.attribute("to", nameOf(transfer.to));
    line.attribute("bytes", transfer.bytes);
    decimal(line, "cost_us", transfer.costUs);
    line.attribute("before", transfer.before);
    if (writesStarts)
      decimal(line, "start_us", transfer.startUs);
  }

  void writeRow(OStream &line, const Cause &cause) const {
    line.attribute("device", nameOf(cause.device));
    line.attributeArray("kinds", [&] {
      for (const std::string &kind : cause.kinds)
        line.value(validUtf8(kind));
    });
    line.attribute("ops", cause.ops);
    line.attribute("together", cause.isJoint);
    line.attribute("reason", validUtf8(cause.reason));
    decimal(line, "gain_us", cause.gainUs);
    line.attribute("remedy", validUtf8(cause.remedy));
  }

  void writeRow(OStream &line, const Fallback &fallback) const {
    line.attribute("device", nameOf(fallback.device));
    line.attribute("op", validUtf8(fallback.kind));
    line.attribute("reason", validUtf8(fallback.reason));
    line.attribute("ops", fallback.ops);
    decimal(line, "ops_us", fallback.opsUs);
    if (fallback.gainUs)
      decimal(line, "gain_us", *fallback.gainUs);
  }

  void writeRow(OStream &line, const Op &op) const {
    auto reasons = [&](llvm::StringRef key, const Reasons &list) {
      line.attributeObject(key, [&] {
        for (const auto &[device, reason] : list)
          line.attribute(nameOf(device), validUtf8(reason));
      });
    };
    line.attribute("op", validUtf8(op.op));
    if (!op.customCode.empty())
      line.attribute("custom_code", validUtf8(op.customCode));
    line.attribute("name", validUtf8(op.name));
    line.attribute("device", nameOf(op.device));
    line.attribute("precision", op.precision);
    line.attribute("partition", op.partition);
    decimal(line, "cost_us", op.costUs);
    if (!op.costSource.empty())
      line.attribute("cost_source", op.costSource);
    line.attribute("live_bytes", op.liveBytes);
    if (op.isConstant)
      line.attribute("constant", true);
    if (op.isConversion)
      line.attribute("conversion", true);
    if (!op.rewrite.empty()) {
      line.attribute("rewrite", validUtf8(op.rewrite));
      line.attribute("rewritten_from", validUtf8(op.rewrittenFrom));
    }
    if (!op.staysFloat.empty())
      line.attribute("stays_float", validUtf8(op.staysFloat));
    reasons("unsupported", op.unsupported);
    if (!op.costedRewrites.empty())
      reasons("rewrites_not_taken", op.costedRewrites);
    if (!op.excluded.empty())
      reasons("excluded", op.excluded);
  }

  const Plan &plan;
  OStream json;
  /// Whether the subgraph that is being written overlaps.
  bool writesStarts = false;
};

} // namespace

void writeJson(const Plan &plan, llvm::raw_ostream &out) {
  JsonWriter(plan, out).write();
  out << '\n';
}

} // namespace tac::report
