// What the places of one JSON document share. Only for the files that implement Json.
#pragma once

#include "support/JsonTree.h"

#include <list>

namespace tac {

struct Json::Document {
  JsonTree tree;
  std::list<JsonTree> standIns;
  /// In UTF-8, kept to find the line of an error.
  std::string text;
  std::string origin;
  std::vector<std::string> adoptedOrigins;
  std::string firstError;
};

} // namespace tac
