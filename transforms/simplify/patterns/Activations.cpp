// Recognizes gelu, hard_swish, leaky_relu and prelu where an exporter has spelled them out.
//
// Exporters order and group the arithmetic in many ways, so no single form is matched. Instead, the
// elementwise ops between a tensor and a result are evaluated at sample points and compared with
// each activation. Only a few ops are taken, and only polynomials, sigmoids and as many kinks as
// the activation has, so they do not agree at the samples and differ in between. A `leaky_relu` is
// proved instead: if every step scales with the input, two points decide the function.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ModelFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Opaque.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::simplify {

namespace {

constexpr size_t kMaxOps = 12;
constexpr size_t kMaxChannels = 1 << 16;
/// Exporters round constants such as 1/6 to six digits.
constexpr double kTolerance = 4e-6;

bool isSelection(Operation *op) { return isa<tfl::SelectOp, tfl::SelectV2Op>(op); }
bool isComparison(Operation *op) {
  return isa<tfl::LessOp, tfl::LessEqualOp, tfl::GreaterOp, tfl::GreaterEqualOp>(op);
}

/// Elementwise ops that compute one result, and whose other results nothing else uses.
class Formula {
public:
  explicit Formula(Graph &graph) : graph(graph) {}

  /// Adds an op whose users have all been added.
  LogicalResult add(Operation *op) {
    // A Flex op counts as having effects, but the one that has a scalar function has none.
    bool isUsable = isa<tfl::CustomOp>(op)
                        ? !tfl::controlId(op) && tfl::controlPredecessors(op).empty()
                        : graph.isPlain(op);
    if (!isUsable || (!ops.empty() && !Graph::mayMerge(op, ops.front())))
      return failure();
    std::optional<ScalarFunction> function = scalarFunctionOf(op);
    if (isSelection(op) && isElementwise(op, graph) && isF32(op->getResult(0)))
      function = ScalarFunction{.kinks = 1};
    else if (!function || !llvm::all_of(op->getOperands(), isF32) ||
             (!isComparison(op) &&
              (function->kind == ScalarFunction::Other || !isF32(op->getResult(0)))) ||
             (function->kind == ScalarFunction::PolynomialInFirst &&
              !tfl::isConstant(op->getOperand(1))))
      return failure();
    ops.insert(op);
    functions.push_back(*function);
    kinks += function->kinks;
    hasSigmoid |= function->kind == ScalarFunction::Sigmoid;
    inputs.remove(op->getResult(0));
    for (Value operand : op->getOperands())
      if (!tfl::isConstant(operand))
        isBranched |= !inputs.insert(operand);
    return success();
  }

  /// Adds the producer of one input. Fails if there is none to add.
  LogicalResult grow() {
    for (Value input : SmallVector<Value>(inputs.getArrayRef()))
      if (Operation *op = input.getDefiningOp();
          op && ops.size() < kMaxOps &&
          llvm::all_of(input.getUsers(), [&](Operation *user) { return ops.contains(user); }) &&
          succeeded(add(op)))
        return success();
    return failure();
  }

  /// Reads the constants. All that are not scalars must have one shape.
  LogicalResult readConstants() {
    for (Operation *op : ops)
      for (Value operand : op->getOperands()) {
        if (!tfl::isConstant(operand) || constants.contains(operand))
          continue;
        std::optional<std::vector<double>> values = realValuesOf(operand, kMaxChannels);
        if (!values || values->empty() ||
            (values->size() > 1 && vector && graph.shapeOf(vector) != graph.shapeOf(operand)))
          return failure();
        vector = values->size() > 1 ? operand : vector;
        constants[operand] = std::move(*values);
      }
    return success();
  }

  size_t channels() const { return vector ? constants.at(vector).size() : 1; }

  /// Returns the value of each op, in the order of `ops`.
  SmallVector<double, kMaxOps> evaluate(double x, size_t channel = 0) const {
    SmallVector<double, kMaxOps> values(ops.size());
    auto valueOf = [&](Value operand) {
      if (auto constant = constants.find(operand); constant != constants.end())
        return constant->second[channel % constant->second.size()];
      return operand == inputs.front()
                 ? x
                 : values[llvm::find(ops, operand.getDefiningOp()) - ops.begin()];
    };
    for (auto [op, function, value] : llvm::reverse(llvm::zip_equal(ops, functions, values))) {
      double first = valueOf(op->getOperand(0));
      value = isSelection(op) ? valueOf(op->getOperand(first != 0 ? 1 : 2))
                              : function(first, valueOf(op->getOperands().back()));
    }
    return values;
  }

  /// Whether the formula is within rounding of `target` at each point and its negative.
  bool matches(function_ref<double(double)> target, ArrayRef<double> points) const {
    auto isClose = [&](double x) {
      return std::abs(evaluate(x).front() - target(x)) <= kTolerance * std::abs(x);
    };
    return llvm::none_of(ops, isSelection) &&
           llvm::all_of(points, [&](double x) { return isClose(x) && isClose(-x); });
  }

  /// Whether scaling the input scales each op's value likewise, and changes no comparison.
  bool isHomogeneous(size_t channel) const {
    for (double x : {1.0, -1.0})
      for (double factor : {0x1p-200, 0x1p200})
        for (auto [op, value, scaled] :
             llvm::zip_equal(ops, evaluate(x, channel), evaluate(factor * x, channel)))
          if (scaled != (isComparison(op) ? value : factor * value))
            return false;
    return true;
  }

  /// Replaces all the ops by a new result.
  void replaceBy(Value result) {
    Operation *root = ops.front();
    for (Operation *op : ops)
      Graph::absorb(result.getDefiningOp(), op);
    graph.takeIdentity(result, root->getResult(0));
    graph.rewriter().replaceAllOpUsesWith(root, result);
    for (Operation *op : ops)
      graph.rewriter().eraseOp(op);
    graph.eraseUnused(llvm::to_vector(constants.keys()));
  }

  /// Each op comes before those whose results it uses.
  llvm::SmallSetVector<Operation *, kMaxOps> ops;
  llvm::SmallSetVector<Value, 4> inputs;
  /// One of the constants that are not scalars, if there is any.
  Value vector;
  int kinks = 0;
  bool hasSigmoid = false;
  /// Whether some tensor is used twice, as the input of each of these activations is.
  bool isBranched = false;

private:
  Graph &graph;
  SmallVector<ScalarFunction, kMaxOps> functions;
  llvm::SmallDenseMap<Value, std::vector<double>, 8> constants;
};

ArrayRef<double> samplePoints() {
  static const SmallVector<double> points = [] {
    SmallVector<double> all = {0.7, 1e-30, 1e-3, 0.05, 90.0, 1e4, 1e12};
    for (int step = 1; step <= 128; ++step)
      all.push_back(step / 16.0);
    return all;
  }();
  return points;
}

/// relu(x) + alpha * minimum(x, 0), in any form -> leaky_relu(x) or prelu(x, alpha)
Value createLeakyRelu(const Formula &formula, Value x, Graph &graph) {
  std::vector<double> slopes;
  for (size_t channel = 0; channel < formula.channels(); ++channel) {
    slopes.push_back(-formula.evaluate(-1, channel).front());
    if (!formula.isHomogeneous(channel) || !std::isfinite(slopes.back()) ||
        std::abs(formula.evaluate(1, channel).front() - 1) > kTolerance)
      return nullptr;
  }
  Shape shape = graph.shapeOf(x);
  if (!formula.vector)
    return graph.create<tfl::LeakyReluOp>(shape, x, x, APFloat(static_cast<float>(slopes[0])));
  Type real = getElementTypeOrSelf(x);
  auto bytes = static_cast<double>(slopes.size() * sizeof(float));
  if (shape.size() > 4 || bytes > bytesFreedBy(formula.vector, graph) + kBytesOfAnOp)
    return nullptr;
  return graph.create<tfl::PReluOp>(
      shape, x, x,
      createConstant(slopes, storedSizesOf(graph.shapeOf(formula.vector)), real, graph));
}

Value createActivation(const Formula &formula, Value x, Graph &graph) {
  Shape shape = graph.shapeOf(x);
  if (formula.hasSigmoid && formula.kinks == 0 && !formula.vector)
    for (bool isApproximate : {false, true})
      if (formula.matches(isApproximate ? approximateGelu : exactGelu, samplePoints()))
        return graph.create<tfl::GeluOp>(shape, x, x, graph.rewriter().getBoolAttr(isApproximate));
  if (formula.hasSigmoid || formula.kinks == 0 || formula.kinks > 2)
    return nullptr;
  if (!formula.vector && formula.matches(hardSwish, samplePoints()))
    return graph.create<tfl::HardSwishOp>(shape, x, x);
  return createLeakyRelu(formula, x, graph);
}

LogicalResult recognizeActivation(Operation *op, Graph &graph) {
  Formula formula(graph);
  if (failed(formula.add(op)))
    return failure();
  while (succeeded(formula.grow())) {
    if (formula.inputs.size() != 1 || !formula.isBranched ||
        (formula.kinks == 0 && !formula.hasSigmoid))
      continue;
    Value x = formula.inputs.front();
    if (!isF32(x) || !hasUsableShape(x) || failed(formula.readConstants()))
      return failure();
    // No constant may broadcast the input.
    Shape shape = graph.shapeOf(x);
    if (shape.size() != graph.shapeOf(op->getResult(0)).size() ||
        (formula.vector &&
         !areAlwaysEqual(shape, broadcastOf({shape, graph.shapeOf(formula.vector)}))))
      return failure();
    if (Value result = createActivation(formula, x, graph)) {
      formula.replaceBy(result);
      return success();
    }
  }
  return failure();
}

} // namespace

void addActivationPatterns(Patterns &patterns) {
  patterns.keepingZeroSigns()
      .addFor<tfl::AddOp, tfl::SubOp, tfl::MulOp, tfl::DivOp, tfl::MaximumOp, tfl::MinimumOp,
              tfl::SelectOp, tfl::SelectV2Op>(recognizeActivation);
}

} // namespace tac::simplify
