#include "quantization/FloatConstants.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "quantization/Values.h"

using namespace mlir;

namespace tac::quantization {

float FloatConstant::at(size_t index) const {
  float value = 0;
  std::memcpy(&value, values() + index, sizeof value);
  return value;
}

namespace {

std::vector<double> indicesOf(Attribute list) {
  if (auto array = dyn_cast<DenseI32ArrayAttr>(list))
    return {array.asArrayRef().begin(), array.asArrayRef().end()};
  if (auto array = dyn_cast<ArrayAttr>(list)) {
    std::vector<double> numbers;
    for (auto number : array.getAsRange<IntegerAttr>())
      numbers.push_back(static_cast<double>(number.getInt()));
    return numbers;
  }
  auto elements = dyn_cast<ElementsAttr>(list);
  std::optional<tfl::Element> element =
      elements ? tfl::elementOf(elements.getType()) : std::nullopt;
  return element ? tfl::storedNumbers(elements, *element).value_or(std::vector<double>())
                 : std::vector<double>();
}

/// Converts a sparse tensor to a dense one, by walking its levels to find each value's position.
class Densifier {
public:
  Densifier(tfl::SparsityAttr sparsity, ArrayRef<int64_t> shape)
      : levels(sparsity.getDimMetadata()) {
    ArrayRef<int32_t> order = sparsity.getTraversalOrder();
    ArrayRef<int32_t> blocked = sparsity.getBlockMap();
    isValid = order.size() == levels.size() && order.size() == shape.size() + blocked.size();
    // A step along a blocked axis skips a whole block.
    SmallVector<int64_t> byAxis;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      byAxis.push_back(llvm::product_of(shape.drop_front(axis + 1)));
    for (auto [block, axis] : llvm::enumerate(blocked)) {
      const int32_t *level = llvm::find(order, shape.size() + block);
      isValid &= static_cast<size_t>(axis) < shape.size() && level != order.end();
      if (!isValid)
        return;
      byAxis.push_back(byAxis[axis]);
      byAxis[axis] *= levels[level - order.begin()].getDenseSize();
    }
    for (auto [axis, level] : llvm::zip(order, levels)) {
      isValid &= static_cast<size_t>(axis) < byAxis.size();
      strides.push_back(isValid ? byAxis[axis] : 0);
      segments.push_back(indicesOf(level.getSegments()));
      indices.push_back(indicesOf(level.getIndices()));
    }
  }

  /// Scatters `stored` into `dense`. Returns false if the sparsity metadata does not match the
  /// values.
  bool scatter(ArrayRef<double> stored, MutableArrayRef<double> dense) {
    from = stored;
    to = dense;
    stepsLeft = 2 * (levels.size() + 1) * (dense.size() + 1);
    return isValid && visit(0, 0, 0);
  }

private:
  bool visit(size_t level, size_t position, uint64_t offset) {
    if (stepsLeft-- == 0)
      return false;
    if (level == levels.size()) {
      if (position >= from.size() || offset >= to.size())
        return false;
      to[offset] = from[position];
      return true;
    }
    auto step = [&](size_t next, uint64_t index) {
      return visit(level + 1, next, offset + (index * strides[level]));
    };
    if (levels[level].getFormat() == tfl::DimensionFormat::DENSE) {
      size_t size = std::max(levels[level].getDenseSize(), 0);
      return llvm::all_of(llvm::seq(size),
                          [&](size_t i) { return step((position * size) + i, i); });
    }
    if (position + 1 >= segments[level].size())
      return false;
    auto bound = [&](size_t at) { return static_cast<int64_t>(segments[level][at]); };
    for (int64_t next = bound(position); next < bound(position + 1); ++next)
      if (static_cast<size_t>(next) >= indices[level].size() ||
          !step(next, static_cast<int64_t>(indices[level][next])))
        return false;
    return true;
  }

  ArrayRef<tfl::DimensionMetadataAttr> levels;
  /// Indexed by level.
  SmallVector<uint64_t> strides;
  SmallVector<std::vector<double>, 0> segments, indices;
  bool isValid = false;
  ArrayRef<double> from;
  MutableArrayRef<double> to;
  size_t stepsLeft = 0;
};

bool applyScales(Value source, FloatConstant &constant, ArrayRef<double> stored) {
  tfl::Affine affine = tfl::affineOf(source.getType());
  if (!tfl::isQuantized(source))
    affine = {{1}, {0}};
  size_t channels = affine.scales.size();
  auto axis = static_cast<size_t>(affine.axis);
  if (channels == 0 || channels != affine.zeroPoints.size() ||
      (channels > 1 &&
       (axis >= constant.shape.size() || std::cmp_not_equal(constant.shape[axis], channels))))
    return false;
  size_t inner =
      Layout::of(constant.shape, channels > 1 ? std::optional(axis) : std::nullopt).inner;
  constant.expanded.resize(constant.count);
  for (size_t start = 0; start < constant.count; start += inner) {
    size_t channel = start / inner % channels;
    double scale = affine.scales[channel];
    auto zeroPoint = static_cast<double>(affine.zeroPoints[channel]);
    for (size_t index = start; index < start + inner; ++index)
      constant.expanded[index] = static_cast<float>(scale * (stored[index] - zeroPoint));
  }
  return true;
}

} // namespace

std::optional<FloatConstant> readFloats(Value constant) {
  if (!tfl::isConstant(constant) || !isa<TensorType>(constant.getType()))
    return std::nullopt;
  Value source = tfl::constantSource(constant)->getResult(0);
  tfl::TensorFacts facts = tfl::describeTensor(source);
  std::optional<tfl::Element> element = tfl::elementOf(source.getType());
  if (!facts.data || !element || tfl::elementCount(source) > INT32_MAX)
    return std::nullopt;
  FloatConstant result{tfl::storedShape(source)};
  if (facts.shape)
    result.shape.assign(facts.shape.asArrayRef().begin(), facts.shape.asArrayRef().end());
  result.count = llvm::product_of(result.shape, size_t{1});
  if (std::optional<StringRef> bytes = tfl::getBytes(facts.data);
      bytes && element == tfl::Element::F32 && !facts.sparsity) {
    result.inPlace = reinterpret_cast<const float *>(bytes->data());
    return bytes->size() >= result.count * sizeof(float) ? std::optional(result) : std::nullopt;
  }

  std::optional<std::vector<double>> stored = tfl::storedNumbers(facts.data, *element);
  if (stored && facts.sparsity) {
    // Limit the expansion, or a tiny file could demand any amount of memory.
    constexpr size_t kSparsest = 1024;
    if (result.count > kSparsest * (stored->size() + kSparsest))
      return std::nullopt;
    std::vector<double> dense(result.count);
    if (!Densifier(facts.sparsity, result.shape).scatter(*stored, dense))
      return std::nullopt;
    stored = std::move(dense);
  }
  if (!stored || stored->size() < result.count || !applyScales(source, result, *stored))
    return std::nullopt;
  return result;
}

} // namespace tac::quantization
