#include "driver/Settings.h"

#include "plugin/Plugins.h"
#include "quantization/WeightStore.h"
#include "support/Error.h"
#include "transforms/quantize/StatisticsFile.h"

namespace tac {

llvm::Expected<PlacementSettings> extend(System system, const CompileOptions &options,
                                         mlir::MLIRContext &context) {
  plugin::Plugins plugins;
  for (const std::string &path : options.plugins)
    TAC_TRY(plugins.load(path));
  TAC_TRY(plugins.loadFor(system, options.allowsPlugins));
  TAC_TRY(plugins.bind(system));
  auto catalog = std::make_shared<RewriteCatalog>(context);
  TAC_TRY(plugins.addRewritesTo(*catalog));
  return PlacementSettings::create(
      std::move(system), std::move(catalog),
      {options.rewrites, options.enabledRewrites, options.disabledRewrites});
}

llvm::Expected<SharedSettings> loadSettings(const CompileOptions &options,
                                            mlir::MLIRContext &context) {
  struct ConstraintFlag {
    llvm::StringRef name;
    const std::vector<std::string> &values;
    Constraint::Selector selector;
    bool isPin;
  };
  const std::array<ConstraintFlag, 6> constraintFlags = {{
      {"pin", options.pins, Constraint::ByName, true},
      {"pin-op", options.opPins, Constraint::ByOp, true},
      {"pin-subgraph", options.subgraphPins, Constraint::BySubgraph, true},
      {"forbid", options.forbids, Constraint::ByName, false},
      {"forbid-op", options.opForbids, Constraint::ByOp, false},
      {"forbid-subgraph", options.subgraphForbids, Constraint::BySubgraph, false},
  }};

  if (options.config.empty()) {
    llvm::SmallVector<std::pair<llvm::StringRef, bool>> given = {
        {"emit-devices", !options.deviceFolder.empty()},
        {"composites", options.composites},
        {"report", !options.reports.empty()},
        {"overlay", !options.overlay.empty()},
        {"frontier", !options.frontier.empty()},
        {"explain", !options.explained.empty()},
        {"input-on", !options.inputDevices.empty()},
        {"output-on", !options.outputDevices.empty()},
        {"trip-count", options.tripCount.has_value()},
        {"strategy", options.solver.strategy != solver::Strategy::Optimal},
        {"enable-rewrite", !options.enabledRewrites.empty()},
        {"disable-rewrite", !options.disabledRewrites.empty()},
        {"objective=throughput", options.seeksThroughput},
        {"fail-on-fallback", options.failOnFallback}};
    for (const ConstraintFlag &flag : constraintFlags)
      given.emplace_back(flag.name, !flag.values.empty());
    for (auto [name, isGiven] : given)
      if (isGiven)
        return makeError("--{0} needs a system to plan for; add --config, such as --config=pixel4",
                         name);
    return nullptr;
  }

  auto settings = std::make_shared<PlacementSettings>();
  TAC_ASSIGN(System loaded, System::load(options.config, context));
  TAC_ASSIGN(*settings, extend(std::move(loaded), options, context));
  System &system = settings->system;
  auto devices = system.deviceNames();
  for (const ConstraintFlag &flag : constraintFlags)
    for (const std::string &value : flag.values) {
      TAC_ASSIGN(system.constraints.emplace_back(),
                 Constraint::parse(flag.name, value, flag.selector, flag.isPin, devices));
    }
  for (const std::string &value : options.inputDevices) {
    TAC_ASSIGN(system.inputs.emplace_back(), IoPlacement::parse("input-on", value, devices));
  }
  for (const std::string &value : options.outputDevices) {
    TAC_ASSIGN(system.outputs.emplace_back(), IoPlacement::parse("output-on", value, devices));
  }
  system.tripCount = options.tripCount.value_or(system.tripCount);
  system.usesRecordedTrips = !options.tripCount;
  if (system.tripCount < 1)
    return makeError("--trip-count must be 1 or more");
  settings->solver = options.solver;
  if (options.choosesPrecision)
    settings->formats.emplace(options.quantization).weights =
        std::make_shared<quantization::WeightStore>(&context);
  settings->wholeBodies = !options.deviceFolder.empty() || options.seeksThroughput;
  if (options.seeksThroughput)
    settings->concurrency = solver::Concurrency::Pipeline;
  // LiteRT runs composites one after another, and the peak of memory is that of one op at a time.
  else if (options.composites || options.memory.limit || options.memory.seeksLeast)
    settings->concurrency = solver::Concurrency::Serial;
  return settings;
}

void protectFilesOf(const CompileOptions &options, OutputFiles &outputs) {
  for (const std::string &file :
       llvm::concat<const std::string>(options.forcedRewrites, options.enabledRewrites,
                                       options.disabledRewrites, options.plugins, options.recipes))
    outputs.protect(file);
  outputs.protect(options.frontier);
  outputs.protect(options.calibration);
  if (!options.calibration.empty())
    outputs.protect(options.calibration + quantize::kStatisticsSuffix.str());
}

std::vector<std::string> filesOf(const System &system) {
  std::vector<std::string> files(system.origins.begin(), system.origins.end());
  for (const FileReference &file : system.plugins)
    files.push_back(file.path);
  for (const Device &device : system.devices)
    for (const FileReference &file : device.target.decompositions)
      files.push_back(file.path);
  return files;
}

void protectFilesOf(const System &system, OutputFiles &outputs) {
  for (const std::string &file : filesOf(system))
    outputs.protect(file);
}

} // namespace tac
