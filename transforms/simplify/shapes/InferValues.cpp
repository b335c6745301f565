// Evaluates ops on known values, for shape inference and for constant folding. An unknown value is
// represented as NaN, which propagates through arithmetic.
#include "transforms/simplify/shapes/OpInference.h"

#include "dialect/ElementTypes.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/ScalarFunctions.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace tac::shapes {

namespace {

using Values = std::vector<double>;
using Index = MutableArrayRef<int64_t>;

/// The element at `index`, with leading axes and axes of size 1 broadcast.
double elementAt(const TensorInfo &tensor, ArrayRef<int64_t> index) {
  if (tensor.values.empty() || index.size() < tensor.shape->size())
    return NAN;
  int64_t flat = 0;
  for (auto [size, position] : llvm::zip(*tensor.shape, index.take_back(tensor.shape->size()))) {
    if (size != 1 && (position < 0 || position >= size))
      return NAN;
    flat = (flat * size) + (size == 1 ? 0 : position);
  }
  return tensor.values[flat];
}

/// Calls `element` for each index of the shape, in row-major order.
Values generate(ArrayRef<int64_t> shape, function_ref<double(Index)> element) {
  Values values(llvm::product_of(shape));
  Shape index(shape.size());
  for (auto [flat, value] : llvm::enumerate(values)) {
    auto rest = static_cast<int64_t>(flat);
    for (auto [size, position] : llvm::reverse(llvm::zip_equal(shape, index))) {
      position = rest % size;
      rest /= size;
    }
    value = element(index);
  }
  return values;
}

Values slice(const TensorInfo &input, ArrayRef<SliceRange> ranges) {
  Shape counts = llvm::map_to_vector<6>(ranges, std::mem_fn(&SliceRange::count));
  if (llvm::any_of(counts, [](int64_t count) { return count <= 0; }))
    return {};
  return generate(counts, [&](Index index) {
    for (auto [position, range] : llvm::zip_equal(index, ranges))
      position = range.start + (position * range.stride);
    return elementAt(input, index);
  });
}

/// Joins the operands along an axis of the result, as both `concatenation` and `pack` do.
Values concatenate(ArrayRef<TensorInfo> operands, const Shape &shape, int64_t axis) {
  axis += axis < 0 ? std::ssize(shape) : 0;
  if (axis < 0 || axis >= std::ssize(shape) ||
      !llvm::all_of(operands, std::mem_fn(&TensorInfo::isStatic)))
    return {};
  int64_t rows = llvm::product_of(ArrayRef(shape).take_front(axis));
  // Stale types may give the operands more elements than the result.
  if (llvm::any_of(operands, [&](const TensorInfo &operand) {
        return llvm::product_of(*operand.shape, 1.0) > llvm::product_of(shape, 1.0);
      }))
    return {};
  Values values;
  for (int64_t row = 0; row < rows; ++row)
    for (const TensorInfo &operand : operands) {
      int64_t length = llvm::product_of(*operand.shape) / rows;
      for (int64_t i = 0; i < length; ++i)
        values.push_back(operand.values.empty() ? NAN : operand.values[(row * length) + i]);
    }
  return values;
}

/// Splits the input into `count` equal parts along an axis, and returns the one at index `part`.
Values partOf(const TensorInfo &input, double axis, int64_t part, int64_t count) {
  if (input.values.empty() || !(std::abs(axis + 0.5) < static_cast<double>(input.shape->size())))
    return {};
  auto ranges = llvm::map_to_vector(*input.shape, [](int64_t n) { return SliceRange{0, n, 1}; });
  SliceRange &cut = (axis < 0 ? ranges.end() : ranges.begin())[static_cast<int64_t>(axis)];
  cut.count /= count;
  cut.start = part * cut.count;
  return slice(input, ranges);
}

Values gather(tfl::GatherOp op, const Shape &shape, const TensorInfo &table,
              const TensorInfo &indices) {
  if (table.values.empty() || !indices.hasAllValues() || op.getBatchDims().value_or(0) != 0)
    return {};
  int64_t rank = std::ssize(*table.shape);
  int64_t axis = op.getAxisAttr().getInt() + (op.getAxisAttr().getInt() < 0 ? rank : 0);
  size_t indexRank = indices.shape->size();
  if (axis < 0 || axis >= rank || shape.size() + 1 != rank + indexRank)
    return {};
  return generate(shape, [&](Index index) {
    double position = elementAt(indices, index.slice(axis, indexRank));
    if (std::isnan(position) || position < 0 ||
        position >= static_cast<double>((*table.shape)[axis]))
      return double{NAN};
    Shape source(index.take_front(axis));
    source.push_back(static_cast<int64_t>(position));
    llvm::append_range(source, index.drop_front(axis + indexRank));
    return elementAt(table, source);
  });
}

/// Returns the distinct axes that `list` names, if they and the input's values are known.
std::optional<Shape> axesOf(const TensorInfo &input, const TensorInfo &list) {
  std::optional<Shape> axes = input.values.empty() ? std::nullopt : list.integers();
  if (!axes)
    return std::nullopt;
  int64_t rank = std::ssize(*input.shape);
  if (llvm::any_of(*axes, [&](int64_t axis) { return axis < -rank || axis >= rank; }))
    return std::nullopt;
  return llvm::filter_to_vector<6>(llvm::seq(rank), [&](int64_t axis) {
    return llvm::is_contained(*axes, axis) || llvm::is_contained(*axes, axis - rank);
  });
}

/// Evaluates `sum`, `mean`, `reduce_prod`, `reduce_max` or `reduce_min`.
Values reduce(Operation *op, const TensorInfo &input, const TensorInfo &list) {
  std::optional<Shape> axes = axesOf(input, list);
  if (!axes)
    return {};
  Shape kept = *input.shape;
  Shape window(kept.size(), 1);
  for (int64_t axis : *axes)
    std::swap(kept[axis], window[axis]);
  return generate(kept, [&](Index corner) -> double {
    Values values = generate(window, [&](Index index) {
      for (auto [position, start] : llvm::zip_equal(index, corner))
        position += start;
      return elementAt(input, index);
    });
    if (llvm::any_of(values, [](double value) { return std::isnan(value); }))
      return NAN;
    if (isa<tfl::ReduceMaxOp, tfl::ReduceMinOp>(op))
      return *(isa<tfl::ReduceMaxOp>(op) ? llvm::max_element(values) : llvm::min_element(values));
    if (isa<tfl::ReduceProdOp>(op))
      return llvm::product_of(values);
    return llvm::sum_of(values) / (isa<tfl::MeanOp>(op) ? static_cast<double>(values.size()) : 1);
  });
}

Values evaluate(OpResult tensor, const Shape &shape, ArrayRef<TensorInfo> operands) {
  Operation *op = tensor.getOwner();
  const TensorInfo &input = operands.front();
  if (std::optional<ScalarFunction> function = scalarFunctionOf(op))
    return generate(shape, [&](Index index) {
      double a = elementAt(input, index);
      double b = elementAt(operands.back(), index);
      return std::isnan(a) || std::isnan(b) ? NAN : (*function)(a, b);
    });
  if (fusedBoundsOf(op) != Bounds())
    return {};
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](tfl::ShapeOp) {
        Values sizes;
        for (int64_t size : input.shape.value_or(Shape()))
          sizes.push_back(ShapedType::isDynamic(size) ? NAN : static_cast<double>(size));
        return sizes;
      })
      .Case([&](tfl::RankOp) {
        return input.shape ? Values{static_cast<double>(input.shape->size())} : Values();
      })
      .Case<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>([&](auto) { return input.values; })
      .Case<tfl::ConcatenationOp, tfl::PackOp>(
          [&](auto join) { return concatenate(operands, shape, join.getAxisAttr().getInt()); })
      .Case([&](tfl::UnpackOp unpack) {
        return partOf(input, static_cast<double>(unpack.getAxisAttr().getInt()),
                      tensor.getResultNumber(), op->getNumResults());
      })
      .Case([&](tfl::SplitOp) {
        return partOf(operands.back(), input.values.size() == 1 ? input.values.front() : NAN,
                      tensor.getResultNumber(), op->getNumResults());
      })
      .Case([&](tfl::BroadcastToOp) {
        return generate(shape, [&](Index index) { return elementAt(input, index); });
      })
      .Case([&](tfl::StridedSliceOp strided) {
        std::optional<StridedSlice> resolved = resolveSlice(strided, operands);
        return resolved ? slice(input, resolved->ranges) : Values();
      })
      .Case([&](tfl::SliceOp) {
        SmallVector<SliceRange> ranges;
        Shape starts = operands[1].integers().value_or(Shape());
        for (auto [start, count] : llvm::zip(starts, shape))
          ranges.push_back({start, count, 1});
        return ranges.size() == shape.size() ? slice(input, ranges) : Values();
      })
      .Case([&](tfl::GatherOp picks) { return gather(picks, shape, input, operands[1]); })
      .Case([&](tfl::TransposeOp) {
        Shape order = operands[1].integers().value_or(Shape());
        Shape source(shape.size());
        if (order.size() != shape.size() || llvm::any_of(order, [&](int64_t axis) {
              return axis < 0 || axis >= std::ssize(shape);
            }))
          return Values();
        return generate(shape, [&](Index index) {
          for (auto [axis, position] : llvm::zip_equal(order, index))
            source[axis] = position;
          return elementAt(input, source);
        });
      })
      .Case<tfl::SelectOp, tfl::SelectV2Op>([&](auto) {
        // `select` aligns a vector condition with the first axis, so broadcasting is wrong above
        // rank 1.
        if (isa<tfl::SelectOp>(op) && shape.size() > 1)
          return Values();
        return generate(shape, [&](Index index) {
          double condition = elementAt(input, index);
          return std::isnan(condition) ? NAN : elementAt(operands[condition != 0 ? 1 : 2], index);
        });
      })
      .Case([&](tfl::TileOp) {
        return input.values.empty() ? Values() : generate(shape, [&](Index index) {
          for (auto [position, size] : llvm::zip(index, *input.shape))
            position %= size;
          return elementAt(input, index);
        });
      })
      .Case([&](tfl::ReverseV2Op) {
        std::optional<Shape> axes = axesOf(input, operands[1]);
        return !axes || input.shape != shape ? Values() : generate(shape, [&](Index index) {
          for (int64_t axis : *axes)
            index[axis] = shape[axis] - 1 - index[axis];
          return elementAt(input, index);
        });
      })
      .Case([&](tfl::BroadcastArgsOp) {
        auto fromEnd = [&](const TensorInfo &sizes, int64_t position) {
          if (!sizes.isStatic() || sizes.shape->size() != 1)
            return double{NAN};
          position -= shape.front() - sizes.shape->front();
          return position < 0 ? 1 : elementAt(sizes, position);
        };
        return shape.size() != 1 ? Values() : generate(shape, [&](Index index) {
          double size = fromEnd(input, index.front());
          return size == 1 ? fromEnd(operands[1], index.front()) : size;
        });
      })
      .Case(
          [&](tfl::FillOp) { return Values(llvm::product_of(shape), elementAt(operands[1], {})); })
      .Case([&](tfl::RangeOp) {
        // The kernel adds the step again and again, so its rounding errors add up.
        double next = elementAt(input, {});
        bool isFloat = tfl::elementOf(tensor.getType()) == tfl::Element::F32;
        return shape.size() != 1 ? Values() : generate(shape, [&](Index) {
          double sum = next + elementAt(operands[2], {});
          return std::exchange(next, isFloat ? static_cast<float>(sum) : sum);
        });
      })
      .Default(Values());
}

/// Rounds the value to the element type. Returns NaN if the kernel would overflow.
double stored(double value, tfl::Element element) {
  // Doubles hold integers exactly up to here.
  constexpr double kLargestExact = 0x1p53;
  auto within = [&](double least, double most) {
    return value >= least && value <= most ? std::trunc(value) : NAN;
  };
  switch (element) {
  case tfl::Element::F32:
    return static_cast<float>(value);
  case tfl::Element::I32:
    return within(INT32_MIN, INT32_MAX);
  case tfl::Element::I64:
    return within(1 - kLargestExact, kLargestExact - 1);
  case tfl::Element::Bool:
    return std::isnan(value) ? NAN : static_cast<double>(value != 0);
  default:
    return NAN;
  }
}

} // namespace

std::vector<double> inferMovedValues(OpResult tensor, const Shape &shape,
                                     ArrayRef<TensorInfo> operands) {
  Values values = operands.empty() ? Values() : evaluate(tensor, shape, operands);
  if (std::ssize(values) != llvm::product_of(shape))
    values.clear();
  return values;
}

std::vector<double> inferValues(OpResult tensor, const TensorInfo &result,
                                ArrayRef<TensorInfo> operands) {
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  if (!element || tfl::isQuantized(tensor))
    return {};
  Operation *op = tensor.getOwner();
  Values values =
      isa<tfl::SumOp, tfl::MeanOp, tfl::ReduceProdOp, tfl::ReduceMaxOp, tfl::ReduceMinOp>(op)
          ? reduce(op, operands[0], operands[1])
          : inferMovedValues(tensor, *result.shape, operands);
  if (std::ssize(values) != llvm::product_of(*result.shape))
    return {};
  for (double &value : values)
    value = stored(value, *element);
  if (llvm::all_of(values, [](double value) { return std::isnan(value); }))
    return {};
  return values;
}

} // namespace tac::shapes
