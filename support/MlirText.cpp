#include "support/MlirText.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"

using llvm::StringRef;

namespace tac {

/// Where the brackets outside strings and comments first nest too deep, if they do.
static std::optional<size_t> findExcess(StringRef text) {
  std::string open;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      while ((at = text.find_first_of("\"\\\n", at + 1)) < text.size() && text[at] == '\\')
        ++at;
    } else if (text.substr(at).starts_with("//")) {
      at = text.find_first_of("\r\n", at);
    } else if (text.substr(at).starts_with("->")) {
      ++at;
    } else if (StringRef("([{<").contains(c)) {
      open += c;
    } else if (size_t kind = StringRef(")]}>").find(c); kind != StringRef::npos) {
      if (open.ends_with("([{<"[kind]))
        open.pop_back();
    }
    if (open.size() > limits::kMlirDepth)
      return at;
    at = std::min(at, text.size());
  }
  return std::nullopt;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> prepareMlirText(StringRef bytes,
                                                                    StringRef origin) {
  // A model's weights make its text large, so that has no limit.
  std::string decoded;
  if (hasByteOrderMark(bytes)) {
    TAC_ASSIGN(decoded, decodeText(bytes, origin));
    bytes = decoded;
  }
  if (std::optional<size_t> excess = findExcess(bytes))
    return makeError("{0}: {1}: brackets are nested more than {2} deep; flatten them",
                     printable(origin), positionIn(bytes, *excess), limits::kMlirDepth);
  return llvm::MemoryBuffer::getMemBufferCopy(bytes, origin);
}

} // namespace tac
