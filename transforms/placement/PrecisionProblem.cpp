#include "transforms/placement/PrecisionProblem.h"

#include "dialect/TensorFacts.h"
#include "transforms/placement/RewriteEnumerator.h"
#include "transforms/quantize/SecondRounding.h"
#include "transforms/rewrites/ToFloat.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;

namespace tac::quantize {

namespace {

using solver::Cost;
/// By device; none where it refuses.
using Costs = SmallVector<std::optional<Cost>, 4>;

/// Precision 0 is the form that an op or a tensor has, and 1 is the other.
class Alternatives {
public:
  Alternatives(ModuleOp module, const tfl::Subgraphs &subgraphs, const PlacementSettings &settings,
               const Options &options, quantization::WeightStore &store)
      : settings(settings), system(settings.system), options(options), store(store),
        scales(Scales::propagate(module, options, store)), legalizer(settings, &subgraphs) {}

  void addChoices(ModelProblem &model) {
    for (auto [node, operation] : llvm::enumerate(model.ops)) {
      auto op = cast<tfl::Operator>(operation);
      auto candidate = [&](tfl::Operator probe, Change change) {
        Cost price = change == Change::Dequantize ? 0 : priceOfNoise(op, options);
        for (auto [device, cost] : llvm::enumerate(costsOf(probe, op)))
          if (cost && changes.try_emplace({op, device}, change).second)
            model.problem.nodes[node].choices.push_back({.device = static_cast<int>(device),
                                                         .cost = solver::add(*cost, price),
                                                         .precision = 1});
      };
      if (scales.mayQuantize(op))
        offerQuantized(op, candidate);
      else if (std::unique_ptr<Restatement> restated = rewrites::withFloatWeights().restate(op))
        for (tfl::Operator added : restated->newOps(0))
          if (!added->hasTrait<tfl::trait::Converts>())
            candidate(added, Change::Dequantize);
    }
  }

  void priceConversions(ModelProblem &model) {
    solver::Problem &problem = model.problem;
    problem.precisions = 2;
    problem.moveTables.clear();
    std::map<std::vector<Cost>, int> tables;
    for (auto [tensor, value] : llvm::zip_equal(problem.tensors, model.values)) {
      tensor.isConvertible = isFloat32(value) || quantization::parametersOf(value.getType());
      auto [entry, isNew] = tables.try_emplace(movesOf(value), tables.size());
      if (isNew)
        problem.moveTables.push_back(entry->first);
      tensor.moves = entry->second;
    }
  }

  Change changeOf(Operation *op, const solver::Choice &choice) const {
    return choice.precision == 0 ? Change::None : changes.at({op, choice.device});
  }

private:
  /// A device gets one scale for all weights only if it refuses one for each channel.
  void offerQuantized(tfl::Operator op, function_ref<void(tfl::Operator, Change)> candidate) {
    for (Change change : {Change::Quantize, Change::QuantizePerTensor}) {
      bool isPerAxis = options.isPerAxis && change == Change::Quantize;
      OpFormat format = OpFormat::of(op, scales, options, isPerAxis, store);
      Block scratch;
      if (format.whyNotRunnable(op).empty() &&
          !ruinsAlone(secondRoundingNoise(op, format, store), options))
        candidate(format.probe(op, scratch), change);
      if (!isPerAxis || op.getQuantizationSpec().weightAxis < 0)
        return;
    }
  }

  /// Of an op that is apart from the module, as it is or after a rewrite.
  Costs costsOf(tfl::Operator probe, tfl::Operator original = nullptr) const {
    Costs costs(system.devices.size());
    RewriteEnumerator enumerator(settings, legalizer);
    for (int device = 0; device < system.deviceCount(); ++device) {
      std::optional<Refusal> refusal = legalizer.whyNot(probe, device);
      SmallVector<tfl::CostedRewrite, 1> costedRewrites;
      if (original && !legalizer.hasRunTimeSizes(original))
        enumerator.find(probe, device, refusal, costedRewrites);
      auto consider = [&](double microseconds) {
        costs[device] = std::min(costs[device].value_or(solver::kMostCost), toTicks(microseconds));
      };
      for (const tfl::CostedRewrite &candidate : costedRewrites)
        consider(candidate.costUs.getValueAsDouble());
      if (!refusal)
        if (auto own = llvm::expectedToOptional(system.devices[device].costs.microseconds(probe)))
          consider(*own);
    }
    return costs;
  }

  /// A conversion runs on whichever device makes the whole move cheapest.
  std::vector<Cost> movesOf(Value tensor) const {
    // Far more expensive than any plan, with room for sums.
    constexpr Cost kImpossible = solver::kMostCost >> 16;
    Builder plain(tensor.getContext());
    Type other = quantization::parametersOf(tensor.getType()) ? plain.getF32Type()
                                                              : scales.types.lookup(tensor);
    std::array<double, 2> bytes = {tfl::byteSize(tensor), tfl::byteSize(tensor)};
    std::array<Costs, 2> conversions;
    if (Block scratch; other) {
      OpBuilder builder(tensor.getContext());
      builder.setInsertionPointToEnd(&scratch);
      Value there = createConversion(builder, tensor, other);
      Value back = createConversion(builder, there, getElementTypeOrSelf(tensor));
      bytes[1] = tfl::byteSize(there);
      conversions = {costsOf(there.getDefiningOp<tfl::Operator>()),
                     costsOf(back.getDefiningOp<tfl::Operator>())};
    }
    auto move = [&](int from, int to, int precision) {
      return toTicks(system.moveMicroseconds(from, to, bytes[precision]));
    };
    auto convert = [&](int from, int to, int precision) {
      Cost least = kImpossible;
      for (auto [index, cost] : llvm::enumerate(conversions[precision])) {
        auto via = static_cast<int>(index);
        Cost launch =
            via == from || via == to ? 0 : toTicks(system.devices[via].costs.launchMicroseconds());
        if (cost)
          least = std::min(least, move(from, via, precision) + *cost + launch +
                                      move(via, to, 1 - precision));
      }
      return least;
    };
    std::vector<Cost> table;
    for (int source = 0; source < 2 * system.deviceCount(); ++source)
      for (int destination = 0; destination < 2 * system.deviceCount(); ++destination)
        table.push_back(source % 2 == destination % 2
                            ? move(source / 2, destination / 2, source % 2)
                            : convert(source / 2, destination / 2, source % 2));
    return table;
  }

  const PlacementSettings &settings;
  const System &system;
  const Options &options;
  quantization::WeightStore &store;
  Scales scales;
  Legalizer legalizer;
  /// By (op, device).
  llvm::DenseMap<std::pair<Operation *, size_t>, Change> changes;
};

} // namespace

solver::Cost priceOfNoise(Operation *op, const Options &options) {
  // More expensive than any plan, with room for sums.
  return std::min(toTicks(options.noisePriceUs * tfl::sensitivityOf(op)), solver::kMostCost >> 20);
}

FailureOr<std::vector<Change>> solveChanges(ModuleOp module, const PlacementSettings &settings,
                                            const Options &options,
                                            quantization::WeightStore &store) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();
  Alternatives alternatives(module, *subgraphs, settings, options, store);
  FailureOr<ModelProblem> model =
      buildProblem(module, settings, [&](ModelProblem &built) { alternatives.addChoices(built); });
  if (failed(model))
    return failure();
  alternatives.priceConversions(*model);
  solver::Options search = settings.solver;
  search.strategy = solver::Strategy::Optimal;
  std::optional<solver::Plan> plan = solver::solve(model->problem, search).plan;
  if (!plan)
    return failure();
  std::vector<Change> changes;
  const solver::Assignment &choices = plan->choices;
  module.walk([&](tfl::Operator op) {
    auto node = model->nodes.find(op);
    changes.push_back(
        node == model->nodes.end()
            ? Change::None
            : alternatives.changeOf(
                  op, model->problem.nodes[node->second].choices[choices[node->second]]));
  });
  return changes;
}

} // namespace tac::quantize
