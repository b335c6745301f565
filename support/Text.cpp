#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace tac {

std::string validUtf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

std::string printable(llvm::StringRef text) {
  std::string result;
  for (char c : validUtf8(text)) {
    auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f)
      result += "\\x" + llvm::utohexstr(byte, /*LowerCase=*/true, /*Width=*/2);
    else
      result += c;
  }
  return result;
}

std::string quote(llvm::StringRef text) { return "'" + printable(text) + "'"; }

std::string suggest(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> choices) {
  constexpr size_t kMostListed = 40;
  llvm::StringRef nearest;
  size_t nearestDistance = word.size() / 3 + 2;
  for (llvm::StringRef choice : choices) {
    size_t distance = word.edit_distance_insensitive(choice);
    if (distance < nearestDistance && distance < choice.size()) {
      nearest = choice;
      nearestDistance = distance;
    }
  }
  std::string remedy = nearest.empty() ? "" : "did you mean " + quote(nearest) + "?";
  if (choices.size() > kMostListed)
    return remedy.empty() ? "no valid name is near it" : remedy;
  if (choices.empty())
    return "there are none to choose from";
  return (remedy.empty() ? "valid: " : remedy + " Valid: ") + printable(llvm::join(choices, ", "));
}

std::string counted(size_t count, llvm::StringRef noun) {
  return std::to_string(count) + " " + noun.str() + (count == 1 ? "" : "s");
}

} // namespace tac
