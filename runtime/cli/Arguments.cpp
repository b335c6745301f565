#include "runtime/cli/Arguments.h"

#include "schedule/Error.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace tac::cli {

using schedule::Error;
using schedule::quote;

namespace {

int64_t countIn(const std::string &text, int64_t most) {
  int64_t count = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 1 || count > most)
    throw Error("give a whole number from 1 to " + std::to_string(most));
  return count;
}

struct Flag {
  /// `value` names the flag's value. It is empty if the flag takes none.
  std::string_view name, value, help;
  void (*apply)(Arguments &, const std::string &);
  bool mayRepeat = false;
};

using Job = Arguments::Job;
using Text = const std::string &;

const std::vector<Flag> kFlags = {
    {"litert", "LIBRARY", "The libLiteRt.so to run on, which the ai_edge_litert package has",
     [](Arguments &own, Text text) { own.litert = text; }},
    {"input", "NAME=FILE.npy", "An input, by its name in the source (default: random values)",
     [](Arguments &own, Text text) { own.inputs.push_back(text); }, true},
    {"output", "DIR", "Write the last frame's outputs there, as NAME.npy",
     [](Arguments &own, Text text) { own.output = text; }},
    {"signature", "NAME", "The signature to run (default: the first)",
     [](Arguments &own, Text text) { own.signature = text; }},
    {"frames", "N", "Run the same inputs N times (default 1)",
     [](Arguments &own, Text text) { own.frames = countIn(text, INT32_MAX); }},
    {"in-flight", "N", "Keep N frames in flight (default: what the plan needs)",
     [](Arguments &own, Text text) { own.framesInFlight = countIn(text, INT32_MAX); }},
    {"json", "FILE", "Write the measured and predicted times",
     [](Arguments &own, Text text) { own.json = text; }},
    {"trace", "FILE", "Write a trace for Perfetto",
     [](Arguments &own, Text text) { own.trace = text; }},
    {"device", "NAME=BACKEND", "Run a device on gpu, npu, xnnpack, optimized or reference",
     [](Arguments &own, Text text) {
       size_t equals = text.rfind('=');
       if (equals == std::string::npos)
         throw Error("write NAME=BACKEND, such as CPU=xnnpack");
       own.backends.backends.emplace_back(text.substr(0, equals), text.substr(equals + 1));
     },
     true},
    {"allow-cpu", "", "Let the CPU stand in for an accelerator that is missing",
     [](Arguments &own, Text) { own.backends.allowsCpu = true; }},
    {"threads", "N", "The threads of each device on the CPU (default: as scheduled)",
     [](Arguments &own, Text text) { own.backends.threads = countIn(text, kMaxThreads); }},
    {"gpu-f32", "", "Make the GPU compute in f32",
     [](Arguments &own, Text) { own.gpuInF32 = true; }},
    {"vendor-libraries", "DIR", "The folder with an NPU's dispatch library and compiler plugin",
     [](Arguments &own, Text text) { own.vendorLibraries = text; }},
    {"verbose", "", "Show LiteRT's log", [](Arguments &own, Text) { own.isVerbose = true; }},
    {"print-schedule", "", "Check the schedule and print it as plain JSON; run nothing",
     [](Arguments &own, Text) { own.job = Job::PrintSchedule; }},
    {"print-backends", "", "The same, with the back ends that apply if there is no accelerator",
     [](Arguments &own, Text) { own.job = Job::PrintBackends; }},
    {"version", "", "Print the version", [](Arguments &own, Text) { own.job = Job::PrintVersion; }},
    {"help", "", "Print this", [](Arguments &own, Text) { own.job = Job::PrintHelp; }}};

const Flag &flagNamed(std::string_view name) {
  if (auto found = std::ranges::find(kFlags, name, &Flag::name); found != kFlags.end())
    return *found;
  std::vector<std::string_view> names;
  names.reserve(kFlags.size());
  for (const Flag &flag : kFlags)
    names.push_back(flag.name);
  throw Error("there is no flag " + quote(name) + schedule::hint(name, names) + "; see --help");
}

} // namespace

Arguments parseArguments(int argc, char **argv) {
  Arguments arguments;
  std::map<std::string_view, std::string> given;
  for (int index = 1; index < argc; ++index) {
    std::string word = argv[index];
    if (!word.starts_with('-')) {
      if (!arguments.folder.empty())
        throw Error("give one folder, and not " + quote(word) + " too; see --help");
      arguments.folder = word;
      continue;
    }
    size_t equals = word.find('=');
    std::string name = word.substr(0, equals).substr(word.starts_with("--") ? 2 : 1);
    const Flag &flag = flagNamed(name == "h" ? "help" : name);
    std::string value;
    if (equals != std::string::npos)
      value = word.substr(equals + 1);
    else if (!flag.value.empty() && index + 1 < argc)
      value = argv[++index];
    try {
      if (flag.value.empty() ? equals != std::string::npos : value.empty())
        throw Error(flag.value.empty() ? "it takes no value" : "give " + std::string(flag.value));
      if (!flag.mayRepeat && given.try_emplace(flag.name, value).first->second != value)
        throw Error("it is given twice; keep one");
      flag.apply(arguments, value);
    } catch (const Error &error) {
      throw Error("--" + name + ": " + error.what());
    }
  }
  if (arguments.job == Job::PrintHelp || arguments.job == Job::PrintVersion)
    return arguments;
  if (arguments.folder.empty())
    throw Error("name a folder that tac-opt --emit-devices wrote; see --help");
  if (arguments.job == Job::Run && arguments.litert.empty())
    throw Error("name LiteRT's library with --litert; 'tac-runtime --litert-library' prints the "
                "path of the one that pip installed");
  return arguments;
}

std::string helpText() {
  constexpr size_t kColumn = 28;
  std::string text = "Runs a folder that tac-opt --emit-devices wrote, and prints measured beside "
                     "predicted time.\n"
                     "\nExamples:\n"
                     "  tac-run out --litert=libLiteRt.so --input=image=cat.npy --output=results\n"
                     "  tac-run out --litert=libLiteRt.so --frames=100 --trace=trace.json\n"
                     "\nUsage: tac-run DIR --litert=LIBRARY [FLAGS]\n\n";
  for (const Flag &flag : kFlags) {
    std::string line = "  --" + std::string(flag.name) + (flag.value.empty() ? "" : "=");
    line += flag.value;
    line.resize(kColumn, ' ');
    text.append(line).append(flag.help).append("\n");
  }
  return text;
}

} // namespace tac::cli
