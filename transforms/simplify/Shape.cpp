#include "transforms/simplify/Shape.h"

#include "dialect/Constants.h"
#include "dialect/SymbolicSize.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

Size productOf(ArrayRef<Size> sizes) { return llvm::product_of(sizes, Size()); }

bool areAlwaysEqual(ArrayRef<Size> a, ArrayRef<Size> b) {
  return llvm::equal(a, b, [](Size own, Size other) { return areAlwaysEqual(own, other); });
}

bool canBeStated(ArrayRef<Size> shape) {
  return llvm::count_if(shape, std::mem_fn(&Size::canChange)) <= 1;
}

Shape broadcastOf(ArrayRef<Shape> shapes) {
  auto symbolic = llvm::map_to_vector<3>(shapes, [](const Shape &shape) {
    return llvm::map_to_vector<6>(shape,
                                  [](Size s) { return tfl::SymbolicSize{s.stored, s.symbol}; });
  });
  Shape result = llvm::map_to_vector<6>(tfl::broadcast(symbolic), [](tfl::SymbolicSize size) {
    return Size{size.stored, false, size.symbol};
  });
  for (const Shape &shape : shapes)
    for (auto [size, own] : llvm::zip(llvm::reverse(result), llvm::reverse(shape)))
      size.isDynamic |= own.isDynamic && size.symbol != tfl::kFixedSize;
  return result;
}

std::optional<SmallVector<size_t, 6>> groupAxes(ArrayRef<Size> shape, ArrayRef<Size> totals) {
  SmallVector<size_t, 6> groups;
  for (auto [group, total] : llvm::enumerate(totals))
    for (Size product; !areAlwaysEqual(product, total); groups.push_back(group)) {
      if (groups.size() == shape.size())
        return std::nullopt;
      product = product * shape[groups.size()];
    }
  if (totals.empty() || !llvm::all_of(shape.drop_front(groups.size()), isAlwaysOne))
    return std::nullopt;
  groups.resize(shape.size(), totals.size() - 1);
  return groups;
}

bool isMovable(Value tensor) {
  using enum tfl::Element;
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  return llvm::is_contained({F32, I8, U8, I16, I32, I64, Bool}, element) &&
         tfl::granularityOf(tensor) <= tfl::Granularity::PerTensor &&
         !(element == I16 && tfl::firstNonZeroZeroPoint(tensor));
}

bool hasUsableShape(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  double count = tfl::elementCount(tensor);
  return type && std::cmp_equal(type.getRank(), tfl::storedShape(tensor).size()) && count >= 1 &&
         count <= INT32_MAX;
}

Shape shapeOf(Value tensor) {
  Shape shape;
  for (auto [stored, stated] :
       llvm::zip_equal(tfl::storedShape(tensor), cast<TensorType>(tensor.getType()).getShape()))
    shape.push_back({stored, ShapedType::isDynamic(stated)});
  return shape;
}

Shape paddedTo(size_t rank, ArrayRef<Size> shape) {
  Shape padded(std::max(rank, shape.size()) - shape.size());
  llvm::append_range(padded, shape);
  return padded;
}

std::optional<size_t> axisIn(size_t rank, int64_t axis) {
  auto position = static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
  return position < rank ? std::optional(position) : std::nullopt;
}

std::optional<size_t> axisIn(size_t rank, Value axis) {
  auto values = tfl::constantIntegers(axis);
  return values && values->size() == 1 ? axisIn(rank, values->front()) : std::nullopt;
}

std::optional<Axes> axesIn(size_t rank, Value axes) {
  std::optional<Axes> values = tfl::constantIntegers(axes);
  if (!values || !llvm::all_of(*values, [&](int64_t axis) { return axisIn(rank, axis); }))
    return std::nullopt;
  for (int64_t &axis : *values)
    axis += axis < 0 ? static_cast<int64_t>(rank) : 0;
  return values;
}

std::optional<Axes> permutationIn(size_t rank, Value axes) {
  std::optional<Axes> values = axesIn(rank, axes);
  bool isPermutation =
      values &&
      std::ranges::is_permutation(*values, llvm::to_vector(llvm::seq(static_cast<int64_t>(rank))));
  return isPermutation ? values : std::nullopt;
}

} // namespace tac
