#include "flatbuffer/Exporter.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/compat/TensorFlow.h"
#include "support/Error.h"
#include "support/Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::flatbuffer {

using flatbuffers::Offset;

namespace {

llvm::Expected<wire::TensorType> wireType(Type type) {
  std::optional<tfl::Element> element = tfl::elementOf(type);
  if (!element || !isa<TensorType>(type))
    return makeError("no .tflite file can hold its type {0}", type);
  return static_cast<wire::TensorType>(*element);
}

/// Returns the type's sizes, with `unknown` for each dynamic dimension.
llvm::Expected<SmallVector<int32_t>> sizesOf(Type type, int32_t unknown) {
  SmallVector<int32_t> sizes;
  if (auto ranked = dyn_cast<RankedTensorType>(type))
    for (int64_t size : ranked.getShape()) {
      if (size > INT32_MAX)
        return makeError("its size {0} does not fit 32 bits", size);
      sizes.push_back(size < 0 ? unknown : static_cast<int32_t>(size));
    }
  return sizes;
}

/// Converts a sub-channel quantized type to the facts of blockwise quantization.
llvm::Error toBlockwise(quant::UniformQuantizedSubChannelType type, tfl::TensorFacts &facts) {
  auto blocks = type.getBlockSizeInfo();
  auto isWide = [](const auto &block) { return block.second != 1; };
  if (llvm::count_if(blocks, isWide) != 1 ||
      blocks.size() != static_cast<size_t>(type.getScales().getType().getRank()))
    return makeError("a file can hold sub-channel scales only in blocks along one axis");
  MLIRContext *context = type.getContext();
  auto detach = [&](ElementsAttr data) {
    return tfl::writeRecord(context,
                            tfl::TensorFacts{.type = TypeAttr::get(data.getType()), .data = data});
  };
  // The kernels read 16-bit scales.
  auto narrow = [](APFloat scale) {
    bool losesInfo = false;
    scale.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &losesInfo);
    return scale.bitcastToAPInt();
  };
  facts.blockSize = Builder(context).getI32IntegerAttr(
      static_cast<int32_t>(llvm::find_if(blocks, isWide)->second));
  facts.blockScales = detach(type.getScales().mapValues(Float16Type::get(context), narrow));
  if (llvm::any_of(type.getZeroPoints().getValues<APInt>(), [](const APInt &z) { return z != 0; }))
    facts.blockZeroPoints = detach(type.getZeroPoints());
  return llvm::Error::success();
}

class TensorWriter {
public:
  TensorWriter(Exporter &exporter, TensorTable &table, const tfl::TensorFacts &facts)
      : exporter(exporter), table(table), builder(exporter.file.tables()), facts(facts),
        type(facts.type.getValue()) {}

  llvm::Expected<Offset<wire::Tensor>> write() {
    TAC_ASSIGN(wire::TensorType element, wireType(type));
    TAC_ASSIGN(SmallVector<int32_t> shape, sizesOf(type, 1));
    TAC_ASSIGN(SmallVector<int32_t> signature, sizesOf(type, -1));
    if (facts.shape)
      shape.assign(facts.shape.asArrayRef());
    if (facts.shapeSignature)
      signature.assign(facts.shapeSignature.asArrayRef());
    else if (signature == shape)
      signature.clear();

    TAC_ASSIGN(uint32_t buffer, bufferIndex());
    TAC_ASSIGN(auto quantization, writeQuantization());
    TAC_ASSIGN(auto sparsity, writeSparsity());
    TAC_ASSIGN(auto subtypes, writeSubtypes());
    auto shapeOffset = vectorOf<int32_t>(builder, shape);
    auto name = facts.name ? stringOf(builder, facts.name) : 0;
    auto signatureOffset = signature.empty() ? 0 : vectorOf<int32_t>(builder, signature);
    return wire::CreateTensor(builder, shapeOffset, element, buffer, name, quantization,
                              static_cast<bool>(facts.isVariable), sparsity, signatureOffset,
                              isa<RankedTensorType>(type) && !facts.noRank, subtypes, externalId());
  }

private:
  llvm::Expected<StringRef> bytesOf(ElementsAttr elements) {
    if (std::optional<StringRef> bytes = tfl::fileBytes(elements, exporter.file.saver()))
      return *bytes;
    return makeError("its value is missing, too large, or of a kind that a file cannot hold");
  }

  llvm::Expected<uint32_t> bufferIndex() {
    if (!facts.data)
      return 0;
    TAC_ASSIGN(StringRef bytes, bytesOf(facts.data));
    // Deduplicate resources by address: hashing them would read every weight once more.
    uint32_t &index = isa<DenseResourceElementsAttr>(facts.data)
                          ? exporter.weightsByAddress[{bytes.data(), bytes.size()}]
                          : exporter.weightsByContent[bytes.empty() ? "" : bytes];
    if (index == 0) {
      exporter.weights.push_back(bytes);
      index = exporter.weights.size();
    }
    return index;
  }

  uint32_t externalId() {
    if (!facts.externalBuffer)
      return 0;
    // Runtimes expect the top bit of an id to be set. Counting down avoids the ids of converters.
    uint32_t id = facts.externalBuffer.getId();
    return exporter.externalIds
        .try_emplace(facts.externalBuffer, id != 0 ? id : UINT32_MAX - exporter.externalIds.size())
        .first->second;
  }

  llvm::Expected<std::pair<wire::QuantizationDetails, Offset<void>>> writeDetails() {
    using Kind = wire::QuantizationDetails;
    if (facts.customQuantization) {
      wire::CustomQuantizationBuilder custom(builder);
      exporter.file.addBytes(wire::CustomQuantization::VT_CUSTOM,
                             tfl::getBytes(facts.customQuantization).value_or(""));
      return std::pair(Kind::CustomQuantization, custom.Finish().Union());
    }
    if (!facts.blockSize)
      return std::pair(Kind::NONE, Offset<void>());
    TAC_ASSIGN(int32_t scales, table.addScales(facts.blockScales));
    TAC_ASSIGN(int32_t zeroPoints, table.addScales(facts.blockZeroPoints));
    auto size = static_cast<int32_t>(facts.blockSize.getValue().getSExtValue());
    if (!facts.blockAxes) {
      auto shape = facts.blockShape ? vectorOf(builder, facts.blockShape.asArrayRef()) : 0;
      return std::pair(
          Kind::BlockwiseQuantization,
          wire::CreateBlockwiseQuantization(builder, scales, zeroPoints, size, shape).Union());
    }
    auto axes = vectorOf(builder, facts.blockAxes.asArrayRef());
    return std::pair(
        Kind::MultiAxisQuantization,
        wire::CreateMultiAxisQuantization(builder, scales, zeroPoints, size, axes).Union());
  }

  template <typename T>
  Offset<flatbuffers::Vector<T>> unlessEmpty(const SmallVector<T> &values) {
    return values.empty() ? 0 : vectorOf<T>(builder, values);
  }

  template <typename T>
  static SmallVector<T> valuesIn(detail::DenseArrayAttrImpl<T> array) {
    return array ? SmallVector<T>(array.asArrayRef()) : SmallVector<T>();
  }

  llvm::Expected<Offset<wire::QuantizationParameters>> writeQuantization() {
    auto min = valuesIn(facts.min);
    auto max = valuesIn(facts.max);
    auto scales = valuesIn(facts.scale);
    auto zeroPoints = valuesIn(facts.zeroPoint);
    int64_t axis =
        facts.quantizedDimension ? facts.quantizedDimension.getValue().getSExtValue() : 0;

    Type element = getElementTypeOrSelf(type);
    if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element)) {
      scales = {static_cast<float>(uniform.getScale())};
      zeroPoints = {uniform.getZeroPoint()};
    } else if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element)) {
      scales.assign(perAxis.getScales().begin(), perAxis.getScales().end());
      zeroPoints.assign(perAxis.getZeroPoints());
      axis = perAxis.getQuantizedDimension();
    } else if (auto raw = dyn_cast<tfl::RawQuantizedType>(element)) {
      scales = valuesIn(raw.getScales());
      zeroPoints = valuesIn(raw.getZeroPoints());
      axis = raw.getAxis();
    } else if (auto calibrated = dyn_cast<quant::CalibratedQuantizedType>(element)) {
      min = {static_cast<float>(calibrated.getMin())};
      max = {static_cast<float>(calibrated.getMax())};
    } else if (auto subChannel = dyn_cast<quant::UniformQuantizedSubChannelType>(element)) {
      TAC_TRY(toBlockwise(subChannel, facts));
    }

    TAC_ASSIGN(auto details, writeDetails());
    if (min.empty() && max.empty() && scales.empty() && zeroPoints.empty() && axis == 0 &&
        details.second.IsNull())
      return Offset<wire::QuantizationParameters>();
    auto minOffset = unlessEmpty(min);
    auto maxOffset = unlessEmpty(max);
    auto scaleOffset = unlessEmpty(scales);
    auto zeroPointOffset = unlessEmpty(zeroPoints);
    return wire::CreateQuantizationParameters(builder, minOffset, maxOffset, scaleOffset,
                                              zeroPointOffset, details.first, details.second,
                                              static_cast<int32_t>(axis));
  }

  template <typename T>
  Offset<flatbuffers::Vector<T>> alignedVector(StringRef bytes) {
    size_t count = bytes.size() / sizeof(T);
    builder.ForceVectorAlignment(count, sizeof(T), 4);
    uint8_t *target = nullptr;
    auto offset = builder.CreateUninitializedVector(count, sizeof(T), &target);
    llvm::copy(bytes.take_front(count * sizeof(T)), target);
    return offset;
  }

  llvm::Expected<std::pair<wire::SparseIndexVector, Offset<void>>> writeIndices(Attribute indices) {
    using Kind = wire::SparseIndexVector;
    if (auto list = dyn_cast<ArrayAttr>(indices)) {
      if (list.empty())
        return std::pair(Kind::NONE, Offset<void>());
      std::vector<int32_t> values;
      for (auto value : list.getAsRange<IntegerAttr>())
        values.push_back(static_cast<int32_t>(value.getValue().getSExtValue()));
      return std::pair(Kind::Int32Vector, wire::CreateInt32VectorDirect(builder, &values).Union());
    }
    auto elements = cast<ElementsAttr>(indices);
    TAC_ASSIGN(StringRef bytes, bytesOf(elements));
    if (elements.getElementType().isInteger(8))
      return std::pair(Kind::Uint8Vector,
                       wire::CreateUint8Vector(builder, alignedVector<uint8_t>(bytes)).Union());
    if (elements.getElementType().isInteger(16))
      return std::pair(Kind::Uint16Vector,
                       wire::CreateUint16Vector(builder, alignedVector<uint16_t>(bytes)).Union());
    return std::pair(Kind::Int32Vector,
                     wire::CreateInt32Vector(builder, alignedVector<int32_t>(bytes)).Union());
  }

  llvm::Expected<Offset<wire::SparsityParameters>> writeSparsity() {
    if (!facts.sparsity)
      return Offset<wire::SparsityParameters>();
    std::vector<Offset<wire::DimensionMetadata>> dimensions;
    for (tfl::DimensionMetadataAttr dimension : facts.sparsity.getDimMetadata()) {
      TAC_ASSIGN(auto segments, writeIndices(dimension.getSegments()));
      TAC_ASSIGN(auto indices, writeIndices(dimension.getIndices()));
      dimensions.push_back(wire::CreateDimensionMetadata(
          builder, static_cast<wire::DimensionType>(dimension.getFormat()),
          dimension.getDenseSize(), segments.first, segments.second, indices.first,
          indices.second));
    }
    auto order = vectorOf(builder, facts.sparsity.getTraversalOrder());
    auto blocks = vectorOf(builder, facts.sparsity.getBlockMap());
    return wire::CreateSparsityParameters(builder, order, blocks, builder.CreateVector(dimensions));
  }

  llvm::Expected<Offset<flatbuffers::Vector<Offset<wire::VariantSubType>>>> writeSubtypes() {
    // What a resource holds is a hint for TensorFlow's passes; converters do not store it.
    auto variant = dyn_cast<tf::VariantType>(getElementTypeOrSelf(type));
    if (!variant || variant.getSubtypes().empty())
      return 0;
    std::vector<Offset<wire::VariantSubType>> subtypes;
    for (TensorType subtype : variant.getSubtypes()) {
      TAC_ASSIGN(wire::TensorType element, wireType(subtype));
      TAC_ASSIGN(SmallVector<int32_t> sizes, sizesOf(subtype, -1));
      subtypes.push_back(wire::CreateVariantSubType(builder, vectorOf<int32_t>(builder, sizes),
                                                    element, subtype.hasRank()));
    }
    return builder.CreateVector(subtypes);
  }

  Exporter &exporter;
  TensorTable &table;
  flatbuffers::FlatBufferBuilder &builder;
  tfl::TensorFacts facts;
  Type type;
};

} // namespace

llvm::Expected<int32_t> TensorTable::add(const tfl::TensorFacts &facts) {
  auto offset = TensorWriter(exporter, *this, facts).write();
  if (!offset)
    return makeError("tensor {0}: {1}", quote(facts.name ? facts.name.getValue() : ""),
                     llvm::toString(offset.takeError()));
  tensors.push_back(*offset);
  exporter.arenaOffsets.push_back(
      facts.arenaOffset ? static_cast<int32_t>(facts.arenaOffset.getValue().getSExtValue()) : -1);
  return static_cast<int32_t>(tensors.size() - 1);
}

llvm::Expected<int32_t> TensorTable::addScales(DictionaryAttr detached) {
  if (!detached)
    return -1;
  if (auto found = scales.find(detached); found != scales.end())
    return found->second;
  TAC_ASSIGN(int32_t index, add(tfl::readRecord<tfl::TensorFacts>(detached)));
  return scales[detached] = index;
}

} // namespace tac::flatbuffer
