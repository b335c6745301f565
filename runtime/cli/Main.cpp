// tac-run: runs an --emit-devices folder through the runtime library.
#include "runtime/cli/Inputs.h"
#include "runtime/cli/Log.h"
#include "runtime/cli/Npy.h"
#include "runtime/cli/Outputs.h"
#include "runtime/cli/Reports.h"
#include "schedule/Error.h"

#include <csignal>
#include <iostream>

using namespace tac;
using namespace tac::cli;
using schedule::Error;
using schedule::printable;

static void openPlan(run::Plan &plan, const Arguments &arguments) {
  std::vector<TacBackend> backends;
  backends.reserve(arguments.backends.backends.size());
  for (const auto &[device, backend] : arguments.backends.backends)
    backends.push_back({device.c_str(), backend.c_str()});
  const std::string &vendor = arguments.vendorLibraries;
  require(plan.openFolder(arguments.folder.c_str(),
                          {.litert = arguments.litert.c_str(),
                           .vendorLibraries = vendor.empty() ? nullptr : vendor.c_str(),
                           .allowCpu = arguments.backends.allowsCpu,
                           .gpuInF32 = arguments.gpuInF32,
                           .threads = static_cast<int>(arguments.backends.threads),
                           .framesInFlight = static_cast<int>(arguments.framesInFlight),
                           .backends = backends.data(),
                           .backendCount = backends.size()}));
}

static std::vector<std::string> filesRead(const Arguments &arguments, Inputs inputs) {
  std::filesystem::path folder = arguments.folder;
  inputs.files.push_back(arguments.litert);
  inputs.files.push_back(folder / kScheduleFile);
  for (const auto &[device, file] : readSchedule(arguments.folder).files)
    inputs.files.push_back(folder / file);
  return std::move(inputs.files);
}

static void addResults(const run::Signature &signature, const std::filesystem::path &folder,
                       Outputs &outputs) {
  std::vector<const char *> names = signature.outputNames();
  std::vector<std::string> files = fileNamesFor(names);
  outputs.addFolder(folder);
  for (size_t index = 0; index < names.size(); ++index) {
    TacTensor tensor;
    require(signature.getOutput(names[index], tensor));
    outputs.add(folder / files[index], toNpy(tensor));
  }
}

/// Returns the report, and the files that are still to be committed.
static std::string runPlan(const Arguments &arguments, std::optional<Outputs> &outputs) {
  run::Plan plan;
  openPlan(plan, arguments);
  std::string name = arguments.signature.value_or(plan.signatureName(0));
  run::Signature signature;
  require(plan.findSignature(name.c_str(), signature));
  Inputs inputs = setInputs(signature, arguments);
  Measurement measurement = measure(signature, arguments.frames);

  outputs.emplace(filesRead(arguments, inputs));
  if (!arguments.output.empty())
    addResults(signature, arguments.output, *outputs);
  if (!arguments.json.empty())
    outputs->add(arguments.json, toJson(measurement, name));
  if (!arguments.trace.empty())
    outputs->add(arguments.trace, toTrace(measurement));
  return printable(arguments.folder + (name.empty() ? "" : ", " + name)) + ": " +
         toTable(measurement) + (inputs.areRandom ? "The inputs were random.\n" : "");
}

static std::string runWithLog(const Arguments &arguments) {
  std::optional<Outputs> outputs;
  std::optional<CapturedLog> log;
  if (!arguments.isVerbose)
    log.emplace(arguments.folder);
  std::string report;
  try {
    report = runPlan(arguments, outputs);
  } catch (const Error &error) {
    std::string message = error.what();
    std::string reason = log ? log->firstError() : "";
    bool isOfLiteRt = message.find("(status ") != std::string::npos ||
                      message.find("accelerator is missing") != std::string::npos;
    throw Error(message + (isOfLiteRt && !reason.empty() ? ". LiteRT says: " + reason : ""));
  }
  log.reset();
  if (outputs)
    outputs->commit();
  return report;
}

static std::string backendsOnCpu(const Arguments &arguments) {
  Schedule schedule = readSchedule(arguments.folder);
  schedule.runtimes = schedule::loadBackends(
      schedule, arguments.backends, [](const std::string &device, const Runtime &wanted) {
        if (!wanted.isOnCpu())
          throw Error(printable(device) + " needs LiteRT's " + wanted.accelerator +
                      " accelerator, which the interpreter lacks; run the folder with tac-run");
      });
  return toJson(schedule);
}

static std::string perform(const Arguments &arguments) {
  switch (arguments.job) {
  case Arguments::Job::PrintHelp:
    return helpText();
  case Arguments::Job::PrintVersion:
    return "tac-run " TAC_VERSION "\n";
  case Arguments::Job::PrintSchedule:
    return toJson(readSchedule(arguments.folder));
  case Arguments::Job::PrintBackends:
    return backendsOnCpu(arguments);
  case Arguments::Job::Run:
    break;
  }
  return runWithLog(arguments);
}

int main(int argc, char **argv) {
  // Turn an exceeded file size limit into an ordinary write error, like a full disk.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (!(std::cout << perform(parseArguments(argc, argv)) << std::flush))
      throw Error("standard output cannot be written");
    return 0;
  } catch (const std::bad_alloc &) {
    std::cerr << "tac-run: error: out of memory; free some, or raise its limit\n";
  } catch (const std::exception &error) {
    std::cerr << "tac-run: error: " << error.what() << '\n';
  }
  return 1;
}
