#include "support/Text.h"

#include "support/Error.h"
#include "support/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

namespace tac {

static constexpr llvm::StringLiteral kUtf8Mark = "\xEF\xBB\xBF";

bool hasByteOrderMark(llvm::StringRef bytes) {
  return bytes.starts_with(kUtf8Mark) || llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()});
}

llvm::Expected<std::string> decodeText(llvm::StringRef bytes, llvm::StringRef origin) {
  if (bytes.size() > limits::kTextBytes)
    return makeError("{0}: it is over the limit of {1} MB for text; check the path",
                     printable(origin), limits::kTextBytes >> 20);
  std::string text;
  if (bytes.consume_front(kUtf8Mark) || !hasByteOrderMark(bytes))
    text = bytes.str();
  else if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef(bytes.data(), bytes.size()), text))
    return makeError("{0}: it starts as UTF-16, but is not; save it as UTF-8", printable(origin));
  if (llvm::StringRef(text).contains('\0'))
    return makeError("{0}: it has NUL bytes, so it is not text, or is UTF-16 with no byte order "
                     "mark; check the path, or save it as UTF-8",
                     printable(origin));
  return text;
}

std::string positionIn(llvm::StringRef text, size_t offset) {
  llvm::StringRef before = text.take_front(offset);
  return llvm::formatv("line {0}, column {1}", before.count('\n') + 1, offset - before.rfind('\n'));
}

std::optional<size_t> findName(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> names) {
  auto isAlike = [&](llvm::StringRef name) { return name.equals_insensitive(word); };
  const auto *found = llvm::find(names, word);
  if (found == names.end() && llvm::count_if(names, isAlike) == 1)
    found = llvm::find_if(names, isAlike);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

std::string validUtf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

std::string printable(llvm::StringRef text) {
  if (llvm::all_of(text, llvm::isPrint))
    return text.str();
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

std::string quote(llvm::StringRef text) {
  // Far above any real name. It keeps a damaged file from filling the terminal.
  constexpr size_t kLongest = 4096;
  return "'" + printable(text.take_front(kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::string suggest(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> choices) {
  constexpr size_t kMaxListed = 60;
  constexpr size_t kLongestCompared = 256;
  llvm::StringRef nearest;
  size_t nearestDistance = word.size() / 3 + 2;
  for (llvm::StringRef choice : choices) {
    size_t distance = word.take_front(kLongestCompared)
                          .edit_distance_insensitive(choice.take_front(kLongestCompared));
    if (distance < nearestDistance && distance < choice.size()) {
      nearest = choice;
      nearestDistance = distance;
    }
  }
  std::string remedy = nearest.empty() ? "" : "did you mean " + quote(nearest) + "?";
  if (choices.size() > kMaxListed)
    return remedy.empty() ? "no valid name is near it" : remedy;
  if (choices.empty())
    return "there are none to choose from";
  return (remedy.empty() ? "valid: " : remedy + " Valid: ") + printable(llvm::join(choices, ", "));
}

std::string counted(size_t count, llvm::StringRef noun) {
  return std::to_string(count) + " " + noun.str() + (count == 1 ? "" : "s");
}

} // namespace tac
