// Bytecode encodings for the attributes that may hold a resource. The default encoding is an
// attribute's text, which cannot refer to resources. The codes are stored in files, so never
// renumber them.
#include "dialect/Dialect.h"

#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;

namespace tac::tfl {

namespace {

constexpr uint64_t kSparsityCode = 0;

LogicalResult readI32(DialectBytecodeReader &reader, int32_t &value) {
  int64_t wide = 0;
  LogicalResult result = reader.readSignedVarInt(wide);
  value = static_cast<int32_t>(wide);
  return result;
}

LogicalResult readDimension(DialectBytecodeReader &reader, DimensionMetadataAttr &dimension) {
  int32_t code = 0;
  int32_t denseSize = 0;
  Attribute segments;
  Attribute indices;
  if (failed(readI32(reader, code)) || failed(readI32(reader, denseSize)) ||
      failed(reader.readAttribute(segments)) || failed(reader.readAttribute(indices)))
    return failure();
  std::optional<DimensionFormat> format = symbolizeDimensionFormat(code);
  if (!format)
    return reader.emitError("unknown format of a sparse dimension");
  dimension =
      DimensionMetadataAttr::getChecked([&] { return reader.emitError(); }, reader.getContext(),
                                        *format, denseSize, segments, indices);
  return success(static_cast<bool>(dimension));
}

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  LogicalResult writeAttribute(Attribute attribute, DialectBytecodeWriter &writer) const override {
    auto sparsity = dyn_cast<SparsityAttr>(attribute);
    if (!sparsity)
      return failure();
    writer.writeVarInt(kSparsityCode);
    for (ArrayRef<int32_t> list : {sparsity.getTraversalOrder(), sparsity.getBlockMap()})
      writer.writeList(list, [&](int32_t value) { writer.writeSignedVarInt(value); });
    writer.writeList(sparsity.getDimMetadata(), [&](DimensionMetadataAttr dimension) {
      writer.writeSignedVarInt(static_cast<int64_t>(dimension.getFormat()));
      writer.writeSignedVarInt(dimension.getDenseSize());
      writer.writeAttribute(dimension.getSegments());
      writer.writeAttribute(dimension.getIndices());
    });
    return success();
  }

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    uint64_t code = 0;
    if (failed(reader.readVarInt(code)) || code != kSparsityCode) {
      reader.emitError("unknown tfl attribute; was the file written by a newer tac-opt?");
      return {};
    }
    SmallVector<int32_t> order;
    SmallVector<int32_t> blocks;
    SmallVector<DimensionMetadataAttr> dimensions;
    auto readValue = [&](int32_t &value) { return readI32(reader, value); };
    if (failed(reader.readList(order, readValue)) || failed(reader.readList(blocks, readValue)) ||
        failed(reader.readList(dimensions,
                               [&](DimensionMetadataAttr &d) { return readDimension(reader, d); })))
      return {};
    return SparsityAttr::get(getContext(), order, blocks, dimensions);
  }
};

} // namespace

void TFLDialect::addBytecodeInterface() { addInterfaces<Bytecode>(); }

} // namespace tac::tfl
