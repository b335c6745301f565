#include "transforms/quantize/Measurements.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Reduction.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

/// The attribute holds one array, since a model may have very many of them.
static constexpr StringLiteral kFigures = "figures";
static constexpr int64_t kPlainFigures = 5, kClippedFigures = 8;

std::optional<MeasuredRounding> MeasuredRounding::of(Value tensor) {
  DictionaryAttr record = tfl::factsOf(tensor).rounding;
  DenseF64ArrayAttr figures = record ? record.getAs<DenseF64ArrayAttr>(kFigures) : nullptr;
  if (!figures || figures.size() < kPlainFigures)
    return std::nullopt;
  MeasuredRounding result{{figures[0], figures[1]}, figures[2], figures[3], figures[4]};
  if (figures.size() == kClippedFigures) {
    result.clipped = Range{figures[5], figures[6]};
    result.clippedInt8 = figures[7];
  }
  return result.range.magnitude() > 0 && result.int8 >= 0 ? std::optional(result) : std::nullopt;
}

DictionaryAttr MeasuredRounding::toAttribute(MLIRContext *context) const {
  SmallVector<double, kClippedFigures> figures = {range.min, range.max, int8, int16, meanSquare};
  if (clipped)
    figures.append({clipped->min, clipped->max, clippedInt8});
  return DictionaryAttr::get(context,
                             NamedAttribute(kFigures, DenseF64ArrayAttr::get(context, figures)));
}

std::optional<Range> recordedRange(Value tensor) {
  tfl::TensorFacts facts = tfl::factsOf(tensor);
  if (facts.observedRange && facts.observedRange.size() == 2)
    return Range{facts.observedRange[0], facts.observedRange[1]};
  if (!facts.min || !facts.max || facts.min.empty() || facts.max.empty())
    return std::nullopt;
  Range range{*llvm::min_element(facts.min.asArrayRef()),
              *llvm::max_element(facts.max.asArrayRef())};
  return range.min <= range.max ? std::optional(range) : std::nullopt;
}

Range clippedRange(Value tensor, Range recorded) {
  std::optional<MeasuredRounding> measured = MeasuredRounding::of(tensor);
  if (!measured || !measured->clipped || measured->range != recorded)
    return recorded;
  return {std::max(recorded.min, std::min(measured->clipped->min, 0.0)),
          std::min(recorded.max, std::max(measured->clipped->max, 0.0))};
}

Range paddedRange(Value tensor, Range recorded) {
  constexpr double kNegligibleNoise = 1e-7, kMostPadding = 4;
  std::optional<MeasuredRounding> measured = MeasuredRounding::of(tensor);
  // These kernels work only for narrow ratios of their scales.
  auto isSensitive = llvm::IsaAndPresentPred<tfl::DivOp, tfl::ReduceProdOp>;
  if (!measured || isSensitive(tensor.getDefiningOp()) ||
      llvm::any_of(tensor.getUsers(), isSensitive))
    return recorded;
  double stepRatio =
      (measured->range.magnitude() / 32767) / (measured->range.joined({}).width() / 255);
  double noise = measured->int16 >= 0 ? measured->int16 : measured->int8 * stepRatio * stepRatio;
  double factor = std::clamp(std::sqrt(kNegligibleNoise / noise), 1.0, kMostPadding);
  return {factor * recorded.min, factor * recorded.max};
}

LayerRecord LayerRecord::of(Operation *op) {
  return tfl::readRecord<LayerRecord>(op->getDiscardableAttr(tfl::kLayerStatistics));
}

void LayerRecord::attachTo(Operation *op) const {
  op->setDiscardableAttr(tfl::kLayerStatistics, tfl::writeRecord(op->getContext(), *this));
}

std::optional<quantization::ChannelStatistics> LayerRecord::statistics() const {
  std::optional<StringRef> bytes = data ? tfl::getBytes(data) : std::nullopt;
  if (!bytes || !sizes || sizes.size() != 3)
    return std::nullopt;
  auto result = quantization::ChannelStatistics::read(*bytes, sizes[0], sizes[1], sizes[2]);
  if (!result || !inputFactors)
    return result;
  if (inputFactors.size() != sizes[0] || (inputOffsets && inputOffsets.size() != sizes[0]))
    return std::nullopt;
  result->transform(inputFactors, inputOffsets ? inputOffsets.asArrayRef() : ArrayRef<float>());
  return result;
}

void LayerRecord::transform(ArrayRef<float> factors, ArrayRef<float> offsets) {
  auto valuesOf = [&](DenseF32ArrayAttr known, float otherwise) {
    return known ? llvm::to_vector(known.asArrayRef()) : SmallVector<float>(sizes[0], otherwise);
  };
  SmallVector<float> allFactors = valuesOf(inputFactors, 1);
  SmallVector<float> allOffsets = valuesOf(inputOffsets, 0);
  for (auto [factor, allFactor, allOffset] : llvm::zip(factors, allFactors, allOffsets)) {
    allFactor *= factor;
    allOffset *= factor;
  }
  for (auto [offset, allOffset] : llvm::zip(offsets, allOffsets))
    allOffset += offset;
  inputFactors = DenseF32ArrayAttr::get(sizes.getContext(), allFactors);
  inputOffsets = DenseF32ArrayAttr::get(sizes.getContext(), allOffsets);
}

void dropMeasurements(ModuleOp module) {
  auto drop = [](Value tensor) {
    if (tfl::TensorFacts facts = tfl::factsOf(tensor); std::exchange(facts.rounding, nullptr))
      tfl::setFacts(tensor, facts);
  };
  module.walk([&](Operation *op) {
    op->removeDiscardableAttr(tfl::kLayerStatistics);
    llvm::for_each(op->getResults(), drop);
    if (auto function = dyn_cast<func::FuncOp>(op); function && !function.isExternal())
      llvm::for_each(function.getArguments(), drop);
  });
}

} // namespace tac::quantize
