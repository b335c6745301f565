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
    R"(Simplifies and quantizes a .tflite model, and places its ops on a device's CPU, GPU and NPU.

  tac-opt model.tflite --config=galaxy-s25 -o placed.tflite --emit-devices=out/ --report=plan.html
  tac-opt model.tflite --quantize=int8 --calibration=ranges.json -o int8.tflite
  tac-opt model.tflite --config=cortex-m --objective=memory -o model.cc
  tac-opt model.tflite --config=galaxy-s25 --explain=softmax
  tac-opt model.tflite -o model.mlir
  tac-opt model.mlir -tac-outline

The input is a .tflite model, MLIR text or MLIR bytecode; - is standard input. With no flag but -o
it is only converted. A flag that takes one value is an error if it is given two different ones.
)";

constexpr int64_t kStepsPerUnit = 1'000'000;
/// The system that C++ source is written for, if none is given.
constexpr const char *kFirmwareSystem = "cortex-m";

/// The texts of the flags are also the reference: docs/reference/commands.md is made from --help.
struct Flags {
  cl::OptionCategory files{"1. Compile a model"};
  cl::OptionCategory explaining{"3. Explain a plan"};
  cl::OptionCategory constraints{
      "4. Constrain a plan",
      "DEVICES is one name, or several with commas. REGEX is an unanchored POSIX extended regular\n"
      "expression, with \\d, \\w and \\s. Pins and forbids are repeatable, and add to the "
      "config's.\n"
      "One that matches no op, or leaves an op no device, is an error; a builtin that the model\n"
      "lacks may still be forbidden. They select ops as the source has them, and those on a type\n"
      "also hold for the ops that rewrites add. They pass over ops that only expand a constant."};
  cl::OptionCategory search{"5. Control the search"};
  cl::OptionCategory devices{"6. Describe a device"};
  cl::OptionCategory testing{
      "7. Run single passes",
      "Naming a pass replaces the whole pipeline, and --config then only supplies the system.\n"
      "MLIR's flags for pipelines, printing and timing work as in mlir-opt; see --help-hidden."};

  cl::opt<std::string> input{cl::Positional, cl::desc("<model.tflite|.mlir|.mlirbc|->"),
                             cl::cat(files)};
  cl::opt<std::string> output{
      "o", cl::value_desc("FILE"), cl::cat(files),
      cl::desc("Write the model as .tflite, .mlir, .mlirbc or .cc; - is standard output.\n"
               "With neither -o nor --config, MLIR goes to standard output")};
  cl::opt<std::string> config{"config", cl::value_desc("NAME|FILE"), cl::cat(files),
                              cl::desc("Plan for this system, such as galaxy-s25.\n"
                                       "A summary goes to standard error")};
  cl::opt<std::string> deviceFolder{
      "emit-devices", cl::value_desc("DIR"), cl::cat(files),
      cl::desc("Write one model per device, and schedule.json, which makes the plan binding")};
  cl::opt<bool> composites{"composites", cl::cat(files),
                           cl::desc("In -o, make each accelerator partition a composite")};
  cl::list<std::string> inputShapes{
      "input-shape", cl::value_desc("NAME=1x224x224x3"), cl::cat(files),
      cl::desc("Fix an input's sizes, so that changes may rely on them; repeatable")};
  Choice<Switch> simplify{
      "simplify", cl::cat(files), cl::desc("Fold, cancel and fuse ops; it also works alone"),
      cl::values(clEnumValN(Switch::On, "on",
                            "(default with --config or --quantize, unless --rewrites=off)"),
                 clEnumValN(Switch::Off, "off", "keep the graph as it is"))};
  cl::opt<bool> dropUnknownFields{"drop-unknown-fields", cl::cat(files),
                                  cl::desc("Accept a newer schema, and lose its new fields")};

  cl::list<std::string> reports{
      "report", cl::value_desc("FILE"), cl::cat(explaining),
      cl::desc("Write the plan as .json, .html, .csv or .dot; repeatable")};
  cl::opt<std::string> overlay{"overlay", cl::value_desc("FILE"), cl::cat(explaining),
                               cl::desc("Write the plan as node data for Model Explorer")};
  cl::opt<std::string> frontier{"frontier", cl::value_desc("FILE"), cl::cat(explaining), cl::Hidden,
                                cl::desc("Show the plans that tac-runtime tune measured")};
  cl::list<std::string> explained{
      "explain", cl::value_desc("OP"), cl::cat(explaining),
      cl::desc("Say why ops of this name, kind or pattern are where they are; repeatable")};
  cl::opt<bool> listOps{"list-ops", cl::cat(explaining),
                        cl::desc("Print each op as a line of JSON, with its subgraph, index, op,\n"
                                 "name, precision, and key for measurements")};
  cl::list<std::string> expressions{
      "evaluate", cl::value_desc("EXPRESSION"), cl::cat(explaining),
      cl::desc("List the ops with the value of this, under the key values; repeatable")};

  cl::list<std::string> pins{"pin", cl::value_desc("REGEX=DEVICES"), cl::cat(constraints),
                             cl::desc("Allow only those devices, by an op's first output's name")};
  cl::list<std::string> opPins{
      "pin-op", cl::value_desc("OP=DEVICES"), cl::cat(constraints),
      cl::desc("Pin by type: a builtin such as conv_2d, or a custom code")};
  cl::list<std::string> subgraphPins{"pin-subgraph", cl::value_desc("REGEX=DEVICES"),
                                     cl::cat(constraints),
                                     cl::desc("Pin by a subgraph's name or index")};
  cl::list<std::string> forbids{"forbid", cl::value_desc("REGEX=DEVICES"), cl::cat(constraints),
                                cl::desc("Rule out those devices, by an op's first output's name")};
  cl::list<std::string> opForbids{"forbid-op", cl::value_desc("OP=DEVICES"), cl::cat(constraints),
                                  cl::desc("Forbid by type")};
  cl::list<std::string> subgraphForbids{"forbid-subgraph", cl::value_desc("REGEX=DEVICES"),
                                        cl::cat(constraints),
                                        cl::desc("Forbid by a subgraph's name or index")};
  cl::list<std::string> inputDevices{
      "input-on", cl::value_desc("REGEX=DEVICE"), cl::cat(constraints),
      cl::desc("These inputs start there, by their tensor's or their signature's name")};
  cl::list<std::string> outputDevices{"output-on", cl::value_desc("REGEX=DEVICE"),
                                      cl::cat(constraints), cl::desc("These outputs end there")};
  cl::opt<int64_t> maxMemory{"max-memory", cl::value_desc("BYTES"), cl::cat(constraints),
                             cl::desc("Keep the peak of activation memory within this")};
  cl::opt<bool> failOnFallback{
      "fail-on-fallback", cl::cat(constraints),
      cl::desc("If any op stays on the host, list those ops, write nothing and exit with 1")};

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
  cl::opt<int64_t> tripCount{
      "trip-count", cl::value_desc("N"), cl::cat(search),
      cl::desc("Count each loop N times (default: as calibrated, as in the config, or 1)")};
  cl::opt<unsigned> workLimit{"work-limit", cl::value_desc("N"), cl::cat(search),
                              cl::init(tac::solver::Options().workLimit / kStepsPerUnit),
                              cl::desc("Stop after N million steps, of about a nanosecond each,\n"
                                       "and state the gap (default 500)")};
  Choice<Switch> rewrites{"rewrites", cl::cat(search), cl::init(Switch::On),
                          cl::desc("Rewrite ops in other ops where that pays"),
                          cl::values(clEnumValN(Switch::On, "on", "(default)"),
                                     clEnumValN(Switch::Off, "off", "keep every op as it is"))};
  cl::list<std::string> enabledRewrites{
      "enable-rewrite", cl::CommaSeparated, cl::value_desc("NAMES"), cl::cat(search),
      cl::desc("Allow these rewrites, or the decompositions in a .mlir file, on every device")};
  cl::list<std::string> disabledRewrites{"disable-rewrite", cl::CommaSeparated,
                                         cl::value_desc("NAMES"), cl::cat(search),
                                         cl::desc("Never use these rewrites")};

  tac::QuantizeFlags quantization;

  cl::opt<bool> listConfigs{"list-configs", cl::cat(devices),
                            cl::desc("List the built-in systems, targets and cost models")};
  cl::opt<std::string> printConfig{"print-config", cl::ValueOptional, cl::value_desc("NAME|FILE"),
                                   cl::cat(devices),
                                   cl::desc("Print a config with all its parts in place")};
  cl::opt<std::string> listConfigFiles{"list-config-files", cl::value_desc("NAME|FILE"),
                                       cl::cat(devices),
                                       cl::desc("List the files that a system config reads")};
  cl::opt<std::string> checkConfig{
      "check-config", cl::ValueOptional, cl::value_desc("NAME|FILE"), cl::cat(devices),
      cl::desc("Validate a config, and check that each op that it accepts has a cost.\n"
               "With a model, show each rule's verdict on each op")};
  cl::list<std::string> forcedRewrites{
      "decompose", cl::CommaSeparated, cl::value_desc("NAME|FILE"), cl::cat(devices),
      cl::desc("Apply this rewrite, or those of a .mlir file, wherever they fit")};
  cl::list<std::string> plugins{"plugin", cl::value_desc("FILE"), cl::cat(devices),
                                cl::desc("Load this library")};
  cl::opt<bool> allowPlugins{"allow-plugins", cl::cat(devices),
                             cl::desc("Let the config load the libraries that it names")};
  Choice<Switch> compilePartitions{
      "compile-partitions", cl::cat(devices), cl::init(Switch::On),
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
  cl::HideUnrelatedOptions({&flags.files, &flags.explaining, &flags.constraints, &flags.search,
                            &flags.quantization.category, &flags.devices, &flags.testing});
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
