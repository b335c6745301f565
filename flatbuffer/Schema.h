// The generated schema, and what its reflection says about options and builtins.
#pragma once

#include "flatbuffer/model_generated.h"

#include "flatbuffers/reflection.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace tac::flatbuffer {

const reflection::Schema &schema();

/// A member of one of the two unions of option tables.
struct OptionsTable {
  const reflection::Object *object;
  bool inSecondUnion;
  uint8_t tag;

  /// Without the namespace.
  llvm::StringRef name() const;
};

std::optional<OptionsTable> optionsTableNamed(llvm::StringRef name);
std::optional<OptionsTable> optionsTableTagged(bool inSecondUnion, uint8_t tag);

/// Returns the builtin's name in lower case, or "builtin_N" for a code newer than the schema.
std::string builtinName(int32_t code);
std::optional<int32_t> builtinCode(llvm::StringRef name);

inline llvm::StringRef textOf(const flatbuffers::String *text) {
  return text ? llvm::StringRef(text->c_str(), text->size()) : "";
}

inline llvm::StringRef withoutNamespace(const flatbuffers::String *name) {
  return textOf(name).rsplit('.').second;
}

inline llvm::StringRef bytesOf(const flatbuffers::Vector<uint8_t> *bytes) {
  return bytes ? llvm::StringRef(reinterpret_cast<const char *>(bytes->data()), bytes->size()) : "";
}

template <typename Vector>
uint32_t sizeOf(const Vector *vector) {
  return vector ? vector->size() : 0;
}

/// Copies the vector, since files may misalign 8-byte elements. An absent vector is empty.
template <typename T>
llvm::SmallVector<T, 8> valuesOf(const flatbuffers::Vector<T> *vector) {
  llvm::SmallVector<T, 8> values;
  values.resize_for_overwrite(sizeOf(vector));
  if (!values.empty())
    std::memcpy(values.data(), vector->Data(), values.size_in_bytes());
  return values;
}

} // namespace tac::flatbuffer
