#include "schedule/Schedule.h"

#include "schedule/Json.h"

namespace tac {

namespace {

class ScheduleWriter {
public:
  std::string write(const Schedule &schedule) {
    json.object([&] {
      json.key("version").integer(1);
      member("files", schedule.files);
      member("file_bytes", schedule.fileBytes);
      if (!schedule.runtimes.empty())
        member("runtimes", schedule.runtimes);
      member("entries", schedule.entries);
    });
    return json.finish();
  }

private:
  template <typename Value>
  void member(std::string_view key, const Value &own) {
    json.key(key);
    value(own);
  }
  void member(std::string_view key, std::optional<double> microseconds) {
    if (microseconds)
      json.key(key).decimal(microseconds);
  }

  void value(const std::string &text) { json.text(text); }
  void value(uint64_t number) { json.integer(static_cast<int64_t>(number)); }

  template <typename Item>
  void value(const std::vector<Item> &items) {
    json.list([&] {
      for (const Item &item : items)
        value(item);
    });
  }

  template <typename Value>
  void value(const Schedule::Map<Value> &map) {
    json.object([&] {
      for (const auto &[key, own] : map)
        member(key, own);
    });
  }

  void value(const Runtime &runtime) {
    json.object([&] {
      if (!runtime.isOnCpu())
        member("accelerator", runtime.accelerator);
      member("kernels", runtime.kernels);
      json.key("threads").integer(runtime.threads);
      if (!runtime.delegate.empty())
        member("delegate", runtime.delegate);
    });
  }

  void value(const Schedule::Step &step) {
    json.object([&] {
      member("device", step.device);
      member("signature", step.signature);
      member("inputs", step.inputs);
      member("outputs", step.outputs);
      member("predicted_us", step.predictedUs);
      member("start_us", step.startUs);
      if (!step.after.empty())
        member("after", step.after);
      json.key("stateful").boolean(step.isStateful);
      json.key("fixed_sizes").boolean(step.hasFixedSizes);
    });
  }

  void value(const Schedule::Entry &entry) {
    json.object([&] {
      member("subgraph", entry.subgraph);
      if (entry.signature)
        member("signature", *entry.signature);
      else
        json.key("signature").null();
      member("inputs", entry.inputs);
      member("outputs", entry.outputs);
      if (entry.signature) {
        member("signature_inputs", entry.signatureInputs);
        member("signature_outputs", entry.signatureOutputs);
      }
      member("predicted_us", entry.predictedUs);
      member("period_us", entry.periodUs);
      if (entry.isConcurrent)
        json.key("concurrent").boolean(true);
      member("steps", entry.steps);
    });
  }

  schedule::JsonWriter json;
};

} // namespace

std::string toJson(const Schedule &schedule) { return ScheduleWriter().write(schedule); }

} // namespace tac
