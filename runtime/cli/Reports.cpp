#include "runtime/cli/Reports.h"

#include "schedule/Json.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

namespace tac::cli {

using schedule::JsonWriter;
using schedule::printable;

namespace {

constexpr double kUsPerSecond = 1e6;

std::optional<double> ifKnown(double predictedUs) {
  return predictedUs < 0 ? std::nullopt : std::optional(predictedUs);
}

std::string formatted(const char *format, double value) {
  std::array<char, 64> text{};
  std::ignore = std::snprintf(text.data(), text.size(), format, value);
  return text.data();
}

std::string duration(double microseconds) {
  if (microseconds >= kUsPerSecond)
    return formatted("%.2f s", microseconds / kUsPerSecond);
  if (microseconds >= 1e3)
    return formatted("%.2f ms", microseconds / 1e3);
  return microseconds < 0 ? "" : formatted("%.1f us", microseconds);
}

constexpr size_t kTextColumns = 3, kColumns = 6;
using Row = std::array<std::string, kColumns>;

Row rowOf(std::array<std::string_view, kTextColumns> names, double measured, double predicted) {
  bool hasError = predicted > 0 && measured > 0;
  return {
      printable(names[0]), printable(names[1]),
      printable(names[2]), duration(measured),
      duration(predicted), hasError ? formatted("%+.0f%%", 100 * (predicted / measured - 1)) : ""};
}

std::string aligned(const std::vector<Row> &rows) {
  std::array<size_t, kColumns> widths{};
  for (const Row &row : rows)
    for (size_t column = 0; column < kColumns; ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const Row &row : rows) {
    for (size_t column = 0; column < kColumns; ++column) {
      std::string padding(widths[column] - row[column].size(), ' ');
      text += "  " + (column < kTextColumns ? row[column] + padding : padding + row[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

class TraceWriter {
public:
  explicit TraceWriter(const Measurement &measurement) : measurement(measurement) {
    for (const TacStep &step : measurement.steps)
      tracks.try_emplace(step.device, tracks.size() + 1, step.backend);
  }

  std::string write() {
    json.object([&] { json.key("traceEvents").list([&] { writeEvents(); }); });
    return json.finish();
  }

private:
  enum Process : uint8_t { kMeasured = 1, kPredicted = 2 };

  void writeName(const char *kind, Process process, size_t track, const std::string &name) {
    json.object([&] {
      json.key("ph").text("M");
      json.key("name").text(kind);
      json.key("pid").integer(process);
      json.key("tid").integer(static_cast<int64_t>(track));
      json.key("args").object([&] { json.key("name").text(name); });
    });
  }

  void writeSpan(Process process, const TacStep &step, int64_t frame, Measurement::Span span) {
    json.object([&] {
      json.key("ph").text("X");
      json.key("name").text(step.name);
      json.key("pid").integer(process);
      json.key("tid").integer(static_cast<int64_t>(tracks.at(step.device).first));
      json.key("ts").decimal(span.first);
      json.key("dur").decimal(span.second - span.first);
      json.key("args").object([&] { json.key("frame").integer(frame); });
    });
  }

  void writeEvents() {
    for (Process process : {kMeasured, kPredicted}) {
      writeName("process_name", process, 0, process == kMeasured ? "Measured" : "Predicted");
      for (const auto &[device, track] : tracks)
        writeName("thread_name", process, track.first, device + " (" + track.second + ")");
    }
    int64_t first = measurement.frames - std::ssize(measurement.spans);
    for (size_t row = 0; row < measurement.spans.size(); ++row)
      for (size_t index = 0; index < measurement.steps.size(); ++index)
        writeSpan(kMeasured, measurement.steps[index], first + static_cast<int64_t>(row),
                  measurement.spans[row][index]);
    // One predicted frame stands under the first measured one.
    double origin = measurement.steps.empty() ? 0 : measurement.spans[0][0].first;
    double end = origin;
    for (const TacStep &step : measurement.steps) {
      double start = step.predictedStartUs < 0 ? end : origin + step.predictedStartUs;
      end = start + std::max(step.predictedUs, 0.0);
      writeSpan(kPredicted, step, first, {start, end});
    }
  }

  const Measurement &measurement;
  /// By device: its track's number, and its back end.
  std::map<std::string, std::pair<size_t, std::string>> tracks;
  JsonWriter json;
};

} // namespace

std::string toTable(const Measurement &measurement) {
  const TacStatus &status = measurement.status;
  std::vector<Row> rows = {{"Step", "Device", "Back end", "Measured", "Predicted", "Error"}};
  std::map<std::string, std::string> unscheduled;
  for (size_t index = 0; index < measurement.steps.size(); ++index) {
    const TacStep &step = measurement.steps[index];
    rows.push_back(
        rowOf({step.name, step.device, step.backend}, measurement.stepUs(index), step.predictedUs));
    if (!step.isAsScheduled)
      unscheduled[step.device] = step.backend;
  }
  // In a pipeline, a frame also waits behind others, which the plan's latency leaves out.
  bool isPipelined = status.maxFramesInFlight > 1 && measurement.frames > 1;
  rows.push_back(
      rowOf({"Latency"}, measurement.latencyUs(), isPipelined ? -1 : status.predictedUs));
  if (isPipelined)
    rows.push_back(rowOf({"Period"}, measurement.periodUs(), status.predictedPeriodUs));
  std::string text = std::to_string(measurement.frames) +
                     (measurement.frames == 1 ? " frame, " : " frames, ") +
                     formatted("%.1f", kUsPerSecond / measurement.periodUs()) + " a second";
  if (isPipelined)
    text += ", with " + std::to_string(status.maxFramesInFlight) + " in flight";
  text += "\n\n" + aligned(rows) + (unscheduled.empty() ? "" : "\n");
  for (const auto &[device, backend] : unscheduled)
    text += printable(device) + " ran on " + backend + ", which its predictions are not for.\n";
  return text;
}

std::string toJson(const Measurement &measurement, const std::string &signature) {
  JsonWriter json;
  auto writeStep = [&](size_t index) {
    const TacStep &step = measurement.steps[index];
    json.key("name").text(step.name);
    json.key("device").text(step.device);
    json.key("backend").text(step.backend);
    json.key("measured_us").decimal(measurement.stepUs(index));
    json.key("predicted_us").decimal(ifKnown(step.predictedUs));
  };
  json.object([&] {
    json.key("version").integer(1);
    json.key("signature").text(signature);
    json.key("frames").integer(measurement.frames);
    json.key("frames_in_flight").integer(measurement.status.maxFramesInFlight);
    json.key("latency_us").decimal(measurement.latencyUs());
    json.key("frames_per_s").decimal(kUsPerSecond / measurement.periodUs());
    json.key("period_us").decimal(measurement.periodUs());
    json.key("predicted_us").decimal(ifKnown(measurement.status.predictedUs));
    json.key("predicted_period_us").decimal(ifKnown(measurement.status.predictedPeriodUs));
    json.key("steps").list([&] {
      for (size_t index = 0; index < measurement.steps.size(); ++index)
        json.object([&] { writeStep(index); });
    });
  });
  return json.finish();
}

std::string toTrace(const Measurement &measurement) { return TraceWriter(measurement).write(); }

} // namespace tac::cli
