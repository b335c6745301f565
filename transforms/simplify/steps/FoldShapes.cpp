// Folds shape computations by symbolic evaluation. Each element of a `shape` result is a size with
// the symbol that the resizing analysis gave it, and stays one through slices, joins and products.
// A result whose elements are all fixed becomes a constant. So does the shape operand of a
// `reshape` in which only one size can change, since -1 can stand for that size.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/Results.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/patterns/Patterns.h"
#include "transforms/simplify/shapes/OpInference.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;

namespace tac::simplify {

namespace {

/// The elements of a small integer tensor. An unknown one is nullopt.
using Sizes = SmallVector<std::optional<Size>, 6>;

constexpr int64_t kMaxSizes = 32;

std::optional<Shape> allOf(const Sizes &sizes) {
  Shape shape;
  for (const std::optional<Size> &size : sizes) {
    if (!size)
      return std::nullopt;
    shape.push_back(*size);
  }
  return shape;
}

std::optional<Size> multiply(std::optional<Size> a, std::optional<Size> b) {
  if (!a || !b || std::min(a->stored, b->stored) < 1 || a->stored > INT32_MAX / b->stored)
    return std::nullopt;
  return *a * *b;
}

class ShapeFolder {
public:
  explicit ShapeFolder(Graph &graph) : graph(graph) {}

  void visit(tfl::Operator op) {
    if (llvm::any_of(op->getOperands(), [&](Value operand) { return refined.contains(operand); }))
      refine(op);
    bool readsSizes = isa<tfl::ShapeOp, tfl::RankOp>(*op) ||
                      llvm::any_of(op->getOperands(), [&](Value v) { return known.contains(v); });
    if ((!readsSizes && !llvm::all_of(op->getOperands(), tfl::isConstant)) || !graph.isPlain(op))
      return;
    graph.startAt(op);
    if (!readsSizes)
      return replace(op, [&] { return foldConstant(op, graph); });
    if (auto reshape = dyn_cast<tfl::ReshapeOp>(*op); reshape && known.contains(reshape.getShape()))
      return stateShape(reshape);
    if (auto wide = dyn_cast<tfl::BroadcastToOp>(*op); wide && known.contains(wide.getShape()))
      return setShape(wide, allOf(known.at(wide.getShape())));
    evaluate(op);
  }

  void forget(Value tensor) {
    known.erase(tensor);
    refined.erase(tensor);
  }

private:
  static bool holdsSizes(Value tensor) {
    auto type = dyn_cast<RankedTensorType>(tensor.getType());
    return type && type.hasStaticShape() && type.getNumElements() <= kMaxSizes &&
           (type.getElementType().isSignlessInteger(32) ||
            type.getElementType().isSignlessInteger(64));
  }

  Sizes sizesIn(Value tensor) const {
    if (auto found = known.find(tensor); found != known.end())
      return found->second;
    if (std::optional<Axes> values = tfl::constantIntegers(tensor))
      return llvm::map_to_vector<6>(*values, [](int64_t n) {
        return std::abs(n) <= INT32_MAX ? std::optional(Size{n}) : std::nullopt;
      });
    return Sizes(cast<TensorType>(tensor.getType()).getNumElements());
  }

  /// Evaluates an op that moves elements on their positions in a table of sizes.
  Sizes move(tfl::Operator op, OpResult result) const {
    Sizes table;
    auto operands = llvm::map_to_vector<4>(op->getOperands(), shapes::TensorInfo::statedFor);
    for (auto [position, operand, info] : llvm::enumerate(op->getOperands(), operands)) {
      if (op.getFacts().operandRole(position) == tfl::Role::Index)
        continue;
      info.values.clear();
      for (const std::optional<Size> &size : sizesIn(operand)) {
        info.values.push_back(static_cast<double>(table.size()));
        table.push_back(size);
      }
    }
    return llvm::map_to_vector<6>(
        shapes::inferMovedValues(result, tfl::storedShape(result), operands), [&](double position) {
          return std::isnan(position) ? std::nullopt : table[static_cast<size_t>(position)];
        });
  }

  Sizes combine(Operation *op, const ScalarFunction &function) const {
    Sizes lhs = sizesIn(op->getOperand(0));
    Sizes rhs = sizesIn(op->getOperands().back());
    if (lhs.empty() || rhs.empty() || tfl::storedShape(op->getResult(0)).size() > 1)
      return {};
    Sizes result(std::max(lhs.size(), rhs.size()));
    for (auto [index, size] : llvm::enumerate(result)) {
      std::optional<Size> a = lhs[index % lhs.size()];
      std::optional<Size> b = rhs[index % rhs.size()];
      if (a && b && !a->canChange() && !b->canChange()) {
        double value = function(static_cast<double>(a->stored), static_cast<double>(b->stored));
        if (std::abs(value) <= INT32_MAX)
          size = Size{static_cast<int64_t>(value)};
      } else if (function.bounds == Bounds() && isa<tfl::MulOp, tfl::CastOp>(op)) {
        size = isa<tfl::CastOp>(op) ? a : multiply(a, b);
      }
    }
    return result;
  }

  Sizes sizesOfResult(tfl::Operator op, OpResult result) {
    Value input = op->getOperand(0);
    if (isa<tfl::ShapeOp>(*op))
      return llvm::to_vector_of<std::optional<Size>, 6>(graph.shapeOf(input));
    if (isa<tfl::RankOp>(*op))
      return {Size{std::ssize(graph.shapeOf(input))}};
    if (!llvm::all_of(op->getOperands(), holdsSizes))
      return {};
    if (op.getQuantizationSpec().rule == tfl::ScaleRule::Moves)
      return move(op, result);
    if (std::optional<ScalarFunction> function = scalarFunctionOf(op))
      return combine(op, *function);
    if (isa<tfl::ReduceProdOp>(*op)) {
      Sizes factors = sizesIn(input);
      return {std::accumulate(factors.begin(), factors.end(), std::optional(Size()), multiply)};
    }
    std::optional<Shape> lhs = allOf(sizesIn(input));
    std::optional<Shape> rhs = allOf(sizesIn(op->getOperands().back()));
    if (isa<tfl::BroadcastArgsOp>(*op) && lhs && rhs)
      return llvm::to_vector_of<std::optional<Size>, 6>(broadcastOf({*lhs, *rhs}));
    return {};
  }

  void evaluate(tfl::Operator op) {
    if (!llvm::all_of(op->getResults(), holdsSizes))
      return;
    SmallVector<std::vector<double>, 1> values;
    for (OpResult result : op->getResults()) {
      Sizes sizes = sizesOfResult(op, result);
      if (std::ssize(sizes) != cast<TensorType>(result.getType()).getNumElements())
        return;
      if (std::optional<Shape> all = allOf(sizes);
          all && llvm::none_of(*all, std::mem_fn(&Size::canChange)))
        llvm::append_range(values.emplace_back(), storedSizesOf(*all));
      known[result] = std::move(sizes);
    }
    if (values.size() == op->getNumResults())
      replace(op, [&] { return replaceByIntegers(op, values, graph); });
  }

  /// Calls `fold`, which may replace the op by constants. The shapes of its users may follow then.
  void replace(Operation *op, function_ref<LogicalResult()> fold) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
    if (succeeded(fold()))
      for (OpOperand *use : uses)
        refined.insert(use->get());
  }

  /// reshape(x, computed shape) -> reshape(x, constant with at most one -1)
  void stateShape(tfl::ReshapeOp op) {
    Sizes sizes = known.at(op.getShape());
    Size others;
    std::optional<Size> *rest = nullptr;
    for (std::optional<Size> &size : sizes)
      if (size && size->stored > 0 && others.stored <= INT32_MAX / size->stored)
        others = others * *size;
      else if (std::exchange(rest, &size) || (size && size->stored != -1))
        return;
    // One unknown size follows from the number of elements.
    Size count = productOf(graph.shapeOf(op.getInput()));
    if (rest && count.stored % others.stored == 0 &&
        (!others.canChange() || others.symbol == count.symbol))
      *rest = Size{count.stored / others.stored, count.isDynamic,
                   others.canChange() ? tfl::kFixedSize : count.symbol};
    else if (rest)
      return;
    Shape shape = allOf(sizes).value_or(Shape());
    for (Size &size : shape)
      size.isDynamic &= size.symbol != tfl::kFixedSize;
    if (tfl::storedShape(op.getShape()).size() != 1)
      return;
    if (canBeStated(shape))
      graph.setOperand(op, 1, graph.shapeOperand(shape));
    setShape(op, shape);
  }

  /// Records what is now known about a result's sizes, in its type too unless that must stay.
  void setShape(Value result, std::optional<Shape> shape) {
    Shape old = graph.shapeOf(result);
    if (!shape || shape->size() != old.size() || productOf(*shape).stored < 1)
      return;
    bool changesType = false;
    for (auto [size, stated] : llvm::zip_equal(*shape, old)) {
      if (size.stored < 1 || (!stated.isDynamic && size.stored != stated.stored))
        return;
      size.isDynamic = stated.isDynamic && size.symbol != tfl::kFixedSize;
      changesType |= size.stored != stated.stored || size.isDynamic != stated.isDynamic;
    }
    if (changesType && !Graph::isPinned(result))
      graph.setShape(result, *shape);
    else if (storedSizesOf(*shape) == storedSizesOf(old))
      graph.resizing.set(result, llvm::map_to_vector<6>(*shape, [](Size s) { return s.symbol; }));
    refined.insert(result);
  }

  /// Infers an op's result sizes again, after more has become known about an operand.
  void refine(tfl::Operator op) {
    auto canChange = [&](Value result) { return graph.resizing.canChange(result); };
    if (!graph.isPlain(op) || llvm::none_of(op->getResults(), canChange))
      return;
    auto isStatic = [](Type type) { return cast<TensorType>(type).hasStaticShape(); };
    SmallVector<tfl::InferredShape, 1> inferred;
    if (!llvm::all_of(op->getResultTypes(), isStatic))
      inferred = tfl::inferShapes(op).value_or(inferred);
    // Symbols carry over only between equal stored sizes, so those come first.
    for (auto [result, sizes] : llvm::zip(op->getResults(), inferred)) {
      Shape shape = graph.shapeOf(result);
      for (auto [size, stored] : llvm::zip(shape, sizes.stored))
        size.stored = stored;
      if (shape.size() == sizes.stored.size() && !Graph::isPinned(result))
        setStoredSizes(result, shape);
    }
    graph.resizing.infer(op);
    for (auto [result, sizes] : llvm::zip(op->getResults(), inferred)) {
      Shape shape = tac::shapeOf(result);
      for (auto [size, symbol, stated] :
           llvm::zip(shape, graph.resizing.symbolsOf(result), sizes.stated))
        size.symbol = symbol == tfl::kFixedSize && size.isDynamic && stated != size.stored
                          ? graph.unknownSize().symbol
                          : symbol;
      if (shape.size() == sizes.stated.size())
        setShape(result, shape);
    }
    refined.insert_range(op->getResults());
  }

  void setStoredSizes(Value result, const Shape &shape) {
    Shape old = graph.shapeOf(result);
    bool fits = llvm::product_of(storedSizesOf(shape), 1.0) <= INT32_MAX &&
                llvm::equal(shape, old, [](Size size, Size stated) {
                  return size.stored > 0 && (stated.isDynamic || size.stored == stated.stored);
                });
    if (fits && shape != old)
      graph.setShape(result, shape);
  }

  Graph &graph;
  /// The tensors that follow from a `shape`.
  DenseMap<Value, Sizes> known;
  /// The tensors about which more is known than the resizing analysis saw.
  DenseSet<Value> refined;
};

} // namespace

void markScalars(func::FuncOp function) {
  if (function.getOps<tfl::ShapeOp>().empty())
    return;
  for (tfl::Operator op : function.getOps<tfl::Operator>()) {
    auto isUnrankedInteger = [](Value result) {
      return isa<UnrankedTensorType>(result.getType()) &&
             getElementTypeOrSelf(result).isInteger() && !Graph::isPinned(result);
    };
    if (op->getNumResults() == 0 || !llvm::all_of(op->getResults(), isUnrankedInteger))
      continue;
    auto operands = llvm::map_to_vector<4>(op->getOperands(), shapes::TensorInfo::statedFor);
    for (auto [result, shape] :
         llvm::zip(op->getResults(), shapes::inferResultShapes(op, operands).shapes))
      if (shape.empty() && tfl::storedShape(result).empty())
        result.setType(RankedTensorType::get({}, getElementTypeOrSelf(result)));
  }
}

void foldShapes(func::FuncOp function, Graph &graph) {
  ShapeFolder folder(graph);
  graph.onErased = [&](Value tensor) { folder.forget(tensor); };
  for (tfl::Operator op : llvm::make_early_inc_range(function.getOps<tfl::Operator>()))
    folder.visit(op);
  graph.onErased = nullptr;
}

} // namespace tac::simplify
