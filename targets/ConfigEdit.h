#pragma once

#include "support/Json.h"

namespace tac {

/// Returns a valid, fully expanded system with the number at `path` set to `value`. The path's keys
/// are separated by dots. In a list, a key is a device's name, a link's ends as "A-B", or an index.
/// The last key need not exist yet.
llvm::Expected<Json> withValue(const Json &system, llvm::StringRef path, double value);

/// Whether the path ends in a key that counts something.
bool isWholeNumberKey(llvm::StringRef path);

} // namespace tac
