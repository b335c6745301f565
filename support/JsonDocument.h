// The state shared by all Json handles into one document. Private to the implementation of Json.
#pragma once

#include "support/JsonTree.h"

#include <list>
#include <map>

namespace tac {

struct Json::Document {
  JsonTree tree;
  std::list<JsonTree> standIns;
  /// The original index of each list element in a stand-in, where that differs from its current
  /// one.
  std::map<const JsonTree *, size_t> writtenPositions;
  /// The keys that a merge patch removed, indexed by the path of their object.
  std::map<std::string, std::vector<std::string>> removedKeys;
  /// The source text in UTF-8, kept to find the line of an error.
  std::string text;
  std::string origin;
  std::vector<std::string> adoptedOrigins;
  std::string firstError;
};

} // namespace tac
