#include "transforms/rewrites/decompose/Arguments.h"

#include "dialect/Constants.h"

#include <flatbuffers/flexbuffers.h>

using namespace mlir;
using llvm::formatv;

namespace tac::decompose {

namespace {

template <typename Vector>
Attribute listOf(const Vector &vector, Builder &builder);

/// Converts a FlexBuffer value to an attribute. Returns null for unsupported kinds of value.
Attribute attributeOf(flexbuffers::Reference value, Builder &builder) {
  if (value.IsBool())
    return builder.getBoolAttr(value.AsBool());
  if (value.IsIntOrUint())
    return builder.getI64IntegerAttr(value.AsInt64());
  if (value.IsFloat())
    return builder.getF64FloatAttr(value.AsDouble());
  if (value.IsString())
    return builder.getStringAttr(value.AsString().str());
  if (value.IsTypedVector())
    return listOf(value.AsTypedVector(), builder);
  if (value.IsFixedTypedVector())
    return listOf(value.AsFixedTypedVector(), builder);
  return value.IsUntypedVector() ? listOf(value.AsVector(), builder) : nullptr;
}

template <typename Vector>
Attribute listOf(const Vector &vector, Builder &builder) {
  SmallVector<Attribute> items;
  for (size_t position = 0; position < vector.size(); ++position)
    if (!items.emplace_back(attributeOf(vector[position], builder)))
      return nullptr;
  return builder.getArrayAttr(items);
}

FailureOr<NamedAttrList> readFlexBuffer(StringRef bytes, Emitter &emitter) {
  NamedAttrList options;
  if (bytes.empty())
    return options;
  // Copy the bytes: the verifier checks alignment, and they may be unaligned in the file.
  std::vector<uint8_t> copy(bytes.bytes_begin(), bytes.bytes_end());
  if (!flexbuffers::VerifyBuffer(copy.data(), copy.size()) || !flexbuffers::GetRoot(copy).IsMap())
    return emitter.fail("the op's options are not a FlexBuffer map; declare their layout");
  flexbuffers::Map map = flexbuffers::GetRoot(copy).AsMap();
  for (size_t position = 0; position < std::min(map.size(), map.Keys().size()); ++position) {
    StringRef key = map.Keys()[position].AsKey();
    if (Attribute value = attributeOf(map.Values()[position], emitter.out.attributes());
        value && !key.empty())
      options.set(key, value);
  }
  return options;
}

/// Reads options from a little-endian C struct. Fields beyond the end of `bytes` are omitted, since
/// the model may predate them.
NamedAttrList readStruct(StringRef bytes, ArrayAttr layout, Builder &builder) {
  NamedAttrList options;
  size_t offset = 0;
  for (auto field : layout.getAsRange<DictionaryAttr>()) {
    Type type = cast<TypeAttr>(field.begin()->getValue()).getValue();
    unsigned size = llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
    offset = llvm::alignTo(offset, size);
    if (offset + size > bytes.size())
      break;
    APInt bits(size * 8, 0);
    llvm::LoadIntFromMemory(bits, bytes.bytes_begin() + offset, size);
    offset += size;
    if (auto real = dyn_cast<FloatType>(type))
      options.set(field.begin()->getName(),
                  FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits)));
    else
      options.set(field.begin()->getName(),
                  builder.getI64IntegerAttr(type.isUnsignedInteger()
                                                ? static_cast<int64_t>(bits.getZExtValue())
                                                : bits.getSExtValue()));
  }
  return options;
}

FailureOr<NamedAttrList> optionsOf(decomp::FuncOp function, Emitter &emitter) {
  Operation *op = emitter.old;
  if (function.getBuiltin())
    return NamedAttrList(op->getAttrDictionary());
  Attribute stored = op->getAttr(function.getCustom() ? "custom_option" : "composite_attributes");
  StringRef bytes = stored ? tfl::getBytes(stored).value_or("") : "";
  if (function.getLayout())
    return readStruct(bytes, function.getLayoutAttr(), emitter.out.attributes());
  return readFlexBuffer(bytes, emitter);
}

} // namespace

FailureOr<SmallVector<Attribute>> argumentsFor(decomp::FuncOp function, Emitter &emitter) {
  SmallVector<Attribute> arguments;
  ValueRange operands = emitter.old->getOperands();
  auto isAbsent = [](Value operand) { return isa<NoneType>(operand.getType()); };
  FailureOr<NamedAttrList> options = failure();
  for (size_t position = 0; position < function.getParameters().size(); ++position) {
    decomp::Parameter parameter = function.getParameter(position);
    if (isa<decomp::TensorListType>(parameter.type)) {
      arguments.push_back(emitter.out.attributes().getArrayAttr(llvm::map_to_vector(
          std::exchange(operands, {}), [&](Value t) { return Attribute(emitter.refer(t)); })));
      continue;
    }
    if (isa<decomp::AnyTensorType>(parameter.type)) {
      bool isThere = !operands.empty() && !isAbsent(operands.front());
      if (!isThere && !parameter.fallback)
        return emitter.decline(formatv("the op has no operand for %{0}", parameter.name));
      arguments.push_back(isThere ? emitter.refer(operands.front()) : emitter.absent());
      operands = operands.drop_front(operands.empty() ? 0 : 1);
      continue;
    }
    if (failed(options))
      options = optionsOf(function, emitter);
    if (failed(options))
      return failure();
    Attribute value = options->get(parameter.name);
    if (!value && !parameter.fallback)
      return emitter.decline(
          formatv("the op has no option {0}, and %{0} has no default", parameter.name));
    value = value ? value : parameter.fallback;
    if (!arguments.emplace_back(decomp::asValueOf(parameter.type, value)))
      return emitter.fail(formatv("the option {0} is {1}, which is no {2}", parameter.name,
                                  describe(value), parameter.type));
  }
  if (!llvm::all_of(operands, isAbsent))
    return emitter.decline("the op has more operands than the function takes");
  return arguments;
}

} // namespace tac::decompose
