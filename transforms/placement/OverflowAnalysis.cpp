// Finds the floats that may overflow f16, without running the model. Such values have three
// sources: constants, such as a mask of -1e9; dequantized tensors with a wide range; and the
// squares in a spelled-out normalization, since any value over 256 has a square that is too large.
// A sparse forward dataflow analysis follows them, through bodies and variables too, until an op
// such as a softmax bounds them. A tensor is visited once for each sign, so the work is linear.
#include "transforms/placement/OverflowAnalysis.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "quantization/FloatConstants.h"
#include "targets/HalfOverflow.h"
#include "transforms/quantize/Layers.h"
#include "transforms/quantize/Measurements.h"
#include "transforms/quantize/Variables.h"
#include "transforms/simplify/ScalarFunctions.h"

#include "llvm/Support/Format.h"

using namespace mlir;

namespace tac {

using quantization::Range;
using tfl::kLargestHalf;

namespace {

bool isF32(Value tensor) { return tfl::elementOf(tensor.getType()) == tfl::Element::F32; }

/// Whether calibration or the file gives the tensor a range, and f16 holds it.
bool isKnownToFit(Value tensor) {
  std::optional<Range> range = quantize::recordedRange(tensor);
  return range && range->magnitude() <= kLargestHalf;
}

/// Returns the range of the values and zero. NaN is ignored.
Range rangeOf(const quantization::FloatConstant &values, size_t begin, size_t count) {
  constexpr size_t kLanes = 16;
  std::array<float, kLanes> lows{}, highs{};
  const char *bytes = reinterpret_cast<const char *>(values.values() + begin);
  for (size_t done = 0; done < count; done += kLanes) {
    std::array<float, kLanes> part{};
    if (count - done >= kLanes)
      std::memcpy(part.data(), bytes + (done * sizeof(float)), sizeof(part));
    else
      std::memcpy(part.data(), bytes + (done * sizeof(float)), (count - done) * sizeof(float));
    for (size_t lane = 0; lane < kLanes; ++lane) {
      lows[lane] = std::min(lows[lane], part[lane]);
      highs[lane] = std::max(highs[lane], part[lane]);
    }
  }
  return {*llvm::min_element(lows), *llvm::max_element(highs)};
}

/// Returns the range of a float constant and zero. Reading all of a large model's weights would
/// take as long as the rest of a run, so large weights and tables are sampled.
Range rangeOfConstant(Value constant, bool isWeights) {
  constexpr size_t kLargestWhole = 1 << 18, kRuns = 8, kRunLength = 1 << 12;
  Value source = tfl::constantSource(constant)->getResult(0);
  if (auto dense = dyn_cast_or_null<DenseFPElementsAttr>(tfl::dataOf(source));
      dense && dense.isSplat()) {
    double value = dense.getSplatValue<APFloat>().convertToDouble();
    return Range().joined({value, value});
  }
  // Weights in f16 or integers would have to be expanded first, and were made to fit their type.
  if (source != constant && isWeights)
    return {};
  std::optional<quantization::FloatConstant> values = quantization::readFloats(constant);
  if (!values)
    return {};
  if (!isWeights || values->count <= kLargestWhole)
    return rangeOf(*values, 0, values->count);
  Range range;
  for (size_t run = 0; run < kRuns; ++run)
    range = range.joined(
        rangeOf(*values, run * (values->count - kRunLength) / (kRuns - 1), kRunLength));
  return range;
}

/// Returns the values that a dequantized tensor can have, or nullopt for any other tensor.
std::optional<Range> rangeOfDequantized(Value tensor) {
  auto op = tensor.getDefiningOp<tfl::DequantizeOp>();
  auto grid = op ? quantization::parametersOf(op.getInput().getType()) : std::nullopt;
  return grid ? std::optional(quantization::representedRange(grid->first, grid->second))
              : std::nullopt;
}

std::optional<double> exponentOf(Operation *op) {
  if (!isa<tfl::PowOp>(op) || !tfl::isConstant(op->getOperand(1)))
    return std::nullopt;
  Range range = rangeOfConstant(op->getOperand(1), /*isWeights=*/false);
  return range.max > 0 ? range.max : range.min;
}

bool isRoot(Operation *op) {
  return isa<tfl::SqrtOp, tfl::RsqrtOp>(op) || std::abs(exponentOf(op).value_or(0)) == 0.5;
}

bool isSquare(Operation *op) {
  return isa<tfl::SquareOp, tfl::SquaredDifferenceOp>(op) || exponentOf(op) >= 2 ||
         (isa<tfl::MulOp>(op) && llvm::all_equal(op->getOperands()));
}

bool isSum(Operation *op) {
  return llvm::isa_and_nonnull<tfl::MeanOp, tfl::SumOp, tfl::AveragePool2DOp>(op);
}

/// Whether the results are as large as the operands, whatever the other operands are.
bool keepsMagnitude(tfl::Operator op) {
  return op.getQuantizationSpec().keepsScale() || isSum(op) ||
         isa<tfl::AddOp, tfl::AddNOp, tfl::SubOp, tfl::NegOp, tfl::AbsOp, tfl::ReluOp, tfl::CastOp,
             tfl::CumsumOp>(*op);
}

bool scalesByConstant(Operation *op) {
  return isa<tfl::MulOp, tfl::DivOp>(op) && llvm::any_of(op->getOperands(), tfl::isConstant);
}

/// Whether the tensor is only read by max pools whose every window reaches beyond the padding.
bool isOnlyMaxPooled(Value padded, int64_t padding) {
  auto isPool = [&](Operation *user) {
    auto pool = dyn_cast<tfl::MaxPool2DOp>(user);
    return pool && std::cmp_less(padding, std::max(pool.getFilterHeight(), pool.getFilterWidth()));
  };
  return !padded.use_empty() && llvm::all_of(padded.getUsers(), [&](Operation *user) {
    return isPool(user) || (isa<tfl::TransposeOp>(user) && llvm::all_of(user->getUsers(), isPool));
  });
}

/// Whether the constant's extreme value only ever loses a comparison, as the open end of a clamp
/// does. It then does no harm whether the device saturates it or makes it infinite.
bool alwaysLoses(OpOperand &constant, double extreme) {
  Operation *op = constant.getOwner();
  if (extreme > 0 ? isa<tfl::MinimumOp>(op) : isa<tfl::MaximumOp>(op))
    return !llvm::all_of(op->getOperands(), tfl::isConstant);
  if (extreme > 0 || !isa<tfl::PadV2Op>(op) || constant.getOperandNumber() != 2)
    return false;
  auto paddings = tfl::constantIntegers(op->getOperand(1));
  return paddings && !paddings->empty() &&
         isOnlyMaxPooled(op->getResult(0), *llvm::max_element(*paddings));
}

/// A value beyond f16 that some elements of a tensor may have.
struct Overflow {
  double extreme = 0;
  /// Whether it stands for squares of unknown size, and does not come from a stored number.
  bool isOfSquares = false;
};

class OverflowAnalysis {
public:
  OverflowAnalysis(ModuleOp module, const tfl::Subgraphs &subgraphs)
      : module(module), subgraphs(subgraphs) {}

  void run() {
    SmallVector<tfl::Operator, 0> ops;
    for (func::FuncOp function : subgraphs.inFileOrder())
      llvm::append_range(ops, function.getOps<tfl::Operator>());
    for (tfl::Operator op : ops) {
      op->removeDiscardableAttr(kHalfOverflow);
      if (!tfl::expandsConstant(op))
        seedStoredNumbers(op);
    }
    for (func::FuncOp function : subgraphs.inFileOrder())
      for (func::ReturnOp end : function.getOps<func::ReturnOp>())
        for (OpOperand &use : end->getOpOperands())
          seedConstant(use, /*isWeights=*/false);
    propagate();
    for (tfl::Operator op : ops)
      if (isRoot(op))
        seedSquaresUnder(op->getOperand(0));
    propagate();
  }

private:
  void seedConstant(OpOperand &use, bool isWeights) {
    Value constant = use.get();
    if (!isF32(constant) || !tfl::isConstant(constant))
      return;
    Range range = cachedRangeOf(constant, isWeights);
    for (double extreme : {range.min, range.max})
      if (std::abs(extreme) > kLargestHalf && !alwaysLoses(use, extreme))
        visit(use, {extreme});
  }

  Range cachedRangeOf(Value constant, bool isWeights) {
    auto [entry, isNew] = constantRanges.try_emplace({constant, isWeights});
    if (isNew)
      entry->second = rangeOfConstant(constant, isWeights);
    return entry->second;
  }

  void seedStoredNumbers(tfl::Operator op) {
    for (OpOperand &use : op->getOpOperands())
      seedConstant(use, op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Weights ||
                            quantize::tableOf(op) == &use);
    for (Value result : op->getResults())
      if (std::optional<Range> range = rangeOfDequantized(result); range && !isKnownToFit(result))
        for (double extreme : {range->min, range->max})
          add(result, {extreme});
  }

  /// Walks back from the operand of a root, and seeds the squares that are summed on the way to it.
  void seedSquaresUnder(Value radicand) {
    SmallVector<std::pair<Value, bool>> pending = {{radicand, false}};
    while (!pending.empty()) {
      auto [tensor, isSummed] = pending.pop_back_val();
      auto op = tensor.getDefiningOp<tfl::Operator>();
      if (!op || !isF32(tensor) || !underRoot.insert({tensor, isSummed}).second)
        continue;
      if (isSquare(op)) {
        // A variance may also be written as mean(x * x) - mean(x) * mean(x).
        if ((isSummed || isSum(op->getOperand(0).getDefiningOp())) && !hasSmallOperands(op))
          add(tensor, {kLargestHalf * kLargestHalf, /*isOfSquares=*/true});
      } else if (keepsMagnitude(op) || scalesByConstant(op)) {
        for (Value operand : op->getOperands())
          pending.emplace_back(operand, isSummed || isSum(op));
      }
    }
  }

  static bool hasSmallOperands(Operation *square) {
    auto magnitudeOf = [](Value tensor) {
      if (std::optional<Range> range = rangeOfDequantized(tensor))
        return range->magnitude();
      auto op = tensor.getDefiningOp<tfl::Operator>();
      return op && op.getQuantizationSpec().rule == tfl::ScaleRule::Fixed ? 1 : HUGE_VAL;
    };
    double most = magnitudeOf(square->getOperand(0));
    if (isa<tfl::SquaredDifferenceOp>(square))
      most += magnitudeOf(square->getOperand(1));
    return std::pow(most, exponentOf(square).value_or(2)) <= kLargestHalf;
  }

  /// Records that the tensor may overflow. Returns false if it does not, or if that was known.
  bool add(Value tensor, Overflow overflow) {
    if (!isF32(tensor) || !(std::abs(overflow.extreme) > kLargestHalf))
      return false;
    if (overflow.isOfSquares && (isKnownToFit(tensor) || (!underRoot.contains({tensor, false}) &&
                                                          !underRoot.contains({tensor, true}))))
      return false;
    if (!found.insert({tensor, overflow.extreme > 0}).second)
      return false;
    if (auto result = dyn_cast<OpResult>(tensor))
      mark(result.getOwner(), "result", result.getResultNumber(), overflow);
    worklist.emplace_back(tensor, overflow);
    return true;
  }

  static void mark(Operation *op, StringRef kind, unsigned position, Overflow overflow) {
    if (!isa<tfl::Operator>(op) || op->getDiscardableAttr(kHalfOverflow))
      return;
    std::string reason =
        overflow.isOfSquares
            ? llvm::formatv("{0} {1} holds a normalization's squares, and the square of any value "
                            "over 256 overflows f16; pass --calibration to show that they fit",
                            kind, position)
                  .str()
            : llvm::formatv("{0} {1} may reach {2}, which overflows f16; store smaller constants, "
                            "or quantize with --calibration",
                            kind, position, llvm::format("%.4g", overflow.extreme))
                  .str();
    op->setDiscardableAttr(kHalfOverflow, StringAttr::get(op->getContext(), reason));
  }

  void propagate() {
    while (!worklist.empty()) {
      auto [tensor, overflow] = worklist.pop_back_val();
      for (OpOperand &use : tensor.getUses())
        visit(use, overflow);
    }
  }

  void visit(OpOperand &use, Overflow overflow) {
    Operation *user = use.getOwner();
    if (user->hasTrait<tfl::trait::ReadsShapeOnly>())
      return;
    mark(user, "operand", use.getOperandNumber(), overflow);
    auto op = dyn_cast<tfl::Operator>(user);
    if (isa<func::ReturnOp>(user))
      return leaveBody(use, overflow);
    if (op && !subgraphs.bodiesOf(op).empty())
      return enterBodies(op, use.getOperandNumber(), overflow);
    if (op && quantize::accessesVariable(op))
      return store(op, overflow);
    if (!op)
      return;
    Bounds bounds = fusedBoundsOf(op).value_or(Bounds{-1, 1});
    for (double extreme : extremesAfter(use, overflow.extreme))
      for (Value result : op->getResults())
        if (!isRefuted(op, result))
          add(result, {std::clamp(extreme, bounds.least, bounds.most), overflow.isOfSquares});
  }

  /// Whether a recorded range shows that the op's other operands make the result fit. Samples may
  /// never have met a mask, so no range refutes a selection, a sum, or a product that was all 0.
  static bool isRefuted(tfl::Operator op, Value result) {
    if (keepsMagnitude(op) || !isKnownToFit(result))
      return false;
    return !isa<tfl::MulOp>(*op) || quantize::recordedRange(result) != Range();
  }

  /// Returns the extreme values of the op's results, given one of an operand.
  SmallVector<double, 2> extremesAfter(OpOperand &use, double extreme) {
    auto op = cast<tfl::Operator>(use.getOwner());
    bool isSecond = use.getOperandNumber() == 1;
    // A mask exists to lose such comparisons.
    if (extreme < 0 ? isa<tfl::MaximumOp, tfl::ReduceMaxOp, tfl::MaxPool2DOp, tfl::ReluOp>(*op)
                    : isa<tfl::MinimumOp, tfl::ReduceMinOp>(*op))
      return {};
    if (isa<tfl::NegOp>(*op) || (isa<tfl::SubOp>(*op) && isSecond))
      return {-extreme};
    if (isa<tfl::AbsOp>(*op))
      return {std::abs(extreme)};
    if (keepsMagnitude(op) || isa<tfl::LogSoftmaxOp>(*op))
      return {extreme};
    if (isRoot(op))
      return {isa<tfl::SqrtOp>(*op) ? std::sqrt(std::abs(extreme)) : 0};
    // A large weight may well scale small values. Where `exp` overflows, it does in f32 too.
    const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
    if (spec.rule == tfl::ScaleRule::Fixed || (isa<tfl::DivOp>(*op) && isSecond) ||
        isa<tfl::ExpOp, tfl::LogOp, tfl::SinOp, tfl::CosOp, tfl::SignOp, tfl::ZerosLikeOp>(*op) ||
        (op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Weights &&
         tfl::isConstant(use.get()) && quantize::tableOf(op) != &use))
      return {};
    if (std::isfinite(spec.usefulInput[extreme > 0 ? 1 : 0]))
      return {};
    if (Value other = isa<tfl::MulOp, tfl::DivOp>(*op) ? op->getOperand(isSecond ? 0 : 1) : nullptr;
        other && tfl::isConstant(other) &&
        (isa<tfl::MulOp>(*op) || tfl::elementCount(other) == 1)) {
      Range range = cachedRangeOf(other, /*isWeights=*/false);
      auto scaled = [&](double by) {
        return by == 0 ? 0 : extreme * (isa<tfl::MulOp>(*op) ? by : 1 / by);
      };
      return {scaled(range.min), scaled(range.max)};
    }
    return {extreme, -extreme};
  }

  /// The arguments of a body are the op's last operands.
  void enterBodies(Operation *op, unsigned position, Overflow overflow) {
    for (func::FuncOp body : subgraphs.bodiesOf(op))
      if (unsigned fromEnd = op->getNumOperands() - position; fromEnd <= body.getNumArguments())
        add(body.getArgument(body.getNumArguments() - fromEnd), overflow);
    if (op->hasTrait<tfl::trait::Loops>() && position < op->getNumResults())
      add(op->getResult(position), overflow);
  }

  void leaveBody(OpOperand &returned, Overflow overflow) {
    unsigned position = returned.getOperandNumber();
    for (Operation *caller :
         subgraphs.callersOf(returned.getOwner()->getParentOfType<func::FuncOp>())) {
      if (position < caller->getNumResults())
        add(caller->getResult(position), overflow);
      if (caller->hasTrait<tfl::trait::Loops>() && position < caller->getNumOperands())
        enterBodies(caller, position, overflow);
    }
  }

  void store(Operation *write, Overflow overflow) {
    if (!variables)
      variables.emplace(module);
    if (const quantize::Variable *variable = variables->of(write))
      for (Operation *read : variable->reads)
        if (!add(quantize::accessedValue(read), overflow))
          break;
  }

  ModuleOp module;
  const tfl::Subgraphs &subgraphs;
  std::optional<quantize::Variables> variables;
  /// By the constant, and by whether it is read as weights.
  DenseMap<std::pair<Value, unsigned>, Range> constantRanges;
  /// The tensors that a root is taken of, each with whether it is summed on the way.
  DenseSet<std::pair<Value, unsigned>> underRoot;
  /// The tensors that may overflow, each with whether it does so upwards.
  DenseSet<std::pair<Value, unsigned>> found;
  SmallVector<std::pair<Value, Overflow>> worklist;
};

} // namespace

void markHalfOverflows(ModuleOp module, const tfl::Subgraphs &subgraphs) {
  OverflowAnalysis(module, subgraphs).run();
}

} // namespace tac
