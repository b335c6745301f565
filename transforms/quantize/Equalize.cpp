// A positive factor on a channel passes through a ReLU, so one layer can apply it and the next undo
// it at no cost. Elsewhere a `mul` applies it, and an `add` may centre the channel, which is worth
// their time only where much noise is at stake. quantization/Equalization.h chooses the factors.
#include "transforms/quantize/Equalize.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/quantize/ChannelScaling.h"
#include "transforms/quantize/FormatBuilder.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

using quantization::ChannelStatistics;
using quantization::Equalization;

namespace {

/// A change must leave at most this share of the noise of its layers.
constexpr double kWorthEqualizing = 0.75;
/// Added ops must remove at least this share of the noise of all layers.
constexpr double kWorthOps = 0.01;

struct Candidate {
  ScalingSite site;
  Equalization before, after;

  double gain() const { return before.noise() - after.noise(); }
  bool isWorthIt() const { return after.noise() < kWorthEqualizing * before.noise(); }
};

/// Finds the sites of a module that does not change meanwhile, and the best change at each.
class SiteFinder {
public:
  SiteFinder(ModuleOp module, const Options &options, quantization::WeightStore &store,
             bool mayStayFloat)
      : builder(module, options, store), rounder(builder.rounder), store(store),
        mayStayFloat(mayStayFloat) {
    module.walk([&](tfl::Operator op) {
      if (const ChannelStatistics *input = rounder.statisticsOf(op);
          input && input->isRepresentative())
        if (std::optional<Layer> layer = Layer::of(op); layer && mayChange(*layer))
          layers.push_back(*layer);
    });
  }

  /// Returns the sites between two layers. No layer is in two of them.
  SmallVector<Candidate, 0> betweenLayers() {
    SmallVector<Candidate, 0> candidates;
    llvm::DenseSet<Operation *> taken;
    for (const Layer &reader : layers)
      if (std::optional<Layer> writer = writerOf(reader); writer && !taken.contains(writer->op))
        if (Candidate own = measure({{reader}, writer});
            own.isWorthIt() && own.gain() > leastGainFor(reader)) {
          taken.insert(reader.op);
          candidates.push_back(std::move(own));
        }
    return candidates;
  }

  /// Returns the sites that are worth added ops.
  SmallVector<Candidate, 0> withAddedOps() {
    llvm::MapVector<Value, ScalingSite> sites;
    for (const Layer &layer : layers)
      if (maySmooth(layer)) {
        ScalingSite &site = sites[layer.input->get()];
        site.readers.push_back(layer);
        for (OpOperand *use : rounder.readers.of(layer.weights->get()))
          if (use != layer.weights)
            site.lookups.push_back(use->getOwner());
      }
    SmallVector<Candidate, 0> candidates;
    double total = 0;
    for (auto &[tensor, site] : sites)
      total += candidates.emplace_back(measure(std::move(site))).before.noise();
    // Far under the floor the ops are not needed, and far over it the layers will stay float.
    constexpr double kHopeless = 300;
    double budget = builder.floor.budget();
    if (mayStayFloat && (total < budget / 2 || total > kHopeless * budget))
      return {};
    llvm::erase_if(candidates, [&](const Candidate &own) {
      return !own.isWorthIt() || own.gain() < kWorthOps * std::min(total, budget);
    });
    return candidates;
  }

  /// Returns the layers that lack a bias, although rounding would shift their results' means.
  SmallVector<Layer> inNeedOfBias() {
    auto sumOfSquares = [](ArrayRef<float> values) {
      return llvm::sum_of(llvm::map_range(values, [](double own) { return own * own; }));
    };
    return llvm::filter_to_vector(layers, [&](const Layer &layer) {
      const ChannelStatistics &input = *rounder.statisticsOf(layer.op);
      return builder.options.correctsBias && isa<tfl::FullyConnectedOp>(*layer.op) && layer.bias &&
             !layer.biasValue() && builder.floor.isStrict() && !mayStayFloat &&
             sumOfSquares(input.means) > sumOfSquares(input.spreads);
    });
  }

private:
  /// Quantized data may saturate on other samples where a channel is scaled up. That risk is taken
  /// only for a good share of the noise that the floor allows.
  double leastGainFor(const Layer &reader) {
    constexpr double kShare = 0.1, kDefaultBudget = 0.01;
    return needsRanges(builder.requested(reader.op).format.scheme)
               ? kShare * std::min(builder.floor.budget(), kDefaultBudget)
               : 0;
  }

  /// Whether the layer will be quantized, and its constants can be replaced without being copied.
  bool mayChange(const Layer &layer) {
    Value weights = layer.weights->get();
    Type stored = getElementTypeOrSelf(tfl::constantSource(weights)->getResult(0));
    const quantization::FloatConstant *values = store.floats(weights);
    Scheme scheme = builder.requested(layer.op).format.scheme;
    if (!values || !isFloat32(weights) || !isFloat32(layer.input->get()) ||
        (!stored.isF32() && (!stored.isF16() || mayStayFloat)) || !layer.axis() ||
        tfl::describeTensor(tfl::constantSource(weights)->getResult(0)).sparsity ||
        !std::isfinite(store.ranges(weights, std::nullopt).front().width()) ||
        layer.op->getNumResults() != 1 || builder.wholeNumbers.mustStayFloat(layer.op))
      return false;
    if (!needsRanges(scheme) &&
        (scheme != Scheme::Dynamic || std::cmp_less(values->count, builder.options.leastElements)))
      return false;
    const quantization::FloatConstant *bias =
        layer.biasValue() ? store.floats(layer.biasValue()) : nullptr;
    if (layer.biasValue() && (!bias || bias->shape.empty() ||
                              bias->shape.back() != values->shape[layer.axis().value_or(0)] ||
                              std::cmp_not_equal(bias->count, bias->shape.back())))
      return false;
    return llvm::all_of(rounder.readers.of(weights), [&](OpOperand *use) {
      auto gather = dyn_cast<tfl::GatherOp>(use->getOwner());
      return use == layer.weights ||
             (tableOf(use->getOwner()) == use && values->shape.size() == 2 &&
              (!gather || (gather.getAxis() == 0 && gather.getBatchDims().value_or(0) == 0)) &&
              tfl::rankOf(use->getOwner()->getResult(0)).value_or(INT_MAX) <= 4);
    });
  }

  bool hasWholeRows(const Layer &layer) {
    auto type = dyn_cast<RankedTensorType>(layer.input->get().getType());
    return type && type.getRank() > 0 &&
           type.getShape().back() == store.floats(layer.weights->get())->shape.back();
  }

  /// Whether the op keeps the channels, the greatest value of each, and any positive factor on
  /// them.
  static bool passesFactors(Operation *op, bool isRectified) {
    auto before = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
    auto after = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (!before || !after || before.getRank() == 0 || after.getRank() == 0 ||
        before.getShape().back() != after.getShape().back())
      return false;
    if (auto pool = dyn_cast<tfl::MaxPool2DOp>(op))
      return isRectified && pool.getFusedActivationFunction() == "NONE";
    return isa<tfl::ReshapeOp>(op) || (isa<tfl::PadOp>(op) && op->getNumOperands() == 2);
  }

  std::optional<Layer> writerOf(const Layer &reader) {
    if (!hasWholeRows(reader) || rounder.readers.isLookedUp(reader.weights->get()))
      return std::nullopt;
    SmallVector<Operation *, 2> between;
    Value tensor = reader.input->get();
    while (tensor.hasOneUse() &&
           isa_and_nonnull<tfl::ReshapeOp, tfl::PadOp, tfl::MaxPool2DOp>(tensor.getDefiningOp()))
      tensor = between.emplace_back(tensor.getDefiningOp())->getOperand(0);
    std::optional<Layer> writer = Layer::of(tensor.getDefiningOp());
    if (!tensor.hasOneUse() || !writer || !mayChange(*writer) ||
        rounder.readers.isLookedUp(writer->weights->get()) ||
        store.floats(writer->weights->get())->shape[writer->axis().value_or(0)] !=
            store.floats(reader.weights->get())->shape.back())
      return std::nullopt;
    auto activation = writer->op->getAttrOfType<StringAttr>("fused_activation_function");
    bool isRectified = activation && activation == "RELU";
    if ((activation && activation != "NONE" && !isRectified) ||
        !llvm::all_of(between, [&](Operation *op) { return passesFactors(op, isRectified); }))
      return std::nullopt;
    return writer;
  }

  /// Static formats gain only if the tensor itself is wider, which takes a floor that widens it.
  bool maySmooth(const Layer &layer) {
    Scheme scheme = builder.requested(layer.op).format.scheme;
    return isa<tfl::FullyConnectedOp>(*layer.op) && hasWholeRows(layer) &&
           tfl::rankOf(layer.input->get()).value_or(INT_MAX) <= 4 &&
           !tfl::isConstant(layer.input->get()) &&
           (scheme == Scheme::Dynamic || (builder.floor.isStrict() && scheme != Scheme::Int16x8));
  }

  quantization::EqualizedLayer describe(const Layer &layer, size_t tensorAxis) {
    NumberFormat format = builder.requested(layer.op).format;
    const quantization::FloatConstant *weights = store.floats(layer.weights->get());
    bool isSigned = format.scheme != Scheme::Uint8;
    bool hasBlocks = format.blockSize != 0 && isa<tfl::FullyConnectedOp>(*layer.op) &&
                     weights->shape.back() % format.blockSize == 0;
    unsigned bits = format.blockSize != 0 && !hasBlocks ? 8 : format.weightBits;
    quantization::EqualizedLayer own{weights,
                                     layer.isDepthwise(),
                                     store.ranges(layer.weights->get(), tensorAxis),
                                     {bits, isSigned, bits == 8},
                                     format.isPerAxis && isSigned,
                                     hasBlocks ? static_cast<size_t>(format.blockSize) : 0,
                                     builder.noise.weightGainOf(layer.op),
                                     builder.noise.inputGainOf(layer.op)};
    for (OpOperand *use : rounder.readers.of(layer.weights->get()))
      if (use != layer.weights)
        own.lookupGain += builder.noise.gainOf(use->getOwner()->getResult(0));
    return own;
  }

  Candidate measure(ScalingSite site) {
    const Layer &first = site.readers.front();
    Scheme scheme = builder.requested(first.op).format.scheme;
    bool hasRowRanges = isa<tfl::FullyConnectedOp>(*first.op);
    // Ops that are added for a static format may end up serving a dynamic one.
    double perRow = scheme == Scheme::Dynamic ? 1 : (site.writer ? 0 : 0.5);
    quantization::EqualizationProblem problem{
        .data = rounder.statisticsOf(first.op),
        .steps = scheme == Scheme::Int16x8 ? 65535.0 : 255.0,
        .perRow = hasRowRanges ? perRow : 0,
        .mayCentre =
            !site.writer && llvm::all_of(site.readers, [](const Layer &own) { return own.bias; })};
    for (const Layer &reader : site.readers)
      problem.readers.push_back(
          describe(reader, store.floats(reader.weights->get())->shape.size() - 1));
    if (site.writer) {
      problem.writer = describe(*site.writer, site.writer->axis().value_or(0));
      problem.writerInput = rounder.statisticsOf(site.writer->op);
    }
    auto [before, after] = quantization::bestEqualization(problem);
    return {std::move(site), std::move(before), std::move(after)};
  }

  FormatBuilder builder;
  WeightRounder &rounder;
  quantization::WeightStore &store;
  bool mayStayFloat;
  SmallVector<Layer, 0> layers;
};

bool hasRepresentativeStatistics(ModuleOp module) {
  return module
      .walk([](tfl::Operator op) {
        DenseI64ArrayAttr sizes = LayerRecord::of(op).sizes;
        return WalkResult(failure(sizes && !sizes.empty() &&
                                  ChannelStatistics{sizes.asArrayRef().back()}.isRepresentative()));
      })
      .wasInterrupted();
}

} // namespace

void equalizeChannels(ModuleOp module, const Options &options, quantization::WeightStore &store,
                      bool mayStayFloat) {
  // No layer with 8-bit weights reaches such a floor.
  constexpr double kBeyondEightBitsDb = 60;
  if ((mayStayFloat && options.minSnrDb > kBeyondEightBitsDb) ||
      !hasRepresentativeStatistics(module) || tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return;
  auto finder = [&] { return std::make_unique<SiteFinder>(module, options, store, mayStayFloat); };
  auto apply = [&](ArrayRef<Candidate> candidates) {
    for (const Candidate &own : candidates)
      scaleChannels(own.site, own.after,
                    own.before.dataNoise > 0 ? own.after.dataNoise / own.before.dataNoise : 1,
                    store);
    return !candidates.empty();
  };
  // Each change alters what is best for the layers' other sites.
  constexpr int kMaxSweeps = 6;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep)
    if (!apply(finder()->betweenLayers()))
      break;
  apply(finder()->withAddedOps());
  for (const Layer &layer : finder()->inNeedOfBias())
    addZeroBias(layer, store);
}

} // namespace tac::quantize
