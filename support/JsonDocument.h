// What the places of one JSON document share. Only for the files that implement Json.
#pragma once

#include "support/JsonTree.h"

#include <list>
#include <map>

namespace tac {

struct Json::Document {
  JsonTree tree;
  std::list<JsonTree> standIns;
  /// For the elements of a stand-in's lists, where that differs from their own position.
  std::map<const JsonTree *, size_t> writtenPositions;
  /// By the path of their object.
  std::map<std::string, std::vector<std::string>> removedKeys;
  /// In UTF-8, kept to find the line of an error.
  std::string text;
  std::string origin;
  std::vector<std::string> adoptedOrigins;
  std::string firstError;
};

} // namespace tac
