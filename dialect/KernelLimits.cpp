#include "dialect/KernelLimits.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/Record.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Expression.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <cfloat>

using namespace mlir;

namespace tac::tfl {

namespace {

#define GET_KernelLimits_IMPL
#include "dialect/KernelLimits.inc"

/// Those of the op's builtin at that precision.
ArrayRef<const KernelLimit *> limitsOf(Operator op, StringRef precision) {
  using Index = DenseMap<std::pair<StringRef, StringRef>, SmallVector<const KernelLimit *, 4>>;
  static const Index index = [] {
    Index all;
    for (const KernelLimit &limit : KernelLimits)
      for (StringRef builtin : llvm::split(limit.builtins, ' '))
        for (StringRef own : llvm::split(limit.precisions, ' '))
          all[{builtin, own}].push_back(&limit);
    return all;
  }();
  auto found = index.find({op.getBuiltinName(), precision});
  return found == index.end() ? ArrayRef<const KernelLimit *>() : found->second;
}

Datum evaluate(const KernelLimit &limit, Operator op) {
  return Expression::ofOds(limit.expression).evaluate({.op = op, .hidesDynamicSizes = true});
}

double coarsestScale(Value tensor) {
  Affine affine = affineOf(tensor.getType());
  return affine.scales.empty() ? 0 : *llvm::max_element(affine.scales);
}

double gainOf(Operator op) {
  SmallVector<double, 2> operands;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    if (!tensor.isResult && (tensor.role == Role::Data || tensor.role == Role::Weights))
      operands.push_back(coarsestScale(tensor.value));
  });
  double result = coarsestScale(op->getResult(0));
  return result == 0 ? 0 : scaleBeforeRescaling(op.getQuantizationSpec().rule, operands) / result;
}

/// Returns the scales of the tensor, or those of its blocks.
std::vector<double> scalesOf(Value tensor) {
  if (auto blocks = dyn_cast<quant::UniformQuantizedSubChannelType>(getElementTypeOrSelf(tensor))) {
    auto scales = llvm::map_range(blocks.getScales().getValues<APFloat>(),
                                  [](const APFloat &scale) { return scale.convertToDouble(); });
    return {scales.begin(), scales.end()};
  }
  auto stored = readRecord<TensorFacts>(describeTensor(tensor).blockScales);
  if (std::optional<Element> element =
          stored.data ? elementOf(stored.data.getType()) : std::nullopt)
    return storedNumbers(stored.data, *element).value_or(std::vector<double>());
  Affine affine = affineOf(tensor.getType());
  return {affine.scales.begin(), affine.scales.end()};
}

bool weightScalesFit(Operator op, double least) {
  constexpr double kLargestHalf = 65504;
  bool fits = true;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    double most = granularityOf(tensor.value) == Granularity::Blockwise ? kLargestHalf : FLT_MAX;
    if (tensor.role == Role::Weights)
      fits &= llvm::all_of(scalesOf(tensor.value),
                           [&](double scale) { return least <= scale && scale <= most; });
  });
  return fits;
}

/// 4-bit or 8-bit weights as rows, each of which goes into one sum.
class WeightRows {
public:
  WeightRows(Operator op, Value weights)
      : weights(weights), isSigned(elementOf(weights.getType()) != Element::U8),
        isPacked(elementOf(weights.getType()) == Element::I4) {
    SmallVector<int64_t, 6> stored = workingShape(weights);
    ArrayRef<int64_t> shape = stored;
    if (shape.size() < 2)
      return;
    auto isTransposed = dyn_cast_or_null<BoolAttr>(optionOf(op, "adj_y"));
    bool isMatrixProduct = op.getFacts().work == Work::MatrixProduct;
    if (op.getFacts().work == Work::ChannelsLastFilter) {
      length = llvm::product_of(shape.drop_back());
      stride = shape.back();
    } else if (isMatrixProduct && !(isTransposed && isTransposed.getValue())) {
      length = shape[shape.size() - 2];
      stride = shape.back();
    } else {
      length = isMatrixProduct ? shape.back() : llvm::product_of(shape.drop_front());
    }
  }

  /// A bound on any sum over one row that needs no look at the weights.
  double worstSum() const {
    int largest = isSigned ? 128 : 255;
    return static_cast<double>(length) * (isPacked ? 8 : largest);
  }

  double largestAbsoluteSum() const {
    Affine affine = affineOf(weights.getType());
    auto zeroPoint = static_cast<int>(affine.zeroPoints.empty() ? 0 : affine.zeroPoints.front());
    return largestOverRows([&](ArrayRef<char> row) {
      int64_t sum = 0;
      for (char byte : row)
        sum += std::abs((isSigned ? static_cast<int8_t>(byte) : static_cast<uint8_t>(byte)) -
                        zeroPoint);
      return sum;
    });
  }

  double largestLaneSum() const {
    return largestOverRows([](ArrayRef<char> row) {
      constexpr size_t kBlock = 16;
      std::array<int32_t, kBlock> sums{};
      for (size_t start = 0; start + kBlock <= row.size(); start += kBlock)
        for (size_t column = 0; column < kBlock; ++column)
          sums[column] += static_cast<int8_t>(row[start + column]);
      int64_t largest = 0;
      for (size_t column = 0; column < kBlock; column += 2)
        largest = std::max<int64_t>(largest, std::abs(sums[column] + sums[column + 1]));
      return largest;
    });
  }

private:
  /// Weights whose bytes are not at hand count as the worst there can be.
  double largestOverRows(function_ref<int64_t(ArrayRef<char>)> measure) const {
    llvm::BumpPtrAllocator storage;
    llvm::StringSaver scratch(storage);
    ElementsAttr data = dataOf(weights);
    StringRef bytes = data ? fileBytes(data, scratch).value_or("") : "";
    if (static_cast<double>(bytes.size()) * (isPacked ? 2 : 1) < elementCount(weights))
      return worstSum();
    auto count = static_cast<size_t>(elementCount(weights));
    std::string unpacked(isPacked ? count : 0, 0);
    for (auto [index, weight] : llvm::enumerate(unpacked))
      weight = static_cast<char>(
          llvm::SignExtend32<4>(static_cast<uint8_t>(bytes[index / 2]) >> (4 * (index % 2))));
    bytes = isPacked ? StringRef(unpacked) : bytes;
    int64_t largest = 0;
    std::vector<char> gathered(stride == 1 ? 0 : length);
    for (size_t row = 0; row * length < count; ++row) {
      const char *first = bytes.begin() + (row / stride * length * stride) + (row % stride);
      for (auto [column, byte] : llvm::enumerate(gathered))
        byte = first[column * stride];
      largest = std::max(largest, measure(ArrayRef(stride == 1 ? first : gathered.data(), length)));
    }
    return static_cast<double>(largest);
  }

  Value weights;
  bool isSigned;
  bool isPacked;
  size_t length = 1;
  /// Between the weights of one row.
  size_t stride = 1;
};

bool allWeights(Operator op, function_ref<bool(const WeightRows &)> test) {
  bool holds = true;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    holds &= tensor.role != Role::Weights || test(WeightRows(op, tensor.value));
  });
  return holds;
}

bool accumulatorFits(Operator op, double most) {
  constexpr double kLargestInput = 255;
  // A gain of 1 or more starts with a shift to the left, by up to twice that factor.
  auto shiftOf = [](double gain) { return gain >= 1 ? 2 * gain : 1; };
  double gain = gainOf(op);
  double largestShiftedBias = 0;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    if (tensor.role != Role::Bias || !isQuantized(tensor.value))
      return;
    // Each channel has its own gain, in proportion to the scale of its bias.
    SmallVector<double, 1> scales = affineOf(getElementTypeOrSelf(tensor.value)).scales;
    double coarsest = coarsestScale(tensor.value);
    auto biases = storedNumbers(tensor.value, SIZE_MAX).value_or(std::vector<double>());
    for (auto [channel, bias] : llvm::enumerate(biases)) {
      double share = scales.size() == biases.size() ? scales[channel] / coarsest : 1;
      largestShiftedBias = std::max(largestShiftedBias, std::abs(bias) * shiftOf(gain * share));
    }
  });
  double room = (most - largestShiftedBias) / shiftOf(gain) / kLargestInput;
  return allWeights(op, [&](const WeightRows &rows) {
    return rows.worstSum() <= room || rows.largestAbsoluteSum() <= room;
  });
}

bool isWithin(const KernelLimit &limit, Operator op) {
  constexpr double kLanes = 8;
  Datum value = evaluate(limit, op);
  double bound = value.number().value_or(0);
  switch (limit.measure) {
  case Measure::Condition:
    return value.isTrue();
  case Measure::Gain:
    return gainOf(op) <= bound;
  case Measure::LeastGain:
    return gainOf(op) >= bound;
  case Measure::LeastScale:
    return weightScalesFit(op, bound);
  case Measure::Accumulator:
    return accumulatorFits(op, bound);
  case Measure::LaneSum:
    return allWeights(op, [&](const WeightRows &rows) {
      return rows.worstSum() / kLanes <= bound || rows.largestLaneSum() <= bound;
    });
  case Measure::StepsAboveZero:
    break;
  }
  return true;
}

} // namespace

std::string KernelLimit::describe() const {
  return ("on the " + kernels + " kernels, " + fault).str();
}

ArrayRef<KernelLimit> allKernelLimits() { return KernelLimits; }

double scaleBeforeRescaling(ScaleRule rule, ArrayRef<double> operands) {
  if (rule == ScaleRule::Product)
    return llvm::product_of(operands, 1.0);
  if (rule == ScaleRule::Singular && operands.size() == 2)
    return operands.front() / operands.back();
  return operands.empty() ? 0 : *llvm::max_element(operands);
}

std::optional<KernelBound> kernelBound(Operator op, StringRef precision, Measure measure) {
  bool isLowerBound = measure == Measure::StepsAboveZero || measure == Measure::LeastGain ||
                      measure == Measure::LeastScale;
  std::optional<KernelBound> strictest;
  for (const KernelLimit *limit : limitsOf(op, precision)) {
    std::optional<double> value =
        limit->measure == measure ? evaluate(*limit, op).number() : std::nullopt;
    if (value &&
        (!strictest || (isLowerBound ? *value > strictest->value : *value < strictest->value)))
      strictest = {*value, limit};
  }
  return strictest;
}

std::string exceededKernelLimit(Operator op) {
  // Plain integers have the precisions' names too, and other kernels.
  StringRef precision = precisionOf(op);
  if (precision != "f32" && llvm::none_of(op->getOperands(), isQuantized))
    return "";
  for (const KernelLimit *limit : limitsOf(op, precision))
    if (!isWithin(*limit, op))
      return limit->describe();
  return "";
}

} // namespace tac::tfl
