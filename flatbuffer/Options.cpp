#include "flatbuffer/Options.h"

#include "dialect/Dialect.h"
#include "dialect/ElementTypes.h"
#include "support/Error.h"

using namespace mlir;

namespace tac::flatbuffer {

namespace {

const reflection::KeyValue *mark(const reflection::Field &field, const char *key) {
  return field.attributes() ? field.attributes()->LookupByKey(key) : nullptr;
}

/// A field's scalar type, or that of its elements.
reflection::BaseType scalarOf(const reflection::Field &field) {
  const reflection::Type &type = *field.type();
  return type.base_type() == reflection::Vector ? type.element() : type.base_type();
}

const reflection::Enum *enumOf(const reflection::Field &field) {
  return field.type()->index() < 0 ? nullptr : schema().enums()->Get(field.type()->index());
}

bool isBytes(const reflection::Field &field) {
  return field.type()->base_type() == reflection::Vector && scalarOf(field) == reflection::UByte;
}

/// Calls `use` with a value of the C++ type of a scalar.
template <typename Use>
auto withScalarType(reflection::BaseType type, Use use) {
  switch (type) {
  case reflection::Float:
    return use(float{});
  case reflection::Long:
    return use(int64_t{});
  case reflection::Int:
    return use(int32_t{});
  case reflection::UInt:
    return use(uint32_t{});
  case reflection::Byte:
    return use(int8_t{});
  default:
    return use(uint8_t{});
  }
}

template <typename T>
T defaultOf(const reflection::Field &field) {
  return std::is_floating_point_v<T> ? static_cast<T>(field.default_real())
                                     : static_cast<T>(field.default_integer());
}

/// Converts an enum value to an attribute. Returns null for a value that the schema does not list.
Attribute enumAttribute(Builder &builder, const reflection::Enum &kind, int64_t value) {
  const reflection::EnumVal *member = kind.values()->LookupByKey(value);
  if (!member)
    return nullptr;
  MLIRContext *context = builder.getContext();
  StringRef name = withoutNamespace(kind.name());
  if (name == "TensorType")
    return TypeAttr::get(tfl::typeOf(static_cast<tfl::Element>(value), context));
  if (name == "MirrorPadMode")
    return tfl::MirrorPadModeAttr::get(context, static_cast<tfl::MirrorPadMode>(value));
  if (name == "LSTMKernelType")
    return tfl::LstmKernelAttr::get(context, static_cast<tfl::LstmKernel>(value));
  return builder.getStringAttr(textOf(member->name()));
}

std::optional<int64_t> enumValue(const reflection::Enum &kind, Attribute attribute) {
  if (auto type = dyn_cast<TypeAttr>(attribute))
    if (std::optional<tfl::Element> element = tfl::elementOf(type.getValue()))
      return static_cast<int64_t>(*element);
  if (auto mode = dyn_cast<tfl::MirrorPadModeAttr>(attribute))
    return static_cast<int64_t>(mode.getValue());
  if (auto kernel = dyn_cast<tfl::LstmKernelAttr>(attribute))
    return static_cast<int64_t>(kernel.getValue());
  if (auto name = dyn_cast<StringAttr>(attribute))
    for (const reflection::EnumVal *member : *kind.values())
      if (name == textOf(member->name()))
        return member->value();
  return std::nullopt;
}

template <typename T>
llvm::Expected<Attribute> readScalar(OptionsReader &reader, const reflection::Field &field,
                                     T value) {
  Builder &builder = reader.builder;
  if constexpr (std::is_floating_point_v<T>) {
    return builder.getF32FloatAttr(value);
  } else {
    int64_t number = value; // NOLINT(bugprone-signed-char-misuse): enums are signed bytes.
    if (mark(field, "callee")) {
      if (static_cast<uint64_t>(number) >= reader.symbols.size())
        return makeError("it runs subgraph {0}, which does not exist", number);
      return FlatSymbolRefAttr::get(reader.symbols[number]);
    }
    if (const reflection::Enum *kind = enumOf(field)) {
      if (Attribute attribute = enumAttribute(builder, *kind, number))
        return attribute;
      return makeError("its option {0} has the value {1}, which this tac-opt does not know",
                       textOf(field.name()), number);
    }
    if (scalarOf(field) == reflection::Bool)
      return builder.getBoolAttr(number != 0);
    bool isWide = sizeof(T) == 8 || field.type()->base_type() == reflection::Vector;
    return builder.getIntegerAttr(builder.getIntegerType(isWide ? 64 : 32), number);
  }
}

/// Reads a field as an attribute. Returns null for a field that needs none.
llvm::Expected<Attribute> readField(OptionsReader &reader, const reflection::Field &field,
                                    const flatbuffers::Table *table) {
  reflection::BaseType type = field.type()->base_type();
  if (!flatbuffers::IsScalar(type) && (!table || !table->CheckField(field.offset())))
    return Attribute();
  if (type == reflection::String)
    return reader.builder.getStringAttr(textOf(flatbuffers::GetFieldS(*table, field)));
  if (isBytes(field))
    return reader.blobs.opaque(bytesOf(flatbuffers::GetFieldV<uint8_t>(*table, field)));

  return withScalarType(scalarOf(field), [&]<typename T>(T) -> llvm::Expected<Attribute> {
    if (type != reflection::Vector) {
      T value = table ? table->GetField<T>(field.offset(), defaultOf<T>(field)) : T{};
      if (value == defaultOf<T>(field) && mark(field, "omit_default"))
        return Attribute();
      return readScalar(reader, field, value);
    }
    SmallVector<Attribute> elements;
    for (T value : valuesOf(flatbuffers::GetFieldV<T>(*table, field))) {
      TAC_ASSIGN(elements.emplace_back(), readScalar(reader, field, value));
    }
    return reader.builder.getArrayAttr(elements);
  });
}

template <typename T>
std::optional<T> scalarValue(const OptionsWriter &writer, const reflection::Field &field,
                             Attribute attribute) {
  if constexpr (std::is_floating_point_v<T>) {
    auto real = dyn_cast<FloatAttr>(attribute);
    return real ? std::optional(static_cast<T>(real.getValueAsDouble())) : std::nullopt;
  } else {
    std::optional<int64_t> number;
    if (mark(field, "callee")) {
      auto symbol = dyn_cast<FlatSymbolRefAttr>(attribute);
      auto found =
          writer.subgraphIndices.find(symbol ? symbol.getAttr() : dyn_cast<StringAttr>(attribute));
      if (found != writer.subgraphIndices.end())
        number = found->second;
    } else if (const reflection::Enum *kind = enumOf(field)) {
      number = enumValue(*kind, attribute);
    } else if (auto flag = dyn_cast<BoolAttr>(attribute)) {
      number = flag.getValue();
    } else if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
      number = integer.getValue().trySExtValue();
    }
    return number && std::in_range<T>(*number) ? std::optional(static_cast<T>(*number))
                                               : std::nullopt;
  }
}

/// Writes a string or vector. Returns nullopt if the attribute is of another kind.
std::optional<flatbuffers::uoffset_t>
writeIndirect(const OptionsWriter &writer, const reflection::Field &field, Attribute attribute) {
  using Result = std::optional<flatbuffers::uoffset_t>;
  if (field.type()->base_type() == reflection::String || isBytes(field)) {
    std::optional<StringRef> bytes = tfl::getBytes(attribute);
    if (!bytes)
      return std::nullopt;
    return isBytes(field) ? writer.builder.CreateVector(bytes->bytes_begin(), bytes->size()).o
                          : writer.builder.CreateString(bytes->data(), bytes->size()).o;
  }
  auto list = dyn_cast<ArrayAttr>(attribute);
  if (!list)
    return std::nullopt;
  return withScalarType(scalarOf(field), [&]<typename T>(T) -> Result {
    std::vector<T> values;
    for (Attribute element : list) {
      std::optional<T> value = scalarValue<T>(writer, field, element);
      if (!value)
        return std::nullopt;
      values.push_back(*value);
    }
    return writer.builder.CreateVector(values).o;
  });
}

bool addScalar(const OptionsWriter &writer, const reflection::Field &field, Attribute attribute) {
  return withScalarType(scalarOf(field), [&]<typename T>(T) {
    std::optional<T> value = scalarValue<T>(writer, field, attribute);
    if (value)
      writer.builder.AddElement<T>(field.offset(), *value, defaultOf<T>(field));
    return value.has_value();
  });
}

} // namespace

StringRef attributeName(const reflection::Field &field) {
  const reflection::KeyValue *callee = mark(field, "callee");
  return textOf(callee ? callee->value() : field.name());
}

llvm::Error OptionsReader::read(const OptionsTable &kind, const flatbuffers::Table *table,
                                NamedAttrList &attributes) {
  for (const reflection::Field *field : *kind.object->fields()) {
    TAC_ASSIGN(Attribute attribute, readField(*this, *field, table));
    if (attribute)
      attributes.append(attributeName(*field), attribute);
  }
  return llvm::Error::success();
}

llvm::Expected<flatbuffers::Offset<void>>
OptionsWriter::write(const OptionsTable &kind, function_ref<Attribute(StringRef)> lookup) {
  auto misfit = [&](const reflection::Field &field) {
    return makeError("its attribute {0} does not fit that field of {1}", attributeName(field),
                     kind.name());
  };
  SmallVector<std::pair<const reflection::Field *, Attribute>, 8> scalars;
  SmallVector<std::pair<flatbuffers::voffset_t, flatbuffers::uoffset_t>> indirect;
  for (const reflection::Field *field : *kind.object->fields()) {
    Attribute attribute = lookup(attributeName(*field));
    if (!attribute)
      continue;
    if (flatbuffers::IsScalar(field->type()->base_type()))
      scalars.emplace_back(field, attribute);
    else if (auto offset = writeIndirect(*this, *field, attribute))
      indirect.emplace_back(field->offset(), *offset);
    else
      return misfit(*field);
  }
  if (scalars.empty() && indirect.empty())
    return flatbuffers::Offset<void>();

  flatbuffers::uoffset_t start = builder.StartTable();
  for (auto [slot, offset] : indirect)
    builder.AddOffset(slot, flatbuffers::Offset<void>(offset));
  for (auto [field, attribute] : scalars)
    if (!addScalar(*this, *field, attribute))
      return misfit(*field);
  return flatbuffers::Offset<void>(builder.EndTable(start));
}

} // namespace tac::flatbuffer
