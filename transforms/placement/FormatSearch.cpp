#include "transforms/placement/FormatSearch.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "solver/SideConstraint.h"
#include "targets/HalfOverflow.h"
#include "transforms/placement/FormatAlternatives.h"
#include "transforms/placement/HostKernels.h"
#include "transforms/quantize/Notes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace tac {

using quantize::OpFormat;
using quantize::Scheme;

namespace {

using Formats = DenseMap<Operation *, Format>;

/// The system whose costs choose the formats when the user names none.
constexpr StringLiteral kDefaultSystem = "litert-cpu";

class FormatSearch {
public:
  FormatSearch(const ModelProblem &model, const PlacementSettings &settings)
      : model(model), settings(settings), alternatives(*model.formats),
        builder(*alternatives.builder), floor(builder.floor),
        seeksSize(builder.options.objective == quantize::Objective::Size) {
    for (Operation *op : ops())
      if (Operation *layer = builder.rounder.readers.layerTiedTo(op); model.nodes.contains(layer))
        lookupsOf[layer].push_back(op);
  }

  /// A table that a layer shares takes that layer's format if it can, so that it is stored once.
  Formats formatsOf(const solver::Assignment &choices) const {
    Formats formats;
    for (auto [op, node, index] : llvm::zip(ops(), model.problem.nodes, choices))
      formats[op] = node.choices[index].format;
    for (const auto &[layer, lookups] : lookupsOf)
      for (Operation *lookup : lookups)
        if (Format wanted = formats.lookup(layer); mayTake(lookup, wanted))
          formats[lookup] = wanted;
    return formats;
  }

  double noiseOf(const Formats &formats) const {
    return builder.noise.total([&](Operation *op) { return draftOf(op, formats.lookup(op)); });
  }

  bool accepts(double noise) const { return !seeksSize && noise <= floor.tolerated(); }

  /// Returns the best formats that were found above the floor.
  FailureOr<Formats> run() {
    auto usageOf = [&](const solver::Assignment &choices) { return noiseOf(formatsOf(choices)); };
    solver::SideConstraint constraint{estimates(), usageOf, floor.budget()};
    solver::Problem problem = withObjective(constraint.estimates);
    auto found = solver::solveWithin(problem, constraint, settings.solver);
    if (!found) {
      // This reports the constraints that no plan meets.
      FailureOr<solver::Solution> any = solveProblem(model, settings, settings.solver);
      if (failed(any))
        return failure();
      found = {any->plan->choices, 0, usageOf(any->plan->choices)}; // NOLINT(*-optional-access)
    }
    if (found->usage > floor.tolerated())
      return reportImpossible(found->usage);
    return formatsOf(found->choices);
  }

  /// Records the expected accuracy, and each op that is wider than in `narrow`.
  void record(const Formats &formats, const Formats &narrow) const {
    bool isWidened = false;
    for (Operation *op : ops())
      if (const OpFormat *from = draftOf(op, narrow.lookup(op))) {
        quantize::recordWidening(builder, cast<tfl::Operator>(op), *from,
                                 draftOf(op, formats.lookup(op)));
        isWidened |= op->hasAttr(tfl::kWidened);
      }
    quantize::recordAccuracy(builder, noiseOf(formats), (isWidened || seeksSize) && floor.isOn());
  }

private:
  ArrayRef<Operation *> ops() const {
    return ArrayRef(model.ops).take_front(model.variants.size());
  }

  const OpFormat *draftOf(Operation *op, Format format) const {
    const FormatAlternative *own = format == kAsWritten ? nullptr : alternatives.find(op, format);
    return own ? &own->format : nullptr;
  }

  bool mayTake(Operation *op, Format format) const {
    return llvm::any_of(model.problem.nodes[model.nodes.at(op)].choices,
                        [&](const solver::Choice &c) { return c.isAllowed && c.format == format; });
  }

  /// Each op is charged for all its roundings, though it may share some with its neighbours.
  std::vector<SmallVector<double, 4>> estimates() const {
    auto noiseIn = [&](Operation *op, Format format) {
      const OpFormat *own = draftOf(op, format);
      return own ? own->noise.weights + own->noise.dynamic +
                       ((own->noise.operands + own->noise.results) / 2)
                 : 0;
    };
    std::vector<SmallVector<double, 4>> all(model.problem.nodes.size());
    for (auto [op, node, own] : llvm::zip(ops(), model.problem.nodes, all))
      for (const solver::Choice &choice : node.choices) {
        own.push_back(noiseIn(op, choice.format));
        for (Operation *lookup : lookupsOf.lookup(op))
          own.back() += noiseIn(lookup, choice.format);
      }
    return all;
  }

  /// Returns the op's share of the bytes of its constants, with their scales.
  double bytesOf(Operation *op, Format format) const {
    // A file has a scale and a 64-bit zero point for each channel.
    constexpr double kBytesPerScale = 12;
    const FormatAlternative *own = format == kAsWritten ? nullptr : alternatives.find(op, format);
    double bytes = 0;
    for (auto [original, operand] :
         llvm::zip_equal(op->getOperands(), (own ? own->copy : op)->getOperands())) {
      if (!isa<TensorType>(operand.getType()) || !tfl::isConstant(operand))
        continue;
      Value stored = tfl::constantSource(operand)->getResult(0);
      double size =
          tfl::byteSize(stored) +
          (kBytesPerScale * static_cast<double>(tfl::affineOf(stored.getType()).scales.size()));
      if (IntegerAttr block = tfl::factsOf(stored).blockSize)
        size += 2 * tfl::elementCount(stored) / static_cast<double>(block.getInt());
      const quantize::WeightReaders &readers = builder.rounder.readers;
      if (Operation *layer = readers.soleLayerOf(original))
        bytes += layer == op ? size : 0;
      else
        bytes += size / static_cast<double>(std::max<size_t>(readers.of(original).size(), 1));
    }
    return bytes;
  }

  /// Makes the requested format win unless another is clearly faster. Only 8-bit data is asked for
  /// to save time, so for other schemes it does not matter that the kernels are slow.
  void preferRequested(Operation *op, solver::Node &node) const {
    Format wanted = alternatives.requestedOf(op);
    if (wanted == kAsWritten)
      return;
    const OpFormat &own = *draftOf(op, wanted);
    bool isForSpeed = own.hasQuantizedData() && own.numberFormat.scheme != Scheme::Int16x8;
    for (solver::Choice &choice : node.choices)
      for (const solver::Choice &other : node.choices)
        if (!isForSpeed && choice.format == wanted && other.device == choice.device)
          choice.cost = std::min(choice.cost, other.cost);
    for (solver::Choice &choice : node.choices)
      if (choice.format != wanted)
        choice.cost = solver::add(choice.cost, (choice.cost / 2) + 1);
  }

  /// Returns the problem with the costs that the search minimizes.
  solver::Problem withObjective(ArrayRef<SmallVector<double, 4>> noises) const {
    solver::Problem problem = model.problem;
    double ticks = 1;
    double bytes = 1;
    for (auto [op, node] : llvm::zip(ops(), problem.nodes)) {
      ticks += static_cast<double>(
          solver::multiply(node.choices.front().cost, problem.runs(node.sequence)));
      bytes += bytesOf(op, kAsWritten);
    }
    // The float weights together count as this many times the float model's latency. One who asks
    // for a scheme wants it small too. Otherwise bytes only break near ties, as for a table.
    double weight = alternatives.widensOnly ? 2 : 0.01;
    double price = (seeksSize ? 1000 : weight) * ticks / bytes;
    // With no config the costs are only a guess, so noise is not spent on a slight gain in time.
    constexpr double kWorthOfBudget = 0.5;
    bool isGuess = !seeksSize && alternatives.widensOnly && settings.system.name == kDefaultSystem;
    double noisePrice = isGuess ? kWorthOfBudget * ticks / floor.budget() : 0;
    for (auto [op, node, own] : llvm::zip(ops(), problem.nodes, noises)) {
      if (!seeksSize && alternatives.widensOnly)
        preferRequested(op, node);
      auto runs = static_cast<double>(std::max<int64_t>(problem.runs(node.sequence), 1));
      for (auto [choice, noise] : llvm::zip_equal(node.choices, own)) {
        double charge = (price * bytesOf(op, choice.format)) +
                        (noisePrice * std::min(noise, 2 * floor.budget()));
        choice.cost = solver::add(choice.cost, toTicks(charge / runs / kTicksPerMicrosecond));
      }
    }
    return problem;
  }

  LogicalResult reportImpossible(double least) const {
    const quantize::Options &options = builder.options;
    SmallVector<StringRef> causes;
    if (options.interface)
      causes.push_back("--io-type");
    if (llvm::any_of(options.rules, [](const quantize::SchemeRule &own) {
          return own.isBinding && own.format.scheme != Scheme::Float;
        }))
      causes.push_back("the formats that are set for some ops");
    if (!settings.system.constraints.empty())
      causes.push_back("the pins");
    if (settings.system.name != kDefaultSystem || causes.empty())
      causes.push_back("the devices' kernels");
    return emitError(UnknownLoc::get(builder.module.getContext()))
           << llvm::formatv(
                  "no plan meets the floor of {0} dB with {1}; the best within reach has "
                  "an expected SNR of {2:f1} dB. Lower the floor with --min-snr, or insist "
                  "with --min-snr=off",
                  llvm::format("%g", floor.toleratedDb), llvm::join(causes, " and "),
                  std::floor(10 * quantize::decibelsOf(least)) / 10)
                  .str();
  }

  const ModelProblem &model;
  const PlacementSettings &settings;
  FormatAlternatives &alternatives;
  quantize::FormatBuilder &builder;
  const quantize::AccuracyFloor &floor;
  bool seeksSize;
  llvm::MapVector<Operation *, SmallVector<Operation *, 1>> lookupsOf;
};

LogicalResult chooseFormats(PlacementSettings settings,
                            const std::shared_ptr<quantize::FormatBuilder> &builder,
                            quantize::OpFormats &formats) {
  ModuleOp module = builder->module;
  settings.formats = builder->options;
  // Such rewrites take a long time to try, and seldom decide a format. Placement still tries them.
  constexpr size_t kManyOps = 4000;
  settings.triesRewritesForSpeed = formats.size() <= kManyOps;
  if (failed(annotate(module, settings)))
    return failure();
  auto alternatives = std::make_shared<FormatAlternatives>(builder, /*widensOnly=*/true);
  FailureOr<ModelProblem> model = buildProblem(module, settings, alternatives);
  if (failed(model))
    return failure();
  FormatSearch search(*model, settings);
  FailureOr<Formats> chosen = search.run();
  if (failed(chosen))
    return failure();
  Formats requested;
  for (Operation *op : llvm::make_first_range(formats))
    requested[op] = alternatives->requestedOf(op);
  search.record(*chosen, requested);
  formats = alternatives->select(*chosen);
  module.walk([](tfl::Operator op) {
    for (StringRef name : {tfl::kSupported, tfl::kUnsupported, tfl::kCostedRewrites,
                           tfl::kNeedsFixedSizes, tfl::kWholeBodies, kHalfOverflow})
      op->removeDiscardableAttr(name);
  });
  return success();
}

} // namespace

FailureOr<bool> fixFormatsIfNeeded(ModelProblem &model, const PlacementSettings &settings,
                                   const solver::Assignment &fastest) {
  FormatSearch search(model, settings);
  Formats narrow = search.formatsOf(fastest);
  FailureOr<Formats> chosen = search.accepts(search.noiseOf(narrow)) ? narrow : search.run();
  if (failed(chosen))
    return failure();
  search.record(*chosen, narrow);
  bool differs = false;
  for (auto [op, node, index] : llvm::zip(model.ops, model.problem.nodes, fastest))
    differs |= node.choices[index].format != chosen->lookup(op);
  for (auto [op, node] : llvm::zip(model.ops, model.problem.nodes))
    for (solver::Choice &choice : node.choices)
      choice.isAllowed &= !differs || choice.format == chosen->lookup(op);
  return differs;
}

static quantize::FormatChooser formatChooserFor(SharedSettings settings) {
  return [settings = std::move(settings)](const std::shared_ptr<quantize::FormatBuilder> &builder,
                                          quantize::OpFormats &formats) -> LogicalResult {
    if (settings)
      return chooseFormats(*settings, builder, formats);
    MLIRContext *context = builder->module.getContext();
    llvm::Expected<PlacementSettings> own =
        PlacementSettings::load(kDefaultSystem, {.isOn = false}, *context);
    if (!own)
      return emitError(UnknownLoc::get(context), llvm::toString(own.takeError()));
    return chooseFormats(std::move(*own), builder, formats);
  };
}

quantize::FormatPolicy formatPolicyFor(const SharedSettings &settings) {
  return {formatChooserFor(settings), formatFilterFor(settings)};
}

} // namespace tac
