// Editable JSON trees. Include this only where needed: the library's header is slow to compile.
#pragma once

#include "support/Json.h"

#include <nlohmann/json.hpp>

namespace tac {

using JsonTree = nlohmann::ordered_json;

struct JsonTrees {
  /// Returns the underlying tree, which is JSON null if there is no value.
  static const JsonTree &of(const Json &json);
  /// Wraps `tree` as a stand-in for `place`: its errors name that place and go to that document.
  static Json inPlaceOf(const Json &place, JsonTree tree);
  /// Sets the index by which errors name this element of a stand-in: its index in the source text.
  static void setWrittenPosition(const Json &element, size_t position);
  /// Records the keys that a merge patch removes, so that their names can still be checked.
  static void noteRemovals(const Json &place, const JsonTree &patch);
  static llvm::ArrayRef<std::string> removedKeys(const Json &object);
  /// Pretty-prints the tree, with each list or object on one line where it fits.
  static std::string format(const JsonTree &tree);
};

} // namespace tac
