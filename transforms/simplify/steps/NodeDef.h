// Reads the attributes of a Flex op. Its custom options are a FlexBuffer vector of the TensorFlow
// op's name and a serialized NodeDef protocol buffer.
#pragma once

#include "llvm/ADT/StringMap.h"

#include <optional>

namespace tac::simplify {

struct FlexAttribute {
  /// Of an integer or a boolean.
  int64_t integer = 0;
  llvm::StringRef text;
};

/// Returns nullopt if the options are malformed.
std::optional<llvm::StringMap<FlexAttribute>> readFlexAttributes(llvm::StringRef options);

} // namespace tac::simplify
