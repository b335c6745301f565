#include "driver/ConfigCheck.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "driver/ConfigText.h"
#include "driver/ModuleFiles.h"
#include "driver/Settings.h"
#include "support/Error.h"
#include "support/Text.h"
#include "targets/ConfigLayers.h"
#include "transforms/Pipelines.h"
#include "transforms/placement/Legalizer.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using llvm::formatv;

namespace tac {

namespace {

/// Returns the config as a system. A lone target or cost model is wrapped in a single device.
llvm::Expected<System> systemAround(const OpenConfig &config, MLIRContext &context) {
  if (config.kind == ConfigKind::System)
    return System::read(config.json, context);
  System system;
  Device &device = system.devices.emplace_back();
  device.name = config.kind == ConfigKind::Target ? "The target" : "The cost model";
  readConfig(config.kind, config.json, [&](const Json &layer) {
    if (config.kind == ConfigKind::Target)
      device.target = Target::read(layer, context);
    else
      device.costs = CostModel::read(layer, context);
  });
  TAC_TRY(config.json.takeError());
  return system;
}

std::string listed(ArrayRef<StringRef> kinds) {
  constexpr size_t kMaxListed = 12;
  std::string text = llvm::join(kinds.take_front(kMaxListed), ", ");
  return kinds.size() > kMaxListed ? formatv("{0} and {1} more", text, kinds.size() - kMaxListed)
                                   : text;
}

/// Checks that every supported op has a cost. Otherwise a model with that op would fail later.
llvm::Error checkCosts(const Device &device, StringRef config, ArrayRef<StringRef> builtins,
                       raw_ostream &out) {
  SmallVector<StringRef> missing;
  SmallVector<StringRef> partial;
  SmallVector<StringRef> unused;
  for (StringRef builtin : builtins) {
    CostModel::Coverage coverage = device.costs.coverageOf(builtin);
    // These ops are free on constants, which may be the only case that the device accepts.
    bool mayBeFree = builtin == "dequantize" || builtin == "densify";
    if (!device.target.hasRuleFor(builtin)) {
      if (coverage == CostModel::Coverage::Own)
        unused.push_back(builtin);
    } else if (coverage <= CostModel::Coverage::Partial) {
      (coverage == CostModel::Coverage::None && !mayBeFree ? missing : partial).push_back(builtin);
    }
  }
  if (!missing.empty())
    return makeError(R"({0}: {1} accepts {2}, and has no cost for that; add "default" to its cost )"
                     R"(model, or entries under "ops")",
                     printable(config), device.name, listed(missing));
  if (!partial.empty())
    out << "  warning: no formula covers " << listed(partial)
        << ", so some forms may have no cost\n";
  if (!unused.empty())
    out << "  note: it has costs but no rule for " << listed(unused) << '\n';
  return llvm::Error::success();
}

void describeTarget(const PlacementSettings &settings, int index, ArrayRef<StringRef> builtins,
                    raw_ostream &out) {
  const Device &device = settings.system.devices[index];
  size_t rules = llvm::count_if(builtins, [&](StringRef b) { return device.target.hasRuleFor(b); });
  out << device.name << ": accepts "
      << (rules == builtins.size() ? "every kind" : counted(rules, "kind")) << " of op\n";
  SmallVector<StringRef> own;
  for (const EnabledRewrite &choice : settings.rewrites[index])
    if (!llvm::is_contained(settings.catalog->builtIns(), choice.rewrite))
      own.push_back(choice.rewrite->name);
  if (!own.empty())
    out << "  its own rewrites: " << printable(listed(own)) << '\n';
}

void describeLinks(const System &system, raw_ostream &out) {
  for (const Link &link : system.links)
    out << formatv("{0} - {1}: moving 1 MB takes {2:f1} us\n", system.devices[link.a].name,
                   system.devices[link.b].name, system.moveMicroseconds(link.a, link.b, 1e6));
}

void showVerdicts(const PlacementSettings &settings, const tfl::Subgraphs &subgraphs, int device,
                  raw_ostream &out) {
  struct Rule {
    size_t accepted = 0;
    std::vector<std::string> lines;
  };
  Legalizer legalizer(settings, &subgraphs);
  std::map<std::string, Rule> rules;
  size_t accepted = 0;
  size_t total = 0;
  for (func::FuncOp function : subgraphs.inFileOrder())
    for (tfl::Operator op : function.getOps<tfl::Operator>()) {
      if (tfl::expandsConstant(op))
        continue;
      Rule &rule = rules[printable(tfl::displayKind(op))];
      std::optional<Refusal> refusal = legalizer.whyNot(op, device);
      std::string &line = rule.lines.emplace_back(
          formatv("{0} {1}", refusal ? "refuses" : "accepts", quote(tfl::opName(op))));
      ++total;
      if (!refusal) {
        ++rule.accepted, ++accepted;
        continue;
      }
      line += ": " + printable(refusal->message);
      for (auto [rewrite, use] : settings.rewrites[device])
        if (legalizer.rewriteForDevice(device, *rewrite, rewrite->opsWith(op)))
          line += "; accepted after " + printable(rewrite->name);
    }
  out << formatv("\n{0} accepts {1} of {2} as written:\n", settings.system.devices[device].name,
                 accepted, counted(total, "op"));
  for (const auto &[kind, rule] : rules) {
    out << formatv("  {0}: {1} of {2}\n", kind, rule.accepted, rule.lines.size());
    for (const std::string &line : rule.lines)
      out << "    " << line << '\n';
  }
}

} // namespace

llvm::Error checkConfig(const CompileOptions &options, bool showsModel, raw_ostream &out,
                        raw_ostream &log) {
  std::unique_ptr<MLIRContext> context = makeContext();
  TAC_ASSIGN(OpenConfig config, openAnyConfig(options.config, *context));
  if (showsModel && config.kind == ConfigKind::CostModel)
    return makeError("{0}: a cost model has no rules to try on a model; check the system that "
                     "names it",
                     printable(options.config));
  TAC_ASSIGN(System system, systemAround(config, *context));
  TAC_ASSIGN(PlacementSettings settings, extend(std::move(system), options, *context));

  // Buffer the report, so that nothing is printed unless the whole config is valid.
  std::string text;
  llvm::raw_string_ostream report(text);
  std::vector<StringRef> builtins = tfl::builtinNames(*context);
  report << printable(options.config) << " is a valid " << nounOf(config.kind) << ".\n";
  for (auto [index, device] : llvm::enumerate(settings.system.devices)) {
    if (config.kind != ConfigKind::CostModel)
      describeTarget(settings, static_cast<int>(index), builtins, report);
    if (config.kind == ConfigKind::System)
      TAC_TRY(checkCosts(device, options.config, builtins, report));
  }
  describeLinks(settings.system, report);

  if (showsModel) {
    TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> input, mapModel(options.input));
    Diagnostics diagnostics(*context, input->getBufferIdentifier(), log);
    TAC_ASSIGN(OwningOpRef<ModuleOp> module,
               readModule(*input, *context, options.dropUnknownFields, diagnostics));
    PassManager passes(context.get());
    addPreparationPipeline(passes, {.inputShapes = options.inputShapes,
                                    .fixesSizes = settings.system.hostTarget().hasFixedSizes});
    TAC_TRY(diagnostics.check(passes.run(*module)));
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(*module);
    TAC_TRY(diagnostics.check(subgraphs));
    for (auto [index, device] : llvm::enumerate(settings.system.devices))
      if (config.kind == ConfigKind::Target || !device.target.acceptsEverything())
        showVerdicts(settings, *subgraphs, static_cast<int>(index), report);
    TAC_TRY(diagnostics.check(success()));
  }
  out << text;
  return llvm::Error::success();
}

} // namespace tac
