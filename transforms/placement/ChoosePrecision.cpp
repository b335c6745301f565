// The solver's mix is priced with conversions as parts of moves, which is close to the truth but is
// not it. So the mix and the uniform models are each written out and placed, and the cheapest wins.
#include "transforms/placement/ChoosePrecision.h"

#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "transforms/placement/Passes.h"
#include "transforms/placement/PrecisionProblem.h"
#include "transforms/placement/Trial.h"
#include "transforms/quantize/ApplyFormats.h"
#include "transforms/quantize/Quantize.h"
#include "transforms/quantize/SecondRounding.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::quantize {

namespace {

struct Candidate {
  std::string name;
  std::function<LogicalResult(ModuleOp)> apply;
};

class Chooser {
public:
  Chooser(ModuleOp module, const SharedSettings &settings, const Options &options,
          quantization::WeightStore &store)
      : module(module), settings(settings), options(options), store(store) {}

  LogicalResult run() {
    auto untouched = [](ModuleOp) { return success(); };
    // Ties go to the earlier, so a model changes only for a gain.
    std::array<Candidate, 4> candidates = {
        {{"as written", untouched},
         {"mixed", [&](ModuleOp copy) { return mix(copy); }},
         {"all float",
          [](ModuleOp copy) {
            dequantizeModel(copy, [](tfl::Operator) { return true; });
            return success();
          }},
         {"all " + nameOf(options.scheme).str(),
          [&](ModuleOp copy) { return quantizeModel(copy, options, store); }}}};
    const Candidate *best = candidates.data();
    double least = INFINITY;
    std::vector<std::string> figures;
    for (const Candidate &candidate : candidates)
      if (std::optional<double> cost = microsecondsOf(candidate)) {
        figures.push_back(llvm::formatv("{0} {1:f1} us", candidate.name, *cost));
        best = *cost < least ? &candidate : best;
        least = std::min(least, *cost);
      }
    if (!figures.empty())
      emitRemark(UnknownLoc::get(module.getContext()))
          << "precision: " << best->name << " is cheapest"
          << (options.noisePriceUs == 0 ? "" : " with the price of noise") << " ("
          << llvm::join(figures, ", ") << ")";
    return best->apply(module);
  }

private:
  /// None if that model cannot be made, or has no plan.
  std::optional<double> microsecondsOf(const Candidate &candidate) {
    ScopedDiagnosticHandler silent = silence(module.getContext());
    OwningOpRef<ModuleOp> copy = module.clone();
    if (failed(candidate.apply(*copy)))
      return std::nullopt;
    solver::Cost price = 0;
    copy->walk([&](tfl::Operator op) {
      if (!computesOnFloats(op))
        price = solver::add(price, priceOfNoise(op, options));
    });
    std::optional<double> cost = plannedMicroseconds(*copy, settings);
    return cost ? std::optional(*cost + toMicroseconds(price)) : cost;
  }

  LogicalResult solveOnce(ModuleOp prepared) {
    if (!changes.empty())
      return success();
    ScopedDiagnosticHandler silent = silence(module.getContext());
    OwningOpRef<ModuleOp> copy = prepared.clone();
    if (failed(runOnCopy(createAnnotate(settings), *copy)))
      return failure();
    changes = solveChanges(*copy, *settings, options, store).value_or(std::vector<Change>());
    return success(!changes.empty());
  }

  LogicalResult mix(ModuleOp target) {
    absorbTrainingOps(target, store);
    if (failed(solveOnce(target)))
      return failure();
    Scales scales = Scales::propagate(target, options, store);
    OpFormats formats;
    llvm::DenseSet<Operation *> becomingFloat;
    auto change = changes.begin();
    target.walk([&](tfl::Operator op) {
      if (*change == Change::Dequantize)
        becomingFloat.insert(op);
      else if (*change != Change::None)
        formats.insert({op, OpFormat::of(op, scales, options,
                                         options.isPerAxis && *change == Change::Quantize, store)});
      else if (scales.mayQuantize(op))
        scales.reasons[op] =
            priceOfNoise(op, options) == 0 ? "no faster quantized" : "not worth its noise";
      ++change;
    });
    if (failed(checkSecondRounding(target, formats, options, store)))
      return failure();
    if (!formats.empty())
      reportFloatOps(target, scales, formats.size());
    if (failed(applyFormats(target, formats, scales, options)))
      return failure();
    dequantizeModel(target, [&](tfl::Operator op) { return becomingFloat.contains(op); });
    return success();
  }

  ModuleOp module;
  const SharedSettings &settings;
  const Options &options;
  quantization::WeightStore &store;
  std::vector<Change> changes;
};

} // namespace

LogicalResult choosePrecisions(ModuleOp module, const SharedSettings &settings,
                               const Options &options, quantization::WeightStore &store) {
  if (failed(checkLists(module, options)))
    return failure();
  Location nowhere = UnknownLoc::get(module.getContext());
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry)) {
    emitWarning(nowhere,
                "its offline memory plan has no room for other tensors, so no type changes");
    return success();
  }
  bool hasFloatOps = false;
  bool hasRanges = false;
  module.walk([&](tfl::Operator op) {
    hasFloatOps |= computesOnFloats(op);
    hasRanges |= llvm::any_of(op->getResults(), recordedRange) ||
                 llvm::any_of(op->getResults(), tfl::isQuantized);
  });
  if (hasFloatOps && !hasRanges)
    emitWarning(nowhere, "no range is known, so no op can be quantized; pass --calibration");
  return Chooser(module, settings, options, store).run();
}

} // namespace tac::quantize
