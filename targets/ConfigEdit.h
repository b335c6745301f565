#pragma once

#include "support/Json.h"

namespace tac {

/// A valid system, spelled out, with one number set. `path` has keys between dots. In a list, a key
/// is a device's name, a link's ends as "A-B", or a position. Its last key need not exist yet.
llvm::Expected<Json> withValue(const Json &system, llvm::StringRef path, double value);

/// Whether the path ends in a key that counts something.
bool isWholeNumberKey(llvm::StringRef path);

} // namespace tac
