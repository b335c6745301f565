#include "quantization/WeightStore.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac::quantization {

WeightStore::Key WeightStore::keyOf(Value constant) {
  Operation *source = tfl::constantSource(constant);
  return {source->getAttrDictionary(), source->getResult(0).getType()};
}

const FloatConstant *WeightStore::floats(Value constant) {
  if (!tfl::isConstant(constant))
    return nullptr;
  auto [entry, isNew] = read.try_emplace(keyOf(constant));
  if (isNew)
    if (std::optional<FloatConstant> values = readFloats(constant))
      entry->second = std::make_unique<FloatConstant>(std::move(*values));
  return entry->second.get();
}

ArrayRef<Range> WeightStore::ranges(Value constant, std::optional<size_t> axis) {
  std::pair<Key, int> key{keyOf(constant), axis ? *axis : -1};
  if (auto known = measured.find(key); known != measured.end())
    return known->second;
  constexpr size_t kLongRow = 256;
  const FloatConstant &values = *floats(constant);
  // Most large constants also need per-row ranges, so compute both in one pass over the data.
  if (!axis && values.count > 0 && !values.shape.empty() &&
      Layout::of(values.shape, 0).inner >= kLongRow) {
    Range whole;
    for (Range row : ranges(constant, 0))
      whole = whole.joined(row);
    return measured[key] = {whole};
  }
  return measured[key] = rangesOf(values.values(), Layout::of(values.shape, axis));
}

ElementsAttr WeightStore::convert(Value constant, Type element, bool isNarrow) {
  ElementsAttr &value = converted[{keyOf(constant), element, isNarrow}];
  if (!value)
    value = convert(*floats(constant), element, isNarrow);
  return value;
}

static void writeHalves(const FloatConstant &values, char *out) {
  for (size_t index = 0; index < values.count; ++index) {
    auto half = static_cast<_Float16>(values.at(index));
    std::memcpy(out + (index * sizeof half), &half, sizeof half);
  }
}

ElementsAttr WeightStore::convert(const FloatConstant &values, Type element, bool isNarrow) {
  tfl::Element stored = tfl::elementOf(element).value_or(tfl::Element::F32);
  auto type = RankedTensorType::get(values.shape, tfl::typeOf(stored, context));
  Storage storage{tfl::bitWidth(stored), !type.getElementType().isUnsignedInteger(), isNarrow};
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(packedBytes(values.count, storage), alignof(std::max_align_t));
  MutableArrayRef<char> bytes = blob.getMutableData();
  if (stored == tfl::Element::F32) {
    std::memcpy(bytes.data(), values.values(), bytes.size());
  } else if (stored == tfl::Element::F16) {
    writeHalves(values, bytes.data());
  } else {
    tfl::Affine affine = tfl::affineOf(element);
    SmallVector<Parameters, 1> channels;
    for (auto [scale, zeroPoint] : llvm::zip_equal(affine.scales, affine.zeroPoints))
      channels.push_back({scale, zeroPoint});
    auto axis = channels.size() > 1 ? std::optional<size_t>(affine.axis) : std::nullopt;
    quantizeValues(values.values(), Layout::of(values.shape, axis), channels, storage,
                   bytes.data());
  }
  if (bytes.size() <= tfl::kLargestCopied && storage.bits >= 8)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(type, "converted" + std::to_string(blobCount++),
                                        std::move(blob));
}

} // namespace tac::quantization
