#include "compat/Passes.h"
#include "driver/Compile.h"
#include "driver/ConfigCheck.h"
#include "driver/ConfigText.h"
#include "driver/ModuleFiles.h"
#include "support/Error.h"
#include "support/Text.h"
#include "tools/Command.h"
#include "tools/PluginFlags.h"
#include "tools/QuantizeFlags.h"
#include "transforms/Pipelines.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

namespace cl = llvm::cl;
using tac::Choice;
using tac::Switch;
using tac::solver::Strategy;

namespace {

constexpr const char *kOverview =
    R"(Places a .tflite model's ops on a device's CPU, GPU and DSP at the least predicted latency.

  tac-opt model.tflite --config=pixel4 -o placed.tflite --emit-devices=out/ --report=plan.json
  tac-opt model.tflite -o model.mlir      without --config: convert only
  tac-opt in.mlir -tac-outline            named passes only, as with mlir-opt
)";

constexpr int64_t kStepsPerUnit = 1'000'000;
/// The system that C++ source is written for, if none is given.
constexpr const char *kFirmwareSystem = "cortex-m";

struct Flags {
  cl::OptionCategory files{"1. Files"};
  cl::OptionCategory constraints{"2. Constraints (DEVICES is one name, or several with commas)"};
  cl::OptionCategory search{"3. Search"};
  cl::OptionCategory extensions{"5. Extensions"};
  cl::OptionCategory testing{"6. Passes"};

  cl::opt<std::string> input{cl::Positional, cl::desc("<model.tflite|.mlir|.mlirbc|->"),
                             cl::cat(files)};
  cl::opt<std::string> output{"o", cl::value_desc("FILE"), cl::cat(files),
                              cl::desc("Write the model as .tflite, .mlir, .mlirbc or .cc")};
  cl::opt<std::string> config{"config", cl::value_desc("NAME|FILE"), cl::cat(files),
                              cl::desc("Partition for this system, such as pixel4")};
  cl::opt<bool> listConfigs{"list-configs", cl::cat(files),
                            cl::desc("List the built-in systems, targets and cost models")};
  cl::opt<std::string> printConfig{"print-config", cl::ValueOptional, cl::value_desc("NAME|FILE"),
                                   cl::cat(files), cl::desc("Print a config with all its parts")};
  cl::opt<std::string> listConfigFiles{"list-config-files", cl::value_desc("NAME|FILE"),
                                       cl::cat(files),
                                       cl::desc("List the files that a system config reads")};
  cl::opt<std::string> checkConfig{
      "check-config", cl::ValueOptional, cl::value_desc("NAME|FILE"), cl::cat(files),
      cl::desc("Validate a config; with a model, show what each rule accepts")};
  cl::opt<std::string> deviceFolder{"emit-devices", cl::value_desc("DIR"), cl::cat(files),
                                    cl::desc("Write one model per device, and schedule.json")};
  cl::opt<bool> composites{"composites", cl::cat(files),
                           cl::desc("In -o, make each accelerator partition a composite")};
  cl::list<std::string> reports{"report", cl::value_desc("FILE"), cl::cat(files),
                                cl::desc("Write the plan as .json, .html, .csv or .dot")};
  cl::opt<std::string> overlay{"overlay", cl::value_desc("FILE"), cl::cat(files),
                               cl::desc("Write the plan as node data for Model Explorer")};
  cl::opt<std::string> frontier{"frontier", cl::value_desc("FILE"), cl::cat(files), cl::Hidden,
                                cl::desc("Show the plans that tac-runtime tune measured")};
  cl::list<std::string> explained{
      "explain", cl::value_desc("OP"), cl::cat(files),
      cl::desc("Say why ops of this name, kind or pattern are where they are")};
  cl::opt<bool> listOps{"list-ops", cl::cat(files),
                        cl::desc("Print each op as a line of JSON, with its key for measurements")};
  cl::list<std::string> expressions{"evaluate", cl::value_desc("EXPRESSION"), cl::cat(files),
                                    cl::desc("List the ops with the value of this")};
  cl::opt<bool> dropUnknownFields{"drop-unknown-fields", cl::cat(files),
                                  cl::desc("Accept a newer schema, and lose its new fields")};

  cl::list<std::string> inputShapes{
      "input-shape", cl::value_desc("NAME=1x224x224x3"), cl::cat(constraints),
      cl::desc("Fix an input's sizes, so that changes may rely on them")};
  cl::list<std::string> pins{"pin", cl::value_desc("REGEX=DEVICES"), cl::cat(constraints),
                             cl::desc("Run ops there, by their first output's name")};
  cl::list<std::string> opPins{"pin-op", cl::value_desc("OP=DEVICES"), cl::cat(constraints),
                               cl::desc("... by their type, such as conv_2d")};
  cl::list<std::string> subgraphPins{"pin-subgraph", cl::value_desc("REGEX=DEVICES"),
                                     cl::cat(constraints),
                                     cl::desc("... by their subgraph's name or index")};
  cl::list<std::string> forbids{"forbid", cl::value_desc("REGEX=DEVICES"), cl::cat(constraints),
                                cl::desc("Keep ops off there, by their first output's name")};
  cl::list<std::string> opForbids{"forbid-op", cl::value_desc("OP=DEVICES"), cl::cat(constraints),
                                  cl::desc("... by their type")};
  cl::list<std::string> subgraphForbids{"forbid-subgraph", cl::value_desc("REGEX=DEVICES"),
                                        cl::cat(constraints),
                                        cl::desc("... by their subgraph's name or index")};
  cl::list<std::string> inputDevices{"input-on", cl::value_desc("REGEX=DEVICE"),
                                     cl::cat(constraints), cl::desc("These inputs start there")};
  cl::list<std::string> outputDevices{"output-on", cl::value_desc("REGEX=DEVICE"),
                                      cl::cat(constraints), cl::desc("These outputs end there")};
  cl::opt<int64_t> maxMemory{"max-memory", cl::value_desc("BYTES"), cl::cat(constraints),
                             cl::desc("Keep the peak of activation memory within this")};
  cl::opt<bool> failOnFallback{"fail-on-fallback", cl::cat(constraints),
                               cl::desc("Fail and list the ops, if any stays on the host")};

  Choice<Strategy> strategy{
      "strategy", cl::cat(search), cl::init(Strategy::Optimal), cl::desc("How to place ops"),
      cl::values(clEnumValN(Strategy::Optimal, "optimal", "the cheapest plan (default)"),
                 clEnumValN(Strategy::Host, "host", "all on the host"),
                 clEnumValN(Strategy::Greedy, "greedy", "on the first device that supports each"),
                 clEnumValN(Strategy::Delegate, "delegate", "as LiteRT does with one delegate"))};
  Choice<Switch> reorder{"reorder", cl::cat(search), cl::init(Switch::On),
                         cl::desc("Reorder independent ops where that pays"),
                         cl::values(clEnumValN(Switch::On, "on", "(default)"),
                                    clEnumValN(Switch::Off, "off", "keep the source's order"))};
  cl::opt<int64_t> tripCount{"trip-count", cl::value_desc("N"), cl::cat(search),
                             cl::desc("Count each loop N times (default 1)")};
  cl::opt<unsigned> workLimit{"work-limit", cl::value_desc("N"), cl::cat(search),
                              cl::init(tac::solver::Options().workLimit / kStepsPerUnit),
                              cl::desc("Stop after N million steps (default 500)")};
  Choice<Switch> simplify{
      "simplify", cl::cat(search), cl::desc("Fold, cancel and fuse ops"),
      cl::values(clEnumValN(Switch::On, "on",
                            "(default with --config or --quantize, unless --rewrites=off)"),
                 clEnumValN(Switch::Off, "off", "keep the graph as it is"))};
  Choice<Switch> rewrites{"rewrites", cl::cat(search), cl::init(Switch::On),
                          cl::desc("Rewrite ops in other ops where that pays"),
                          cl::values(clEnumValN(Switch::On, "on", "(default)"),
                                     clEnumValN(Switch::Off, "off", "keep every op as it is"))};
  cl::list<std::string> enabledRewrites{
      "enable-rewrite", cl::CommaSeparated, cl::value_desc("NAMES"), cl::cat(search),
      cl::desc("Also allow these, or the decompositions in a .mlir file")};
  cl::list<std::string> disabledRewrites{"disable-rewrite", cl::CommaSeparated,
                                         cl::value_desc("NAMES"), cl::cat(search),
                                         cl::desc("Never use these")};

  tac::QuantizeFlags quantization;

  cl::list<std::string> forcedRewrites{
      "decompose", cl::CommaSeparated, cl::value_desc("NAME|FILE"), cl::cat(extensions),
      cl::desc("Apply this rewrite, or those of a .mlir file, wherever they fit")};
  cl::list<std::string> plugins{"plugin", cl::value_desc("FILE"), cl::cat(extensions),
                                cl::desc("Load this library")};
  cl::opt<bool> allowPlugins{"allow-plugins", cl::cat(extensions),
                             cl::desc("Let the config load the libraries that it names")};
  Choice<Switch> compilePartitions{
      "compile-partitions", cl::cat(extensions), cl::init(Switch::On),
      cl::desc("Hand partitions to the compilers that the config names"),
      cl::values(clEnumValN(Switch::On, "on", "(default)"),
                 clEnumValN(Switch::Off, "off", "keep their ops"))};

  cl::opt<bool> listPasses{"list-passes", cl::cat(testing),
                           cl::desc("List the passes; each is a flag of its name")};
  cl::opt<bool> splitInputFile{"split-input-file", cl::cat(testing),
                               cl::desc("Treat the parts between // ----- as modules")};
  cl::opt<bool> verifyDiagnostics{"verify-diagnostics", cl::cat(testing),
                                  cl::desc("Compare diagnostics with expected-* comments")};

  tac::CompileOptions toOptions() {
    tac::CompileOptions options{
        .input = input.empty() ? "-" : input.getValue(),
        .output = output,
        .config = config,
        .deviceFolder = deviceFolder,
        .composites = composites,
        .reports = reports,
        .overlay = overlay,
        .frontier = frontier,
        .explained = explained,
        .inputShapes = inputShapes,
        .pins = pins,
        .opPins = opPins,
        .subgraphPins = subgraphPins,
        .forbids = forbids,
        .opForbids = opForbids,
        .subgraphForbids = subgraphForbids,
        .inputDevices = inputDevices,
        .outputDevices = outputDevices,
        .solver = {strategy, reorder == Switch::On, workLimit * kStepsPerUnit},
        .memory = {.mayTile = rewrites == Switch::On},
        .rewrites = rewrites == Switch::On,
        .enabledRewrites = enabledRewrites,
        .disabledRewrites = disabledRewrites,
        .forcedRewrites = forcedRewrites,
        .plugins = plugins,
        .allowsPlugins = allowPlugins,
        .compilesPartitions = compilePartitions == Switch::On,
        .listsOps = listOps || !expressions.empty(),
        .expressions = expressions,
        .failOnFallback = failOnFallback,
        .dropUnknownFields = dropUnknownFields,
        .leaksMemory = true,
        .splitInputFile = splitInputFile,
        .verifyDiagnostics = verifyDiagnostics};
    if (simplify.getNumOccurrences() > 0)
      options.simplifies = simplify == Switch::On;
    if (tripCount.getNumOccurrences() > 0)
      options.tripCount = tripCount;
    if (maxMemory.getNumOccurrences() > 0)
      options.memory.limit = maxMemory;
    if (config.empty() &&
        llvm::expectedToOptional(tac::formatOfOutput(output)) == tac::ModelFormat::Firmware)
      options.config = kFirmwareSystem;
    return options;
  }
};

using tac::makeError;

llvm::Error emptyFlag(const cl::Option &flag) {
  return makeError("{0}{1} is empty; give it a value, or leave it out",
                   flag.ArgStr.size() == 1 ? "-" : "--", flag.ArgStr);
}

llvm::Error printConfig(const Flags &flags) {
  for (const cl::opt<std::string> *name : {&flags.printConfig, &flags.config, &flags.input}) {
    if (name->empty())
      continue;
    TAC_ASSIGN(std::string text, tac::printConfig(*name));
    llvm::outs() << text;
    return llvm::Error::success();
  }
  return makeError("--print-config needs a name or a file, such as --print-config=pixel4");
}

llvm::Error checkConfig(const Flags &flags, tac::CompileOptions options) {
  if (!flags.checkConfig.empty())
    options.config = flags.checkConfig;
  // As in "tac-opt --check-config system.json".
  bool isPositional = options.config.empty();
  if (isPositional)
    options.config = flags.input;
  if (options.config.empty())
    return makeError("--check-config needs a name or a file, such as --check-config=system.json");
  return tac::checkConfig(options, !isPositional && !flags.input.empty(), llvm::outs(),
                          llvm::errs());
}

llvm::Error run(Flags &flags, tac::PassAdder passes) {
  const std::array<const cl::Option *, 5> printers = {&flags.listPasses, &flags.listConfigs,
                                                      &flags.listConfigFiles, &flags.printConfig,
                                                      &flags.checkConfig};
  for (const cl::Option *flag : printers)
    if (flag->getNumOccurrences() > 0 && !flags.output.empty())
      return makeError("--{0} only prints; leave out -o, and use > FILE", flag->ArgStr);
  if (flags.listPasses) {
    mlir::printRegisteredPasses();
    return llvm::Error::success();
  }
  if (flags.listConfigs) {
    tac::listConfigs(llvm::outs());
    return llvm::Error::success();
  }
  if (flags.listConfigFiles.getNumOccurrences() > 0)
    return tac::listConfigFiles(flags.listConfigFiles, llvm::outs());
  if (flags.printConfig.getNumOccurrences() > 0)
    return printConfig(flags);
  if (flags.checkConfig.getNumOccurrences() > 0)
    return checkConfig(flags, flags.toOptions());
  if (flags.input.empty() && llvm::sys::Process::StandardInIsUserInput())
    return makeError("no model is given; see tac-opt --help");
  for (const cl::opt<std::string> *path :
       {&flags.output, &flags.config, &flags.deviceFolder, &flags.overlay,
        &flags.quantization.calibration, &flags.quantization.recipe})
    if (path->getNumOccurrences() > 0 && path->empty())
      return emptyFlag(*path);
  if (llvm::is_contained(flags.reports, ""))
    return emptyFlag(flags.reports);

  tac::CompileOptions options = flags.toOptions();
  TAC_TRY(flags.quantization.addTo(options));
  options.passes = std::move(passes);
  return tac::compile(options, llvm::outs(), llvm::errs()).takeError();
}

} // namespace

int main(int argc, char **argv) {
  tac::Command command("tac-opt", argc, argv);
  std::weak_ptr<const tac::PlacementSettings> settings;
  tac::registerPasses([&] { return settings.lock(); });
  tac::compat::registerPasses([&] { return settings.lock(); });
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::registerSymbolDCEPass();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  Flags flags;
  if (llvm::Error error = tac::preparePlugins(argc, argv))
    return command.finish(std::move(error));
  mlir::PassPipelineCLParser namedPasses("", "Passes to run");
  cl::HideUnrelatedOptions({&flags.files, &flags.constraints, &flags.search,
                            &flags.quantization.category, &flags.extensions, &flags.testing});
  cl::getRegisteredOptions()["help-list"]->setHiddenFlag(cl::ReallyHidden);
  if (llvm::Error error = tac::Command::parse(argc, argv, kOverview))
    return command.finish(std::move(error));

  auto addNamedPasses = [&](mlir::OpPassManager &passes, const auto &loaded) -> llvm::Error {
    settings = loaded;
    std::string problem;
    if (succeeded(namedPasses.addToPipeline(passes, [&](const llvm::Twine &message) {
          problem = message.str();
          return mlir::failure();
        })))
      return llvm::Error::success();
    return llvm::createStringError(llvm::StringRef(problem).trim());
  };
  return command.finish(
      run(flags, namedPasses.hasAnyOccurrences() ? addNamedPasses : tac::PassAdder()));
}
