#include "schedule/Schedule.h"

#include "support/Json.h"
#include "support/MappedFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using llvm::StringRef;

namespace tac {

static constexpr llvm::StringLiteral kModelExtension = ".tflite";

static bool isSafeInFileName(char c) { return llvm::isAlnum(c) || c == '_' || c == '-'; }

void Schedule::addFile(StringRef device) {
  constexpr size_t kLongestStem = 100;
  std::string stem = device.take_front(kLongestStem).str();
  std::ranges::replace_if(stem, std::not_fn(isSafeInFileName), '_');
  // Some file systems ignore case.
  while (llvm::any_of(llvm::make_second_range(files), [&](StringRef taken) {
    return taken.equals_insensitive(stem + kModelExtension.str());
  }))
    stem += '_';
  files.emplace_back(device, stem + kModelExtension.str());
}

void Schedule::writeJson(llvm::raw_ostream &out) const {
  llvm::json::OStream json(out, 2);
  auto writeMap = [&](StringRef key, const std::vector<std::pair<std::string, std::string>> &map) {
    json.attributeObject(key, [&] {
      for (const auto &[name, value] : map)
        json.attribute(name, value);
    });
  };
  auto writeTime = [&](double microseconds) {
    json.attributeBegin("predicted_us");
    json.rawValue(llvm::formatv("{0:f4}", microseconds).str());
    json.attributeEnd();
  };
  auto writeRuntimes = [&] {
    for (const auto &[device, runtime] : runtimes)
      json.attributeObject(device, [&] {
        json.attribute("kernels", runtime.kernels);
        json.attribute("threads", runtime.threads);
        if (!runtime.delegate.empty())
          json.attribute("delegate", runtime.delegate);
      });
  };
  auto writeEntry = [&](const Entry &entry) {
    json.attribute("subgraph", entry.subgraph);
    json.attribute("signature", entry.signature);
    json.attribute("inputs", entry.inputs);
    json.attribute("outputs", entry.outputs);
    if (entry.signature) {
      writeMap("signature_inputs", entry.signatureInputs);
      writeMap("signature_outputs", entry.signatureOutputs);
    }
    writeTime(entry.predictedUs);
    json.attributeArray("steps", [&] {
      for (const Step &step : entry.steps)
        json.object([&] {
          json.attribute("device", step.device);
          json.attribute("signature", step.signature);
          json.attribute("inputs", step.inputs);
          json.attribute("outputs", step.outputs);
          writeTime(step.predictedUs);
        });
    });
  };
  json.object([&] {
    json.attribute("version", 1);
    writeMap("files", files);
    json.attributeObject("file_bytes", [&] {
      for (const auto &[file, size] : fileBytes)
        json.attribute(file, size);
    });
    if (!runtimes.empty())
      json.attributeObject("runtimes", writeRuntimes);
    json.attributeArray("entries", [&] {
      for (const Entry &entry : entries)
        json.object([&] { writeEntry(entry); });
    });
  });
  out << '\n';
}

std::vector<std::string> scheduledFiles(StringRef folder) {
  std::string path = (folder + "/" + kScheduleFile).str();
  auto file =
      llvm::sys::fs::is_regular_file(path) ? llvm::expectedToOptional(mapFile(path)) : std::nullopt;
  auto schedule =
      file ? llvm::expectedToOptional(Json::parse((*file)->getBuffer(), path)) : std::nullopt;
  std::vector<std::string> names;
  if (!schedule || !(*schedule)["entries"].isArray())
    return names;
  for (const auto &[device, entry] : (*schedule)["files"].members()) {
    std::string name = entry.string();
    uint64_t size = 0;
    // Accept only names that `addFile` could have generated.
    if (StringRef stem = name; stem.consume_back(kModelExtension) &&
                               llvm::all_of(stem, isSafeInFileName) &&
                               !llvm::sys::fs::file_size(folder + "/" + name, size) &&
                               std::cmp_equal(size, (*schedule)["file_bytes"][name].integer(0)) &&
                               !llvm::is_contained(names, name))
      names.push_back(name);
  }
  names.emplace_back(kScheduleFile);
  return names;
}

} // namespace tac
