#include "transforms/quantize/WeightFormats.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "transforms/quantize/Copies.h"

#include <cfloat>

using namespace mlir;

namespace tac::quantize {

/// Returns the float tensors that the model already quantizes as inputs of integer ops.
static SmallVector<Value> tensorsEnteringIntegerOps(ModuleOp module) {
  SmallVector<Value> tensors;
  module.walk([&](tfl::Operator op) {
    if (op.getBuiltinName() == "quantize" && isFloat32(op->getOperand(0)) &&
        llvm::any_of(op->getUsers(), [](Operation *user) {
          return isa<tfl::Operator>(user) && !user->hasTrait<tfl::trait::Converts>();
        }))
      tensors.push_back(op->getOperand(0));
  });
  return tensors;
}

/// Any change upstream of integer ops flips some roundings, and the flips cascade until the error
/// equals the whole quantization noise, which far exceeds that of f16.
bool WeightFormats::feedsIntegerOps(Operation *op) {
  if (!beforeIntegers)
    beforeIntegers = opsUpstreamOf(tensorsEnteringIntegerOps(module), module);
  return beforeIntegers->contains(op);
}

bool WeightFormats::fitsHalf(Value constant) {
  constexpr double kMinNormalHalf = 0x1p-14;
  constexpr double kLargestExactWhole = 2048;
  if (wholeNumbers.mustBeExact(constant) && !wholeNumbers.isAllWhole(constant))
    return false;
  double magnitude = store.ranges(constant, std::nullopt).front().magnitude();
  double most = wholeNumbers.mustBeExact(constant) ? kLargestExactWhole : tfl::kLargestHalf;
  return magnitude == 0 || (magnitude >= kMinNormalHalf && magnitude <= most);
}

/// This skips constants that are already compressed or do not fit in f16, and hybrid ops, whose
/// kernels need a constant bias.
std::optional<OpFormat> WeightFormats::withF16Constants(tfl::Operator op, Effort effort) {
  OpFormat format = OpFormat::unchanged(op, {Scheme::Fp16});
  bool isChanged = false;
  for (auto [operand, own] : llvm::zip_equal(op->getOperands(), format.operands))
    if (isFloat32(operand) && store.floats(operand) && tfl::isSource(operand.getDefiningOp()) &&
        !tfl::describeTensor(operand).sparsity && tfl::elementCount(operand) > 0 &&
        fitsHalf(operand) && !tfl::isHybrid(op)) {
      own = rounder.toHalves(operand, effort);
      isChanged = true;
    }
  if (isChanged && feedsIntegerOps(op))
    spared.insert(op);
  if (!isChanged || spared.contains(op))
    return std::nullopt;
  // Only the rows that are looked up are expanded, and not the whole table.
  if (OpOperand *table = tableOf(op); table && !weightsOf(op).empty()) {
    format.isLookup = true;
    format.operands[table->getOperandNumber()].isExpanded = false;
    format.results.front() = Float16Type::get(op.getContext());
  }
  return format;
}

/// Returns the op's weight operands, or none unless all of them are worth quantizing.
SmallVector<OpOperand *> WeightFormats::weightsOf(tfl::Operator op) {
  if (op.getQuantizationSpec().weightsAlone == tfl::WeightOnlySupport::Never ||
      op->hasAttr("quant_spec"))
    return {};
  bool hasWeights = llvm::is_contained(op.getFacts().operandRoles, tfl::Role::Weights);
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : op->getOpOperands())
    if (size_t position = use.getOperandNumber();
        isa<TensorType>(use.get().getType()) &&
        (hasWeights ? op.getFacts().operandRole(position) == tfl::Role::Weights : position == 0))
      uses.push_back(&use);
  // A recurrent kernel needs all its weights in one type, so include even its small vectors.
  auto isWorthIt = [&](OpOperand *use) {
    const quantization::FloatConstant *values =
        isFloat32(use->get()) ? store.floats(use->get()) : nullptr;
    return values && store.ranges(use->get(), std::nullopt).front().magnitude() <= FLT_MAX &&
           !wholeNumbers.mustBeExact(use->get()) &&
           (std::cmp_greater_equal(values->count, rounder.options.leastElements) ||
            (uses.size() > 1 && values->shape.size() == 1));
  };
  return llvm::all_of(uses, isWorthIt) ? uses : SmallVector<OpOperand *>();
}

/// Returns nullopt if the op has no kernel for blocks, or if its rows do not divide into them.
std::optional<OpFormat> WeightFormats::withIntegerWeights(tfl::Operator op,
                                                          ArrayRef<OpOperand *> weights,
                                                          NumberFormat wanted, Effort effort) {
  OpFormat format = OpFormat::unchanged(op, wanted);
  int axis = op.getQuantizationSpec().weightAxis;
  for (OpOperand *use : weights) {
    ArrayRef<int64_t> shape = store.floats(use->get())->shape;
    ConvertedOperand &own = format.operands[use->getOperandNumber()];
    if (wanted.blockSize == 0) {
      bool hasAxis = wanted.isPerAxis && axis >= 0 && std::cmp_less(axis, shape.size());
      Type element =
          rounder.typeOf(use->get(), hasAxis ? std::optional<size_t>(axis) : std::nullopt, wanted);
      own = rounder.round(*use, element, effort);
    } else if (isa<tfl::FullyConnectedOp, tfl::EmbeddingLookupOp>(*op) && shape.size() == 2 &&
               shape[0] * shape[1] > 0 && shape[1] % wanted.blockSize == 0) {
      own = rounder.roundInBlocks(*use, wanted, effort);
    } else {
      return std::nullopt;
    }
    own.isExpanded = wanted.scheme == Scheme::WeightOnly;
  }

  Type real = Float32Type::get(op.getContext());
  if (std::optional<Layer> layer = Layer::of(op))
    if (auto corrected =
            rounder.correctedBias(*layer, format.operands[layer->weights->getOperandNumber()]))
      format.operands[layer->bias->getOperandNumber()] = {real, store.convert(*corrected, real)};
  if (wanted.scheme == Scheme::WeightOnly)
    return format;
  // A hybrid kernel reads integer weights directly. Its bias must be a plain f32 constant.
  for (auto [use, own] : llvm::zip_equal(op->getOpOperands(), format.operands))
    if (op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Bias && !own.element &&
        isFloat32(use.get()) && store.floats(use.get()) &&
        !tfl::isSource(use.get().getDefiningOp()))
      own = {real, store.convert(use.get(), real)};
  constexpr StringLiteral kAsymmetric = "asymmetric_quantize_inputs";
  if (llvm::is_contained(op->getName().getAttributeNames(), kAsymmetric))
    format.options.emplace_back(kAsymmetric, BoolAttr::get(op.getContext(), true));
  return format;
}

/// Whether 8 bits would round much of a table to zero, as they do the values beside a mask. No
/// measure of relative error shows that loss.
static bool hidesSmallValues(const quantization::FloatConstant &table) {
  constexpr size_t kMostRows = 64;
  constexpr double kStepsAboveZero = 127, kMostLost = 0.35;
  size_t rows = table.shape.size() < 2 ? 1 : table.shape.front();
  size_t sampled = std::min(rows, kMostRows), lost = 0, present = 0;
  for (size_t index = 0; index < sampled; ++index) {
    size_t width = table.count / rows, start = index * rows / sampled * width;
    auto row = llvm::map_range(llvm::seq(start, start + width),
                               [&](size_t position) { return std::abs(table.at(position)); });
    double halfStep = width == 0 ? 0 : *llvm::max_element(row) / kStepsAboveZero / 2;
    present += llvm::count_if(row, [](float value) { return value > 0; });
    lost += llvm::count_if(row, [&](float value) { return value > 0 && value < halfStep; });
  }
  return static_cast<double>(lost) > kMostLost * static_cast<double>(present);
}

/// A table is read directly, so that it is never expanded as a whole. It is rounded just as a layer
/// with the same weights would round them.
std::optional<OpFormat> WeightFormats::asLookup(tfl::Operator op, NumberFormat wanted,
                                                Effort effort) {
  OpOperand &table = *tableOf(op);
  auto gather = dyn_cast<tfl::GatherOp>(*op);
  bool isSymmetric = wanted.scheme != Scheme::Uint8 && !wanted.isAsymmetric;
  if (!gather && isSymmetric) {
    NumberFormat direct = wanted;
    direct.scheme = Scheme::Dynamic;
    std::optional<OpFormat> format = withIntegerWeights(op, &table, direct, effort);
    if (!format || !format->whyNotRunnable(op).empty())
      return std::nullopt;
    format->numberFormat = wanted;
    format->isLookup = true;
    return format;
  }
  if (wanted.weightBits != 8)
    return std::nullopt;

  // Other kernels copy the integers, so a scale for each row must be looked up apart.
  ArrayRef<int64_t> shape = store.floats(table.get())->shape;
  constexpr int64_t kHighestBroadcastRank = 4;
  auto result = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  bool hasRowScales = gather && isSymmetric && wanted.isPerAxis && shape.size() == 2 &&
                      shape[0] > 1 && gather.getAxis() == 0 && result && result.getRank() > 0 &&
                      result.getRank() <= kHighestBroadcastRank &&
                      gather.getBatchDims().value_or(0) == 0 && shape[1] >= 8;
  OpFormat format = OpFormat::unchanged(op, wanted);
  format.isLookup = true;
  ConvertedOperand &own = format.operands[table.getOperandNumber()];
  auto axis = hasRowScales ? std::optional<size_t>(0) : std::nullopt;
  own = rounder.round(table, rounder.typeOf(table.get(), axis, wanted), effort);
  if (SmallVector<double, 1> scales = tfl::affineOf(own.element).scales; scales.size() > 1) {
    quantization::FloatConstant column{{shape[0], 1}, scales.size()};
    column.expanded.assign(scales.begin(), scales.end());
    own.rowScales = store.convert(column, Float32Type::get(op.getContext()));
    own.element = quantization::typeOf(quantization::Parameters(), {}, op.getContext());
  }
  format.results.front() = own.element;
  return format;
}

std::optional<OpFormat> WeightFormats::of(tfl::Operator op, NumberFormat wanted, Effort effort) {
  if (wanted.scheme == Scheme::Fp16)
    return withF16Constants(op, effort);
  SmallVector<OpOperand *> weights = weightsOf(op);
  if (weights.empty())
    return std::nullopt;
  // Each step back gives up one thing that the kernel may lack.
  SmallVector<NumberFormat, 4> attempts = {wanted};
  if (wanted.weightBits != 8 || wanted.blockSize != 0)
    attempts.push_back({wanted.scheme, wanted.isPerAxis, 8, 0, wanted.isAsymmetric});
  if (OpOperand *table = tableOf(op)) {
    // If another kind of op reads the floats, the file would hold the table twice.
    auto convertsIt = [](OpOperand *use) {
      std::optional<Layer> layer = Layer::of(use->getOwner());
      return use == (layer ? layer->weights : tableOf(use->getOwner()));
    };
    if (!llvm::all_of(rounder.readers.of(table->get()), convertsIt) ||
        hidesSmallValues(*store.floats(table->get())))
      return std::nullopt;
    for (NumberFormat attempt : attempts)
      if (std::optional<OpFormat> format = asLookup(op, attempt, effort))
        return format;
    return std::nullopt;
  }
  if (!wanted.isPerAxis && wanted.scheme == Scheme::Dynamic)
    attempts.push_back({Scheme::Dynamic});
  if (wanted.scheme == Scheme::Dynamic &&
      op.getQuantizationSpec().weightsAlone != tfl::WeightOnlySupport::Direct)
    attempts.clear();
  std::string limit;
  for (NumberFormat attempt : attempts)
    if (std::optional<OpFormat> format = withIntegerWeights(op, weights, attempt, effort))
      if (limit = format->whyNotRunnable(op); limit.empty())
        return format;
  if (!limit.empty() && wanted.scheme == Scheme::Dynamic)
    expanded[op] = limit;
  return withIntegerWeights(op, weights, {Scheme::WeightOnly, wanted.isPerAxis}, effort);
}

} // namespace tac::quantize
