// For the few files that edit JSON, and so need the library's slow header.
#pragma once

#include "support/Json.h"

#include <nlohmann/json.hpp>

namespace tac {

using JsonTree = nlohmann::ordered_json;

struct JsonTrees {
  /// Null where there is no value.
  static const JsonTree &of(const Json &json);
  /// Stands in for `place`: errors name that place, and are recorded in its document.
  static Json inPlaceOf(const Json &place, JsonTree tree);
  /// Errors will name this element of a stand-in by the position that it has in the text.
  static void setWrittenPosition(const Json &element, size_t position);
  /// Records the nulls of a merge patch, so that their names are checked though they are gone.
  static void noteRemovals(const Json &place, const JsonTree &patch);
  static llvm::ArrayRef<std::string> removedKeys(const Json &object);
  /// Indented, with each list or object on one line where it fits.
  static std::string format(const JsonTree &tree);
};

} // namespace tac
