#include "quantization/WeightStore.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "quantization/Vectorized.h"
#include "quantization/WeightSample.h"

#include "llvm/Support/Parallel.h"

using namespace mlir;

namespace tac::quantization {

SmallVector<Parameters, 1> channelsOf(Type element) {
  tfl::Affine affine = tfl::affineOf(element);
  SmallVector<Parameters, 1> channels;
  for (auto [scale, zeroPoint] : llvm::zip(affine.scales, affine.zeroPoints))
    channels.push_back({scale, zeroPoint});
  return channels;
}

Storage weightStorageOf(Type element) {
  tfl::Element stored = tfl::elementOf(element).value_or(tfl::Element::I8);
  return {tfl::bitWidth(stored), !tfl::typeOf(stored, element.getContext()).isUnsignedInteger(),
          tfl::bitWidth(stored) == 8};
}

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

ElementsAttr WeightStore::build(ArrayRef<int64_t> shape, Type element,
                                function_ref<void(MutableArrayRef<char>)> fill) {
  tfl::Element stored = tfl::elementOf(element).value_or(tfl::Element::F32);
  auto type = RankedTensorType::get(shape, tfl::typeOf(stored, context));
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      packedBytes(type.getNumElements(), {tfl::bitWidth(stored)}), alignof(std::max_align_t));
  MutableArrayRef<char> bytes = blob.getMutableData();
  fill(bytes);
  if (bytes.size() <= tfl::kLargestCopied && tfl::bitWidth(stored) >= 8)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(type, "converted" + std::to_string(blobCount++),
                                        std::move(blob));
}

ElementsAttr WeightStore::convert(const FloatConstant &values, Type element, bool isNarrow) {
  return build(values.shape, element, [&](MutableArrayRef<char> bytes) {
    if (element.isF32()) {
      std::memcpy(bytes.data(), values.values(), bytes.size());
    } else if (element.isF16()) {
      supportedKernels().front().toHalves(values.values(), values.count, bytes.data());
    } else {
      Storage storage = weightStorageOf(element);
      storage.isNarrow = isNarrow && storage.bits >= 8;
      SmallVector<Parameters, 1> channels = channelsOf(element);
      auto axis =
          channels.size() > 1 ? std::optional<size_t>(tfl::affineOf(element).axis) : std::nullopt;
      quantizeValues(values.values(), Layout::of(values.shape, axis), channels, storage,
                     bytes.data());
    }
  });
}

const WeightStore::Fitted &WeightStore::fit(Value constant, Type element, int blockSize,
                                            InputModel input, Attribute inputKey) {
  std::unique_ptr<Fitted> &entry = fitted[{keyOf(constant), element, blockSize, inputKey}];
  if (entry)
    return *entry;
  const FloatConstant &weights = *floats(constant);
  WeightRows rows = rowsOf(weights);
  Storage storage = weightStorageOf(element);
  SmallVector<Parameters, 1> channels = channelsOf(element);
  Grid grid = blockSize != 0 ? blockGrid(rows, storage, blockSize, input)
                             : Grid{storage, {channels.begin(), channels.end()}};
  RoundedWeights rounded = roundWeights(rows, grid, input);
  entry = std::make_unique<Fitted>();
  entry->shifts = std::move(rounded.shifts);
  entry->values = build(weights.shape, element, [&](MutableArrayRef<char> bytes) {
    if (storage.bits == 8) {
      llvm::copy(rounded.stored, bytes.begin());
      return;
    }
    rounded.stored.resize(2 * bytes.size());
    for (auto [index, byte] : llvm::enumerate(bytes))
      byte = static_cast<char>((rounded.stored[2 * index] & 0xF) |
                               ((rounded.stored[(2 * index) + 1] & 0xF) << 4));
  });
  if (blockSize != 0) {
    FloatConstant scales{{weights.shape.front(), weights.shape.back() / blockSize},
                         grid.parameters.size()};
    for (Parameters block : grid.parameters)
      scales.expanded.push_back(static_cast<float>(block.scale));
    entry->scales = convert(scales, Float16Type::get(context));
  }
  return *entry;
}

ArrayRef<float> WeightStore::shiftsOf(Value weights, size_t axis, ElementsAttr stored, Type element,
                                      ArrayRef<float> means) {
  auto [entry, isNew] = shifts.try_emplace(
      {keyOf(weights), axis, stored, element, DenseF32ArrayAttr::get(context, means)});
  if (!isNew)
    return entry->second;
  const FloatConstant &exact = *floats(weights);
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver scratch(allocator);
  return entry->second = weightedErrors(
             exact.values(), tfl::fileBytes(stored, scratch).value_or("").begin(),
             Layout::of(exact.shape, axis), channelsOf(element), weightStorageOf(element), means);
}

void WeightStore::factor(ArrayRef<const ChannelStatistics *> statistics) {
  SmallVector<const ChannelStatistics *> fresh;
  for (const ChannelStatistics *own : statistics)
    if (!own->correlations.empty() && factored.try_emplace(own->correlations.begin()).second)
      fresh.push_back(own);
  llvm::parallelForEach(fresh, [&](const ChannelStatistics *own) {
    factored.find(own->correlations.begin())->second = FactoredCorrelations::of(*own);
  });
}

const FactoredCorrelations *WeightStore::correlationsOf(const ChannelStatistics &statistics) {
  if (statistics.correlations.empty())
    return nullptr;
  factor(&statistics);
  return factored.find(statistics.correlations.begin())->second.get();
}

} // namespace tac::quantization
