// Feeds bytes to the compiler as one kind of file, which TAC_FUZZ_KIND names. Any error is a right
// answer; a crash, a hang or a model that we cannot read back is not.

#include "driver/Compile.h"
#include "transforms/quantize/Recipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <cstdlib>

namespace {

using llvm::StringRef;
using tac::CompileOptions;
using tac::quantize::Scheme;

constexpr const char *kFloatModel = TAC_FUZZ_FOLDER "/model.mlir";
constexpr int64_t kWorkLimit = 200'000;

class Scratch {
public:
  Scratch() {
    if (llvm::sys::fs::createUniqueDirectory("tac-fuzz", folder))
      llvm::report_fatal_error("no temporary folder");
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { std::ignore = llvm::sys::fs::remove_directories(folder); }

  std::string path(StringRef name) const { return (folder + "/" + name).str(); }

  std::string write(StringRef name, StringRef bytes) const {
    std::error_code code;
    llvm::raw_fd_ostream(path(name), code) << bytes;
    return path(name);
  }

private:
  llvm::SmallString<128> folder;
};

const Scratch scratch; // NOLINT(bugprone-throwing-static-initialization)

/// Says whether it compiled.
bool attempt(CompileOptions options) {
  options.solver.workLimit = kWorkLimit;
  llvm::raw_null_ostream ignored;
  auto plan = tac::compile(options, ignored, ignored);
  if (!plan) {
    llvm::consumeError(plan.takeError());
    return false;
  }
  if (!StringRef(options.output).ends_with(".tflite"))
    return true;
  auto again = tac::compile({.input = options.output, .listsOps = true}, ignored, ignored);
  if (!again)
    llvm::report_fatal_error(again.takeError());
  return true;
}

CompileOptions partition(std::string model, std::string config) {
  return {.input = std::move(model),
          .output = scratch.path("out.tflite"),
          .config = std::move(config),
          .deviceFolder = scratch.path("devices"),
          .reports = {scratch.path("plan.json")}};
}

CompileOptions quantized(CompileOptions options, Scheme scheme) {
  options.quantizes = true;
  options.quantization.scheme = scheme;
  return options;
}

/// The size picks the job, so that every input stays a file that tac-opt can be given.
void model(StringRef bytes) {
  // That would fuzz MLIR's bytecode reader, which trusts its input.
  if (bytes.starts_with("ML\xefR"))
    return;
  std::string input = scratch.write("model", bytes);
  if (!attempt({.input = input, .output = scratch.path("out.tflite")}))
    return;
  constexpr std::array kSystems = {"pixel4", "coral", "ethos-u-mcu", "gpu-phone", "tac-legacy"};
  constexpr std::array kSchemes = {Scheme::Int8,    Scheme::Uint8,      Scheme::Int16x8,
                                   Scheme::Dynamic, Scheme::WeightOnly, Scheme::Fp16};
  size_t choice = bytes.size() / 4;
  CompileOptions options = partition(input, kSystems[choice % kSystems.size()]);
  options.composites = choice % 7 == 0;
  attempt(options);
  attempt(
      quantized({.input = input, .output = options.output}, kSchemes[choice % kSchemes.size()]));
}

void config(StringRef bytes) { attempt(partition(kFloatModel, scratch.write("in.json", bytes))); }

/// A profile is a cost model with measurements and fits.
void profile(StringRef bytes) {
  scratch.write("costs.json", bytes);
  config(R"({"host": "CPU", "devices": [
      {"name": "CPU", "target": "cpu", "cost_model": "costs.json"},
      {"name": "GPU", "target": "gpu-delegate", "cost_model": "pixel4-gpu"}],
      "links": [{"between": ["CPU", "GPU"], "latency_us": 1, "gb_per_s": 5}]})");
}

void calibration(StringRef bytes) {
  CompileOptions options = partition(kFloatModel, "coral");
  options.calibration = scratch.write("ranges.json", bytes);
  if (!attempt(quantized(options, bytes.size() % 3 == 0 ? Scheme::Int16x8 : Scheme::Int8)))
    return;
  options.choosesPrecision = true;
  attempt(options);
}

/// The bytes are a calibration file, a NUL, and its statistics file. The fuzzer could never guess
/// the hash of the latter, so that takes the place of the word HASH.
void statistics(StringRef bytes) {
  constexpr std::array kSchemes = {Scheme::Int8, Scheme::Dynamic, Scheme::Int4, Scheme::Int16x8};
  auto [text, binary] = bytes.split('\0');
  auto [before, after] = text.split("HASH");
  scratch.write("ranges.json.stats", binary);
  CompileOptions options{.input = kFloatModel, .output = scratch.path("out.tflite")};
  options.calibration = scratch.write(
      "ranges.json", (before + llvm::utohexstr(llvm::xxh3_64bits(binary)) + after).str());
  options.quantization.leastElements = 0;
  attempt(quantized(options, kSchemes[bytes.size() % kSchemes.size()]));
}

void recipe(StringRef bytes) {
  auto read = tac::quantize::Recipe::read(scratch.write("recipe.json", bytes));
  if (!read)
    return llvm::consumeError(read.takeError());
  CompileOptions options{.input = kFloatModel, .output = scratch.path("out.tflite")};
  options.calibration = TAC_FUZZ_FOLDER "/calibration/seed.json";
  options.quantization.rules = std::move(read->rules);
  options.quantization.interface = read->interface;
  options.quantization.leastElements = read->leastElements.value_or(0);
  attempt(quantized(options, Scheme::Float));
}

void decomposition(StringRef bytes) {
  attempt({.input = kFloatModel,
           .output = scratch.path("out.tflite"),
           .forcedRewrites = {scratch.write("library.mlir", bytes)}});
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static const llvm::StringMap<void (*)(StringRef)> kinds = {{"model", model},
                                                             {"config", config},
                                                             {"profile", profile},
                                                             {"calibration", calibration},
                                                             {"statistics", statistics},
                                                             {"recipe", recipe},
                                                             {"decomposition", decomposition}};
  const char *name = std::getenv("TAC_FUZZ_KIND");
  auto *feed = kinds.lookup(name ? name : "");
  if (!feed)
    llvm::report_fatal_error("TAC_FUZZ_KIND names no kind of file", /*gen_crash_diag=*/false);
  feed({data, size});
  return 0;
}
