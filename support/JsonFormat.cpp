#include "support/JsonTree.h"

namespace tac {

static std::string scalar(const JsonTree &tree) {
  return tree.dump(-1, ' ', false, JsonTree::error_handler_t::replace);
}

/// Formats the tree, on one line if there is no `indent`. `column` is where the text starts.
static std::string formatTree(const JsonTree &tree, std::optional<size_t> indent, size_t column) {
  constexpr size_t kWidth = 100;
  if (!tree.is_structured())
    return scalar(tree);
  if (indent)
    if (std::string line = formatTree(tree, std::nullopt, 0); column + line.size() < kWidth)
      return line;
  std::optional<size_t> inner = indent ? std::optional(*indent + 2) : std::nullopt;
  auto lineAt = [](std::optional<size_t> depth) {
    return depth ? "\n" + std::string(*depth, ' ') : "";
  };
  std::string text = tree.is_object() ? "{" : "[";
  const char *separator = "";
  for (const auto &member : tree.items()) {
    std::string key = tree.is_object() ? scalar(member.key()) + ": " : "";
    text += std::exchange(separator, indent ? "," : ", ") + lineAt(inner);
    text += key + formatTree(member.value(), inner, inner.value_or(0) + key.size());
  }
  return text + lineAt(indent) + (tree.is_object() ? "}" : "]");
}

std::string JsonTrees::format(const JsonTree &tree) { return formatTree(tree, 0, 0) + "\n"; }

} // namespace tac
