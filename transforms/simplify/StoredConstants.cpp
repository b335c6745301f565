#include "transforms/simplify/StoredConstants.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "quantization/FloatConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

static tfl::Element storageOf(Type element) {
  return tfl::elementOf(element).value_or(tfl::Element::F32);
}

std::optional<StoredConstant> storedConstant(Value tensor) {
  if (!tfl::isConstant(tensor) || !isa<TensorType>(tensor.getType()))
    return std::nullopt;
  auto expander = tensor.getDefiningOp<tfl::DequantizeOp>();
  Value source = expander ? expander.getInput() : tensor;
  tfl::TensorFacts facts = tfl::describeTensor(source);
  std::optional<tfl::Element> element = tfl::elementOf(source.getType());
  if (!facts.data || facts.sparsity || facts.scale || facts.customQuantization || !element ||
      !tfl::typeOf(*element, tensor.getContext()).isIntOrFloat() || tfl::bitWidth(*element) < 8 ||
      tfl::granularityOf(source) > tfl::Granularity::PerTensor ||
      !llvm::equal(facts.data.getShapedType().getShape(), tfl::storedShape(source)))
    return std::nullopt;
  if (std::optional<StringRef> bytes = tfl::getBytes(facts.data);
      bytes ? static_cast<double>(bytes->size()) < tfl::byteSize(source)
            : !isa<DenseElementsAttr>(facts.data) || tfl::elementCount(source) > (1 << 30))
    return std::nullopt;
  return StoredConstant{source, facts.data, expander};
}

double bytesFreedBy(Value constant, const Graph &graph) {
  std::optional<StoredConstant> stored = storedConstant(constant);
  bool goes = stored && constant.hasOneUse() && stored->source.hasOneUse() &&
              !graph.sharesBytes(stored->source);
  return goes ? tfl::byteSize(stored->source) : 0;
}

bool mayCopy(Value constant, const Graph &graph) {
  std::optional<StoredConstant> stored = storedConstant(constant);
  return stored && tfl::byteSize(stored->source) <= bytesFreedBy(constant, graph) + kBytesOfAnOp;
}

std::optional<std::vector<double>> realValuesOf(Value tensor, size_t most) {
  if (!tfl::isConstant(tensor) || !isa<TensorType>(tensor.getType()) ||
      tfl::elementCount(tfl::constantSource(tensor)->getResult(0)) > static_cast<double>(most))
    return std::nullopt;
  if (tfl::isSource(tensor.getDefiningOp()) && !tfl::isQuantized(tensor))
    return tfl::storedNumbers(tensor, most);
  std::optional<quantization::FloatConstant> floats = quantization::readFloats(tensor);
  if (!floats)
    return std::nullopt;
  std::vector<double> values(floats->count);
  for (auto [index, value] : llvm::enumerate(values))
    value = floats->at(index);
  return values;
}

std::optional<double> uniformValueOf(Value tensor) {
  // Compare the bytes, which rejects most weights at their second element.
  std::optional<StoredConstant> stored = storedConstant(tensor);
  if (!stored)
    return std::nullopt;
  if (std::optional<StringRef> bytes = tfl::getBytes(stored->data); bytes && !bytes->empty()) {
    size_t width = tfl::bitWidth(storageOf(stored->source.getType())) / 8;
    if (bytes->drop_front(width) != bytes->drop_back(width))
      return std::nullopt;
  }
  constexpr size_t kMaxElements = 1 << 22;
  std::optional<std::vector<double>> values = realValuesOf(tensor, kMaxElements);
  return values && !values->empty() && llvm::all_equal(*values) ? std::optional(values->front())
                                                                : std::nullopt;
}

Value createConstant(function_ref<void(MutableArrayRef<char>)> fill, ArrayRef<int64_t> shape,
                     Type element, Graph &graph) {
  tfl::Element storage = storageOf(element);
  auto type = RankedTensorType::get(shape, tfl::typeOf(storage, element.getContext()));
  size_t size = type.getNumElements() * tfl::bitWidth(storage) / 8;
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size, alignof(std::max_align_t));
  MutableArrayRef<char> bytes = blob.getMutableData();
  fill(bytes);
  if (size > tfl::kLargestCopied)
    return graph.constant(
        DenseResourceElementsAttr::get(type, graph.newBlobName(), std::move(blob)), element);
  return graph.constant(storage == tfl::Element::Bool
                            ? DenseElementsAttr::get(type, llvm::to_vector_of<bool>(bytes))
                            : DenseElementsAttr::getFromRawBuffer(type, bytes),
                        element);
}

Value createConstant(ArrayRef<double> stored, ArrayRef<int64_t> shape, Type element, Graph &graph) {
  tfl::Element storage = storageOf(element);
  size_t width = tfl::bitWidth(storage) / 8;
  auto real = dyn_cast<FloatType>(tfl::typeOf(storage, element.getContext()));
  auto bitsOf = [&](double value) -> uint64_t {
    if (storage == tfl::Element::F32)
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    if (!real)
      return static_cast<int64_t>(value);
    APFloat number(value);
    bool losesInfo = false;
    number.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven, &losesInfo);
    return number.bitcastToAPInt().getZExtValue();
  };
  auto fill = [&](MutableArrayRef<char> bytes) {
    for (auto [index, value] : llvm::enumerate(stored)) {
      uint64_t bits = bitsOf(value);
      std::memcpy(bytes.data() + (index * width), &bits, width);
    }
  };
  return createConstant(fill, shape, element, graph);
}

Value expandLike(const StoredConstant &constant, Value source, Graph &graph) {
  if (!constant.expander)
    return source;
  return graph.create<tfl::DequantizeOp>(graph.shapeOf(source), constant.expander->getResult(0),
                                         source);
}

Value reshapeConstant(const StoredConstant &constant, ArrayRef<int64_t> shape, Graph &graph) {
  ShapedType type = constant.data.getShapedType().clone(shape);
  ElementsAttr data;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant.data))
    data = DenseResourceElementsAttr::get(type, resource.getRawHandle());
  else
    data = cast<DenseElementsAttr>(constant.data).reshape(type);
  return expandLike(constant, graph.constant(data, getElementTypeOrSelf(constant.source)), graph);
}

bool keepsOrder(ArrayRef<Size> shape, ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(
      llvm::filter_to_vector(permutation, [&](int64_t axis) { return !isAlwaysOne(shape[axis]); }));
}

/// Copies the elements of an array with these sizes and strides into row-major order. It halves the
/// longest axis until a block fits the cache (Frigo et al., "Cache-oblivious algorithms", 1999).
template <size_t kWidth>
static void gather(const char *from, char *to, Axes sizes, ArrayRef<int64_t> fromStrides,
                   ArrayRef<int64_t> toStrides) {
  constexpr int64_t kBlockSide = 32;
  size_t longest = llvm::max_element(sizes) - sizes.begin();
  const auto *outer = llvm::find_if(sizes, [](int64_t size) { return size > 1; });
  size_t axis = sizes[longest] > kBlockSide ? longest : outer - sizes.begin();
  if (llvm::count(sizes, 1) + 1 >= std::ssize(sizes)) {
    for (int64_t index = 0; index < sizes[longest]; ++index)
      std::memcpy(to + (index * toStrides[longest] * kWidth),
                  from + (index * fromStrides[longest] * kWidth), kWidth);
    return;
  }
  int64_t length = sizes[axis];
  int64_t step = length > kBlockSide ? llvm::divideCeilSigned(length, 2) : 1;
  for (int64_t start = 0; start < length; start += step) {
    sizes[axis] = std::min(step, length - start);
    gather<kWidth>(from + (start * fromStrides[axis] * kWidth),
                   to + (start * toStrides[axis] * kWidth), sizes, fromStrides, toStrides);
  }
}

static Axes stridesOf(ArrayRef<int64_t> sizes) {
  return llvm::map_to_vector<6>(llvm::seq(sizes.size()), [&](size_t axis) {
    return llvm::product_of(sizes.drop_front(axis + 1));
  });
}

Value transposeConstant(const StoredConstant &constant, const Shape &shape,
                        ArrayRef<int64_t> permutation, Graph &graph) {
  Axes sizes = permuted(storedSizesOf(shape), permutation);
  if (keepsOrder(shape, permutation) || llvm::is_contained(sizes, 0))
    return reshapeConstant(constant, sizes, graph);
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver scratch(storage);
  StringRef from = tfl::fileBytes(constant.data, scratch).value_or("");
  Type element = getElementTypeOrSelf(constant.source);
  static constexpr std::array kByWidth = {gather<1>, gather<2>, gather<4>, gather<8>};
  auto fill = [&](MutableArrayRef<char> to) {
    kByWidth[llvm::Log2_32(tfl::bitWidth(storageOf(element)) / 8)](
        from.data(), to.data(), sizes, permuted(stridesOf(storedSizesOf(shape)), permutation),
        stridesOf(sizes));
  };
  return expandLike(constant, createConstant(fill, sizes, element, graph), graph);
}

} // namespace tac::simplify
