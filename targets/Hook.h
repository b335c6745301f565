#pragma once

#include "support/Json.h"

#include <functional>

namespace tac {

/// A plugin's function, which a config names. The driver fills in `call`.
template <typename Signature>
struct Hook {
  static Hook read(const Json &json) {
    if (json && json.string().empty())
      json.fail("must name a function of a plugin");
    return json ? Hook{json.string(), json.place()} : Hook();
  }

  /// Empty if the config names none.
  std::string name;
  /// Where the config names the function, for messages.
  std::string place;
  std::function<Signature> call;
};

/// A file that a config names.
struct FileReference {
  /// A relative path is already resolved against the config's folder.
  std::string path;
  std::string place;
};

} // namespace tac
