#include "flatbuffer/Importer.h"

#include "dialect/ElementTypes.h"
#include "dialect/compat/TensorFlow.h"
#include "support/Error.h"
#include "support/Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <cmath>

using namespace mlir;

namespace tac::flatbuffer {

namespace {

SmallVector<int64_t> typeShape(ArrayRef<int32_t> sizes) {
  return llvm::map_to_vector(
      sizes, [](int32_t size) -> int64_t { return size < 0 ? ShapedType::kDynamic : size; });
}

llvm::Expected<tfl::Element> elementOf(wire::TensorType type) {
  if (type < wire::TensorType::MIN || type > wire::TensorType::MAX)
    return makeError("it has element type {0}, which this tac-opt does not know",
                     static_cast<int>(type));
  return static_cast<tfl::Element>(type);
}

/// Returns the element type of a blockwise-quantized tensor, whose scales are in other tensors.
Type blockwiseType(IntegerType storage) {
  unsigned bits = storage.getWidth();
  bool isSigned = !storage.isUnsigned();
  if (bits > quant::QuantizedType::MaxStorageBits)
    return storage;
  return quant::AnyQuantizedType::get(
      isSigned ? quant::QuantizationFlags::Signed : 0, IntegerType::get(storage.getContext(), bits),
      Float32Type::get(storage.getContext()),
      quant::QuantizedType::getDefaultMinimumForInteger(isSigned, bits),
      quant::QuantizedType::getDefaultMaximumForInteger(isSigned, bits));
}

class TensorImporter {
public:
  TensorImporter(Importer &importer, const wire::SubGraph &subgraph, std::vector<bool> &used,
                 bool holdsScales)
      : importer(importer), subgraph(subgraph), used(used), holdsScales(holdsScales),
        builder(&importer.context) {}

  llvm::Expected<tfl::TensorFacts> run(int32_t index) {
    if (static_cast<uint32_t>(index) >= sizeOf(subgraph.tensors()))
      return makeError("tensor {0} does not exist", index);
    used[index] = true;
    const wire::Tensor &tensor = *subgraph.tensors()->Get(index);
    if (llvm::Error error = read(tensor))
      return makeError("tensor {0} {1}: {2}", index, quote(textOf(tensor.name())),
                       llvm::toString(std::move(error)));
    return facts;
  }

private:
  llvm::Error read(const wire::Tensor &tensor) {
    TAC_ASSIGN(element, elementOf(tensor.type()));
    storage = tfl::typeOf(element, &importer.context);
    shape = valuesOf(tensor.shape());
    if (tensor.name())
      facts.name = builder.getStringAttr(textOf(tensor.name()));
    if (tensor.is_variable())
      facts.isVariable = builder.getUnitAttr();
    TAC_TRY(readData(tensor));
    TAC_TRY(readExternalBuffer(tensor.external_buffer()));

    Type elementType = storage;
    if (tensor.quantization()) {
      TAC_ASSIGN(elementType, readQuantization(*tensor.quantization()));
    }
    if (sizeOf(tensor.variant_tensors()) != 0) {
      TAC_ASSIGN(elementType, readSubtypes(tensor));
    }
    facts.type = TypeAttr::get(readShape(tensor, elementType));
    return llvm::Error::success();
  }

  Type readShape(const wire::Tensor &tensor, Type elementType) {
    auto signature = valuesOf(tensor.shape_signature());
    if (shape.empty() && !tensor.has_rank()) {
      if (!signature.empty())
        facts.shapeSignature = builder.getDenseI32ArrayAttr(signature);
      if (!facts.data && !facts.externalBuffer)
        return UnrankedTensorType::get(elementType);
      facts.noRank = builder.getUnitAttr();
    }
    bool signatureFits = signature.size() == shape.size() &&
                         llvm::all_of(signature, [](int32_t size) { return size >= -1; });
    ArrayRef<int32_t> sizes = signatureFits ? signature : shape;
    bool isDynamic = llvm::any_of(sizes, [](int32_t size) { return size < 0; });
    if (!signatureFits && (isDynamic || !signature.empty()))
      facts.shapeSignature = builder.getDenseI32ArrayAttr(signature);
    if (!llvm::equal(shape, llvm::map_range(sizes, [](int32_t s) { return s < 0 ? 1 : s; })))
      facts.shape = builder.getDenseI32ArrayAttr(shape);
    return RankedTensorType::get(typeShape(sizes), elementType);
  }

  llvm::Error readData(const wire::Tensor &tensor) {
    TAC_ASSIGN(std::optional<StringRef> bytes, importer.file.buffer(tensor.buffer()));
    if (tensor.sparsity()) {
      TAC_TRY(readSparsity(*tensor.sparsity()));
      size_t count = bytes.value_or("").size() * 8 / tfl::bitWidth(element);
      facts.data = vectorOf(storage, count, bytes.value_or(""));
      return llvm::Error::success();
    }
    if (!bytes || (bytes->empty() && !llvm::is_contained(shape, 0)))
      return llvm::Error::success();
    SmallVector<int64_t> sizes;
    double needed = tfl::bitWidth(element) / 8.0;
    for (int32_t size : shape) {
      sizes.push_back(size < 0 ? 1 : size);
      needed *= static_cast<double>(sizes.back());
    }
    if (tfl::hasFixedWidth(element) && static_cast<double>(bytes->size()) < needed)
      return makeError("its buffer holds {0} bytes, but its shape needs {1:f0}", bytes->size(),
                       std::ceil(needed));
    facts.data = importer.blobs.elements(RankedTensorType::get(sizes, storage), *bytes);
    return llvm::Error::success();
  }

  ElementsAttr vectorOf(Type type, size_t count, StringRef bytes) {
    return importer.blobs.elements(RankedTensorType::get({static_cast<int64_t>(count)}, type),
                                   bytes);
  }

  Attribute readIndexVector(wire::SparseIndexVector kind, const void *table) {
    auto wrap = [&]<typename T>(const flatbuffers::Vector<T> *values, tfl::Element type) {
      const auto *start = values ? reinterpret_cast<const char *>(values->Data()) : "";
      return vectorOf(tfl::typeOf(type, &importer.context), sizeOf(values),
                      StringRef(start, sizeOf(values) * sizeof(T)));
    };
    if (table && kind == wire::SparseIndexVector::Int32Vector)
      return wrap(static_cast<const wire::Int32Vector *>(table)->values(), tfl::Element::I32);
    if (table && kind == wire::SparseIndexVector::Uint16Vector)
      return wrap(static_cast<const wire::Uint16Vector *>(table)->values(), tfl::Element::U16);
    if (table && kind == wire::SparseIndexVector::Uint8Vector)
      return wrap(static_cast<const wire::Uint8Vector *>(table)->values(), tfl::Element::U8);
    return builder.getArrayAttr({});
  }

  llvm::Error readSparsity(const wire::SparsityParameters &sparsity) {
    if (sizeOf(sparsity.dim_metadata()) == 0)
      return makeError("it is sparse, but describes no dimension");
    SmallVector<tfl::DimensionMetadataAttr> dimensions;
    for (const wire::DimensionMetadata *dimension : *sparsity.dim_metadata()) {
      auto format = tfl::symbolizeDimensionFormat(static_cast<uint32_t>(dimension->format()));
      if (!format)
        return makeError("it has a sparse format that this tac-opt does not know");
      dimensions.push_back(tfl::DimensionMetadataAttr::get(
          &importer.context, *format, dimension->dense_size(),
          readIndexVector(dimension->array_segments_type(), dimension->array_segments()),
          readIndexVector(dimension->array_indices_type(), dimension->array_indices())));
    }
    facts.sparsity = tfl::SparsityAttr::get(&importer.context, valuesOf(sparsity.traversal_order()),
                                            valuesOf(sparsity.block_map()), dimensions);
    return llvm::Error::success();
  }

  llvm::Error readExternalBuffer(uint32_t id) {
    if (id == 0)
      return llvm::Error::success();
    if (facts.data)
      return makeError("it has both its own data and an external buffer");
    const wire::Model &model = importer.file.model();
    for (uint32_t i = 0; i < sizeOf(model.external_buffers()); ++i) {
      const wire::ExternalBuffer &buffer = *model.external_buffers()->Get(i);
      if (buffer.id() != id || buffer.group() >= sizeOf(model.external_buffer_groups()))
        continue;
      StringRef group = textOf(model.external_buffer_groups()->Get(buffer.group())->name());
      facts.externalBuffer = tfl::ExternalBufferAttr::get(
          &importer.context, builder.getStringAttr(group), buffer.offset(), buffer.length(),
          builder.getStringAttr(textOf(buffer.packing())), id);
      return llvm::Error::success();
    }
    return makeError("external buffer {0}, or its group, does not exist", id);
  }

  llvm::Expected<Type> readSubtypes(const wire::Tensor &tensor) {
    SmallVector<TensorType> subtypes;
    for (const wire::VariantSubType *subtype : *tensor.variant_tensors()) {
      TAC_ASSIGN(tfl::Element inner, elementOf(subtype->type()));
      Type type = tfl::typeOf(inner, &importer.context);
      if (subtype->has_rank() || sizeOf(subtype->shape()) != 0)
        subtypes.push_back(RankedTensorType::get(typeShape(valuesOf(subtype->shape())), type));
      else
        subtypes.push_back(UnrankedTensorType::get(type));
    }
    if (element == tfl::Element::Variant)
      return tf::VariantType::get(&importer.context, subtypes);
    return makeError("it describes nested tensors, but is not a variant");
  }

  llvm::Expected<DictionaryAttr> readScaleTensor(int32_t index) {
    if (index < 0)
      return DictionaryAttr();
    if (holdsScales)
      return makeError("it holds scales, and has blockwise scales of its own");
    TAC_ASSIGN(tfl::TensorFacts scales, TensorImporter(importer, subgraph, used, true).run(index));
    if (!scales.data && !scales.externalBuffer)
      return makeError("its blockwise scales are not constant");
    return tfl::writeRecord(&importer.context, scales);
  }

  template <typename Details>
  llvm::Error readBlockwise(const Details &details) {
    facts.blockSize = builder.getI32IntegerAttr(details.block_size());
    TAC_ASSIGN(facts.blockScales, readScaleTensor(details.scales()));
    TAC_ASSIGN(facts.blockZeroPoints, readScaleTensor(details.zero_points()));
    return llvm::Error::success();
  }

  llvm::Expected<Type> readQuantization(const wire::QuantizationParameters &parameters) {
    if (sizeOf(parameters.min()) != 0)
      facts.min = builder.getDenseF32ArrayAttr(valuesOf(parameters.min()));
    if (sizeOf(parameters.max()) != 0)
      facts.max = builder.getDenseF32ArrayAttr(valuesOf(parameters.max()));
    if (const auto *custom = parameters.details_as_CustomQuantization())
      facts.customQuantization = importer.blobs.opaque(bytesOf(custom->custom()));
    if (const auto *blockwise = parameters.details_as_BlockwiseQuantization()) {
      TAC_TRY(readBlockwise(*blockwise));
      if (blockwise->block_shape())
        facts.blockShape = builder.getDenseI32ArrayAttr(valuesOf(blockwise->block_shape()));
    }
    if (const auto *multiAxis = parameters.details_as_MultiAxisQuantization()) {
      TAC_TRY(readBlockwise(*multiAxis));
      facts.blockAxes = builder.getDenseI32ArrayAttr(valuesOf(multiAxis->quantized_dimensions()));
    }

    auto scales = valuesOf(parameters.scale());
    auto zeroPoints = valuesOf(parameters.zero_point());
    int32_t axis = parameters.quantized_dimension();
    auto integer = element == tfl::Element::Bool ? nullptr : dyn_cast<IntegerType>(storage);
    Type type = storage;
    if (integer && !scales.empty()) {
      bool fitsShape = scales.size() == 1 || (static_cast<size_t>(axis) < shape.size() &&
                                              std::cmp_equal(shape[axis], scales.size()));
      type = tfl::quantizedType(
          element, {{scales.begin(), scales.end()}, {zeroPoints.begin(), zeroPoints.end()}, axis},
          integer.getContext(), fitsShape);
      if (!isa<quant::UniformQuantizedType>(type))
        return type;
    } else {
      type = integer && facts.blockSize ? blockwiseType(integer) : type;
      facts.scale = scales.empty() ? nullptr : builder.getDenseF32ArrayAttr(scales);
      facts.zeroPoint = zeroPoints.empty() ? nullptr : builder.getDenseI64ArrayAttr(zeroPoints);
    }
    if (axis != 0)
      facts.quantizedDimension = builder.getI32IntegerAttr(axis);
    return type;
  }

  Importer &importer;
  const wire::SubGraph &subgraph;
  std::vector<bool> &used;
  bool holdsScales;
  Builder builder;
  tfl::TensorFacts facts;
  tfl::Element element = tfl::Element::F32;
  Type storage;
  SmallVector<int32_t, 8> shape;
};

} // namespace

llvm::Expected<tfl::TensorFacts> importTensor(Importer &importer, const wire::SubGraph &subgraph,
                                              int32_t index, std::vector<bool> &used) {
  return TensorImporter(importer, subgraph, used, /*holdsScales=*/false).run(index);
}

} // namespace tac::flatbuffer
