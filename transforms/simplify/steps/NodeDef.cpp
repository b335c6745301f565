#include "transforms/simplify/steps/NodeDef.h"

#include "llvm/Support/DataExtractor.h"

#include <flatbuffers/flexbuffers.h>

using llvm::StringRef;

namespace tac::simplify {

namespace {

struct Field {
  uint64_t number = 0, integer = 0;
  StringRef bytes;
};

/// Calls `visit` with each field of a message in the wire format. Stops if that returns false.
bool forEachField(StringRef message, llvm::function_ref<bool(const Field &)> visit) {
  enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
  llvm::DataExtractor data(message, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  llvm::DataExtractor::Cursor cursor(0);
  bool isValid = true;
  while (isValid && cursor && !data.eof(cursor)) {
    uint64_t tag = data.getULEB128(cursor);
    uint64_t type = tag & 7;
    Field field{tag >> 3};
    if (type == Varint)
      field.integer = data.getULEB128(cursor);
    else if (type == Delimited)
      field.bytes = data.getBytes(cursor, data.getULEB128(cursor));
    else
      data.skip(cursor, type == Fixed64 ? 8 : 4);
    isValid = (type <= Delimited || type == Fixed32) && visit(field);
  }
  return !llvm::errorToBool(cursor.takeError()) && isValid;
}

} // namespace

std::optional<llvm::StringMap<FlexAttribute>> readFlexAttributes(StringRef options) {
  // The field numbers in NodeDef, in an entry of its map, and in AttrValue.
  enum : uint8_t { Attributes = 5, Key = 1, Entry = 2, Text = 2, Integer = 3, Boolean = 5 };
  if (options.size() < 3 || !flexbuffers::VerifyBuffer(options.bytes_begin(), options.size()))
    return std::nullopt;
  flexbuffers::Vector parts =
      flexbuffers::GetRoot(options.bytes_begin(), options.size()).AsVector();
  if (parts.size() != 2)
    return std::nullopt;
  flexbuffers::String node = parts[1].AsString();
  llvm::StringMap<FlexAttribute> attributes;
  auto readEntry = [&](const Field &entry) {
    StringRef key;
    FlexAttribute attribute;
    auto readValue = [&](const Field &value) {
      if (value.number == Text)
        attribute.text = value.bytes;
      if (value.number == Integer || value.number == Boolean)
        attribute.integer = static_cast<int64_t>(value.integer);
      return true;
    };
    bool isValid = entry.number != Attributes || forEachField(entry.bytes, [&](const Field &part) {
                     key = part.number == Key ? part.bytes : key;
                     return part.number != Entry || forEachField(part.bytes, readValue);
                   });
    attributes[key] = attribute;
    return isValid;
  };
  if (!forEachField({node.c_str(), node.size()}, readEntry))
    return std::nullopt;
  return attributes;
}

} // namespace tac::simplify
