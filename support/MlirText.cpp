#include "support/MlirText.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"

using llvm::StringRef;

namespace tac {

/// Returns the offset at which brackets outside strings and comments first nest too deeply, if any.
static std::optional<size_t> findTooDeepNesting(StringRef text) {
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
  // MLIR text has no size limit, since it can contain a model's weights.
  std::string decoded;
  if (hasByteOrderMark(bytes)) {
    TAC_ASSIGN(decoded, decodeText(bytes, origin));
    bytes = decoded;
  }
  if (std::optional<size_t> excess = findTooDeepNesting(bytes))
    return makeError("{0}: {1}: brackets are nested more than {2} deep; flatten them",
                     printable(origin), positionIn(bytes, *excess), limits::kMlirDepth);
  return llvm::MemoryBuffer::getMemBufferCopy(bytes, origin);
}

} // namespace tac
