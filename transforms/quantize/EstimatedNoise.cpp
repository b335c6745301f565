// A relative error is taken to pass through every op unchanged, except that a sum of many terms,
// such as a residual stream, dilutes that of each term. A tensor's power follows from its range and
// from the ops around it. Amplification.cpp finds where errors grow instead. The constants are
// fitted to measurements.
#include "transforms/quantize/EstimatedNoise.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Reduction.h"
#include "transforms/quantize/Scales.h"

using namespace mlir;

namespace tac::quantize {

/// The width of a range, in standard deviations: of one row of a transformer's data, and of all its
/// rows together.
static constexpr double kRowWidth = 14, kWidthWithOutliers = 50;

static bool isRootOfMean(Operation *op) {
  if (!isa<tfl::SqrtOp>(op))
    return false;
  // An epsilon may be added in between, and an axis.
  constexpr int kLongestPath = 4;
  for (int step = 0; step < kLongestPath && op && op->getNumOperands() > 0; ++step)
    if (op = op->getOperand(0).getDefiningOp(); isa_and_nonnull<tfl::MeanOp>(op))
      return true;
  return false;
}

bool isTransformer(ModuleOp module) {
  return module
      .walk([](tfl::Operator op) {
        bool isAttention =
            op.getFacts().work == tfl::Work::MatrixProduct && !tfl::isConstant(op->getOperand(1));
        return WalkResult(failure(isAttention || isa<tfl::RsqrtOp>(*op) || isRootOfMean(op)));
      })
      .wasInterrupted();
}

EstimatedNoise::EstimatedNoise(ModuleOp module, quantization::WeightStore *weights)
    : hasOutliers(isTransformer(module)) {
  // Outliers decide a transformer's ranges, so those say little about what its layers amplify.
  if (weights && !hasOutliers)
    amplifications = amplificationsIn(module, *weights);
  // Later terms are mostly larger than earlier ones, so n terms dilute less than n times.
  constexpr double kDilution = 0.75;
  SmallVector<Operation *, 0> ops;
  llvm::DenseMap<Value, double> terms;
  auto termsOf = [&](Value tensor) {
    return tfl::isConstant(tensor) ? 0 : std::max(terms.lookup(tensor), 1.0);
  };
  auto isSum = llvm::IsaPred<tfl::AddOp, tfl::SubOp, tfl::AddNOp>;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    auto own = dyn_cast<tfl::Operator>(op);
    bool keepsTerms = isa<tfl::ReluOp>(op) || (own && own.getQuantizationSpec().keepsScale());
    if (isSum(op) || (keepsTerms && op->getNumResults() == 1))
      for (Value operand : op->getOperands())
        terms[op->getResult(0)] += termsOf(operand);
  });
  for (Operation *op : llvm::reverse(ops)) {
    double gain = op->getNumResults() == 0 ? 1 : 0;
    for (Value result : op->getResults())
      gain += gains.lookup(result);
    for (Value operand : op->getOperands()) {
      if (tfl::isConstant(operand))
        continue;
      bool joins = op->getNumResults() == 1 && terms.contains(op->getResult(0));
      double share = joins ? std::pow(termsOf(operand) / termsOf(op->getResult(0)), kDilution) : 1;
      double &own = gains[operand];
      own = std::min(own + (gain * share), 1.0);
    }
  }
}

double EstimatedNoise::gainOf(Value tensor) const {
  return gains.lookup(tensor) * amplifications.lookup(tensor).bySoftmax;
}

double EstimatedNoise::roundingGainOf(Value tensor) const {
  double plain = gains.lookup(tensor);
  auto own = amplifications.find(tensor);
  double ordinary = own == amplifications.end() ? 0 : ordinaryPowerOf(tensor);
  if (ordinary == 0)
    return plain;
  // `powerOf` has a correction of its own for the input of a softmax, which must not count twice.
  return std::max(plain, std::max(plain, own->second.ofRounding) * own->second.bySoftmax *
                             powerOf(tensor) / ordinary);
}

double EstimatedNoise::powerOf(Value tensor) const {
  std::optional<quantization::Range> range = recordedRange(tensor);
  if (!range)
    return 0;
  SmallVector<int64_t, 6> shape = tfl::workingShape(tensor);
  double rowLength = shape.empty() ? 1 : static_cast<double>(shape.back());
  double widths = hasOutliers && rowLength > 1 ? kWidthWithOutliers : kOrdinaryWidth;
  Operation *producer = tensor.getDefiningOp();
  bool isSquare =
      isa_and_nonnull<tfl::SquareOp, tfl::SquaredDifferenceOp>(producer) ||
      (isa_and_nonnull<tfl::MulOp>(producer) && llvm::all_equal(producer->getOperands()));
  if (isSquare && hasOutliers)
    widths *= widths / 4;
  double power = std::pow(range->joined({}).width() / widths, 2);
  // Attention weights add up to 1 in each row, and most are tiny.
  if (auto op = dyn_cast_or_null<tfl::Operator>(producer);
      op && op.getBuiltinName() == "softmax" && hasOutliers)
    power = std::pow(2 / rowLength, 2);
  for (Operation *user : tensor.getUsers()) {
    auto op = dyn_cast<tfl::Operator>(user);
    if (op && op.getQuantizationSpec().isAbsolute)
      power = std::min(power, 1.0);
    // The small values decide the error of a root or a logarithm.
    if (op && op.getQuantizationSpec().rule == tfl::ScaleRule::Singular && range->min > 0)
      power = std::min(power, range->min * std::sqrt(range->min * range->max));
  }
  return power;
}

double EstimatedNoise::dynamicError() const {
  constexpr double kSteps = 255;
  return std::pow((hasOutliers ? kRowWidth : kOrdinaryWidth) / kSteps, 2) / 12;
}

} // namespace tac::quantize
