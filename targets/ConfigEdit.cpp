#include "targets/ConfigEdit.h"

#include "support/Error.h"
#include "support/JsonTree.h"
#include "support/Text.h"
#include "targets/ConfigLayers.h"

#include <cmath>

using llvm::StringRef;

namespace tac {

/// Returns the node's children, once for each name that a path may use for them.
static std::vector<std::pair<std::string, JsonTree *>> childrenOf(JsonTree &node) {
  std::vector<std::pair<std::string, JsonTree *>> children;
  if (!node.is_structured())
    return children;
  for (const auto &item : node.items()) {
    JsonTree &child = item.value();
    if (node.is_array() && child.contains("between")) {
      auto ends = child["between"].get<std::vector<std::string>>();
      children.emplace_back(ends[0] + "-" + ends[1], &child);
      children.emplace_back(ends[1] + "-" + ends[0], &child);
    } else if (node.is_array() && child.contains("target")) {
      children.emplace_back(child["name"].get<std::string>(), &child);
    } else {
      children.emplace_back(item.key(), &child);
    }
  }
  return children;
}

llvm::Expected<Json> withValue(const Json &system, StringRef path, double value) {
  TAC_ASSIGN(Json whole, Json::parse(expandConfig(ConfigKind::System, system), system.origin()));
  JsonTree tree = JsonTrees::of(whole);
  JsonTree *node = &tree;
  for (StringRef rest = path; !rest.empty();) {
    auto children = childrenOf(*node);
    // A key may itself contain dots, so take the longest match. An exact-case match breaks a tie.
    const std::pair<std::string, JsonTree *> *found = nullptr;
    auto fit = [&](StringRef key) { return std::pair(key.size(), rest.starts_with(key)); };
    for (const auto &child : children)
      if ((rest.equals_insensitive(child.first) ||
           rest.starts_with_insensitive(child.first + ".")) &&
          (!found || fit(child.first) > fit(found->first)))
        found = &child;
    if (!found && (!node->is_object() || rest.contains('.')))
      return makeError("--vary={0}: {1} has no {2} there; {3}", printable(path),
                       printable(system.origin()), quote(rest.split('.').first),
                       suggest(rest.split('.').first,
                               llvm::to_vector_of<StringRef>(llvm::make_first_range(children))));
    node = found ? found->second : &(*node)[rest.str()];
    rest = found ? rest.substr(found->first.size() + 1) : "";
  }
  if (!node->is_number() && !node->is_null())
    return makeError("--vary={0}: that is not a number; tac-opt --print-config shows the keys",
                     printable(path));
  bool isWhole = value == std::floor(value) && std::abs(value) < 0x1p62;
  *node = isWhole ? JsonTree(static_cast<int64_t>(value)) : JsonTree(value);
  return JsonTrees::inPlaceOf(whole, std::move(tree));
}

bool isWholeNumberKey(StringRef path) {
  StringRef key = path.substr(path.rfind('.') + 1);
  return key.starts_with("max_") || key.starts_with("min_") || key == "trip_count";
}

} // namespace tac
